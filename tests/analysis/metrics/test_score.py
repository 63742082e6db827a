import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from secondguess import StudyError, keyword_quality, score
from secondguess.analysis.metrics.lists import Lists
from secondguess.app.cli import main

LISTS = {"positive": ["superb", "moving"], "negative": ["dull"]}
RECORDS = [
    {
        "class": "positive",
        "words": ["a", "superb", "moving", "film"],
        "relevance": [0, 1, 0.2, 0.7],
    },
    {"class": "Negative", "words": ["NA", "isn't", "a", ","], "relevance": [0, 0, 0, 1]},
]
WIDE = pd.DataFrame(RECORDS)
LONG = WIDE.assign(id=["x", "y"]).explode(["words", "relevance"]).astype({"relevance": float})
EXPECTED = pytest.approx([0.25, 0.1340], abs=5e-5)
WRITERS = {
    "long.csv": lambda path: LONG.to_csv(path),
    "european.csv": lambda path: LONG.rename(columns=str.title).to_csv(path, sep=";", decimal=","),
    "sorted.tsv": lambda path: (
        LONG.assign(position=range(8)).sort_values("relevance").to_csv(path, sep="\t", index=False)
    ),
    "long.xlsx": lambda path: LONG.to_excel(path),
    "python.csv": lambda path: WIDE.to_csv(path),
    "numpy.csv": lambda path: WIDE.map(np.array).to_csv(path),
    "scalars.csv": lambda path: WIDE.assign(
        relevance=[list(np.array(r, float)) for r in WIDE["relevance"]]
    ).to_csv(path),
    "bare.csv": lambda path: WIDE.map(
        lambda cell: cell if isinstance(cell, str) else " ".join(map(str, cell))
    ).to_csv(path),
    "lists.jsonl": lambda path: WIDE.to_json(path, orient="records", lines=True),
    "lists.json": lambda path: path.write_text(json.dumps(RECORDS)),
    "lists.parquet": lambda path: WIDE.to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_layout_gives_the_same_scores(name, tmp_path):
    WRITERS[name](tmp_path / name)
    found = score(tmp_path / name, LISTS)
    assert found["score_keyword"].tolist() == EXPECTED
    assert found["score_punctuation"].tolist() == [0, 1]
    assert found["has_keywords"].tolist() == [True, False]


@pytest.mark.parametrize("given", [RECORDS, WIDE, LONG])
def test_python_tables_and_a_metric_of_ones_own(given):
    found = score(given, LISTS, metrics={"total": lambda case: sum(case.relevance)})
    assert found["score_keyword"].tolist() == EXPECTED
    assert found["score_total"].tolist() == pytest.approx([1.9, 1])


def test_a_class_may_change_case_and_a_misspelt_one_is_pointed_out(caplog):
    mixed = LONG.assign(**{"class": ["positive", "POSITIVE"] * 2 + ["negative"] * 4})
    assert score(mixed, LISTS | {"postive": ["film"]})["score_keyword"].tolist() == EXPECTED
    assert "postive" in caplog.text


def test_methods_that_share_ids_stay_apart():
    found = score(pd.concat([LONG.assign(method="lime"), LONG.assign(method="shap")]), LISTS)
    assert (found["id"] + found["arm"]).tolist() == ["xlime", "ylime", "xshap", "yshap"]


@pytest.mark.parametrize(
    "given",
    [
        {"words": ["superb", "film"], "weights": [1, 0.7]},
        {"weights": "[('superb', 1), ('film', 0.7)]"},
        {"weights": {"superb": 1, "film": 0.7}},
    ],
)
def test_words_left_out_of_a_short_list_have_no_weight(given):
    short = {"text": "a superb, moving film", **given}
    assert score(short, LISTS, outputs="positive")["score_keyword"].tolist() == [0.25]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "class,keyword\npositive,superb\nPositive.,well made\nnegative,dull\n"),
        ("a.csv", "My list;\n\nKeywords;Label\nsuperb, well made;positive\ndull;negative\n"),
        ("a.csv", "Positive,negative\nsuperb,dull\nwell made,\n"),
        ("a.txt", "# mine\npositive: superb, well made\n\nnegative:\ndull\n"),
        ("a.json", '{"positive": ["superb", "well made"], "negative": ["dull"]}'),
    ],
)
def test_keyword_files_by_class(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    lists = Lists.read(tmp_path / name, ["negative", "positive"])
    assert (lists.words("positive"), lists.words("negative")) == (["superb", "well made"], ["dull"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "moving\nsuperb\n"),
        ("a.csv", "keyword\nmoving\nsuperb"),
        ("a.txt", "moving,superb"),
    ],
)
def test_one_list_for_every_class(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    assert Lists.read(tmp_path / name).words("any") == ["moving", "superb"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (LONG.drop(columns="id"), "no column 'id'"),
        (LONG.drop(columns="words"), "no column 'word'"),
        (LONG.drop(columns="class"), "predicted class is not given"),
        (LONG.assign(**{"class": "pos"}), "no keywords for its class, 'pos'"),
        (LONG.assign(id="x"), "differs from this id's other rows"),
        (LONG.assign(position=1), "is repeated"),
        (LONG.assign(relevance="high"), "'high' is not a number"),
        (LONG.assign(relevance=np.nan), "relevance on every row"),
        (WIDE.assign(relevance="[1, 2]"), "Explanation 1: There are 4 words but 2"),
        (LONG.assign(words=""), "no words"),
        ([], "no explanations"),
        (np.zeros((2, 2)), "not a shap or lime"),
    ],
)
def test_bad_explanations_are_named(given, message):
    with pytest.raises(StudyError, match=message):
        score(given, LISTS)


def model(texts):
    positive = np.array([0.5 + 0.4 * ("superb" in t) - 0.4 * ("dull" in t) for t in texts])
    return np.column_stack([1 - positive, positive])


TEXTS = ["A superb, well-made film that isn't long.", "one dull and dull film"]
NAMES = ["negative", "positive"]


def test_shap_objects_point_towards_the_predicted_class():
    import shap

    found = shap.Explainer(model, shap.maskers.Text(r"\W+"), output_names=NAMES)(TEXTS, silent=True)
    seen = []
    scores = score(found, LISTS, metrics={"spy": lambda case: seen.append(case.words)})
    assert seen[0] == ["A", "superb", "well-made", "film", "that", "isn't", "long"]
    assert scores["class"].tolist() == ["positive", "negative"]
    assert scores["score_keyword_listed"].tolist() == [1, 1]
    assert score([found[0], found[1]], LISTS).equals(scores)
    for name in NAMES:
        one = score(found[:, :, name], LISTS, outputs=[1, 0], classes=NAMES)
        pd.testing.assert_frame_equal(one, scores)
    with pytest.raises(StudyError, match="do not say what was predicted"):
        score(found[:, :, "positive"], LISTS)


def test_lime_objects_point_towards_the_predicted_class():
    from lime.lime_text import LimeTextExplainer

    explainer = LimeTextExplainer(class_names=NAMES, random_state=0)
    found = [explainer.explain_instance(t, model, num_features=2, num_samples=200) for t in TEXTS]
    scores = score(found, LISTS)
    assert scores["class"].tolist() == ["positive", "negative"]
    assert scores["score_keyword_listed"].tolist() == [1, 1]
    assert scores["score_compactness"].tolist() == [1, 0.75]


def test_both_libraries_on_tables():
    import shap
    from lime.lime_tabular import LimeTabularExplainer

    rows = pd.DataFrame({"age": [0.0, 1] * 10, "hours a week": [0.0] * 10 + [1] * 10})

    def predict(batch):
        return np.eye(2)[np.asarray(batch)[:, 1].astype(int)]

    lime = LimeTabularExplainer(
        rows.to_numpy(), feature_names=list(rows), categorical_features=[0, 1], random_state=0
    )
    ends = rows.iloc[[0, -1]]
    for found in (
        shap.Explainer(predict, rows, algorithm="permutation")(ends),
        [lime.explain_instance(row, predict, num_samples=200) for row in ends.to_numpy()],
    ):
        scores = score(found, {0: ["age"], 1: ["Hours_a_week"]})
        assert scores[["class", "score_keyword"]].to_numpy().tolist() == [["0", 0], ["1", 1]]


def test_the_command_writes_inert_csv_and_spares_its_input(tmp_path):
    file, lists = tmp_path / "mine.csv", tmp_path / "keywords.txt"
    LONG.replace({"id": {"x": "=1+1"}}).to_csv(file)
    lists.write_text("superb\nmoving")
    arguments = ["score", str(file), "--keywords", str(lists)]
    result = CliRunner().invoke(main, arguments)
    found = pd.read_csv(io.StringIO(result.stdout))
    assert found["id"].tolist() == ["'=1+1", "y"]
    assert found["score_keyword"].tolist() == EXPECTED
    assert found["score_keyword"][0] == keyword_quality(*WIDE.iloc[0, 1:], LISTS["positive"])
    assert "Scored 2, 50% with keywords" in result.stderr
    assert "would overwrite" in CliRunner().invoke(main, [*arguments, "--out", str(file)]).stderr


def test_keywords_are_drafted_from_training_rows_alone_then_covered(tmp_path):
    rows = [
        (f"{word} film {i}", label, split)
        for split, words in [("train", ["dull", "superb"]), ("test", ["secret", "hidden"])]
        for label, word in zip(NAMES, words, strict=True)
        for i in range(30)
    ]
    pd.DataFrame(rows, columns=["text", "label", "split"]).to_csv(tmp_path / "a.csv", index=False)
    settings = 'title = "t"\ntests = ["forward"]\narms = ["lime"]\n'
    settings += '[data]\npath = "a.csv"\ntext = "text"\nsplit = "split"\n'
    (tmp_path / "study.toml").write_text(settings)

    def run(*options):
        return CliRunner().invoke(main, ["keywords", str(tmp_path), *options])

    draft = tmp_path / "keywords.csv"
    assert "--suggest" in run().stderr
    assert "only a suggestion" in run("--suggest", "--out", str(draft)).stderr
    assert pd.read_csv(draft)["keyword"].tolist() == ["dull", "superb"]
    assert "may hold edits" in run("--suggest", "--out", str(draft)).stderr
    (tmp_path / "study.toml").write_text(settings + '[keywords]\npath = "keywords.csv"\n')
    assert "100% of 30 texts hold one" in run().stdout


def test_shap_word_pieces_add_up_and_special_tokens_are_left_out():
    import shap

    tokens = np.array(["", "a ", "su", "perb", "! ", ""], dtype=object)
    found = shap.Explanation(np.array([9.0, 1, 2, 3, 4, 9]), 0.5, tokens)
    seen = []
    score(found, LISTS, outputs="negative", classes=NAMES, metrics={"spy": seen.append})
    assert (seen[0].words, seen[0].relevance) == (["a", "superb", "!"], [-1, -5, -4])
    assert found.values[0] == 9
