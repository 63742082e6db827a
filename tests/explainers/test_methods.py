"""What must hold for every built-in method."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

from secondguess import explainers
from secondguess.study_design.errors import StudyError
from secondguess.study_design.inputs import PART
from secondguess.study_design.materials import Explanation
from secondguess.study_design.model import Model
from secondguess.study_design.settings.explainers import Explainer
from secondguess.study_design.subject import generator
from tests.explainers.worlds import confident, constant, explain, item, make, planted, table, texts

ARMS = [(name, {}) for name in ("lime", "shap", "anchor", "prototype", "boundary")] + [
    ("shap", {"algorithm": algorithm}) for algorithm in ("partition", "sampling")
]
every_arm = pytest.mark.parametrize(("name", "options"), ARMS, ids=str)
every_world = pytest.mark.parametrize("world", [texts, table])


@every_arm
@every_world
@pytest.mark.parametrize(("classes", "output"), [(2, 0), (2, 1), (3, 2)])
def test_finds_the_planted_rule_for_any_output(name, options, world, classes, output):
    subject = world(classes)
    found, position = planted(subject, output)
    if (world, output) == (texts, 0) and name in ("anchor", "boundary"):
        # The first class is the default, so its word alone decides only against a rival.
        found = item(subject, "the new film was boring , and the story is superb .")
    relevance = explain(name, subject, found, **options).relevance(found.input)
    assert relevance[position] > 0.15
    assert np.abs(np.delete(relevance, position)).max() < relevance[position] / 5


@pytest.mark.parametrize("name", ["lime", "shap", "prototype"])
def test_a_word_against_the_output_weighs_against_it(name):
    subject = texts()
    weights = explain(name, subject, item(subject, "superb but boring")).weights
    assert weights[0] < -0.1 < 0.1 < weights[2]


@every_arm
@pytest.mark.parametrize("text", ["superb", "?!", "...", "superb 😀", "a\nb\tsuperb  ", "很好看"])
def test_odd_texts_are_explained(name, options, text):
    subject = texts()
    found = item(subject, text)
    relevance = explain(name, subject, found, **options).relevance(found.input)
    if "superb" in text:
        assert found.input.parts[np.argmax(relevance)] == "superb"
        assert max(relevance) > 0.3
    else:
        assert not np.any(relevance) or name == "boundary"


@pytest.mark.parametrize(("name", "options"), ARMS[:-1], ids=str)
@every_world
def test_long_texts_and_wide_tables(name, options, world):
    subject = texts() if world is texts else table(extra=196)
    found, position = planted(subject, 1)
    if world is texts:
        found = item(subject, found.input.plain + " and the story is long" * 38)
    assert len(found.input.parts) >= 200
    relevance = explain(name, subject, found, **options).relevance(found.input)
    assert np.argmax(relevance) == position


@every_arm
@every_world
def test_a_constant_model_gets_no_invented_reason(name, options, world):
    subject = constant(world())
    found = item(subject, subject.train[0])
    assert not np.any(explain(name, subject, found, **options).relevance(found.input))


@every_arm
def test_a_missing_value_is_explained_as_missing(name, options):
    def model(rows):
        return np.where(rows[["age"]].isna(), [0.1, 0.9], [0.9, 0.1])

    subject = replace(table(), model=model)
    found = item(subject, next(row for row in subject.train if row.parts[0] == "unknown"))
    relevance = explain(name, subject, found, **options).relevance(found.input)
    assert found.input.labels[np.argmax(relevance)] == "age: unknown"


@pytest.mark.parametrize(("name", "options"), [a for a in ARMS if a[0] != "boundary"], ids=str)
def test_the_model_gets_the_text_as_written_and_words_whole(name, options):
    text, seen = " It isn't  superb 😀, is it?! ", []
    subject = replace(texts(), model=lambda batch: seen.extend(batch) or texts().model(batch))
    found, explainer = item(subject, text), make(name, subject, **options)
    seen.clear()
    explainer.explain(found, generator(0))
    assert text in seen
    words = {part for variant in set(seen) for part in PART.findall(variant)}
    assert words == set(found.input.parts)


@every_arm
@every_world
def test_results_depend_on_neither_order_nor_threads_nor_global_state(name, options, world):
    def noisy(batch):
        sway = [
            len(str(x)) % 5
            for x in (batch if world is texts else batch["home-town"] + batch["shade"])
        ]
        return 0.7 * world().model(batch) + 0.3 * np.eye(2)[np.array(sway) % 2]

    subject = replace(world(), model=noisy)
    items = [item(subject, shown, str(i)) for i, shown in enumerate(subject.train[:2])]
    explainer = make(name, subject, **options)
    np.random.seed(1)
    first = [explainer.explain(found, generator(found.id)) for found in items]
    assert np.random.random() == np.random.RandomState(1).random()
    copy = cloudpickle.loads(cloudpickle.dumps(explainer))
    with ThreadPoolExecutor(2) as threads:
        again = list(
            threads.map(lambda found: copy.explain(found, generator(found.id)), items[::-1])
        )
    assert again[::-1] == first


@every_world
def test_composite_is_its_four_members_with_the_last_step_alone(world):
    subject = world()
    found, composite = planted(subject, 1)[0], make("composite", subject)
    assert [m.key for m in composite.members.values()] == [
        make(name, subject).key for name in composite.members
    ]
    views = composite.explain(found, generator(0))
    assert [view.kind for view in views] == ["weights", "rule", "prototype", "boundary"]
    stored = Explanation(views=views).model_dump_json()
    assert Explanation.model_validate_json(stored).views == views
    longer = views[3].replace(steps=views[3].steps[:1] * 3)
    parts = dict(zip(composite.members, ((view,) for view in (*views[:3], longer)), strict=True))
    assert composite.combine(found, parts, generator(0)) == (*views[:3], longer.replace(folded=2))
    assert list(composite.accepts([found, found.replace(output=0)])) == [True, False]


def test_the_placebo_has_limes_weights_in_no_telling_order():
    subject = texts()
    found, placebo = planted(subject, 1)[0], make("random", subject)
    lime = explain("lime", subject, found)
    views = [placebo.combine(found, {"lime": (lime,)}, generator(i))[0] for i in range(1200)]
    assert {(*sorted(v.weights), v.baseline) for v in views} == {
        (*sorted(lime.weights), lime.baseline)
    }
    tops = np.bincount([np.argmax(view.weights) for view in views])
    assert len(tops) == len(lime.weights) == 12
    assert 65 < tops.min() <= tops.max() < 135


@every_arm
def test_a_model_may_return_lists_and_have_eight_classes(name, options):
    def model(rows):
        return confident(rows["x0"] + 3 * (rows["x1"] == 1) + 5 * (rows["x1"] == 2), 8).tolist()

    subject = replace(
        table(extra=2), classes=tuple("abcdefgh"), model=Model(model, tuple(range(8)))
    )
    found = item(subject, subject.train[0].swap({4: "2", 5: "2"}))
    relevance = explain(name, subject, found, **options).relevance(found.input)
    assert found.output == 7
    assert np.argmax(relevance) in (4, 5)


def test_keys_tell_options_and_seeds_apart_but_not_names():
    subject, folder = texts(), Path()
    keys = [make(name, subject, **options).key for name, options in ARMS]
    keys += [
        make("lime", subject, samples=512).key,
        explainers.method("lime", None, subject, folder, 1).key,
    ]
    assert len(set(keys)) == len(keys)
    assert make("other", subject, method="shap", description="Ours.").key == keys[1]
    assert make("other", subject, method="shap", description="Ours.").description == "Ours."


@pytest.mark.parametrize(
    ("arm", "options", "message"),
    [
        ("anchors", {}, "Did you mean 'anchor'"),
        ("base", {}, "no explanation method 'base'"),
        ("mine", {"method": "shapp"}, "Did you mean 'shap'"),
        ("lime", {"algorithm": "partition"}, "'algorithm' does not apply to lime"),
        ("mine", {"file": "a.csv", "samples": 200}, "'samples' does not apply to file"),
    ],
)
def test_bad_arms_are_refused(arm, options, message):
    with pytest.raises(StudyError, match=message):
        explainers.check(arm, Explainer(**options))


def test_an_arm_has_one_source():
    with pytest.raises(ValueError, match="only one of"):
        Explainer(method="lime", file="a.csv")


def test_a_method_that_needs_a_model_says_so():
    with pytest.raises(StudyError, match="Composite explanations need a model"):
        explainers.method("composite", None, None, Path(), 0, ("a", "b"))


def test_a_new_method_is_one_module(tmp_path, monkeypatch):
    (tmp_path / "first_part.py").write_text(
        "from secondguess.explainers.base import Method\n"
        "from secondguess.study_design.views import Rule\n"
        "class FirstPart(Method):\n"
        "    def describe(self): return 'The first part.'\n"
        "    def explain(self, item, rng): return (Rule(positions=(0,)),)\n"
    )
    monkeypatch.setattr(explainers, "__path__", [*explainers.__path__, str(tmp_path)])
    assert explain("first_part", texts(), item(texts(), "a b")).positions == (0,)


def test_checking_imports_no_explainer_library():
    code = (
        "import sys; from secondguess import explainers as e\n"
        "for name in e.built_in(): e.check(name, None)\n"
        "print({'shap', 'lime', 'anchor', 'spacy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
