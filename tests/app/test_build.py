import json
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import LocalCluster

from secondguess import StudyError, build
from secondguess.app.cli import main
from secondguess.study_design import edits
from secondguess.study_design.materials import Materials
from tests.studies import RULES, noisy, people, reviews, study

EVERY = ("control", "lime", "shap", "anchor", "prototype", "boundary", "composite", "random")


def fresh(folder, **options):
    """The bytes of a build from nothing."""
    for file in folder.glob(".cache/*"):
        file.unlink()
    build(folder, **options)
    return (folder / "materials.json").read_bytes()


def cells(materials, pool):
    return sorted(Counter(i.cell(materials.classes) for i in materials.pools[pool]).values())


@pytest.mark.parametrize("table", [reviews(), people()], ids=["text", "table"])
def test_every_method_and_test(tmp_path, table):
    tests = ("forward", "counterfactual", "preference")
    items = "learning = 4\ntest = 8\nlearning_pool = 4\npool = 8\npreference = 2"
    materials = build(study(tmp_path, table, arms=EVERY, tests=tests, items=items), jobs=1)
    assert Materials.parse((tmp_path / "materials.json").read_bytes()) == materials
    assert (cells(materials, "forward"), cells(materials, "counterfactual")) == ([2] * 4, [1] * 8)
    learning = {item.input for item in materials.pools["learning"]}
    assert not any(item.input in learning for test in tests for item in materials.pools[test])
    for item in materials.pools["counterfactual"]:
        views = {arm: explanation.views for arm, explanation in item.explanations.items()}
        assert views["composite"][:3] == views["lime"] + views["anchor"] + views["prototype"]
        assert sorted(views["random"][0].weights) == sorted(views["lime"][0].weights)
    assert [2 <= len(item.explanations) <= 4 for item in materials.pools["preference"]] == [
        True
    ] * 2


def test_no_shortcut_beats_chance_and_edits_do_what_they_say(tmp_path):
    materials = build(study(tmp_path, reviews(2000), items="pool = 128"), jobs=1)
    pool = materials.pools["counterfactual"]
    assert cells(materials, "counterfactual") == [16] * 8
    said = RULES["texts"]([item.edit.input.plain for item in pool]).argmax(axis=1)
    assert list(said) == [item.edit.output for item in pool]
    assert {edits.size(item) for item in pool} <= {1, 2, 3, 4, 5}
    assert all(row.within_chance for row in materials.audit)
    fixed = [row for row in materials.audit if row.strategy.startswith(("always", "the "))]
    assert [row.accuracy for row in fixed] == [50] * 5
    assert max(row.accuracy for row in materials.audit) < 60


def test_the_result_depends_on_the_seed_and_not_on_the_workers(tmp_path):
    folder = study(tmp_path, reviews(), arms=("lime", "shap", "anchor"), model="")
    alone = fresh(folder, jobs=1)
    assert fresh(folder, jobs=2) == alone
    with LocalCluster(
        n_workers=2, threads_per_worker=2, dashboard_address="127.0.0.1:0"
    ) as cluster:
        assert fresh(folder, scheduler=cluster.scheduler_address) == alone
        done = cluster.scheduler.task_prefixes.values()
        assert sum(prefix.state_counts["memory"] for prefix in done) > 4
    settings = folder / "study.toml"
    settings.write_text("seed = 1\n" + settings.read_text())
    assert json.loads(fresh(folder, jobs=1))["pools"] != json.loads(alone)["pools"]


def test_a_build_resumes_and_redoes_only_what_changed(tmp_path):
    calls, limit = [], 10**9

    def model(texts):
        calls.append(len(texts))
        if len(calls) > limit:
            raise KeyboardInterrupt
        return RULES["texts"](texts)

    def cost():
        calls.clear()
        build(folder, model=model, jobs=1)
        return sum(calls)

    folder = study(tmp_path, reviews(), arms=("lime",), model="")
    whole, steps, nothing = cost(), len(calls), cost()
    expected = (folder / "materials.json").read_bytes()
    assert nothing < whole / 3

    calls.clear()
    limit = steps - 12
    with pytest.raises(KeyboardInterrupt):
        fresh(folder, model=model, jobs=1)
    limit = 10**9
    assert nothing < cost() < nothing + (whole - nothing) * 0.6
    assert (folder / "materials.json").read_bytes() == expected

    study(tmp_path, reviews(), arms=("lime", "random"), model="")
    assert cost() == nothing  # the placebo reuses LIME's weights
    other = build(folder, model=lambda texts: RULES["texts"](texts) * 0.8 + 0.1, jobs=1)
    before = Materials.parse(expected).pools["learning"][0].explanations["lime"]
    assert other.pools["learning"][0].explanations["lime"].views != before.views


def test_three_classes_round_the_sizes_up(tmp_path):
    def model(rows):
        return np.eye(3)[np.digitize(rows["age"], [42, 55])] * 0.7 + 0.1

    table = people(3000)
    table["label"] = noisy(model(table).argmax(axis=1), np.random.default_rng(0), list("abc"))
    materials = build(study(tmp_path, table, model="", items=""), model=model, jobs=1)
    first = materials.sequences["forward"][0]
    assert (len(first.learning), len(first.pre)) == (18, 36)
    for pool, count in (("learning", 6), ("forward", 6), ("counterfactual", 12)):
        assert cells(materials, pool) == cells(materials, pool)[:1] * count


def test_a_study_with_no_model_uses_its_own_outputs_edits_and_explanations(tmp_path):
    table = reviews(300).rename_axis("id").reset_index()
    table["said"] = np.array(["no", "yes"])[RULES["texts"](table["review"]).argmax(axis=1)]
    table["new_review"] = "Honestly " + table["review"]
    table["new_said"] = ["no", "yes"] * 150
    table.assign(explanation="Why " + table["review"])[["id", "explanation"]].head(250).to_csv(
        tmp_path / "why.csv", index=False
    )
    data = 'id = "id"\noutput = "said"\nedit_prefix = "new_"\nedit_output = "new_said"'
    more = '[explainers.mine]\nfile = "why.csv"'
    materials = build(
        study(tmp_path, table, arms=("mine",), data=data, model="", more=more), jobs=1
    )
    assert cells(materials, "counterfactual") == [2] * 8
    for item in materials.pools["counterfactual"]:
        row = table.iloc[int(item.id)]
        assert item.edit.input.plain == row["new_review"]
        assert materials.classes[item.target] == row["new_said"]
        assert item.explanations["mine"].views[0].text == "Why " + row["review"]
    study(tmp_path, table, arms=("mine",), data=data.partition("\n")[2], model="", more=more)
    with pytest.raises(StudyError, match="finds items by id"):
        build(tmp_path, jobs=1)


def test_one_input_may_come_with_several_edits(tmp_path):
    rows = [
        {"review": f"{label} {said}", "label": label, "said": said, "new_said": then}
        | {"new_review": f"{label} {said} {then}"}
        for label, said, then in product(["no", "yes"], repeat=3)
    ]
    data = 'output = "said"\nedit_prefix = "new_"\nedit_output = "new_said"'
    options = {"tests": ["counterfactual"], "data": data, "model": "", "items": "test = 8"}
    assert cells(build(study(tmp_path, pd.DataFrame(rows), **options)), "counterfactual") == [1] * 8


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ("", r"each cell needs 12, but there are \d+ no/right, \d+ no/wrong.*Add rows"),
        ("test = 12", "must be a multiple of 8.*Try 16"),
        ("pool = 8", "must be at least that"),
    ],
)
def test_sizes_that_cannot_be_filled_give_the_counts(tmp_path, items, message):
    with pytest.raises(StudyError, match=message):
        build(study(tmp_path, reviews(60), items=items), jobs=1)
    assert not (tmp_path / "materials.json").exists()


def test_init_leaves_out_ids_and_leaks_and_writes_a_study_that_builds(tmp_path, caplog):
    table = people()
    table["customerID"] = [f"c{number}" for number in range(len(table))]
    table['the "verdict"'] = table["label"].str.upper()
    table.to_csv(tmp_path / "people.csv")
    folder, run = tmp_path / "study", CliRunner().invoke
    words = ["init", str(folder), "--data", str(tmp_path / "people.csv"), "--label", "LABEL"]
    assert run(main, words).exit_code == 0
    assert "'column 1', which looks like an id" in caplog.text
    assert "'customerID', which looks like an id" in caplog.text
    assert "'the \"verdict\"', which gives the label away" in caplog.text
    assert "exists already" in run(main, words).stderr
    built = run(main, ["build", str(folder), "--jobs", "1"])
    assert "Shortcut audit" in built.stdout
    materials = Materials.parse((folder / "materials.json").read_bytes())
    assert materials.pools["forward"][0].input.names == ("age", "job", "town", "debt")
    assert materials.classes == ("Label: no", "Label: yes")
