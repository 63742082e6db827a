import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondguess.study_design.examples import income
from secondguess.study_design.spaces.features import describe
from secondguess.study_design.spaces.table import TableSpace


def space_of(frame, held=0, bins=None):
    features = [describe(frame[c], c, (bins or {}).get(c)) for c in frame]
    return TableSpace(features, frame[held:])


def edits_of(space, rows, count=200):
    rng = np.random.default_rng(0)
    shown = space.show(rows)
    return [(row, edit) for row in shown for edit in space.swaps.sample(row, rng, count)]


def table(pairs):
    return pd.DataFrame([edit.parts for _, edit in pairs], columns=pairs[0][1].names)


@pytest.fixture(scope="module")
def census():
    frame = income()[0].drop(columns="label")
    space = space_of(frame, held=100, bins={"Age": (21, 30, 45, 60)})
    return space, frame[:100][space.swaps.possible(space.show(frame[:100]))]


def test_census_edits_are_people_who_could_exist(census):
    space, rows = census
    pairs = edits_of(space, rows)
    edited = table(pairs)
    role, married = edited["Role in household"], edited["Marital status"] == "Married"
    assert len(rows) > 90
    assert not ((role == "Husband") & (edited["Sex"] == "Female")).any()
    assert not ((role == "Wife") & (edited["Sex"] == "Male")).any()
    assert not (role.isin(["Husband", "Wife"]) & ~married).any()
    assert not ((role == "Unmarried householder") & married).any()
    assert not ((edited["Age"] == "17 to 20") & (edited["Education"] == "Doctorate")).any()
    assert {len(row.changed(edit)) for row, edit in pairs} == {1, 2, 3}
    assert space.swaps.possible([edit for _, edit in pairs]).all()


def test_linked_features_change_together(census):
    space, rows = census
    husbands = rows[rows["Role in household"] == "Husband"]
    assert (table(edits_of(space, husbands))["Role in household"] == "Wife").any()
    [husband] = space.show(husbands[:1])
    sex = husband.names.index("Sex")
    assert space.swaps.options(husband)[sex] == ()
    assert space.swaps.possible([husband, husband.swap({sex: "Female"})]).tolist() == [True, False]


def test_options_are_exactly_the_possible_single_changes(census):
    space, rows = census
    for row in space.show(rows[:5]):
        for i, (feature, offered) in enumerate(
            zip(space.features, space.swaps.options(row), strict=True)
        ):
            others = [v for v in feature.shown if v not in (row.parts[i], "unknown")]
            possible = space.swaps.possible([row.swap({i: value}) for value in others])
            assert list(offered) == np.array(others)[possible].tolist()


def test_a_gap_can_be_filled_but_is_never_made():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({c: rng.choice(["x", "y", None], 300) for c in "abc"})
    changes = {
        (r.parts[i], e.parts[i])
        for r, e in edits_of(space_of(frame), frame[:30])
        for i in r.changed(e)
    }
    assert changes == {("x", "y"), ("y", "x"), ("unknown", "x"), ("unknown", "y")}


def test_a_city_stays_in_its_country_however_many_cities_there_are():
    city = np.random.default_rng(0).integers(0, 4000, 20_000)
    frame = pd.DataFrame({"city": city, "country": city % 40, "id": range(20_000)}).astype(str)
    edited = table(edits_of(space_of(frame, held=20), frame[:20]))
    assert edited["city"].nunique() > 100
    assert (edited["city"].astype(int) % 40 == edited["country"].astype(int)).all()


@pytest.mark.parametrize("values", [3, 40])
def test_a_wide_table_has_edits(values):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, values, (500, 200)).astype(str))
    frame = frame.add_prefix("c")
    assert len(edits_of(space_of(frame, held=5), frame[:5])) > 5 * 100


@given(st.lists(st.tuples(*[st.sampled_from(["a", "b", "c", None])] * 3), min_size=1, max_size=12))
def test_any_small_table_gives_distinct_edits_of_seen_values(cells):
    frame = pd.DataFrame(cells, columns=list("xyz"), dtype=object)
    space = space_of(frame)
    pairs = edits_of(space, frame[:1], count=10)
    assert len(set(pairs)) == len(pairs) <= 10
    for row, edit in pairs:
        assert row != edit
        assert all(edit.parts[i] in set(frame.iloc[:, i]) for i in row.changed(edit))


def test_a_pickled_copy_gives_the_same_edits(census):
    space, rows = census
    assert edits_of(space, rows[:3]) == edits_of(pickle.loads(pickle.dumps(space)), rows[:3])
