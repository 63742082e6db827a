"""Edits of an English text that swap words one for one and leave its grammar as it was."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, islice

import numpy as np

from secondguess.study_design.errors import StudyError
from secondguess.study_design.inputs import PART, Input, Text
from secondguess.study_design.spaces.base import Mask
from secondguess.study_design.swaps import english, in_turn
from secondguess.study_design.swaps.names import names
from secondguess.study_design.swaps.neighbours import Neighbours
from secondguess.study_design.swaps.places import Place
from secondguess.study_design.swaps.usage import EDGE, NOUNS, Usage

MOST_CHANGES = 5
MOST_OPTIONS = 30
MOST_ROUGH = 60
# A text with fewer close stand-ins than this, over all its words, gets remoter ones too.
ENOUGH = 12
# About this many characters of the training texts are read.
MOST_CHARACTERS = 1_500_000
# A word is swapped only when its role is at least this certain.
SURE = 0.8
# In English texts, at least this share of the words are ordinary English words.
ENGLISH = 0.5


class WordSwaps:
    """Learns from the texts on first use, as a study without edits never needs it."""

    description = (
        f"An edit swapped 1 to {MOST_CHANGES} content words for others of the same part of speech "
        "and inflection, related in WordNet or used alike in the training texts."
    )

    def __init__(self, train_texts: Sequence[str]) -> None:
        step = 1 + sum(map(len, train_texts)) // MOST_CHARACTERS
        self._texts = list(train_texts[::step])

    def options(self, shown: Text) -> list[tuple[str, ...]]:
        if self._english < ENGLISH:
            raise StudyError(
                f"Words can be swapped only in English, and only {self._english:.0%} of the words "
                "in these texts are English. Supply your own edits with `edit_prefix` under "
                "[data], or leave out what needs swaps: the counterfactual test, and the fidelity "
                "and stability metrics."
            )
        places = self._places(shown)
        named = names(shown.parts, [place.role for place in places])
        fitting = [{} if i in named else self._fitting(place) for i, place in enumerate(places)]
        close = [
            [other for other, kin in others.items() if kin or place.role not in NOUNS]
            for others, place in zip(fitting, places, strict=True)
        ]
        # An unrelated noun changes the subject, so it is a last resort.
        chosen = close if sum(map(len, close)) >= ENOUGH else [list(others) for others in fitting]
        pairs = zip(shown.parts, chosen, strict=True)
        return [_cased_like(part, others[:MOST_OPTIONS]) for part, others in pairs]

    def rough(self, shown: Text) -> list[tuple[str, ...]]:
        """`options`, then the commonest words of each part's role, then "" to remove the part."""
        if self._english < ENGLISH:
            return [("",)] * len(shown.parts)
        found = []
        options = self.options(shown)
        for part, place, natural in zip(shown.parts, self._places(shown), options, strict=True):
            common = filter(place.fits_article, self._neighbours.vocabulary[place.role])
            others = islice((other for other in common if other != place.word), MOST_ROUGH)
            found.append(tuple(dict.fromkeys([*natural, *_cased_like(part, others), ""])))
        return found

    def sample(self, shown: Text, rng: np.random.Generator, count: int) -> list[Input]:
        options = self.options(shown)
        choices = np.array([len(others) for others in options])
        places = np.flatnonzero(choices)
        # A race of exponential clocks: words with more stand-ins tend to be swapped first.
        clocks = rng.exponential(choices[places] ** -0.5, (count, len(places)))
        orders = places[clocks.argsort()[:, :MOST_CHANGES]]
        edits = []
        for order, picks in zip(orders.tolist(), rng.integers(choices[orders]), strict=True):
            swaps = ((i, options[i][pick]) for i, pick in zip(order, picks, strict=True))
            distinct = list({word.lower(): (i, word) for i, word in swaps}.values())
            edits += [distinct[:size] for size in range(1, len(distinct) + 1)]
        return in_turn(shown, edits, count)

    def possible(self, inputs: Sequence[Text]) -> Mask:
        """Each swap fits its place whichever others are made."""
        return np.ones(len(inputs), dtype=bool)

    def _fitting(self, place: Place) -> dict[str, bool]:
        """The neighbours that fit a place, and whether each is kin."""
        if place.chance < SURE or not place.is_open():
            return {}
        neighbours = self._neighbours.of(place.word, place.role)
        return {other: neighbours[other] for other in place.fitting(neighbours)}

    def _places(self, shown: Text) -> list[Place]:
        words = [*EDGE, *_lower(shown.parts), *EDGE]
        roles, chances = self._usage.roles(words)
        inner = range(len(EDGE), len(words) - len(EDGE))
        return [Place(self._usage, words, roles, at, chances[at]) for at in inner]

    @cached_property
    def _usage(self) -> Usage:
        parts = (_lower(PART.findall(text)) + EDGE for text in self._texts)
        return Usage([*EDGE, *chain.from_iterable(parts), *EDGE])

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self._usage)

    @cached_property
    def _english(self) -> float:
        """The share of the training words that are ordinary English."""
        counts = {word: count for word, count in self._usage.counts.items() if word[0].isalpha()}
        known = sum(count for word, count in counts.items() if english.is_well_known(word))
        return known / sum(counts.values()) if counts else 1


def _lower(parts: Sequence[str]) -> list[str]:
    return [part.lower().replace("’", "'") for part in parts]


def _cased_like(part: str, words: Iterable[str]) -> tuple[str, ...]:
    case = str.upper if part.isupper() else str.capitalize if part[0].isupper() else str.lower
    return tuple(map(case, words))
