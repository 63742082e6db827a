"""The page, the files and the figures."""

import io
import json
import re
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest

import secondguess
from secondguess import StudyError
from secondguess.analysis.report import html, latex
from secondguess.analysis.report.blocks import Figure, Table
from tests.analysis.report.samples import plain, study, votes
from tests.tools import need

HOSTILE = "=1+1<script>$x_&%\\input{a}\x1b[2J"


@pytest.fixture(scope="module")
def result():
    source = study(simulated=True, scores=True, arms=("control", "lime", HOSTILE), per_arm=8)
    source = replace(
        source, votes=votes().assign(study="films", materials="abcdef0123456789", simulated=True)
    )
    return secondguess.report(source, replicates=400)


@pytest.fixture(scope="module")
def files(result):
    with zipfile.ZipFile(io.BytesIO(result.archive())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_every_format_has_the_same_tables(result, files):
    page, text = files["report.html"].decode(), files["report.txt"].decode()
    tables = list(result.document.every(Table))
    assert page.count("<table") == len(tables) == sum(name.endswith(".tex") for name in files)
    interval = next(iter(tables[0].rows.values()))[-1][2]
    assert interval in page
    assert interval.replace("−", "-") in text
    assert interval.replace("−", "$-$") in files["tables/effects.tex"].decode()
    stored = pd.read_csv(io.BytesIO(files["tables/effects.csv"]))
    assert stored["low"].tolist() == pytest.approx(result.effects["low"].tolist())
    assert [row["low"] for row in json.loads(result.json())["effects"]] == [*result.effects["low"]]


def test_a_long_latex_table_continues_under_its_headings():
    rows = {"films": [[f"row{n}", "1", "word " * 30] for n in range(30)]}
    table = Table("long", "Rows.", ["Name", "n", "Text"], rows, prose=[2])
    floats = latex.render(table, simulated=False).split(r"\begin{table*}")[1:]
    assert [part.count("Text: word") for part in floats] == [10, 10, 10]
    assert all("Name & n " in part and r"\emph{films}" in part for part in floats)
    assert re.findall(r"row(\d+)", "".join(floats)) == [str(n) for n in range(30)]
    assert re.findall(r"tab:([\w-]+)", "".join(floats)) == ["long", "long-2", "long-3"]


def test_every_file_says_simulated(files):
    assert {name.rpartition(".")[2] for name in files} >= {"csv", "tex", "svg", "pdf"}
    assert [name for name, content in files.items() if b"simulated" not in content.lower()] == []


def test_users_text_stays_text(files):
    assert b"<script" not in files["report.html"]
    assert b"\x1b" not in files["report.txt"]
    assert b"'=1+1" in files["tables/gains.csv"]
    assert rb"\$x\_\&\%\textbackslash{}input\{a\}" in files["tables/gains.tex"]
    assert b"\x1b" not in files["tables/gains.tex"]
    drawn = "".join(ElementTree.fromstring(files["figures/effects.svg"]).itertext())
    assert "=1+1<script>$x_&%" in drawn


def test_figures_are_repeatable_and_fit_for_a_publisher(result, files):
    assert files["report.html"].decode() == result.html()
    assert files["report.html"].count(b"<svg") == len([*result.document.every(Figure)])
    assert b"/Type3" not in files["figures/effects.pdf"]


def test_a_notebook_gets_a_fragment_whose_styles_stay_inside(result):
    fragment = result._repr_html_()
    assert "<html" not in fragment
    assert "The answer" in fragment
    rules = re.sub(r"/\*.*?\*/|@media[^{]*\{", "", html.STYLE)
    selectors = ",".join(re.findall(r"([^{}]+)\{", rules)).split(",")
    assert all(".secondguess" in selector for selector in selectors)


def test_a_folder_never_keeps_another_reports_files(tmp_path):
    secondguess.report(plain(), replicates=400).save(tmp_path)
    assert (tmp_path / "figures/effects.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(StudyError, match="no part of this report"):
        secondguess.report(votes()).save(tmp_path)


def test_the_page_works_on_a_phone_under_its_policy(result):
    from axe_playwright_python.sync_playwright import Axe
    from playwright.sync_api import sync_playwright

    content, requests, complaints = result.html(links={"Back": "/admin"}), [], []

    def respond(route):
        requests.append(route.request.url)
        headers = {"Content-Security-Policy": html.POLICY, "Content-Type": "text/html"}
        route.fulfill(body=content, headers=headers)

    chromium = need("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 360, "height": 740})
        page.on("console", lambda message: complaints.append(message.text))
        page.route("**/*", respond)
        page.goto("http://localhost/report")
        assert (len(requests), complaints) == (1, [])
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("getComputedStyle(document.body).margin") == "0px"
        assert Axe().run(page).response["violations"] == []
