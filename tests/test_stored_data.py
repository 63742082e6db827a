"""What earlier releases stored still opens, whole."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import secondguess
from secondguess.app.factory import create_app
from secondguess.study_design.materials import Materials
from tests.app.bot import Bot

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURES / "0.1.0", tmp_path / "study")


def holds(new, old):
    """Whether everything in `old` is in `new`, which may have gained fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_the_materials_open_with_nothing_lost(folder):
    content = (folder / "materials.json").read_bytes()
    assert holds(Materials.parse(content).model_dump(mode="json"), json.loads(content))


@pytest.mark.parametrize("study", ["text", "table"])
@pytest.mark.parametrize("table", ["responses", "participants", "ratings", "votes"])
def test_the_database_gives_the_exports_that_it_gave(folder, study, table):
    secondguess.export(folder, table, study=study, out=folder / "now.csv")
    then, now = (pd.read_csv(folder / f"{name}.csv") for name in (f"{study}-{table}", "now"))
    # Whoever was under way has been idle since.
    pd.testing.assert_frame_equal(now[then.columns].replace("abandoned", "started"), then)


def test_someone_who_was_under_way_resumes_at_the_same_item_and_finishes(folder):
    bot = Bot(create_app(folder).test_client(), "/p/79928defe487f0c7997eda1b526d6bf4")
    assert "Question 6 of 8" in bot.page.words
    assert "The staff was good and the room was cold but the meal was unhappy" in bot.page.words
    bot.finish()
    answers = secondguess.export(folder).query("participant == 'wqgrjtwwnr'")
    assert list(answers.groupby("phase", observed=True)["item"].nunique()) == [8, 8]
    assert secondguess.report(folder, replicates=200).gains["participants"].sum() == 7
