"""Who sees which items, in which order. The nth place of every arm gets the nth sequence."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from secondguess.study_design.materials import Item, Sequence
from secondguess.study_design.spaces.base import Ints

PLACES = 256


def _subsets(
    pool: tuple[Item, ...], size: int, classes: tuple[str, ...], rng: np.random.Generator | None
) -> Iterator[Ints]:
    """Balanced subsets, cell by cell, each of the items that have been shown least.

    With `rng` the pool is dealt afresh each round; without, the same sets come round again.
    """
    names = np.array([item.cell(classes) for item in pool])
    cells = np.array([np.flatnonzero(names == name) for name in np.unique(names)])
    shown = np.zeros(len(pool))
    while True:
        ties = 0 if rng is None else rng.random(cells.shape)
        least = np.argsort(shown[cells] + ties, kind="stable")[:, : size // len(cells)]
        subset = np.take_along_axis(cells, least, axis=1)
        shown[subset] += 1
        yield (subset if rng is None else rng.permuted(subset, axis=1)).ravel()


def _orders(size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Rows of shuffled Latin squares: in `size` places, each cell stands equally often at each
    position, so position says nothing of the answer."""
    while True:
        rows, columns, symbols = (rng.permutation(size) for _ in range(3))
        yield from symbols[(rows[:, None] + columns) % size]


def sequences(
    pool: tuple[Item, ...],
    size: int,
    learning: tuple[Item, ...],
    studied: int,
    classes: tuple[str, ...],
    rng: np.random.Generator,
) -> tuple[Sequence, ...]:
    # Recurring, disjoint learning sets let a report tell their luck from participants' noise.
    lessons = _subsets(learning, studied, classes, None)
    dealt = zip(
        _subsets(pool, size, classes, rng), _orders(size, rng), _orders(size, rng), strict=True
    )
    return tuple(
        Sequence(
            learning=rng.permutation(next(lessons)).tolist() if learning else (),
            pre=subset[pre].tolist(),
            post=subset[post].tolist(),
        )
        for subset, pre, post in islice(dealt, PLACES - PLACES % size or PLACES)
    )


def shuffles(size: int, rng: np.random.Generator) -> tuple[Sequence, ...]:
    """For the preference test: every question, once."""
    return tuple(Sequence(post=order.tolist()) for order in islice(_orders(size, rng), PLACES))
