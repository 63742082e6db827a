"""Edits of an English text that swap words one for one and leave its grammar as it was."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, zip_longest

import numpy as np

from secondguess.study_design.errors import StudyError
from secondguess.study_design.inputs import PART, Input, Text
from secondguess.study_design.spaces.base import Mask
from secondguess.study_design.swaps import english
from secondguess.study_design.swaps.english import FUNCTION, NAME, STOP, UNKNOWN
from secondguess.study_design.swaps.usage import EDGE, NOUNS, Usage, frames

MOST_CHANGES = 5
MOST_OPTIONS = 16
# Only this many parts of the training texts are read.
MOST_PARTS = 300_000
# A word is swapped only when its role is at least this certain.
SURE = 0.9
# A stand-in must take each side's grammar at least this share as readily as the word does.
READILY = 0.3
# What kinship in WordNet adds to two words' likeness, and the likeness that a stand-in needs.
KIN, ALIKE = 0.2, 0.1


class WordSwaps:
    description = (
        f"An edit swapped 1 to {MOST_CHANGES} content words for others of the same part of speech "
        "and inflection, related in WordNet or used alike in the training texts."
    )

    def __init__(self, train_texts: Sequence[str]) -> None:
        step = 1 + sum(map(len, train_texts)) // (5 * MOST_PARTS)  # data may be sorted by class
        parts = (_lower(PART.findall(text)) + EDGE for text in train_texts[::step])
        self._words = [*EDGE, *islice(chain.from_iterable(parts), MOST_PARTS)]
        self._neighbours: dict[tuple[str, str], list[str]] = {}

    def options(self, shown: Text) -> list[tuple[str, ...]]:
        words = [*EDGE, *_lower(shown.parts), *EDGE]
        roles, chances = self._usage.roles(words)
        for i in _capitalised_names(shown.parts):
            roles[i + len(EDGE)] = NAME
        present = set(words)
        found = []
        for i, part in enumerate(shown.parts, len(EDGE)):
            others = self._stand_ins(words, roles, i) if chances[i] >= SURE else ()
            fresh = islice((other for other in others if other not in present), MOST_OPTIONS)
            found.append(tuple(_cased_like(part, other) for other in fresh))
        return found

    def sample(self, shown: Text, rng: np.random.Generator, count: int) -> list[Input]:
        options = self.options(shown)
        places = np.flatnonzero([len(others) for others in options])
        orders = places[rng.random((count, len(places))).argsort()[:, :MOST_CHANGES]]
        picks = rng.integers(np.array([len(others) for others in options])[orders])
        by_size: list[dict[tuple[tuple[int, str], ...], None]] = [{} for _ in range(MOST_CHANGES)]
        for order, pick in zip(orders.tolist(), picks.tolist(), strict=True):
            changes: dict[int, str] = {}
            for i, choice in zip(order, pick, strict=True):
                if options[i][choice] not in changes.values():
                    changes[i] = options[i][choice]
                    by_size[len(changes) - 1][tuple(sorted(changes.items()))] = None
        edits = islice(filter(None, chain.from_iterable(zip_longest(*by_size))), count)
        return [shown.swap(dict(edit)) for edit in edits]

    def possible(self, inputs: Sequence[Text]) -> Mask:
        return np.ones(len(inputs), dtype=bool)

    @cached_property
    def _usage(self) -> Usage:
        return Usage(self._words)

    @cached_property
    def _vocabulary(self) -> dict[str, list[str]]:
        """By role, the training words that mostly have it."""
        found = defaultdict(list)
        for (word, role), count in self._usage.uses.items():
            if count >= max(2, 0.7 * self._usage.counts[word]) and english.meanings(word, role):
                found[role].append(word)
        return found

    def _stand_ins(self, words: list[str], roles: list[str], i: int) -> Iterator[str]:
        """The words that fit at one place, the closest first."""
        word, role, usage = words[i], roles[i], self._usage
        if not english.meanings(word, role) or _is_fixed(words, roles, i):
            return
        spans = self._bonds(words, roles, i)
        floors = {}
        for frame in frames(words, roles, i):
            usual = usage.frames[role, frame] / max(1, usage.role_counts[role])
            own = (usage.frames[word, role, frame] + 2 * usual) / (usage.uses[word, role] + 2)
            floors[frame] = READILY * own
        lenient = role == "adjective" and roles[i + 1] in (*NOUNS, "adjective", "and", ",", STOP)
        for other in self._near(word, role):
            if words[i - 1] in ("a", "an") and english.takes_an(other) != (words[i - 1] == "an"):
                continue
            uses = usage.uses[other, role]
            takes = all(
                usage.frames[other, role, frame] > floor * uses or (lenient and floor * uses < 1)
                for frame, floor in floors.items()
            )
            if takes and all(
                usage.phrases[*words[a:i], other, *words[i + 1 : b]] for a, b in spans
            ):
                yield other

    def _bonds(self, words: list[str], roles: list[str], i: int) -> list[tuple[int, int]]:
        """The spans around a word in which a stand-in must itself have been seen."""
        usage = self._usage
        spans = []
        for a, b in _spans(i):
            count = usage.phrases[*words[a:b]]
            if count >= 3 and count >= 0.15 * usage.counts[words[i]] and STOP not in words[a:b]:
                if b - a == 3 or all(w not in FUNCTION and w.isalpha() for w in words[a:b]):
                    spans.append((a, b))
        if roles[i] in NOUNS and roles[i - 1] in NOUNS:
            spans.append((i - 1, i + 1))
        if roles[i].startswith("verb") or (roles[i] in NOUNS and roles[i + 1] in NOUNS):
            spans.append((i, i + 2))
        return spans

    def _near(self, word: str, role: str) -> list[str]:
        if (word, role) not in self._neighbours:
            others = self._vocabulary[role]
            if role == "adjective":
                others = list(dict.fromkeys(others + english.everyday_adjectives(word)))
            own = english.family(word, role)
            kin = np.array([not own.isdisjoint(english.family(o, role)) for o in others], bool)
            scores = self._usage.likeness(word, others) + KIN * kin
            if role not in ("adjective", "adverb"):
                scores *= kin
            ranked = np.argsort(-scores, kind="stable")[:60]
            self._neighbours[word, role] = [others[j] for j in ranked if scores[j] >= ALIKE]
        return self._neighbours[word, role]


def _spans(i: int) -> list[tuple[int, int]]:
    """Every run of two or three parts that holds part i."""
    return [(a, a + size) for size in (2, 3) for a in range(i - size + 1, i + 1)]


def _is_fixed(words: list[str], roles: list[str], i: int) -> bool:
    """Whether a word seems to belong to a name or a set phrase."""
    if roles[i - 1] in (NAME, UNKNOWN) and roles[i + 1] not in NOUNS:
        return True
    return any(english.is_phrase(tuple(words[a:b])) for a, b in _spans(i))


def _capitalised_names(parts: Sequence[str]) -> list[int]:
    return [i for i in range(1, len(parts)) if parts[i].istitle() and parts[i - 1] not in ".!?"]


def _lower(parts: Sequence[str]) -> list[str]:
    return [part.lower().replace("’", "'") for part in parts]


def _cased_like(part: str, word: str) -> str:
    return word.upper() if part.isupper() else word.capitalize() if part[0].isupper() else word
