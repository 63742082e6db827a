"""The power of the default method, from how much answers vary in a pilot or a simulated study."""

from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, ndtr, stdtrit

from secondguess.analysis.stats.arms import split
from secondguess.analysis.stats.bootstrap import FEWEST
from secondguess.analysis.stats.effects import Outcomes, outcomes
from secondguess.analysis.stats.series import Contrast, Series
from secondguess.analysis.stats.tables import TINY, Floats, centred
from secondguess.analysis.stats.units import without_headroom
from secondguess.analysis.stats.variance import FEWEST_SETS, Factor, Variances, combine
from secondguess.study_design.materials import CONTROL

# The correlation of a normal score with its own rank.
RANKING = np.sqrt(3 / np.pi)
# Evenly spread quantiles for three variance estimates, paired at random.
QUANTILES = np.random.default_rng(0).permuted(np.tile(np.arange(0.5, 500) / 500, (3, 1)), axis=1)


@dataclass(frozen=True)
class Spread:
    """Variances in points², summed over the arms of one comparison."""

    answer: float
    participant: float
    # How hard items are. It cancels between arms, yet a pool adds it to participants' means.
    difficulty: float
    # How the result itself differs between items, and between learning sets.
    item: float
    learning: float


@dataclass(frozen=True)
class Layout:
    items: int
    pool: int
    cells: int
    # Disjoint sets of learning examples; none in the counterfactual test.
    sets: int


def effect_power(spread: Spread, layout: Layout, n: int, effect: float, alpha: float) -> float:
    """Average the chance of a significant result over the variances that a report would find."""
    noise = spread.answer / layout.items / n
    people = spread.participant / n + noise
    leak = spread.difficulty * (1 / layout.items - 1 / layout.pool) / n
    items = spread.item / layout.pool
    sets = min(layout.sets, n)
    learning = spread.learning / sets if sets >= FEWEST_SETS else 0
    own = people + leak + spread.learning / n * (sets > 1)
    dfs = 2 * (n - 3), max(layout.pool - layout.cells, 1), max(sets - 1, 1)
    luck = [2 * gammaincinv(df / 2, q) / df for df, q in zip(dfs, QUANTILES, strict=True)]
    by_people, by_items = own * luck[0], (items + noise) * luck[1]
    by_sets = (people + leak + learning) * luck[2]
    variance, df = combine(
        [Factor(by_people, by_people, dfs[0])],
        [Factor(by_items, by_items - noise - leak, dfs[1])],
        [Factor(by_sets, by_sets - by_people, dfs[2])] if learning and n > sets else [],
    )
    half = stdtrit(df, 1 - alpha / 2) * np.sqrt(variance)
    return float(ndtr((effect - half) / np.sqrt(people + items + learning)).mean())


def correlation_power(
    spread: Spread, layout: Layout, n: int, correlation: float, alpha: float, methods: int
) -> float:
    """`correlation` is with true gains. Noise in the measured ones dilutes it."""
    if layout.sets:
        blocks, signal = min(layout.sets, n), spread.learning
        noise = (spread.participant + spread.answer / layout.items) * blocks / n
    else:
        blocks, signal = layout.pool, spread.item
        noise = spread.answer * layout.pool / (n * layout.items)
    # Centring uses up one block for each cell, or for the mean.
    free = blocks - (1 if layout.sets else layout.cells)
    if free < 4:
        return 0
    r = correlation * RANKING * np.sqrt(signal / (signal + noise))
    df = min(blocks - 1, methods * free - 1)
    # A report takes the larger of two variances, which share about half of their luck.
    one, other = 2 * gammaincinv(df / 2, QUANTILES[:2]) / df
    error = np.sqrt(np.maximum(one, (one + other) / 2))
    shift = np.arctanh(r) * np.sqrt(methods * free - 1)
    return float(ndtr(shift - stdtrit(df, 1 - alpha / 2) * error).mean())


def spread_of(responses: pd.DataFrame, prior: Spread | None, *, gains: bool) -> Spread | None:
    """The spread of effects or, with `gains`, of what metrics are correlated with.

    A small pilot says little of how results differ between items and learning sets, so these two
    lean on `prior`, which is taken to be uncertain by its own size. None if nothing varies.
    """
    measured = [
        _measure(contrast, arms=1 if gains else 2)
        for arms in split(responses)
        for contrast in _comparisons(outcomes(arms, adjust=True), gains)
    ]
    if not measured:
        return None
    values, errors = np.array([astuple(s) for s, _ in measured]), np.array([e for _, e in measured])
    plain = Spread(*values.mean(axis=0).clip(min=0))
    if plain.answer < TINY:
        return None
    item, learning = plain.item, plain.learning
    if prior is not None:
        expected = np.array([prior.item, prior.learning])
        # Comparisons with one control share its noise, so their precisions are averaged.
        weights = (expected / errors) ** 2 / len(measured)
        both = (expected + (weights * values[:, -2:]).sum(0)) / (1 + weights.sum(0))
        item, learning = both.clip(min=0)
    # What participants seemed to vary by included their learning sets.
    participant = max(plain.participant - learning, 0)
    return replace(plain, participant=participant, item=item, learning=learning)


def _comparisons(arms: list[Outcomes], gains: bool) -> list[Contrast]:
    arms = [a for a in arms if min(a.arm.at.participant_count, a.arm.at.item_count) >= FEWEST]
    treated = [a for a in arms if a.arm.name != CONTROL]
    if gains:
        paired = [a.own for a in treated if a.arm.pre is not None]
        return [{Series(own.at, without_headroom(own.values)): 1} for own in paired]
    if 0 < len(treated) < len(arms):
        return [{a.effect: 1, arms[0].effect: -1} for a in treated]
    return [{a.effect: 1} for a in arms]


def _measure(contrast: Contrast, arms: int) -> tuple[Spread, Floats]:
    """The components, and the standard errors of the last two."""
    series = list(contrast)
    answer, participant, difficulty = arms * np.mean([_two_way(s) for s in series], axis=0)
    found, errors = np.zeros(2), np.full(2, np.inf)
    at = series[0].at
    if len(series) == arms:
        _, [items], learning = Variances().factors(contrast)
        share = float(at.item_shares @ at.item_shares)
        leak = difficulty * (1 / len(at) - share / at.participant_count)
        # The participants' factor has taken `leak` out of the items' excess.
        found[0] = (items.excess + leak) / share
        errors[0] = _error(items) / share
        for sets in learning:
            share = max(1 / (sets.df + 1) - 1 / at.participant_count, TINY)
            found[1], errors[1] = sets.excess / share, _error(sets) / share
    return Spread(answer, participant, difficulty, *found), errors


def _error(factor: Factor) -> float:
    """The standard error of a sum of squares, which a lucky small one must not understate."""
    size = np.max([factor.total, factor.total - factor.excess, TINY])
    return float(size * np.sqrt(2 / factor.df))


def _two_way(series: Series) -> tuple[float, float, float]:
    """The variances of answers, participants and items within cells, by analysis of variance."""
    at, size = series.at, len(series.at)
    n, m = at.participant_count, at.item_count
    in_cell = centred(at.items.cell[at.item], series.values)
    in_item = centred(at.item, in_cell)
    residual = centred(at.participant, in_item)
    answer = float(residual @ residual) / max(size - n - m + 1, 1)
    participant = max(float(in_item @ in_item) / max(size - m, 1) - answer, 0)
    return answer, participant, max(float(in_cell.var()) - answer - participant, TINY)
