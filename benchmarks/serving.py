"""Server CPU for an answer and its next page, beside oTree, and with a million stored answers.

oTree is installed into a scratch environment, unless OTREE_VENV names one that has it.
"""

import os
import shutil
import statistics
import subprocess
import tempfile
import venv
from contextlib import ExitStack
from pathlib import Path

from benchmarks.served import ITEMS, study
from tests.app.bot import Bot, Http, Visitor
from tests.deployment.servers import Serve, Server

OTREE = "otree==6.0.15"
# In each round, each server takes one participant through 64 answers. The first round warms up.
ROUNDS = 10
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
        order = {"session_config_name": "trials", "num_participants": ROUNDS}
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


def ours(server: Server, link: str) -> float:
    """The lesson and the notice between the phases are charged to the answers too."""
    bot = Bot(Http(), server.url + link).until("predict")
    start = cpu(server)
    assert bot.finish(rating="4").page.code
    return cpu(server) - start


def theirs(server: Server, link: str) -> float:
    visitor = OtreeVisitor(Http())
    visitor.get(link)
    start = cpu(server)
    for number in range(1, TRIALS + 1):
        assert f"Question {number}" in visitor.page.text
        visitor.post(visitor.page.url, {"answer": "1"})
    return cpu(server) - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        scratch, runs = Path(name), []
        for answers in (0, 1_000_000):
            _, link = study(scratch / str(answers), answers)
            runs.append((ours, stack.enter_context(Serve(scratch / str(answers))), link))
        otree = stack.enter_context(Otree(scratch))
        runs.append((theirs, otree, otree.session()))
        rounds = [[run(server, link) for run, server, link in runs] for _ in range(ROUNDS)]
    columns = zip(*rounds[1:], strict=True)
    empty, full, peer = (1000 * statistics.mean(column) / TRIALS for column in columns)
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
