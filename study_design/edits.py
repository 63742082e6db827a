"""Counterfactual edits: finding them, and letting a coin decide which items flip."""

from collections.abc import Sequence

import numpy as np

from secondguess.study_design.materials import Edit, Item
from secondguess.study_design.model import outputs
from secondguess.study_design.spaces.base import Floats
from secondguess.study_design.subject import Subject

TRIED = 200
# Some are spare, since a prototype arm turns down the edits that its own model gets wrong.
KEPT = 8

# An edit that leaves the output as it is, and one of the same size that flips it.
Pair = tuple[Edit, Edit]


def size(item: Item) -> int:
    """How many parts the item's edit changes."""
    if item.edit is None:
        return 0
    return max(len(item.input.changed(item.edit.input)), len(item.edit.input.changed(item.input)))


def find_pairs(subject: Subject, item: Item, rng: np.random.Generator) -> list[Pair]:
    """An item's pairs, smallest first: the fewer the changes, the more natural the result."""
    edited = subject.space.swaps.sample(item.input, rng, TRIED)
    found: dict[int, tuple[list[Edit], list[Edit]]] = {}
    for shown, output in zip(edited, outputs(subject.predict(edited)), strict=True):
        if output >= 0:
            sides = found.setdefault(len(item.input.changed(shown)), ([], []))
            sides[int(output != item.output)].append(Edit(input=shown, output=output))
    return [pair for _, sides in sorted(found.items()) for pair in zip(*sides, strict=False)][:KEPT]


def toss(
    twins: Sequence[Sequence[Item]], confidence: Floats, rng: np.random.Generator
) -> list[Item]:
    """One of each item's two versions (stays, flips), so that exactly half flip.

    Items are paired by edit size and confidence, and a coin picks the one of each pair that flips,
    so neither can give the answer away.
    """
    order = np.lexsort((confidence, np.array([size(stays) for stays, _ in twins])))
    flips = rng.permuted(np.tile([0, 1], (len(twins) // 2, 1)), axis=1).ravel()
    return [twins[i][flip] for i, flip in zip(order, flips, strict=True)]
