import pickle
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from secondguess import StudyError
from secondguess.analysis.metrics.coverage import coverage
from secondguess.analysis.metrics.scorer import Scorer
from secondguess.analysis.metrics.suggest import suggest_keywords
from secondguess.study_design import views
from secondguess.study_design.inputs import Row, Text
from secondguess.study_design.materials import Explanation, Item
from secondguess.study_design.model import absent
from secondguess.study_design.settings.metrics import Keywords, Metrics
from secondguess.study_design.spaces.features import describe
from secondguess.study_design.spaces.table import TableSpace
from secondguess.study_design.spaces.text import TextSpace
from secondguess.study_design.subject import Subject

CLASSES = ("negative", "positive")
LISTS = Keywords(lists={"Positive": ["superb", "dog"]}, source="model-labelled")
ITEM = Item(id="1", input=Text.split("a superb cat !"), label=1, output=1)


def two(positive):
    return np.column_stack([~np.array(positive), positive]).astype(float)


def superb(texts):
    return two(["superb" in text for text in texts])


def text_subject(texts=("a a a cat", "a cat film"), labels=(0, 1)):
    frame = pd.DataFrame({"text": texts})
    space = TextSpace("text", frame)
    return Subject(CLASSES, space, superb, space.show(frame), np.array(labels))


def table_subject():
    frame = pd.DataFrame(
        {"Job": ["yes", "no", "no", "no"] * 10, "Pet": ["cat"] * 20 + ["dog"] * 20}
    )
    space = TableSpace([describe(frame[c], c, None) for c in frame], frame)
    labels = (frame["Job"] == "yes").to_numpy(int)
    return Subject(
        CLASSES, space, lambda rows: two(rows["Job"] == "yes"), space.show(frame), labels
    )


def weights(*values):
    return Explanation(views=[views.Weights(weights=values)])


def scorer(keywords=LISTS, subject=None, folder=None, **metrics):
    return Scorer(keywords, Metrics(**metrics), subject or text_subject(), folder)


def score(scorer, explanation, item=ITEM, explain=None):
    return scorer.score(item, explanation, explain, np.random.default_rng(0))


def test_every_text_metric_by_hand():
    # r = 0, 1/2, 3/8, -1/8. "superb" and "cat" are selected, and "cat" is 6/7 like "dog".
    found = score(scorer(extra=["fidelity", "contrast"]), weights(0, 4, 3, -1))
    assert found == pytest.approx(
        {
            "keyword": 1,
            "keyword_listed": 1 / 2,
            "punctuation": 1 / 8,
            "realism": 1 / 2 + 3 / 8 * 6 / 7,
            "compactness": 0.75,
            "distinctiveness": 1 / 2 + 3 / 8 * (1 - 2 / 3) - 1 / 8,
            "fidelity": 1 / 2,
            "contrast": 1 / 2,
        }
    )


def test_every_table_metric_by_hand():
    row = Row(names=("Job", "Pet"), parts=("yes", "cat"))
    made = scorer(Keywords(lists={"*": ["job"]}), table_subject(), extra=["fidelity", "contrast"])
    assert score(made, weights(3, -1), ITEM.replace(input=row)) == pytest.approx(
        {
            "keyword": 1,
            "keyword_listed": 1,
            "realism": 3 / 4,
            "compactness": 1,
            "distinctiveness": 3 / 4 * (1 - 1 / 4) - 1 / 4 * (1 - 2.5 / 4),
            "fidelity": 3 / 4,
            "contrast": 3 / 4,
        }
    )
    assert "extended to tables" in made.description


def test_stabilities_by_hand_on_the_smallest_edit_that_keeps_the_output():
    subject, asked = text_subject(), []
    edits = [ITEM.input.swap(c) for c in ({1: "dull"}, {0: "the", 2: "film"}, {2: "film"})]
    subject.space.swaps = SimpleNamespace(sample=lambda *_: edits)

    def explain(item):
        asked.append(item.input.plain)
        return weights(0, 4, 0, 0)

    made = scorer(subject=subject, extra=["stability"], neighbours=1)
    found = score(made, weights(0, 4, 3, 1), explain=explain)
    assert asked == ["a superb film !"]
    assert found["stability_weights"] == pytest.approx(8 / (10 * 12) ** 0.5)
    assert found["stability_ranks"] == pytest.approx(3 / (5 * 3) ** 0.5)
    assert found["stability_selected"] == 1 / 2
    assert "stability_weights" not in score(made, weights(0, 4, 3, 1))


def test_the_model_is_called_only_on_request():
    subject = replace(text_subject(), model=absent)
    assert "keyword" in score(scorer(subject=subject), weights(0, 1, 0, 0))
    with pytest.raises(StudyError, match="needs a model"):
        scorer(subject=subject, extra=["contrast"])


@pytest.mark.parametrize(
    "view",
    [
        views.Rule(positions=[1]),
        views.Boundary(margin=1, steps=[views.Step(position=1, value="x", margin=-1)], output=0),
        views.Prototype(example=ITEM.input, similarity=5, weights=[0, 2, 0, 0]),
    ],
)
def test_other_methods_are_scored_on_the_words_that_they_name(view):
    assert score(scorer(), Explanation(views=[view]))["keyword"] == 1 / 2


@pytest.mark.parametrize("view", [views.Rule(positions=[]), views.Prose(text="It is superb.")])
def test_an_explanation_that_names_no_word_keeps_only_its_own_scores(view):
    assert score(scorer(), Explanation(views=[view], scores={"mine": 2})) == {"mine": 2}


def test_without_a_list_it_says_how_to_get_one():
    made = scorer(Keywords())
    assert not {"keyword", "keyword_listed", "realism"} & score(made, weights(0, 1, 0, 0)).keys()
    assert made.has_keywords(ITEM) is None
    assert "not computed" in made.description
    assert "--suggest" in made.coverage([ITEM])


def test_the_list_is_that_of_the_output_not_the_label():
    assert scorer().has_keywords(ITEM.replace(label=0))
    assert scorer().has_keywords(ITEM.replace(output=0)) is None


def test_coverage_shows_what_wordnet_added():
    items = [ITEM.replace(input=Text.split(text)) for text in ["Superb", "cats", "so", "so"]]
    shown = scorer().coverage(items)
    assert "25% of 4 texts hold one, and 50% with WordNet" in shown
    assert "WordNet added cats (like dog, ×1)" in shown
    made = scorer()
    examples = [(item.input, item.output) for item in items]
    assert "Never seen: dog" in coverage(made.lists, made.classes, examples)
    assert "Never seen" not in shown  # a build's few items say little about that
    assert "WordNet" not in scorer(LISTS.replace(wordnet=False)).coverage(items)
    assert "model-labelled" in scorer().description


def test_a_researchers_metric_is_one_function_and_changes_the_key(tmp_path):
    keys = {scorer().key, scorer(LISTS.replace(wordnet=False)).key, scorer(Keywords()).key}
    for body, expected in [("max(case.relevance)", 4), ("len(case.words) - 1", 3)]:
        (tmp_path / "mine.py").write_text(f"def top(case):\n    return {body}\n")
        made = scorer(folder=tmp_path, custom={"top": "mine.py:top"})
        score(made, weights(1, 0, 0, 0))
        assert score(pickle.loads(pickle.dumps(made)), weights(0, 4, 0, 0))["top"] == expected
        keys.add(made.key)
    assert len(keys) == 5
    assert scorer().key in keys
    (tmp_path / "mine.py").write_text("def top(case):\n    return 'high'\n")
    with pytest.raises(StudyError, match="Return a number"):
        score(scorer(folder=tmp_path, custom={"top": "mine.py:top"}), weights(0, 4, 0, 0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keywords": Keywords(lists={"postive": ["a"]})}, "Did you mean 'positive'"),
        ({"extra": ["stabilty"]}, "Did you mean 'stability'"),
        ({"custom": {"keyword": "a.py:b"}}, "Rename yours"),
        ({"keywords": Keywords(lists={"*": ["jobs"]}), "subject": table_subject()}, "mean 'Job'"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(StudyError, match=message):
        scorer(**options)


def test_suggestions_find_the_planted_words_and_features():
    texts = ["the dull film .", "a Superb film !"] * 20
    draft = suggest_keywords(text_subject(texts, [0, 1] * 20))
    assert draft.iloc[:, :2].to_numpy().tolist() == [["negative", "dull"], ["positive", "superb"]]
    assert draft["source"].str.startswith("suggested").all()
    assert suggest_keywords(table_subject())["keyword"].tolist() == ["Job", "Job"]
    with pytest.raises(StudyError, match="never drawn from its items"):
        suggest_keywords(replace(text_subject(), train=[]))
