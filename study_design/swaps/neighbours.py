"""A word's close neighbours: of the same role, and related in WordNet or used alike."""

from collections import defaultdict

import numpy as np

from secondguess.study_design.swaps import english
from secondguess.study_design.swaps.usage import Usage

MOST_NEIGHBOURS = 100
# Kinship in WordNet adds this to two words' likeness.
KIN = 0.1
# The likeness that a neighbour needs, by part of speech.
ALIKE = {"a": 0.01, "r": 0.05, "n": 0.03, "v": 0.03}
# A word seen this often has half of its likeness believed: rare words look alike by accident.
HALF_KNOWN = 8
# With fewer training adjectives than this, WordNet supplies more.
FEW_ADJECTIVES = 300


class Neighbours:
    def __init__(self, usage: Usage) -> None:
        self._usage = usage
        self._found: dict[tuple[str, str], dict[str, bool]] = {}
        # By role, the training words that mostly have it, the commonest first.
        self.vocabulary: dict[str, list[str]] = defaultdict(list)
        for (word, role), count in usage.uses.most_common():
            if count >= max(3, 0.7 * usage.counts[word]) and english.meanings(word, role):
                self.vocabulary[role].append(word)

    def of(self, word: str, role: str) -> dict[str, bool]:
        """The neighbours, closest first, and whether each is kin."""
        if (word, role) not in self._found:
            self._found[word, role] = self._rank(word, role)
        return self._found[word, role]

    def _rank(self, word: str, role: str) -> dict[str, bool]:
        others, pos = self.vocabulary[role], english.FORMS[role][0]
        if role == "adjective" and len(others) < FEW_ADJECTIVES:
            others = list(dict.fromkeys(others + english.everyday_adjectives(word)))
        own = english.family(word, role)
        kin = np.array([not own.isdisjoint(english.family(o, role)) for o in others], dtype=bool)
        seen = np.array([self._usage.counts[other] for other in others])
        # The small constant lets common words stand in for one that training never saw.
        likeness = (self._usage.likeness(word, others) + 0.015) * seen / (seen + HALF_KNOWN)
        scores = likeness + KIN * kin
        kind = english.kind(word, role)
        alike = np.array([english.kind(other, role) == kind for other in others], dtype=bool)
        allowed = np.where(kin, alike | (pos in "nv"), alike & (kind is not None))
        # WordNet's nouns and verbs have many remote relatives, so even kin must be used alike.
        allowed &= (likeness >= ALIKE[pos]) | (kin & (pos in "ar"))
        ranked = np.argsort(-scores, kind="stable")
        close = ranked[allowed[ranked]]
        return {others[j]: bool(kin[j]) for j in close[:MOST_NEIGHBOURS]}
