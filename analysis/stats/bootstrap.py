"""Block bootstraps. No row is copied: a replicate is a weight for each participant and item."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from secondguess.analysis.stats.series import Contrast, Items, People, Series, estimate
from secondguess.analysis.stats.tables import TINY, Codes, Floats, ratio
from secondguess.analysis.stats.variance import Variances, combine
from secondguess.study_design.errors import StudyError, suggest

METHODS = ("calibrated", "paper")
ALPHA = 0.05
FEWEST = 3
NO_VARIATION = "No interval: the result does not vary between participants or items."
# Weights drawn at a time. This many stay in the processor's cache.
BATCH = 2**16


@dataclass(frozen=True)
class Resampling:
    method: str = "calibrated"
    replicates: int = 10_000
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise StudyError(f"Unknown method '{self.method}'. {suggest(self.method, METHODS)}")
        if not (isinstance(self.replicates, Integral) and 100 <= self.replicates <= 1_000_000):
            raise StudyError(
                f"replicates must be a whole number from 100 to 1,000,000, not {self.replicates}."
            )
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise StudyError(f"seed must be a whole number, 0 or more, not {self.seed}.")

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


class Interval(NamedTuple):
    estimate: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    note: str = ""


def intervals(contrasts: Sequence[Contrast], how: Resampling) -> list[Interval]:
    """95% intervals and two-sided p-values, all from one draw of weights."""
    notes = [_too_few(contrast) for contrast in contrasts]
    usable = [contrast for contrast, note in zip(contrasts, notes, strict=True) if not note]
    series = list(dict.fromkeys(s for contrast in usable for s in contrast))
    variances = Variances()
    errors = _crossed(series, how) if how.method == "paper" else _linear(series, variances, how)

    def interval(contrast: Contrast) -> Interval:
        replicates = np.sum([weight * errors[s] for s, weight in contrast.items()], axis=0)
        if how.method == "paper":
            return percentile(estimate(contrast), replicates)
        variance, df = combine(*variances.factors(contrast))
        return rescaled(estimate(contrast), replicates, float(variance), float(df))

    return [
        Interval(estimate(contrast), note=note) if note else interval(contrast)
        for contrast, note in zip(contrasts, notes, strict=True)
    ]


def percentile(value: float, errors: Floats) -> Interval:
    """Hase and Bansal's interval, and their p from the replicates centred on zero."""
    low, high = value + np.quantile(errors, [ALPHA / 2, 1 - ALPHA / 2])
    if (high - low) ** 2 < TINY:
        return Interval(value, note=NO_VARIATION)
    beyond = np.count_nonzero(np.abs(errors - errors.mean()) >= abs(value))
    return Interval(value, low, high, (beyond + 1) / (len(errors) + 1))


def rescaled(value: float, replicates: Floats, variance: float, df: float) -> Interval:
    """Give the replicates this variance and the tails of a t distribution.

    The interval is symmetric, which covers better than equal tails when gains are skewed. It
    leaves out zero exactly when p is below 0.05.
    """
    if not (variance > TINY and replicates.var() > TINY):
        return Interval(value, note=NO_VARIATION)
    z = np.sort(np.abs(replicates - replicates.mean())) / replicates.std()
    tail = int(np.ceil(ALPHA * (len(z) + 1))) - 1
    error = np.sqrt(variance)
    half = -error * stdtrit(df, ndtr(-z[-tail]))
    beyond = np.count_nonzero(z >= -ndtri(stdtr(df, -abs(value) / error)))
    return Interval(value, value - half, value + half, (beyond + 1) / (len(z) + 1))


def weights(rng: np.random.Generator, size: int, replicates: int) -> Codes:
    """How often each of `size` blocks is drawn, in each replicate."""
    draws = rng.integers(size, size=(replicates, size))
    draws += np.arange(0, draws.size, size)[:, None]
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)


def resampled_sums(totals: Floats, replicates: int, rng: np.random.Generator) -> Floats:
    """Replicates × columns: the columns' sums when the rows are resampled."""
    size = len(totals)
    return np.vstack(
        [weights(rng, size, n).astype(float) @ totals for n in _batches(replicates, BATCH // size)]
    )


def _batches(replicates: int, most: int) -> Iterator[int]:
    step = max(most, 1)
    return (min(step, replicates - done) for done in range(0, replicates, step))


def _too_few(contrast: Contrast) -> str:
    if any(series.at.participant_count < FEWEST for series in contrast):
        return f"Too few participants for an interval: each arm needs at least {FEWEST}."
    if any(series.at.item_count < FEWEST for series in contrast):
        return f"Too few items for an interval: each arm needs at least {FEWEST}."
    return ""


def _linear(series: list[Series], variances: Variances, how: Resampling) -> dict[Series, Floats]:
    """Each mean's errors when participants' totals, and items' totals within cells, are resampled.

    This is the crossed bootstrap without its product term, which is noise counted a third time.
    """
    blocks: dict[tuple[People | Items, int], dict[Series, Floats]] = {}
    for s in series:
        totals, items = variances.totals(s), s.at.items
        blocks.setdefault((s.at.people, 0), {})[s] = totals.participants
        for cell in range(items.cells):
            blocks.setdefault((items, cell), {})[s] = totals.items[items.cell == cell]
    errors, rng = {s: np.zeros(how.replicates) for s in series}, how.generator()
    for columns in blocks.values():
        sums = resampled_sums(np.column_stack(list(columns.values())), how.replicates, rng)
        for s, column in zip(columns, sums.T, strict=True):
            errors[s] += column
    return errors


def _crossed(series: list[Series], how: Resampling) -> dict[Series, Floats]:
    """Each mean's errors over the answers at the crossings of resampled participants and items."""
    blocks = list(dict.fromkeys(block for s in series for block in (s.at.people, s.at.items)))
    grids = {s: (_grid(s, s.values - s.mean), _grid(s, np.ones(len(s.at)))) for s in series}
    errors: dict[Series, list[Floats]] = {s: [] for s in series}
    rng = how.generator()
    for n in _batches(how.replicates, 32 * BATCH // max(sum(b.size for b in blocks), 1)):
        drawn = {block: weights(rng, block.size, n).astype(np.float32) for block in blocks}
        for s, pair in grids.items():
            people, items = drawn[s.at.people], drawn[s.at.items]
            total, count = (np.einsum("ri,ri->r", people @ grid, items) for grid in pair)
            errors[s].append(np.nan_to_num(ratio(total, count)))
    return {s: np.concatenate(batches, dtype=float) for s, batches in errors.items()}


def _grid(series: Series, values: Floats) -> Any:
    """Participants × items; sparse when each participant saw few of many items."""
    at = series.at
    shape = at.people.size, at.items.size
    if shape[0] * shape[1] > 16 * len(at):
        from scipy.sparse import csr_array

        return csr_array((values, (at.participant, at.item)), shape, dtype=np.float32)
    grid = np.zeros(shape, np.float32)
    grid[at.participant, at.item] = values
    return grid
