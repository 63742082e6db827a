"""Server CPU for an answer and its next page, beside oTree, and with a million stored answers.

oTree is installed into a scratch environment, unless OTREE_VENV names one that has it.
"""

import os
import shutil
import subprocess
import tempfile
import venv
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.served import ITEMS, study
from tests.app.bot import Bot, Http, Visitor
from tests.deployment.servers import Serve, Server

OTREE = "otree==6.0.15"
# Participants for each server: a multiple of the arms, whose pages differ in size.
WARM_UP, MEASURED = 3, 12
TRIALS = 2 * ITEMS


class Otree(Server):
    def __init__(self, scratch: Path) -> None:
        programs = Path(os.environ.get("OTREE_VENV", scratch / "venv"), "bin")
        if not programs.exists():
            venv.create(programs.parent, with_pip=True, symlinks=True)
            subprocess.run([programs / "pip", "install", "--quiet", OTREE], check=True)
        project = shutil.copytree(Path(__file__).with_name("otree_project"), scratch / "otree")
        (project / "_static").mkdir()
        super().__init__(project)
        self.environment = {"PATH": str(programs), "OTREE_PRODUCTION": "1"}
        self.command = [programs / "otree", "prodserver", f"127.0.0.1:{self.port}"]

    def session(self) -> str:
        order = {"session_config_name": "trials", "num_participants": WARM_UP + MEASURED}
        reply = Http().session.post(f"{self.url}/api/sessions", json=order, timeout=120)
        return reply.json()["session_wide_url"]


class OtreeVisitor(Visitor):
    def _follow(self, url, response):
        while response.is_redirect:
            url = response.next.url
            response = self.client.get(url)
        return super()._follow(url, response)


def cpu(server: Server) -> float:
    """Of the web process alone: oTree's helper process is not counted against it."""
    return sum(server.family()[0].cpu_times()[:2])


def ours(link: str) -> Iterator[None]:
    """Pauses before each answer. The two pages between the phases are charged to answers too."""
    bot = Bot(Http(), link)
    for _ in range(TRIALS):
        bot.until("predict")
        yield
        assert bot.step().status == 200
    assert bot.page.code


def theirs(link: str) -> Iterator[None]:
    visitor = OtreeVisitor(Http())
    visitor.get(link)
    for number in range(1, TRIALS + 1):
        assert f"Question {number}" in visitor.page.text
        yield
        visitor.post(visitor.page.url, {"answer": "1"})


def measure(runs: list[tuple[Server, Callable, str]], people: int) -> list[float]:
    """Milliseconds an answer. The servers take turns, so that noise hits all alike."""
    visits = [visit(link) for _, visit, link in runs for _ in range(people)]
    for visit in visits:
        next(visit)
    before = [cpu(server) for server, *_ in runs]
    for _ in range(TRIALS):
        for visit in visits:
            next(visit, None)
    spent = [cpu(server) - start for (server, *_), start in zip(runs, before, strict=True)]
    return [1000 * seconds / (people * TRIALS) for seconds in spent]


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        scratch, runs = Path(name), []
        for answers in (0, 1_000_000):
            _, link = study(scratch / str(answers), answers)
            server = stack.enter_context(Serve(scratch / str(answers)))
            runs.append((server, ours, server.url + link))
        otree = stack.enter_context(Otree(scratch))
        runs.append((otree, theirs, otree.session()))
        measure(runs, WARM_UP)
        empty, full, peer = measure(runs, MEASURED)
    print("| Server CPU for an answer and its next page | Ours | Beside | Ratio | Target |")
    print("|---|---|---|---|---|")
    for case, own, other, label, most in [
        ("A new study", empty, peer, "oTree 6.0.15", 1 / 3),
        ("A million stored answers", full, empty, "a new study", 1.1),
    ]:
        met = "met" if own / other <= most else "NOT met"
        print(
            f"| {case} | {own:.2f} ms | {label}: {other:.2f} ms | {own / other:.2f} "
            f"| at most {most:.2f}: {met} |"
        )


if __name__ == "__main__":
    main()
