"""How the training texts use each word: in what role, and between what neighbours."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from secondguess.study_design.spaces.base import Floats
from secondguess.study_design.swaps.english import FORMS, NAME, ROLES, STOP, UNKNOWN, readings

# Marks both ends of a text, so that every word has two neighbours on each side.
EDGE = [STOP, STOP]
NOUNS = ("singular", "plural")
# Roles whose exact word matters to the word before: "fond of", but "keen on".
GOVERNED = ("to", "in", "up", "that")
_MODIFIERS = (
    "adjective",
    "comparative",
    "superlative",
    "adverb",
    "very",
    "verb-ed",
    "verb-ing",
    UNKNOWN,
    NAME,
)
# Roles are learnt by this many rounds of expectation maximisation, from the dictionary's chances,
# which count for this many uses of a word.
ROUNDS, TRUST = 4, 3


class Usage:
    """Counts over one list of lower-case parts, with `EDGE` around each text."""

    def __init__(self, words: Sequence[str]) -> None:
        self.counts = Counter(words)
        self._row = {word: i for i, word in enumerate(self.counts)}
        rows = np.array([self._row[word] for word in words])
        self._chances = listed = _listed(list(self.counts))
        chances = listed[rows]
        tokens = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))))
        for _ in range(ROUNDS):
            self._lift = _lift(chances)
            chances = self._in_context(self._chances[rows])
            tally = tokens @ chances + TRUST * listed
            self._chances = tally / tally.sum(axis=1, keepdims=True)
        roles = [ROLES[role] for role in chances.argmax(axis=1)]
        self.uses = Counter(zip(words, roles, strict=True))
        self.role_counts = Counter(roles)
        self.frames: Counter[tuple[str, ...]] = Counter()
        for i, role in enumerate(roles):
            for frame in frames(words, roles, i) if role in FORMS else ():
                self.frames[words[i], role, frame] += 1
                self.frames[role, frame] += 1
        self.phrases: Counter[tuple[str, ...]] = Counter(pairwise(words))
        self.phrases.update(zip(words, words[1:], words[2:], strict=False))
        self._vectors = _context_vectors(rows)

    def roles(self, words: Sequence[str]) -> tuple[list[str], Floats]:
        """Each word's likeliest role, and its chance."""
        rows = np.array([self._row.get(word, -1) for word in words])
        prior = self._chances[rows]
        prior[rows < 0] = _listed([word for word in words if word not in self._row])
        chances = self._in_context(prior)
        return [ROLES[role] for role in chances.argmax(axis=1)], chances.max(axis=1)

    def likeness(self, word: str, others: Sequence[str]) -> Floats:
        """The cosine between the company that one word keeps and that of each of the others."""
        every = self._vectors @ self._vectors[self._row.get(word, -1)].toarray()[0]
        return np.asarray(every[[self._row.get(other, -1) for other in others]])

    def _in_context(self, prior: Floats) -> Floats:
        chances = prior.copy()
        chances[1:] *= prior[:-1] @ self._lift
        chances[:-1] *= prior[1:] @ self._lift.T
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def frames(words: Sequence[str], roles: Sequence[str], i: int) -> tuple[str, str]:
    """The grammar on each side of a word. A noun's left is its determiner, or the lack of one."""
    left = roles[i - 1]
    if roles[i] in NOUNS:
        left = next(roles[j] for j in range(i - 1, -1, -1) if roles[j] not in _MODIFIERS)
        left = left if left in ("a", "the", "these", *NOUNS) else "bare"
    right = words[i + 1] if roles[i + 1] in GOVERNED else roles[i + 1]
    return f"{left} _", f"_ {right}"


def _listed(words: Sequence[str]) -> Any:
    chances = np.zeros((len(words), len(ROLES)), np.float32)
    for row, word in zip(chances, words, strict=True):
        for role, chance in readings(word).items():
            row[ROLES.index(role)] = chance
    return chances


def _lift(chances: Floats) -> Floats:
    """How much more often one role follows another than by chance; near 1 on little evidence."""
    met = chances[:-1].T @ chances[1:]
    expected = np.outer(met.sum(axis=1), met.sum(axis=0)) / met.sum()
    return np.asarray((met + 1) / (expected + 1))


def _context_vectors(rows: Any) -> Any:
    """Each word's positive pointwise mutual information with the words on either side of it.

    Rows have unit length. The last is empty, and stands for any unseen word.
    """
    size = rows.max() + 2
    places = (np.tile(rows[1:-1], 2), np.concatenate([rows[:-2], rows[2:] + size]))
    met = sparse.csr_matrix((np.ones(len(places[0])), places), (size, 2 * size)).tocoo()
    counts = np.bincount(rows, minlength=size)
    expected = counts[met.row] * counts[met.col % size] / len(rows)
    met.data = np.log((met.data + 1) / (expected + 1)).clip(0)
    met.data /= np.sqrt(np.bincount(met.row, met.data**2))[met.row] + 1e-9
    return met.tocsr()
