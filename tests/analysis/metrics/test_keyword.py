import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondguess import StudyError, keyword_quality
from secondguess.analysis.metrics.keyword import clean
from secondguess.analysis.metrics.matching import Matcher
from secondguess.study_design import wordnet

LIST = ["superb", "moving"]


@pytest.mark.parametrize(
    ("text", "relevance", "expected"),
    [
        ("a superb moving film", [0, 1, 0.2, 0.7], 0.25),
        ("a superb moving film", [0.3] * 4, 0),
        ("it is a film", [0, 0, 0, 1], 0.1340),
        ("it is a film", [2, 2, 2, 2], 1),
        ("a SUPERB, Moving film", [0, 1, 1, 0], 1),
        ("superb superb film", [1, 0, 0], 0.5),  # occurrences count by position
        ("a superb film", [0, 1, 0.6], 1),  # the threshold itself is not selected
        ("a superb film", [0, -1, 0], 0),  # relevance is signed
        ("[PAD] it is a film <pad>", [9, 0, 0, 0, 1, -9], 0.1340),
    ],
)
def test_worked_values(text, relevance, expected):
    assert keyword_quality(text.split(), relevance, LIST) == pytest.approx(expected, abs=5e-5)


@given(st.lists(st.tuples(st.sampled_from([*LIST, "a", "film"]), st.integers(-9, 9)), min_size=1))
def test_quality_is_a_share_that_ignores_scale_and_order(pairs):
    words, relevance = zip(*pairs, strict=True)
    found = keyword_quality(words, relevance, LIST)
    assert 0 <= found <= 1
    assert keyword_quality(words[::-1], [r / 64 for r in relevance[::-1]], LIST) == pytest.approx(
        found
    )


@pytest.mark.parametrize(
    ("keyword", "words", "listed"),
    [
        ("well made", "so Well-Made", [0, 1]),
        ("Well-made", "well made and well", [1, 1, 0, 0]),
        ("well-made", "well - made", [1, 0, 1]),
        ("well made", "well , made", [0, 0, 0]),
        ("fall flat", "it falls flat", [0, 1, 1]),
        ("don't miss", "don t miss Don’t miss", [1, 1, 1, 1, 1]),
        ("love", "loved loves loving lovely glove", [1, 1, 1, 0, 0]),
        ("funny", "funnier unfunny", [1, 0]),
        ("romcom", "romcoms romcom's", [1, 1]),
        ("boring", "never-boring bore", [0, 0]),
        ("STRASSE", "Straße", [1]),
        ("好看", "很 好 看", [0, 1, 1]),
        ("!", "! ?", [1, 0]),
    ],
)
def test_phrases_hyphens_case_and_inflections(keyword, words, listed):
    assert Matcher([keyword]).match(words.split()).listed == listed


def test_wordnet_adds_opposites_unless_it_is_off():
    found = Matcher(["love"]).match(["hate", "table"])
    assert (found.keyword, found.listed) == ([True, False], [False, False])
    assert keyword_quality(["hate", "it", "so"], [1, 0, 0], ["love"]) == 1
    assert keyword_quality(["hate", "it", "so"], [1, 0, 0], ["love"], wordnet=False) < 0.1


def test_features_match_by_name_alone():
    matcher = Matcher(["hours_a_week", "sex"], table=True)
    found = matcher.match(["Hours a week", "hours", "a", "week", "sexes", "arousal"])
    assert found.keyword == found.listed == [True] + [False] * 5


def test_the_pruned_search_finds_the_highest_similarity():
    rng = random.Random(0)
    words = [w for pos in "nnvar" for w in rng.sample(list(wordnet._index(pos)), 60) if w.isalpha()]
    keywords = words[::5]
    del words[::5]
    senses = list(map(wordnet.first_sense, keywords))
    expected = [max(wordnet.wu_palmer(wordnet.first_sense(w), k) for k in senses) for w in words]
    assert Matcher(keywords).match(words).similarity == expected


@pytest.mark.parametrize(
    "tokens",
    ["[CLS] a su ##perb . [SEP]", "<s> a Ġsu perb . </s>", "<s> ▁a ▁su perb . </s>"],
)
def test_word_pieces_add_up(tokens):
    assert clean(tokens.split(), [9, 1, 2, 3, 4, 9]) == (["a", "superb", "."], [1, 5, 4])


@pytest.mark.parametrize(
    ("words", "relevance", "keywords", "message"),
    [
        (["a"], [1, 2], LIST, "1 words but 2"),
        (["a"], [float("nan")], LIST, "missing or infinite"),
        (["a"], ["x"], LIST, "one number for each"),
        ([], [], LIST, "no words"),
        ("a film", [1, 2], LIST, "as a list"),
        (["a"], [1], "superb", "predicted class's list"),
        (["a"], [1], [], "list is empty"),
    ],
)
def test_bad_input_is_named(words, relevance, keywords, message):
    with pytest.raises(StudyError, match=message):
        keyword_quality(words, relevance, keywords)
