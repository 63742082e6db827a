"""Values at the crossings of participants and items. Every estimate is a weighted sum of their
means. These objects are compared by identity: two series that hold the same `Items` share items.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from secondguess.analysis.stats.tables import Codes, Floats


@dataclass(frozen=True, eq=False)
class People:
    """Participants who are resampled together: one arm, or the arms that share someone."""

    size: int


@dataclass(frozen=True, eq=False)
class Items:
    """The items of one test of one study, and the cell that each was drawn from."""

    names: NDArray[np.object_]
    cell: Codes

    @property
    def size(self) -> int:
        return len(self.cell)

    @cached_property
    def cells(self) -> int:
        return int(self.cell.max()) + 1


@dataclass(frozen=True, eq=False)
class Learning:
    """The distinct sets of learning examples of one test of one study."""

    # Sets × examples, with rows of length 1: the product of two rows is the sets' overlap.
    sets: Floats


@dataclass(frozen=True, eq=False)
class Crossings:
    """Who answered what. No crossing comes twice."""

    people: People
    items: Items
    participant: Codes
    item: Codes
    learning: Learning | None = None
    # For each of `people`, the row of `learning.sets` that they studied.
    studied: Codes | None = None

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def participant_shares(self) -> Floats:
        return np.bincount(self.participant, minlength=self.people.size) / max(len(self), 1)

    @cached_property
    def item_shares(self) -> Floats:
        return np.bincount(self.item, minlength=self.items.size) / max(len(self), 1)

    @cached_property
    def participant_count(self) -> int:
        return int(np.count_nonzero(self.participant_shares))

    @cached_property
    def item_count(self) -> int:
        return int(np.count_nonzero(self.item_shares))


@dataclass(frozen=True, eq=False)
class Series:
    at: Crossings
    values: Floats
    # Slopes that were fitted to make the values. Each costs a degree of freedom.
    slopes: int = 0

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean()) if len(self.values) else np.nan


# The weight of each series' mean: {treated: 1, control: -1} is an effect.
Contrast = dict[Series, float]


def estimate(contrast: Contrast) -> float:
    return sum(weight * series.mean for series, weight in contrast.items())


def average(parts: Iterable[tuple[Contrast, float]]) -> Contrast:
    """The weighted mean of contrasts that share no series."""
    weighted = list(parts)
    total = sum(weight for _, weight in weighted)
    return {s: c * weight / total for contrast, weight in weighted for s, c in contrast.items()}
