import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from secondguess import StudyError
from secondguess.study_design.prepare import prepare
from secondguess.study_design.settings.study import load
from secondguess.study_design.starter import from_example
from tests.studies import RULES, people, reviews, study


def prepared(folder, model=None):
    return prepare(folder, load(folder), model)


@pytest.mark.parametrize(("name", "least"), [("movies", 0.75), ("income", 0.83)])
def test_the_examples_models_are_accurate_on_rows_that_they_never_saw(tmp_path, name, least):
    from_example(tmp_path, name)
    ready = prepared(tmp_path)
    shown = ready.subject.space.show(ready.data.inputs.iloc[ready.held])
    said = ready.subject.predict(shown).argmax(axis=1)
    assert np.mean(said == ready.data.facts["label"].iloc[ready.held]) >= least
    assert set(shown).isdisjoint(ready.subject.train)


def test_duplicates_are_neither_trained_on_nor_asked_twice(tmp_path):
    table = reviews()
    shouted = table.assign(review=table["review"].str.upper().str.replace(" .", "!"))
    ready = prepared(study(tmp_path, pd.concat([table, shouted]), model=""))
    asked = [item.input.plain.lower().strip("!. ") for item in ready.candidates(1000)]
    trained = {shown.plain.lower().strip("!. ") for shown in ready.subject.train}
    assert len(asked) == len(set(asked)) > 200
    assert trained.isdisjoint(asked)


def test_rows_marked_as_training_never_become_items(tmp_path):
    table = reviews().assign(part=["Train", "test"] * 300)
    items = prepared(study(tmp_path, table, data='split = "part"')).candidates(1000)
    assert {int(item.id) % 2 for item in items} == {1}  # the file's rows 3, 5, 7...
    assert len(items) > 290


def test_what_is_shown_of_a_row_gives_the_output_that_the_real_row_got(tmp_path):
    table = people()
    table.loc[::9, "age"] = np.nan
    ready = prepared(study(tmp_path, table))
    items = ready.candidates(1000)
    outputs = [item.output for item in items]
    assert list(ready.subject.predict([item.input for item in items]).argmax(axis=1)) == outputs
    real = table.iloc[[int(item.id) - 2 for item in items]]
    assert list(RULES["rows"](real).argmax(axis=1)) == outputs
    assert any(item.input.parts[0] == "unknown" for item in items)


def test_a_pipeline_gets_its_own_columns_and_its_classes_are_matched(tmp_path):
    table = people()
    columns = make_column_transformer((StandardScaler(), ["age"]), (OneHotEncoder(), ["job"]))
    fitted = make_pipeline(columns, LogisticRegression())
    fitted.fit(table[["job", "age"]], (table["label"] == "yes").astype(int))
    table["label"] = table["label"].map({"no": "FALSE", "yes": "TRUE"})
    ready = prepared(study(tmp_path, table, model=""), fitted)
    assert ready.subject.classes == ("FALSE", "TRUE")
    assert ready.subject.train[0].names == ("job", "age")


def test_listed_classes_put_the_columns_in_order(tmp_path):
    folder = study(tmp_path, reviews(), model='classes = ["Yes", "no"]')
    subject = prepared(folder, lambda texts: RULES["texts"](texts)[:, ::-1].tolist()).subject
    assert subject.model(["good"]).argmax() == subject.classes.index("yes")


def drifting(texts):
    return np.random.default_rng().dirichlet([1, 1], len(texts))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda texts: RULES["texts"](texts)[:, 1], r"returned the shape \(400,\)"),
        (lambda texts: np.log(RULES["texts"](texts)), "apply a softmax"),
        (lambda texts: RULES["texts"](texts) * np.nan, "not probabilities"),
        (lambda texts: RULES["texts"](texts)[:, ::-1], r"classes = \['yes', 'no'\]"),
        (lambda texts: ["yes"] * len(texts), "not the predicted class"),
        (drifting, "when asked again"),
        (lambda texts: texts.shape, "failed on 400 texts with AttributeError"),
        (object(), "gives no probabilities"),
    ],
)
def test_a_faulty_model_is_refused_before_any_long_work(tmp_path, model, message):
    with pytest.raises(StudyError, match=message):
        prepared(study(tmp_path, reviews(), model=""), model)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": 'predict = "model.py:text"'}, "Did you mean 'texts'"),
        ({"model": 'predict = "gone.py:texts"'}, "must name a Python file"),
        ({"model": 'predict = "model.py:texts"\nclasses = [0, 1]'}, r"not the data's \(no, yes\)"),
        ({"data": 'label = "review"'}, "needs 2 to 8 classes"),
        ({"data": 'label = "lable"'}, "Did you mean 'label'"),
        ({"data": 'id = "label"'}, "cannot be an id"),
        ({"data": 'output = "label"'}, "not both"),
    ],
)
def test_settings_that_do_not_fit_name_their_cause(tmp_path, settings, message):
    with pytest.raises(StudyError, match=message):
        prepared(study(tmp_path, reviews(), **settings))


def test_a_rare_class_is_still_predicted(tmp_path):
    table = people(6000)
    rare = table[table["label"] == "yes"].head(330)
    ready = prepared(study(tmp_path, pd.concat([table[table["label"] == "no"], rare]), model=""))
    assert len({(item.output, item.label) for item in ready.candidates(4)}) == 4


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("d.tsv", lambda table, path: table.to_csv(path, sep="\t")),
        ("d.csv", lambda t, p: t.to_csv(p, sep=";", decimal=",", encoding="utf-8-sig")),
        ("d.xlsx", lambda table, path: table.to_excel(path, startrow=2)),
        ("d.parquet", lambda table, path: table.to_parquet(path)),
        ("d.jsonl", lambda table, path: table.to_json(path, orient="records", lines=True)),
    ],
)
def test_every_format_gives_the_same_items(tmp_path, name, save):
    table = people(300).rename_axis("key").reset_index()
    table.loc[::9, "age"] = np.nan
    folder = study(tmp_path, table, data='id = "key"\ncolumns = ["age", "job", "town", "debt"]')
    clean = prepared(folder).candidates(100)
    save(table, folder / name)
    settings = folder / "study.toml"
    settings.write_text(settings.read_text().replace("data.csv", name))
    assert prepared(folder).candidates(100) == clean
