import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondguess.study_design.inputs import Text
from secondguess.study_design.spaces.features import describe
from secondguess.study_design.spaces.text import TextSpace

SPACE = TextSpace("text", pd.DataFrame({"text": ["a film"]}))


def masked(text, keep):
    return SPACE.masked(Text.split(text), np.array([keep], dtype=bool), np.zeros(1, int))[0]


@given(st.text(min_size=1).filter(str.strip))
def test_with_nothing_masked_the_model_gets_the_text_byte_for_byte(text):
    shown = Text.split(text)
    assert shown.plain == text
    assert masked(text, [True] * len(shown.parts)) == text


def test_one_tokenisation():
    parts = Text.split("It isn't well-made... 3.5/5 👍🏽!").parts
    assert parts == ("It", "isn't", "well-made", "...", "3.5", "/", "5", "👍🏽", "!")


def test_dropping_a_part_never_joins_its_neighbours():
    assert masked("good/bad (really)", [1, 0, 1, 0, 1, 1]) == "good bad really)"


def test_changes_are_found_in_texts_of_different_lengths():
    before, after = Text.split("a good film"), Text.split("a not so good movie")
    assert (before.changed(after), after.changed(before)) == ([2], [1, 2, 4])


numbers = st.one_of(st.none(), st.integers(-50, 50), st.floats(-1e9, 1e9), st.just(0))


@given(st.lists(numbers, min_size=1, max_size=80), st.sampled_from([None, (), (0, 10)]))
def test_a_shown_value_has_one_meaning_and_lies_in_its_own_bin(values, edges):
    cells = pd.Series(values, dtype=float, name="x")
    feature = describe(cells, "x", edges)
    assert len(set(feature.shown)) == len(feature.shown) == len(feature.values)
    assert list(feature.encode(feature.values)) == list(range(len(feature.shown)))
    missing = np.array(feature.shown)[feature.encode(cells)] == "unknown"
    assert list(missing) == list(cells.isna())


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([0] * 80 + list(range(1, 21)), ("0", "1 to 5", "6 to 10", "11 to 15", "16 to 20")),
        (["b", "?", "a", None], ("a", "b", "unknown")),
        ([25_000, 1.5], ("1.5", "25,000")),
    ],
)
def test_values_are_readable(values, shown):
    assert describe(pd.Series(values), "x", None).shown == shown
