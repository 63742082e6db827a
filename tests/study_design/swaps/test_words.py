import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondguess.study_design import wordnet
from secondguess.study_design.edits import find_pairs
from secondguess.study_design.errors import StudyError
from secondguess.study_design.inputs import Text
from secondguess.study_design.prepare import example
from secondguess.study_design.swaps.english import FUNCTION, takes_an
from secondguess.study_design.swaps.words import WordSwaps


@pytest.fixture(scope="module")
def movies():
    return example("movies")


@pytest.fixture(scope="module")
def swaps(movies):
    return movies[0].space.swaps


def offered(swaps, text):
    shown = Text.split(text)
    return dict(zip(shown.parts, swaps.options(shown), strict=True))


def sample(swaps, shown):
    return swaps.sample(shown, np.random.default_rng(0), 200)


def test_half_of_the_reviews_have_a_flipping_and_a_staying_edit(movies):
    subject, items = movies
    pairs = [find_pairs(subject, item, np.random.default_rng(0)) for item in items[:600]]
    assert np.mean([bool(found) for found in pairs]) >= 0.5


def test_edits_swap_one_to_five_content_words(movies, swaps):
    sizes = set()
    for item in movies[1][:60]:
        edits, options = sample(swaps, item.input), swaps.options(item.input)
        assert len(set(edits)) == len(edits) <= 200
        for edit in edits:
            changed = item.input.changed(edit)
            sizes.add(len(changed))
            assert Text.split(edit.plain) == edit
            for i in changed:
                assert edit.parts[i] in options[i]
                assert edit.parts.count(edit.parts[i]) == 1
                assert not {edit.parts[i], item.input.parts[i]} & FUNCTION.keys()
    assert sizes == {1, 2, 3, 4, 5}


def test_part_of_speech_number_and_tense_are_kept(swaps):
    found = offered(swaps, "these films are terrific , and the story succeeds as drama .")
    assert "movies" in found["films"]
    assert all(wordnet.bases(word, "n") != [word] for word in found["films"])
    assert "tale" in found["story"]
    assert all(word in wordnet.bases(word, "n") for word in found["story"])
    assert "fails" in found["succeeds"]
    assert all(word.endswith("s") for word in found["succeeds"])
    assert len(found["terrific"]) > 10
    assert all(wordnet.bases(word, "a") for word in found["terrific"])


def test_the_article_still_fits(swaps):
    after_a, after_an = (offered(swaps, t) for t in ("a dull film", "an entertaining film"))
    assert {word[0] in "aeio" for word in after_a["dull"]} == {False}
    assert {word[0] in "aeiouh" for word in after_an["entertaining"]} == {True}


def test_the_article_goes_by_sound():
    assert all(map(takes_an, ["honest", "ugly", "unusual", "unimportant", "uninspired", "odd"]))
    assert not any(map(takes_an, ["unique", "useful", "usual", "one-sided", "euphoric", "huge"]))


def test_capitals_are_kept(swaps):
    found = offered(swaps, "Terrific acting in a DULL film.")
    assert {word == word.capitalize() for word in found["Terrific"]} == {True}
    assert {word.isupper() for word in found["DULL"]} == {True}
    assert offered(swaps, "A Dull And Lifeless Film")["Dull"]


@pytest.mark.parametrize(
    ("word", "fixed", "free"),
    [
        ("beautiful", "we saw A Beautiful Mind today", "we saw a beautiful mind today"),
        ("beautiful", 'we saw " a beautiful mind " today', "we saw a beautiful mind today"),
        ("frank", "a tribute to frank capra .", "a frank drama ."),
        ("short", "martin short plays him .", "a short drama ."),
        ("strange", "mr . strange plays him .", "a strange drama ."),
        ("special", "it has special effects .", "it is a special film ."),
        ("man", "the man hurts himself .", "the man is here ."),
        ("zero", "it has zero charm .", None),
    ],
)
def test_names_and_set_phrases_are_left_alone(swaps, word, fixed, free):
    assert {part.lower(): found for part, found in offered(swaps, fixed).items()}[word] == ()
    assert free is None or offered(swaps, free)[word]


def test_a_stand_in_takes_the_same_preposition(swaps):
    assert set(offered(swaps, "he is incapable of change .")["incapable"]) == {"capable"}


@pytest.mark.parametrize("train", [[], [""], ["the room was clean"]])
def test_wordnet_serves_a_tiny_training_set(train):
    assert "bad" in offered(WordSwaps(train), "The food was good.")["good"]


@pytest.mark.parametrize(
    "text",
    [
        "Le film est vraiment un des meilleurs de cette année, on a passé une bonne soirée.",
        "Der Film war eine Enttäuschung, also die Handlung ist in der Mitte so langsam.",
        "这部电影很好看",
    ],
)
def test_other_languages_are_refused_but_words_can_be_removed(text):
    swaps, shown = WordSwaps([text]), Text.split(text)
    with pytest.raises(StudyError, match=r"only in English.*edit_prefix"):
        sample(swaps, shown)
    assert set(swaps.rough(shown)) == {("",)}


def test_rough_swaps_widen_the_natural_ones(swaps):
    shown = Text.split("how inept is this movie ?")
    rough = swaps.rough(shown)
    assert all({"", *o} <= set(r) for o, r in zip(swaps.options(shown), rough, strict=True))
    assert rough[0] == ("",)
    assert "good" in rough[1]


@given(st.lists(st.sampled_from(["a", "good", "film", '"', "Mr", "."]) | st.text(), min_size=1))
def test_any_text_keeps_its_spacing(swaps, words):
    shown = Text.split(" ".join([*words, "dull"]))
    assert len(swaps.rough(shown)) == len(shown.parts)
    assert all(edit.gaps == shown.gaps and edit != shown for edit in sample(swaps, shown))


def test_another_process_gives_the_same_edits(movies):
    swaps = WordSwaps(movies[0].space.train[:1000])
    shown = Text.split("a clever , funny story with a dull and tiresome ending .")
    script = (
        "import pickle, sys, numpy; swaps, shown = pickle.load(sys.stdin.buffer); "
        "print([e.plain for e in swaps.sample(shown, numpy.random.default_rng(0), 200)])"
    )
    other = subprocess.check_output(
        [sys.executable, "-c", script],
        input=pickle.dumps((swaps, shown)),
        env={**os.environ, "PYTHONHASHSEED": "1"},
    )
    edits = [edit.plain for edit in sample(swaps, shown)]
    assert len(edits) == 200
    assert other.decode().strip() == str(edits)
