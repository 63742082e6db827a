"""Edits of a table row that keep to the values and combinations of the training rows."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from secondguess.study_design.inputs import Input, Row
from secondguess.study_design.spaces.base import Floats, Ints, Mask
from secondguess.study_design.spaces.features import MISSING, Feature
from secondguess.study_design.swaps import in_turn

MOST_CHANGES = 3
# Two values clash when they meet at under this share of the rate that chance would give.
# "Never meet" is not enough: the census data holds a female husband.
RARE = 0.1
# Features are linked by chi-squared tests that allow each feature this many false links. That is
# lax, because a false link only costs a few edits and a missed one lets impossible rows through.
FALSE_LINKS = 0.5
# A pair that chance would give this often can be judged by itself, whatever its features' test.
PLENTY = 7
# Bounds on memory and time: the values told apart, and rows × features² counted.
MOST_VALUES = 3000
MOST_PAIRS = 400_000_000


class RowSwaps:
    """Each common value has a slot of its own; a feature's other values share its first slot."""

    description = (
        f"An edit changed 1 to {MOST_CHANGES} features to values seen in training, and added no "
        "pair of values that the training rows showed to be impossible or very rare."
    )

    def __init__(self, features: Sequence[Feature], train_codes: Ints) -> None:
        width = len(features)
        codes = train_codes[:: 1 + len(train_codes) * width**2 // MOST_PAIRS]
        self._slot: list[dict[str, int]] = []
        self._shown: list[str] = []
        starts, columns = [], []
        for feature, cells, kept in zip(features, codes.T, _common(features, codes), strict=True):
            starts.append(len(self._shown))
            slots = np.full(len(feature.shown), starts[-1])
            slots[kept] += 1 + np.arange(len(kept))
            columns.append(slots[cells])
            self._slot.append({feature.shown[code]: int(slots[code]) for code in kept})
            self._shown += ["", *self._slot[-1]]
        self._starts = np.array(starts)
        self._feature = np.repeat(np.arange(width), np.diff([*starts, len(self._shown)]))
        rows = np.column_stack(columns)
        counts = np.bincount(rows.ravel(), minlength=len(self._shown))
        self._clash = _clashes(rows, counts, self._starts, self._feature)
        # A gap in the data is no value to change to. The root gives rarer values a fair turn.
        self._weight = np.sqrt(counts) * ~np.isin(self._shown, ["", MISSING, f"({MISSING})"])

    def options(self, shown: Row) -> list[tuple[str, ...]]:
        row = self._slots(shown)
        fits = np.flatnonzero((self._chances(row) > 0) & ~self._clash[row].any(axis=0))
        groups = np.split(fits, np.searchsorted(fits, self._starts[1:]))
        return [tuple(self._shown[slot] for slot in group) for group in groups]

    def rough(self, shown: Row) -> list[tuple[str, ...]]:
        """No more than `options`: a row that cannot occur explains nothing."""
        return self.options(shown)

    def sample(self, shown: Row, rng: np.random.Generator, count: int) -> list[Input]:
        swaps = list(zip(self._feature.tolist(), self._shown, strict=True))
        walks = self._walk(self._slots(shown), rng, count)
        return in_turn(shown, ([swaps[slot] for slot in walk] for walk in walks), count)

    def possible(self, inputs: Sequence[Row]) -> Mask:
        rows = map(self._slots, inputs)
        return np.array([not self._clash[np.ix_(row, row)].any() for row in rows], dtype=bool)

    def _slots(self, shown: Row) -> Ints:
        parts = zip(self._slot, shown.parts, self._starts, strict=True)
        return np.array([slots.get(part, other) for slots, part, other in parts])

    def _chances(self, row: Ints) -> Floats:
        """Weights for the values that the row lacks, with the same total for every feature."""
        weight = self._weight.copy()
        weight[row] = 0
        totals = np.add.reduceat(weight, self._starts)[self._feature]
        return np.asarray(weight / np.maximum(totals, 1))

    def _walk(self, row: Ints, rng: np.random.Generator, count: int) -> list[list[int]]:
        """Edits of each size, as the slots that they bring in.

        Each walk changes one more feature a step. While a change clashes with the rest of the row,
        the next step mends that, so a husband can become a wife together with the sex.
        """
        chances = self._chances(row)
        walks = np.empty((count, 0), dtype=np.intp)
        changed = broken = np.zeros((count, len(row)), dtype=bool)
        barred = np.zeros((count, len(chances)), dtype=bool)
        edits = []
        for _ in range(MOST_CHANGES):
            due = np.where(broken.any(axis=1, keepdims=True), broken, ~changed)
            totals = np.cumsum(chances * (due[:, self._feature] & ~barred), axis=1)
            alive = totals[:, -1] > 0
            slots = (totals > rng.random((len(totals), 1)) * totals[:, -1:]).argmax(axis=1)[alive]
            walks = np.column_stack([walks[alive], slots])
            changed = changed[alive] | (self._feature[slots, None] == np.arange(len(row)))
            barred = barred[alive] | self._clash[slots]
            broken = barred[:, row] & ~changed
            edits += walks[~broken.any(axis=1)].tolist()
        return edits


def _common(features: Sequence[Feature], codes: Ints) -> list[Ints]:
    """Each feature's codes that are among the table's most frequent values."""
    columns = zip(features, codes.T, strict=True)
    counts = [np.bincount(cells, minlength=len(feature.shown)) for feature, cells in columns]
    ranked = np.sort(np.concatenate(counts))[::-1]
    floor = ranked[MOST_VALUES] if len(ranked) > MOST_VALUES else 0
    return [np.flatnonzero(count > floor) for count in counts]


def _clashes(rows: Ints, counts: Ints, starts: Ints, feature: Ints) -> Mask:
    """Which pairs of slots do not go together.

    In linked features a pair must prove itself by occurring. In others, such as any two of a tiny
    table's, an unseen pair is only an accident of the sample.
    """
    size, width = rows.shape
    places = (rows.ravel(), np.arange(size + 1) * width)
    one_hot = sparse.csr_matrix((np.ones(rows.size, np.float32), *places), (size, len(counts)))
    met = (one_hot.T @ one_hot).toarray()
    expected = np.outer(counts, counts / size).astype(np.float32)
    surprise = (met - expected) ** 2 / np.maximum(expected, 1e-9)
    chi_squared = np.add.reduceat(np.add.reduceat(surprise, starts, axis=0), starts, axis=1)
    freedom = np.add.reduceat(counts > 0, starts, dtype=int) - 1
    p = chdtrc(np.outer(freedom, freedom).clip(1), chi_squared)
    linked = (p < FALSE_LINKS / max(width, 10))[np.ix_(feature, feature)]
    clash = (met <= RARE * expected) & (linked | (expected >= PLENTY))
    # Nothing is known of a value without a slot of its own.
    clash[starts], clash[:, starts] = linked[starts], linked[:, starts]
    return np.asarray(clash & (feature[:, None] != feature))
