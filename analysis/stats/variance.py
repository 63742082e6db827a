"""The variance of a contrast over new participants, new items and new learning examples.

V = V_participants + max((V_items − V_residual) + (V_learning − V_participants), 0)

A sum of squared totals over items also holds the noise of single answers, and one over learning
sets holds the participants' variance. Each is counted once.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from secondguess.analysis.stats.series import Contrast, Crossings, Series
from secondguess.analysis.stats.tables import TINY, Floats, centred, ratio

# Fewer learning sets say next to nothing of how sets vary, and are taken as fixed.
FEWEST_SETS = 4


@dataclass(frozen=True)
class Factor:
    """A sum of squared totals, and the part of it that no other factor has counted."""

    total: float | Floats
    excess: float | Floats
    df: float


def combine(participants: list[Factor], *others: list[Factor]) -> tuple[Floats, Floats]:
    """The variance and Satterthwaite's degrees of freedom. Factors may hold arrays."""
    variance, spread = _summed(participants)
    sums = [_summed(factors) for factors in others]
    excess = sum(own for own, _ in sums)
    variance = variance + np.maximum(excess, 0)
    spread = spread + (excess > 0) * sum((own > 0) * more for own, more in sums)
    # A difference of two noisy terms can get under 1 df, and an interval wider than the scale.
    floor = min(FEWEST_SETS - 1, *(f.df for factors in (participants, *others) for f in factors))
    return variance, np.maximum(ratio(variance**2, spread), floor)


def _summed(factors: list[Factor]) -> tuple[Floats, Floats]:
    excess = np.array([factor.excess for factor in factors]).sum(axis=0)
    return excess, np.sum([np.square(factor.total) / factor.df for factor in factors], axis=0)


class Totals:
    """What each participant, item and learning set adds to the error of one series' mean."""

    def __init__(self, series: Series) -> None:
        self.at = at = series.at
        cell, cells = at.items.cell[at.item], at.items.cells
        self.concentration = float(at.participant_shares @ at.participant_shares)
        self.raw = np.bincount(at.participant, series.values - series.mean, at.people.size) / len(
            at
        )
        self.participants = self.raw / np.sqrt(1 - self.concentration)
        self.participant_df = max(1 / self.concentration - 1 - series.slopes, 1)
        # Cells are fixed strata: only differences within them are sampling error.
        self.cell = cell
        self.errors = centred(cell, series.values) / len(at)
        self.items = np.bincount(at.item, self.errors, at.items.size)
        self.sizes = np.bincount(cell, minlength=cells).clip(min=1)
        self.item_shares = at.item_shares * len(at) / self.sizes[at.items.cell]
        slot, shape = at.participant * cells + cell, (at.people.size, cells)
        self.by_cell = np.bincount(slot, self.errors, shape[0] * cells).reshape(shape)
        self.cell_shares = np.bincount(slot, minlength=shape[0] * cells).reshape(shape) / self.sizes

    @cached_property
    def learning(self) -> "LearningTotals | None":
        learning = None if learning_is_fixed(self.at) else LearningTotals(self)
        return learning if learning and learning.shared else None


def learning_is_fixed(at: Crossings) -> bool:
    if at.learning is None or at.studied is None:
        return True
    return len(np.flatnonzero(np.bincount(at.studied, at.participant_shares))) < FEWEST_SETS


class LearningTotals:
    """Participants who studied the same examples err together, in proportion to their overlap."""

    def __init__(self, totals: Totals) -> None:
        at = totals.at
        assert at.learning is not None and at.studied is not None
        sets = at.learning.sets
        shares = np.bincount(at.studied, at.participant_shares, len(sets))
        exposure = shares @ sets
        overlap = exposure @ exposure
        self.examples = np.bincount(at.studied, totals.raw, len(sets)) @ sets / np.sqrt(1 - overlap)
        # Where sets overlap in part, the totals show only a share of the examples' variance.
        # `stretch` undoes that; it is 1 for disjoint sets, which are plain clusters.
        deviations = sets - exposure
        gram = smaller_gram(np.sqrt(shares)[:, None] * deviations)
        own = at.participant_shares**2 @ np.square(deviations).sum(1)[at.studied]
        own /= 1 - totals.concentration
        shown = np.square(gram).sum() / (1 - overlap) - own
        # While no two participants share an example, V_participants holds it all.
        self.shared = shown > overlap / 100
        self.stretch = max((overlap - own) / shown, 1) if self.shared else 1.0
        self.df = max(np.square(gram).sum() ** 2 / np.square(gram @ gram).sum(), 1)


def smaller_gram(matrix: Floats) -> Floats:
    """MM' or M'M, which have the same eigenvalues."""
    return matrix @ matrix.T if len(matrix) < matrix.shape[1] else matrix.T @ matrix


Terms = dict[Totals, float]
# The covariance of two series' means through one factor: its total and its excess.
Covariance = Callable[[Totals, Totals], tuple[float, float]]


def _through_participants(a: Totals, b: Totals) -> tuple[float, float]:
    total = float(a.participants @ b.participants) if a.at.people is b.at.people else 0.0
    return total, total


def _through_items(a: Totals, b: Totals) -> tuple[float, float]:
    """In each cell, the two-way covariance less its participants' part.

    The sum of the errors' products over all pairs that share a participant or an item, divided by
    the share of pairs that share neither, is unbiased, also with gaps and pools.
    """
    cell, cells = a.at.items.cell, a.at.items.cells
    items = np.bincount(cell, a.items * b.items, cells)
    same_item = np.bincount(cell, a.item_shares * b.item_shares, cells)
    people = same_person = answers = same_answer = np.zeros(cells)
    if a.at.people is b.at.people:
        people = np.einsum("pc,pc->c", a.by_cell, b.by_cell)
        same_person = np.einsum("pc,pc->c", a.cell_shares, b.cell_shares)
        ours, theirs = _shared_crossings(a.at, b.at)
        answers = np.bincount(a.cell[ours], a.errors[ours] * b.errors[theirs], cells).astype(float)
        same_answer = np.bincount(a.cell[ours], minlength=cells) / (a.sizes * b.sizes)
    apart = 1 - same_person - same_item + same_answer
    excess = ratio(people + items - answers, apart) - ratio(people, 1 - same_person)
    usable = apart > TINY
    return ratio(items, 1 - same_item)[usable].sum(), excess[usable].sum()


def _shared_crossings(a: Crossings, b: Crossings) -> tuple[slice | np.ndarray, slice | np.ndarray]:
    if a is b:
        return slice(None), slice(None)
    ours, theirs = (at.participant * at.items.size + at.item for at in (a, b))
    return np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)[1:]


def _through_learning(a: Totals, b: Totals) -> tuple[float, float]:
    assert a.learning and b.learning
    stretch = np.sqrt(a.learning.stretch * b.learning.stretch)
    total = a.learning.examples @ b.learning.examples
    return stretch * total, stretch * (total - _through_participants(a, b)[0])


class Variances:
    """The factors of many contrasts, with each series and each pair of series worked out once."""

    def __init__(self) -> None:
        self._totals: dict[Series, Totals] = {}
        self._pairs: dict[tuple[Covariance, frozenset[Totals]], tuple[float, float]] = {}

    def totals(self, series: Series) -> Totals:
        if series not in self._totals:
            self._totals[series] = Totals(series)
        return self._totals[series]

    def factors(self, contrast: Contrast) -> tuple[list[Factor], list[Factor], list[Factor]]:
        """Those of participants, of items and of learning examples.

        Each independent group of levels, such as one study's items, is a factor of its own.
        """
        terms = {self.totals(series): weight for series, weight in contrast.items()}
        return (
            [
                self._factor(_through_participants, own, min(t.participant_df for t in own))
                for own in _grouped(terms, lambda t: t.at.people)
            ],
            [
                self._factor(_through_items, own, _item_df(own))
                for own in _grouped(terms, lambda t: t.at.items)
            ],
            [
                self._factor(_through_learning, own, min(t.learning.df for t in own if t.learning))
                for own in _grouped(terms, lambda t: t.learning and t.at.learning)
            ],
        )

    def _factor(self, covariance: Covariance, terms: Terms, df: float) -> Factor:
        pairs = [
            np.multiply(u * w, self._pair(covariance, a, b))
            for a, u in terms.items()
            for b, w in terms.items()
        ]
        total, excess = np.sum(pairs, axis=0)
        return Factor(total, excess, df)

    def _pair(self, covariance: Covariance, a: Totals, b: Totals) -> tuple[float, float]:
        key = covariance, frozenset((a, b))
        if key not in self._pairs:
            self._pairs[key] = covariance(a, b)
        return self._pairs[key]


def _grouped(terms: Terms, group: Callable[[Totals], Hashable]) -> list[Terms]:
    keys = dict.fromkeys(filter(None, map(group, terms)))
    return [{t: weight for t, weight in terms.items() if group(t) is key} for key in keys]


def _item_df(terms: Terms) -> float:
    """Items less cells, and fewer when a few items stand out, as they do near the ceiling."""
    seen = np.any([t.item_shares for t in terms], axis=0)
    totals = np.sum([weight * t.items for t, weight in terms.items()], axis=0)[seen]
    cell = next(iter(terms)).at.items.cell[seen]
    df = max(len(cell) - len(set(cell.tolist())), 1)
    kurtosis = len(totals) * np.sum(totals**4) / max(np.sum(totals**2) ** 2, TINY) - 3
    # Var(s²) = σ⁴ (2 / df + kurtosis / n)
    return float(2 / (2 / df + max(kurtosis, 0) / len(totals)))
