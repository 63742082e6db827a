import csv
import io
import re

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from secondguess.app.cli import main
from secondguess.app.codebook import CODEBOOK
from secondguess.app.export import export, sources, write_csv
from secondguess.study_design.errors import StudyError
from tests.app import samples
from tests.app.bot import Bot, Staff, launch


def filled(make, **options):
    """An app in which one person has finished each arm."""
    app = make(per_arm=1, **options)
    link = launch(app)
    while (bot := Bot(app.test_client(), link)).page.kind:
        bot.finish(rating=6)
    return app


def test_scores_follow_the_explanations_behind_each_answer(make, database_url):
    [source] = sources(filled(make).config["FOLDER"])
    items = {item.id: item for pool in source.materials.pools.values() for item in pool}
    assert len(source.responses) == 64
    for row in source.responses.itertuples():
        item = items[row.item]
        behind = [items[i] for i in row.studied.split()] if row.test == "forward" else [item]
        assert len(behind) == (4 if row.test == "forward" else 1)
        assert row.has_keywords == sum(i.has_keywords for i in behind) / len(behind)
        if row.arm == "control":
            assert pd.isna(row.score_keyword)
        else:
            scores = [i.explanations["lime"].scores["keyword"] for i in behind]
            assert row.score_keyword == pytest.approx(sum(scores) / len(scores))
        assert (row.cell, row.label) == (item.cell(samples.CLASSES), samples.CLASSES[item.label])
        assert row.correct == (row.answer == row.model_output)
        assert (row.rating == 6) == ((row.test, row.phase) == ("counterfactual", "post"))
    rated = source.ratings[source.ratings.arm == "lime"]
    assert rated.groupby("test").size().to_dict() == {"counterfactual": 8, "forward": 4}
    scores = [items[i].explanations["lime"].scores["keyword"] for i in rated["item"]]
    assert rated.score_keyword.tolist() == scores
    assert source.votes is None


def test_a_vote_goes_to_the_explanation_that_was_chosen(make, database_url):
    app = make(tests=("preference",), arms=("lime", "anchor", "expert"))
    bot = Bot(app.test_client(), launch(app)).until("vote")
    positions = []
    while bot.page.kind:
        views = [view["data-view"] for view in bot.page.soup.select(".explanation .view")]
        positions.append(views.index("rule") + 1)
        bot.step(choice=views.index("rule"))
    [source] = sources(app.config["FOLDER"])
    chosen = source.votes[source.votes.votes == 1]
    assert (len(source.votes), source.responses) == (24, None)
    assert chosen.option.tolist() == ["anchor"] * 8
    assert chosen.position.tolist() == positions
    items = {item.id: item for item in source.materials.pools["preference"]}
    for row in source.votes.itertuples():
        assert row.score_keyword == items[row.question].explanations[row.option].scores["keyword"]


def test_the_codebook_explains_exactly_the_columns_exported(make):
    questions = [{"name": "why", "text": "Why?"}]
    tests = ("forward", "counterfactual", "preference")
    app = filled(make, tests=tests, arms=("lime", "anchor"), questions=questions)
    codebook = export(app.config["FOLDER"], "codebook")
    for table in CODEBOOK:
        columns = export(app.config["FOLDER"], table).columns
        named = [re.sub(r"^(score|question)_.*", r"\1_NAME", column) for column in columns]
        assert named == codebook.column[codebook.table == table].tolist()


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1))
def test_any_text_survives_the_csv_and_is_no_formula(text):
    file = io.BytesIO()
    texts = [text, f"=1+{text}", f"@{text}", f"-x{text}", "-1", None]
    write_csv(pd.DataFrame({"n": range(6), "reply": texts}), file)
    _, *rows = csv.reader(io.StringIO(file.getvalue().decode(), newline=""))
    assert rows[0][1] in (text, f"'{text}")
    assert [row[1] for row in rows[1:]] == [*(f"'{t}" for t in texts[1:4]), "-1", ""]


@pytest.mark.parametrize("raised_late", [False, True])
def test_an_arm_that_recruits_on_alone_is_not_randomised(make, raised_late):
    app = make(tests=("counterfactual",), per_arm=3)
    link, admin = launch(app), Staff(app)
    for arrival in range(12):
        if arrival == 6 * raised_late:
            admin.send(f"{admin.home}/target", arm="2", target=9)
        Bot(app.test_client(), link).step()
    [source] = sources(app.config["FOLDER"])
    assert (len(source.participants), source.concurrent) == (12, not raised_late)


def test_a_source_says_whether_it_is_interim_and_was_randomised(make):
    app = make(tests=("counterfactual",), per_arm=1)
    link, admin, folder = launch(app), Staff(app), app.config["FOLDER"]
    assert sources(folder) == []
    first, second = (Bot(app.test_client(), link).until("predict") for _ in range(2))
    first.finish()
    admin.send(f"{admin.home}/state", arm="all", state="closed")
    assert [(s.interim, s.concurrent) for s in sources(folder)] == [(True, True)]
    second.finish()
    assert [(s.interim, s.concurrent) for s in sources(folder)] == [(False, True)]
    admin.send(f"{admin.home}/target", arm="all", target=2)
    admin.send(f"{admin.home}/state", arm="2", state="open")
    Bot(app.test_client(), link).finish()
    assert [(s.interim, s.concurrent) for s in sources(folder)] == [(True, False)]


def test_a_source_holds_the_rules_that_study_toml_has_now(make):
    folder = filled(make, tests=("counterfactual",)).config["FOLDER"]
    assert sources(folder)[0].rules_now is None
    settings = 'title = "T"\ntests = ["forward"]\narms = ["lime"]\n[data]\nexample = "movies"\n'
    (folder / "study.toml").write_text(settings)
    [source] = sources(folder)
    assert source.rules_now == source.materials.analysis


def test_an_unknown_study_is_told_which_the_database_holds(make, database_url, tmp_path):
    make(name="first"), make(name="second")
    third = samples.write(tmp_path / "third", samples.materials(name="third"))
    with pytest.raises(StudyError, match=r"no study named 'third'\. It holds: first, second"):
        sources(third)


def test_a_study_that_was_never_served_exports_a_header_and_makes_no_database(tmp_path):
    with pytest.raises(StudyError, match="no built study"):
        export(tmp_path)
    samples.write(tmp_path, samples.materials())
    result = CliRunner().invoke(main, ["export", str(tmp_path)])
    assert result.stdout.startswith("study,materials,test,arm,participant,")
    assert [file.name for file in tmp_path.iterdir()] == ["materials.json"]


def test_the_command_writes_whole_files_and_never_over_the_study(make, tmp_path):
    folder = filled(make).config["FOLDER"]

    def run(*options):
        return CliRunner().invoke(main, ["export", str(folder), *map(str, options)])

    printed = run("--table", "ratings").stdout_bytes
    assert run("--table", "ratings", "--out", tmp_path / "r.csv").exit_code == 0
    assert (tmp_path / "r.csv").read_bytes() == printed
    assert "must end in .csv" in run("--out", folder / "secondguess.db").stderr
    assert "Cannot write" in run("--out", tmp_path / "missing" / "r.csv").stderr
    row = next(csv.DictReader(run().stdout.splitlines()))
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", row["answered_at"])
    assert (row["rating"], row["simulated"], row["correct"] in "01") == ("", "FALSE", True)
