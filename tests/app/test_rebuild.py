"""A second build gives what a build from nothing would, whatever has changed in between."""

import numpy as np
import pytest

from secondguess import build
from tests.studies import GOOD, RULES, reviews, study

SMALL = {"tests": ["forward"], "items": "learning = 4\ntest = 4\nlearning_pool = 4\npool = 4"}
MINE = '[explainers.mine]\nfunction = "explain.py:explain"'


def reasons(folder, jobs=1):
    pool = build(folder, jobs=jobs).pools["learning"]
    return {item.explanations["mine"].views[0].text for item in pool}


def explaining(folder, source):
    study(folder, reviews(), arms=["mine"], more=MINE, **SMALL)
    (folder / "explain.py").write_text(f"{source}\ndef explain(*_):\n    return WHY")
    return folder


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("source", "file", "form"),
    [
        ("from why import WHY", "why.py", "WHY = '{}'"),
        ("from whys.why import WHY", "whys/why.py", "WHY = '{}'"),
        ("WHY = open(__file__.replace('explain.py', 'why.txt')).read()", "why.txt", "{}"),
    ],
    ids=["module", "package", "data"],
)
def test_a_file_that_the_researchers_code_uses_changes(tmp_path, source, file, form, jobs):
    folder = explaining(tmp_path, source)
    (folder / file).parent.mkdir(exist_ok=True)
    for why in ("first", "second"):
        (folder / file).write_text(form.format(why))
        assert reasons(folder, jobs) == {why}


def test_two_studies_have_modules_of_one_name(tmp_path):
    for name in ("one", "other"):
        folder = explaining(tmp_path / name, "from shared import WHY")
        (folder / "shared.py").write_text(f"WHY = '{name}'")
        assert reasons(folder) == {name}


def test_a_model_changes_only_on_inputs_that_the_data_lacks(tmp_path):
    table = reviews()
    known = set(table["review"])

    def turned(texts):
        said = RULES["texts"](texts)
        return np.where([[t in known or GOOD[0] in t] for t in texts], said, said[:, ::-1])

    folder = study(tmp_path, table, tests=["counterfactual"], arms=["lime"], model="")
    build(folder, model=RULES["texts"], jobs=1)
    again = build(folder, model=turned, jobs=1)
    pool = again.pools["counterfactual"]
    assert list(turned([i.edit.input.plain for i in pool]).argmax(1)) == [i.target for i in pool]
    study(tmp_path / "new", table, tests=["counterfactual"], arms=["lime"], model="")
    assert build(tmp_path / "new", model=turned, jobs=1) == again


def test_keywords_change(tmp_path):
    def scores(words):
        more = f"[keywords]\nwordnet = false\n[keywords.lists]\nyes = {words}\nno = {words}"
        pool = build(study(tmp_path, reviews(), arms=["lime"], more=more, **SMALL), jobs=1).pools
        return {item.explanations["lime"].scores["keyword"] for item in pool["learning"]}

    assert scores(["the"]) == {0} != scores(GOOD)
