import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from secondguess import StudyError, build, export, rehearse, report
from secondguess.app import places, rehearsal
from secondguess.app.cli import main
from secondguess.app.rehearsal.browser import Browser
from tests.app import samples
from tests.app.bot import Bot, launch

TESTS = ("forward", "counterfactual", "preference")
QUESTIONS = [
    {"name": "age", "text": "Age?", "options": ["young", "old"], "required": True},
    {"name": "why", "text": "Why?", "required": True},
]
WORDS = ["good", "bad", "new", "old", "big", "small", "long", "short", "dark", "hot", "cold"]
NOUNS = ["film", "story", "cast", "plot", "scene", "song", "ending", "script"]


def planted(kind):
    """Data, a model that heeds one word or feature among many, and labels that say nothing."""
    rng = np.random.default_rng(0)
    if kind == "text":
        pairs = [[*rng.choice(WORDS[2:], 7, replace=False), WORDS[n % 2]] for n in range(1200)]
        texts = [
            " and ".join(f"{w} {rng.choice(NOUNS)}" for w in rng.permutation(p)) for p in pairs
        ]
        data = pd.DataFrame({"text": texts})
    else:
        data = pd.DataFrame({f"f{n}": rng.choice(WORDS[:2], 1200) for n in range(12)})

    def model(batch):
        cells = batch if kind == "text" else batch["f5"]
        yes = np.array([0.5 + 0.4 * ("good" in cell) - 0.4 * ("bad" in cell) for cell in cells])
        return np.column_stack([1 - yes, yes])

    return data.assign(label=rng.choice(["no", "yes"], 1200)), model


@pytest.mark.parametrize("kind", ["text", "table"])
def test_a_true_explanation_helps_and_the_placebo_does_not(kind, tmp_path):
    data, model = planted(kind)
    data.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "study.toml").write_text(
        f"""
        title = "Planted"
        tests = ["forward", "counterfactual"]
        arms = ["control", "lime", "random"]
        data = {{ path = "data.csv"{', text = "text"' if kind == "text" else ""} }}
        model = {{ classes = ["no", "yes"] }}
        items = {{ learning = 8, test = 16, learning_pool = 32, pool = 48 }}
        """
    )
    build(tmp_path, model=model, jobs=1)
    rehearse(tmp_path, 12)
    result = report(tmp_path, simulated=True, replicates=1000)
    effects = result.effects.set_index(["arm", "test"])
    for test in TESTS[:2]:
        assert effects.loc[("lime", test), "effect"] > 10 > effects.loc[("random", test), "effect"]
        assert effects.loc[("random", test), "low"] < 0


@pytest.mark.parametrize("kind", ["text", "table"])
def test_everyone_finishes_every_test_and_view(kind, tmp_path):
    arms = ("control", *samples.METHODS)
    materials = samples.materials(kind, TESTS, arms, attention_checks=1, questions=QUESTIONS)
    assert rehearse(samples.write(tmp_path, materials), 1) == 2 * len(arms) + 1
    people = export(tmp_path, "participants", simulated=True)
    assert (people["status"] == "finished").all()
    assert people["simulated"].all()
    assert not people["failed_checks"].any()
    assert set(people["question_why"]) == {"simulated"}
    assert export(tmp_path, "votes", simulated=True)["votes"].sum() == 8


@pytest.mark.parametrize("kind", ["text", "table"])
@pytest.mark.parametrize(
    ("arm", "emphasis"),
    [
        ("lime", [1, -0.5, 0.25, 0]),
        ("anchor", [1, 1, 0, 0]),
        ("prototype", [1, -0.25, 0, 0]),
        ("boundary", [1, 1, 0, 0]),
        ("composite", [1, 0.3125, 0.0625, 0]),
    ],
)
def test_pages_are_read_as_they_are_shown(kind, arm, emphasis, make):
    app = make(kind=kind, tests=["counterfactual"], arms=[arm], quiz=False)
    browser = Browser(app, places.enrol_simulated(app, app.config["MATERIALS"], TESTS[1], arm))
    while not (page := browser.open()).explanations:
        assert page.taught is None
        browser.submit(page.hidden | {"answer": "0"})
    assert page.options["answer"] == {"0": "bad", "1": "good"}
    assert page.cues[0].endswith(samples.DECIDERS[samples.CLASSES.index(page.output)])
    assert page.edited[1] == ("music" if kind == "text" else "length in minutes: music")
    assert page.explanations[0][:4] == emphasis


def test_the_seed_alone_decides_the_answers(tmp_path, monkeypatch):
    samples.write(tmp_path, samples.materials())

    def answers(seed):
        rehearse(tmp_path, 2, seed=seed)
        rows = export(tmp_path, simulated=True)[["test", "arm", "item", "answer", "seconds"]]
        return sorted(rows.itertuples(index=False))

    first = answers(0)
    assert len(first) == 4 * 2 * 16
    assert answers(1) != first
    monkeypatch.setattr(rehearsal, "FOR_A_PROCESS", 4)
    assert answers(0) == first


def test_people_keep_their_answers_and_places(make, database_url):
    app = make(tests=["forward"], per_arm=1)
    folder, link = app.config["FOLDER"], launch(app)
    Bot(app.test_client(), link).finish()
    before = export(folder)
    for _ in range(2):
        assert rehearsal.simulate(app, app.config["MATERIALS"], 2) == 4
    pd.testing.assert_frame_equal(export(folder), before)
    assert len(export(folder, "participants", simulated=True)) == 4
    Bot(app.test_client(), link).finish()
    assert export(folder, "participants")["status"].tolist() == ["finished"] * 2
    assert "simulated" in str(report(folder, simulated=True, replicates=200)).lower()


def test_the_command_and_its_errors(tmp_path):
    assert "secondguess build" in CliRunner().invoke(main, ["rehearse", str(tmp_path)]).stderr
    samples.write(tmp_path, samples.materials())
    result = CliRunner().invoke(main, ["rehearse", str(tmp_path), "--participants", "1"])
    assert "4 simulated participants finished" in result.stdout
    with pytest.raises(StudyError, match="from 1 to 1,000"):
        rehearse(tmp_path, 0)
    assert len(export(tmp_path, "participants", simulated=True)) == 4


def test_a_refused_form_ends_the_rehearsal(make):
    app = make()
    browser = Browser(app, places.enrol_simulated(app, app.config["MATERIALS"], "forward", "lime"))
    with pytest.raises(StudyError, match="422"):
        browser.submit(browser.open().hidden)


def test_it_imports_no_model_library():
    code = "import sys, secondguess.app.rehearsal; print(*{'sklearn', 'shap'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
