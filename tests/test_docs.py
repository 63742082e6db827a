"""The docs' commands and snippets run, and their links lead somewhere."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import secondguess
from secondguess.study_design.starter import from_example
from tests.tools import need

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Blocks that need a server or a download are marked `console` or `py` instead.
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def rehearsed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "my-study"
    with from_example(folder, "movies").open("a") as settings:
        settings.write("[items]\nlearning_pool = 16\npool = 32\n")
    secondguess.build(folder, jobs=1)
    secondguess.rehearse(folder, 4)
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=lambda p: p.name)
def test_a_pages_blocks_run_in_order(page, rehearsed, tmp_path):
    shutil.copytree(rehearsed, tmp_path / "my-study")
    shell = f"subprocess.run([{need('bash')!r}, '-ec', {{!r}}], check=True)".format
    blocks = [shell(code) if kind == "sh" else code for kind, code in BLOCK.findall(text(page))]
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(["import subprocess", *blocks])],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http|mailto)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_settings_page_is_up_to_date():
    written = runpy.run_path(str(ROOT / "docs/settings.py"))["page"]()
    assert text(ROOT / "docs/settings.md") == written, "run `python docs/settings.py`"


@pytest.mark.parametrize("name", ["movies", "income"])
def test_the_papers_design_builds_and_rehearses(name, tmp_path):
    shutil.copy(ROOT / "examples/paper" / name / "study.toml", tmp_path)
    with (tmp_path / "study.toml").open("a") as settings:
        settings.write("[items]\nlearning = 4\ntest = 8\nlearning_pool = 4\npool = 8\n")
    secondguess.build(tmp_path, jobs=1)
    secondguess.rehearse(tmp_path, 3)
    assert list(secondguess.report(tmp_path, replicates=200).gains["participants"]) == [3] * 12
