"""The units that a metric is correlated over: one arm's items, or its participants."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from secondguess.analysis.stats.arms import Arm
from secondguess.analysis.stats.tables import TINY, Codes, Floats, centred, means, ratio

SCORE = "score_"


def score_columns(frame: pd.DataFrame) -> list[str]:
    return sorted(name for name in map(str, frame.columns) if name.startswith(SCORE))


@dataclass(frozen=True)
class Units:
    arm: Arm
    names: NDArray[np.object_]
    # Units with the same block, in any arm, are resampled together.
    block: Codes
    # What both score and outcome are centred on: a column a cell, and the share with keywords.
    covariates: Floats
    scores: dict[str, Floats]
    measured: Floats
    outcome: Floats
    # The sampling variance of each unit's outcome.
    noise: Floats
    # The blocks' learning examples, if the units are participants.
    sets: Floats | None


@dataclass(frozen=True)
class Points:
    """The units that have a score, with its rank `x` and the outcome `y`, both centred."""

    units: Units
    kept: Codes
    score: Floats
    x: Floats
    y: Floats
    # How many covariates the centring used up.
    spent: int

    @property
    def block(self) -> Codes:
        return self.units.block[self.kept]

    @property
    def blocks(self) -> int:
        return len(np.unique(self.block))


def without_headroom(gain: Floats) -> Floats:
    """up − s × (up + down), where s is the share of the arm's changes that were ups.

    An easy item has few changes, which raw gains would mistake for a poor explanation.
    """
    up, changed = gain.clip(min=0), np.abs(gain)
    return np.asarray(up - up.sum() / max(changed.sum(), TINY) * changed)


def gain_units(arm: Arm) -> Units:
    gain = arm.post * np.nan if arm.pre is None else arm.post - arm.pre
    return _units(arm, gain, without_headroom(gain), by_participant=arm.test == "forward")


def rating_units(arm: Arm) -> Units:
    """Ratings less each participant's mean, as people use the scale differently."""
    rating = arm.columns["rating"]
    return _units(arm, rating, centred(arm.at.participant, rating), by_participant=False)


def _units(arm: Arm, measured: Floats, outcome: Floats, *, by_participant: bool) -> Units:
    at = arm.at
    codes, names = (
        (at.participant, arm.participants) if by_participant else (at.item, at.items.names)
    )
    size = len(names)
    block, sets = np.arange(size), None
    if not by_participant:
        covariates = np.eye(at.items.cells)[at.items.cell]
    else:
        covariates = np.ones((size, 1))
        if at.learning is not None and at.studied is not None:
            block, sets = at.studied, at.learning.sets
    if "has_keywords" in arm.columns:
        share = np.nan_to_num(means(codes, arm.columns["has_keywords"], size))
        covariates = np.column_stack([covariates, share])
    spread = means(codes, centred(codes, outcome) ** 2, size)
    return Units(
        arm,
        names,
        block,
        covariates,
        {
            name.removeprefix(SCORE): means(codes, values, size)
            for name, values in arm.columns.items()
            if name.startswith(SCORE)
        },
        means(codes, measured, size),
        means(codes, outcome, size),
        ratio(spread, np.bincount(codes, minlength=size) - 1),
        sets,
    )


def points(units: Units, metric: str) -> Points:
    kept = np.flatnonzero(np.isfinite(units.scores[metric] + units.outcome))
    score, covariates = units.scores[metric][kept], units.covariates[kept]
    # Averaging can part equal scores in their last digits, which must not become a rank.
    _, position, ties = np.unique(score.astype(np.float32), return_inverse=True, return_counts=True)
    rank = (np.cumsum(ties) - ties / 2)[position] / max(len(kept), 1)
    both = np.column_stack([rank, units.outcome[kept]])
    slopes, _, spent, _ = np.linalg.lstsq(covariates, both, rcond=1e-9)
    x, y = (both - covariates @ slopes).T
    return Points(units, kept, score, x, y, int(spent))
