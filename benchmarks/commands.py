"""Each command, Python call and admin's page, on a study of the usual size and on ten times it."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import secondguess as api
from benchmarks.build import secondguess, start
from benchmarks.served import study
from tests.app.bot import Staff

PAGES = ["", "/people", "/payments.csv", "/recruit", "/results", "/report", "/report.zip"]


def seconds(call, *arguments):
    begun = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - begun


def until_serving(*words):
    command = [sys.executable, "-m", "secondguess", *map(str, words), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        line = server.stdout.readline()
        server.terminate()
    assert line.startswith(b"Participants:")


def fetch(admin, page):
    assert admin.client.get(f"{admin.home}{page}").status_code == 200, page


def timings(folder, scale):
    """A counterfactual test with three arms: 10,000 texts, 128 items and 48 an arm, scaled."""
    yield "`init --data`", start(folder, "text", 10_000 * scale)[0]
    settings = folder / "study.toml"
    text = settings.read_text().replace('"forward", ', "")
    settings.write_text(f"{text}[items]\npool = {128 * scale}\n")
    for name, *options in [
        ["build"],
        ["keywords", "--suggest"],
        ["rehearse", "--participants", 48 * scale],
        ["export", "--simulated"],
        ["report", "--out", folder / "report.html"],
        ["backup"],
    ]:
        yield f"`{name}`", secondguess(name, folder, *options)[0]
    yield "`plan --pilot`", secondguess("plan", "--effect", 5, "--pilot", folder)[0]
    yield "`serve`, until it listens", seconds(until_serving, "serve", folder)
    yield "Python: `build`, from the cache", seconds(api.build, folder)
    yield "Python: `export`", seconds(lambda: api.export(folder, simulated=True))
    yield "Python: `report(...).effects`", seconds(lambda: api.report(folder).effects)
    # Simulated participants are not listed, so the pages get a database of scripted ones.
    (folder / "served").mkdir()
    admin = Staff(study(folder / "served", 144 * 68 * scale)[0])
    for page in PAGES:
        yield f"Admin's page: {page[1:] or 'arms'}", seconds(fetch, admin, page)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        demo = Path(scratch, "demo")
        print("| Start | Seconds |\n|---|---|")
        print(f"| `--help` | {median(secondguess('--help')[0] for _ in range(5)):.2f} |")
        for name in ("`demo`, until it listens", "`demo` again"):
            print(f"| {name} | {seconds(until_serving, 'demo', demo):.1f} |", flush=True)
        usual, large = (dict(timings(Path(scratch, f"x{n}"), n)) for n in (1, 10))
    print("\n| Seconds | Usual | Ten times |\n|---|---|---|")
    for name in usual:
        print(f"| {name} | {usual[name]:.2f} | {large[name]:.2f} |")
