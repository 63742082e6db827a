import random

import pytest

from secondguess.study_design import wordnet
from secondguess.study_design.wordnet import first_sense, wu_palmer
from tests.wordnet_peer import nltk_wordnet

ODD = ["was", "Dogs", "geese", "better", "saw", "ice cream", "well-made", "axes", "zzzq", "s"]


@pytest.fixture(scope="module")
def peer(tmp_path_factory):
    return nltk_wordnet(tmp_path_factory.mktemp("wordnet"))


def test_senses_equal_nltks(peer):
    sample = random.Random(0).sample(sorted(peer.all_lemma_names()), 200)
    for word in [*ODD, *(w + ending for w in sample for ending in ["", "s", "ed", "er"])]:
        theirs = peer.synsets(word.replace(" ", "_"))
        assert [s.name for s in wordnet.senses(word)] == [s.name() for s in theirs]
        assert first_sense(word) == next(iter(wordnet.senses(word)), None)


def test_wu_palmer_equals_nltks_for_strangers_and_relatives(peer):
    rng = random.Random(0)
    words = [w for pos in "nnvvar" for w in rng.sample(sorted(peer.all_lemma_names(pos)), 120)]
    pairs = [(peer.synsets(a)[-1], peer.synsets(rng.choice(words))[0]) for a in words * 2]
    for sense, _ in pairs[:480]:
        above = rng.choice(rng.choice(sense.hypernym_paths()))
        cousin = rng.choice(sorted(above.hyponyms()) or [sense])
        pairs += [(sense, sense), (sense, above), (above, sense), (sense, cousin)]
    for pair in pairs:
        a, b = (wordnet._sense(s.pos().replace("s", "a"), s.offset()) for s in pair)
        assert wu_palmer(a, b) == pair[0].wup_similarity(pair[1]), pair


@pytest.mark.parametrize(("a", "b"), [("dog", "cat"), ("love", "hate")])
def test_known_similarities(a, b):
    assert wu_palmer(first_sense(a), first_sense(b)) == pytest.approx(0.857, abs=0.001)


def test_a_form_leads_to_each_of_its_bases():
    assert wordnet.bases("Saw", "v") == ["saw", "see"]


def test_pointers_and_frequencies(peer):
    counts = wordnet.frequencies("good", "a")
    good = next(iter(counts))
    assert [sense.name for sense in good.related(wordnet.ANTONYM)] == ["bad.a.01"]
    assert counts[good] == peer.lemma("good.a.01.good").count() > 0
    similar = {s.name() for s in peer.synset("good.a.01").similar_tos()}
    assert {s.name for s in good.related(wordnet.SIMILAR)} == similar
    assert wordnet.frequencies("zzzq", "a") == {}
