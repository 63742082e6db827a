"""Data and models as they come out of a notebook."""

from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from secondguess import StudyError, build, export, rehearse
from tests.studies import RULES, noisy, people, reviews, study

PEOPLE, REVIEWS = people(), reviews()
COUNT = np.arange(len(PEOPLE))
DAYS = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(COUNT * 7 % 900, "D"))


def built(folder, table, model=None, **settings):
    study(folder, table, model="", **settings)
    return build(folder, model=model, data=table, jobs=1)


def outputs(materials, pool="forward"):
    return [item.output for item in materials.pools[pool]]


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(COUNT % 2 == 0),
        pd.Series([True, False, None] * 300),
        pd.Series([True, False, None] * 300, dtype="boolean"),
        pd.Series([*range(29), None] * 30, dtype="Int64"),
        pd.Series([1.5, 2.5, None] * 300, dtype="float32[pyarrow]"),
        pd.Series(COUNT / 7, dtype="float32"),
        pd.Series(["a", "b", None] * 300, dtype="category"),
        pd.Series(COUNT % 3, dtype="category"),
        pd.cut(pd.Series(COUNT), 3),
        pd.Series(["1", "2", "3"] * 300),
        pd.Series(["true", "false"] * 450),
        pd.Series([np.nan] * 900),
        pd.Series([*range(29), np.inf] * 30),
        DAYS,
        DAYS.dt.tz_localize("UTC").where(COUNT % 9 > 0),
        DAYS - DAYS[0],
    ],
    ids=lambda column: str(column.dtype),
)
def test_a_model_gets_a_column_as_it_was_given(tmp_path, column):
    def model(rows):
        assert rows["odd"].dtype == column.dtype
        assert rows["odd"].dropna().isin(column).all()
        return RULES["rows"](rows)

    table = PEOPLE.assign(odd=column)
    materials = built(tmp_path, table, model, arms=["lime"])
    real = table.iloc[[int(item.id) for item in materials.pools["forward"]]]
    assert outputs(materials) == list(RULES["rows"](real).argmax(axis=1))


@pytest.mark.parametrize("days", [DAYS, DAYS.dt.strftime("%Y-%m-%d")], ids=["dates", "text"])
def test_dates_are_shown_in_ranges(tmp_path, days):
    pool = built(tmp_path, PEOPLE.assign(day=days), RULES["rows"]).pools["forward"]
    shown = sorted({item.input.parts[-1] for item in pool})
    assert (shown[0], len(shown)) == ("2020-01-01 to 2020-06-28", 5)


@pytest.mark.parametrize(
    "index",
    [
        COUNT % 100,
        COUNT[::-1] * 3,
        pd.MultiIndex.from_arrays([COUNT // 30, COUNT % 30]),
        pd.DatetimeIndex(DAYS),
    ],
    ids=["repeats", "gaps", "levels", "dates"],
)
def test_the_index_changes_nothing_but_ids(tmp_path, index):
    def shown(table):
        table = table.assign(new_age=[20, 33, 70, None] * 225)
        pools = built(tmp_path, table, RULES["rows"], data='edit_prefix = "new_"').pools
        return [item.replace(id="") for pool in pools.values() for item in pool]

    assert shown(PEOPLE.set_axis(index)) == shown(PEOPLE)


@pytest.mark.parametrize("blank", ["", " ", "\u00a0", None])
def test_a_blank_text_is_left_out_and_a_blank_edit_is_none(tmp_path, blank):
    table = REVIEWS.assign(new_review=REVIEWS["review"].str.replace("was", "was cold", n=2))
    table.loc[300:, "new_review"] = REVIEWS["review"].str.replace("was", "was warm", n=2)
    table.loc[::5, "review"] = table.loc[1::5, "new_review"] = blank
    pools = built(tmp_path, table, RULES["texts"], data='edit_prefix = "new_"').pools
    assert {int(item.id) % 5 for item in pools["counterfactual"]} == {2, 3, 4}


def test_no_supplied_edit_is_on_show_as_another_item(tmp_path):
    first, second = REVIEWS["review"][:300].tolist(), REVIEWS["review"][300:].tolist()
    table = REVIEWS.assign(new_review=second + first)
    options = {"data": 'edit_prefix = "new_"', "tests": ["counterfactual"], "items": ""}
    pool = built(tmp_path, table, RULES["texts"], **options).pools["counterfactual"]
    assert {item.input for item in pool}.isdisjoint(item.edit.input for item in pool)


@pytest.mark.parametrize(
    "jobs",
    [
        [" pilot", " cook", " clerk", " nurse"],
        ["1", "2", "3", "4"],
        ["true", "false", "false", "false"],
    ],
)
@pytest.mark.parametrize("first", [[], [SimpleImputer(strategy="most_frequent")]])
def test_a_pipeline_gets_categories_as_it_learned_them(tmp_path, jobs, first):
    spelt = dict(zip(["pilot", "cook", "clerk", "nurse"], jobs, strict=True))
    table = PEOPLE.assign(job=PEOPLE["job"].map(spelt))
    encoder = make_pipeline(*first, OneHotEncoder(handle_unknown="ignore"))
    columns = make_column_transformer((StandardScaler(), ["age"]), (encoder, ["job"]))
    rows = table.drop(columns="label")
    fitted = make_pipeline(columns, LogisticRegression()).fit(rows, RULES["rows"](PEOPLE).argmax(1))
    folder = study(tmp_path, table, model='classes = ["no", "yes"]', tests=["forward"], items="")
    pool = build(folder, model=fitted, jobs=1).pools["forward"]
    real = rows.iloc[[int(item.id) - 2 for item in pool]]
    assert [item.output for item in pool] == list(fitted.predict(real))
    assert {item.input.parts[1] for item in pool} == {job.strip() for job in jobs}


def test_a_model_gets_the_datas_spelling_of_a_column(tmp_path):
    materials = built(
        tmp_path, PEOPLE, RULES["rows"], data='columns = ["AGE", "Job", "town", "debt"]'
    )
    assert materials.pools["forward"][0].input.names == ("age", "job", "town", "debt")


@pytest.mark.parametrize("names", [[-2, -1, 0, 1, 2], [5, 10, 15], list(range(8))])
def test_classes_that_are_numbers_are_in_their_order(tmp_path, names):
    def model(rows):
        return np.eye(len(names))[rows["town"]] * 0.6 + 0.4 / len(names)

    table = people(4000).assign(town=np.arange(4000) % len(names), day=np.arange(4000))
    table["label"] = noisy(table["town"], np.random.default_rng(0), names)
    materials = built(tmp_path, table, model, items="")
    assert materials.classes == tuple(map(str, names))
    for sequence in materials.sequences["forward"][:5]:
        asked = [materials.pools["forward"][i] for i in sequence.pre]
        assert len(set(np.bincount([item.output for item in asked]))) == 1
    assert all(int(i.input.parts[2]) == i.output for i in materials.pools["counterfactual"])


def test_a_models_named_columns_are_believed(tmp_path):
    def named(texts):
        return pd.DataFrame(RULES["texts"](texts), columns=["no", "yes"])[["yes", "no"]]

    assert built(tmp_path, REVIEWS, named) == built(tmp_path, REVIEWS, RULES["texts"])


def test_a_text_with_no_spaces_can_be_too_long(tmp_path):
    table = REVIEWS.assign(review=REVIEWS["review"] + [" " + "好" * 400, ""] * 300)
    pool = built(tmp_path, table, RULES["texts"], tests=["forward"]).pools["forward"]
    assert max(len(item.input.parts) for item in pool) < 20


def test_an_empty_split_cell_is_held_out(tmp_path):
    table = REVIEWS.assign(part=["train", None] * 300)
    pool = built(tmp_path, table, RULES["texts"], data='split = "part"').pools["forward"]
    assert {int(item.id) % 2 for item in pool} == {1}


def test_a_columns_numbers_are_written_in_one_style(tmp_path):
    table = PEOPLE.assign(pay=[7298, 12345.5, 99999] * 300, year=[1999, 2020] * 450)
    pool = built(tmp_path, table, RULES["rows"], tests=["forward"]).pools["forward"]
    shown = {part for item in pool for part in item.input.parts[-2:]}
    assert shown == {"7,298", "12,345.5", "99,999", "1999", "2020"}


def test_ids_with_spaces_stay_apart_among_the_studied_examples(tmp_path):
    table = REVIEWS.assign(key=[f"review {n}" for n in range(len(REVIEWS))])
    pools = built(tmp_path, table, RULES["texts"], data='id = "key"', tests=["forward"]).pools
    rehearse(tmp_path, 2)
    studied = export(tmp_path, simulated=True)["studied"].str.split()
    assert set(studied.map(len)) == {4}
    assert set(studied.explode().map(unquote)) == {item.id for item in pools["learning"]}


@pytest.mark.parametrize(
    "labels",
    [
        pd.Categorical(PEOPLE["label"], ["unused", "yes", "no"]),
        PEOPLE["label"].where(COUNT % 20 > 0, "?"),
    ],
    ids=["unused category", "question mark"],
)
def test_no_class_is_made_up(tmp_path, labels):
    assert built(tmp_path, PEOPLE.assign(label=labels), RULES["rows"]).classes == ("no", "yes")


def test_renamed_classes_keep_the_models_order(tmp_path):
    table = PEOPLE.assign(label=(PEOPLE["label"] == "yes").astype(int))
    renamed = built(tmp_path, table, RULES["rows"], data='classes = {0 = "1", 1 = "2"}')
    assert outputs(renamed) == outputs(built(tmp_path, table, RULES["rows"]))


def test_supplied_edits_keep_their_columns_types(tmp_path):
    def model(rows):
        assert list(rows.dtypes) == list(table.dtypes[:4])
        return RULES["rows"](rows)

    table = PEOPLE.astype({"job": "category"})
    table = table.assign(new_job=["pilot", "cook", None] * 300, new_age=[20, 33, 70, None] * 225)
    assert built(tmp_path, table, model, data='edit_prefix = "new_"').pools["counterfactual"]


def test_huge_numbers_in_a_file_keep_their_value(tmp_path):
    folder = study(tmp_path, PEOPLE.assign(mass=[1e22, 2e22] * 450), tests=["forward"])
    shown = {item.input.parts[-1] for item in build(folder, jobs=1).pools["forward"]}
    assert shown == {f"{10**22:,}", f"{2 * 10**22:,}"}


def test_a_model_that_refuses_empty_texts_needs_to_take_them_only_for_explainers(tmp_path):
    def model(texts):
        assert all(map(str.strip, texts))
        return RULES["texts"](texts)

    built(tmp_path, REVIEWS, model)
    with pytest.raises(StudyError, match="emptied by leaving words out"):
        built(tmp_path, REVIEWS, model, arms=["lime"])


def test_recorded_outputs_alone_make_no_counterfactual_test(tmp_path):
    with pytest.raises(StudyError, match="needs your own edits"):
        built(tmp_path, PEOPLE.assign(said=["no", "yes"] * 450), data='output = "said"')


def test_a_wide_table(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 200)))
    materials = built(tmp_path, PEOPLE.join(noise), RULES["rows"], tests=["forward"])
    assert len(materials.pools["forward"][0].input.parts) == 204


@pytest.mark.parametrize("table", [PEOPLE, REVIEWS], ids=["table", "text"])
@pytest.mark.parametrize("rows", [0, 1, 2, 3, 5, 12])
@pytest.mark.parametrize("own", [False, True])
def test_tiny_data_is_refused_in_words(tmp_path, table, rows, own):
    model = RULES["texts" if "review" in table else "rows"] if own else None
    with pytest.raises(StudyError, match=r"[Tt]oo few|2 to 8 classes"):
        built(tmp_path, table.head(rows), model, arms=["prototype"])


@pytest.mark.parametrize(
    ("table", "data", "message"),
    [
        (PEOPLE.assign(tags=[["a"], ["b"]] * 450), "", "'tags' holds lists"),
        (PEOPLE.assign(odd=[1, "1", "a"] * 300), "", "look the same"),
        (PEOPLE.assign(odd=["a b", "a  b", "c"] * 300), "", "look the same"),
        (PEOPLE, 'names = {age = "job"}', "Two features are called 'job'"),
        (PEOPLE, 'columns = ["age", "job", "label"]', "'label' cannot be a feature"),
        (PEOPLE, 'columns = ["age", "job"]\nignore = ["job"]', "'job' cannot be a feature"),
        (PEOPLE, "bins = {job = [1]}", "'job' has bins, but does not hold numbers"),
        (PEOPLE.assign(key=[1, "1", *range(2, 900)]), 'id = "key"', "cannot be an id"),
        (pd.concat([PEOPLE, PEOPLE["debt"].rename("age")], axis=1), "", "several columns"),
    ],
)
def test_data_that_would_mislead_is_refused(tmp_path, table, data, message):
    with pytest.raises(StudyError, match=message):
        built(tmp_path, table, RULES["rows"], data=data)


def test_data_must_be_a_table(tmp_path):
    with pytest.raises(StudyError, match="must be a DataFrame"):
        build(study(tmp_path, PEOPLE), data="data.csv")
