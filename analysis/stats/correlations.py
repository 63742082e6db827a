"""Automatic metrics against gains and ratings, within each arm and pooled.

Across arms a metric is confounded with the method, so arms are never compared with each other.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from secondguess.analysis.stats.arms import Arm, split
from secondguess.analysis.stats.bootstrap import ALPHA, Resampling, resampled_sums, rescaled
from secondguess.analysis.stats.tables import TINY, Floats, Row, ratio, table, with_holm
from secondguess.analysis.stats.units import (
    Points,
    Units,
    gain_units,
    points,
    rating_units,
    score_columns,
)
from secondguess.analysis.stats.variance import smaller_gram

POOLED = "pooled"
COLUMNS = "study test metric arm r low high p p_holm units reliability ceiling detectable note"
# Blocks that must be left once the centring has used some up.
FEWEST_FREE = 4


@dataclass(frozen=True)
class Correlations:
    table: pd.DataFrame
    points: pd.DataFrame
    means: pd.DataFrame


def gain_correlations(responses: pd.DataFrame, how: Resampling) -> Correlations:
    """Over participants in the forward test, and over items in any other."""
    return _correlations(responses, [], gain_units, how)


def rating_correlations(ratings: pd.DataFrame, how: Resampling) -> Correlations:
    """Over the items whose explanations were rated."""
    rated = ratings.dropna(subset="rating") if "rating" in ratings else ratings[:0]
    return _correlations(rated.assign(phase="post", correct=0), ["rating"], rating_units, how)


def _correlations(
    frame: pd.DataFrame, extra: list[str], to_units: Callable[[Arm], Units], how: Resampling
) -> Correlations:
    scores = score_columns(frame)
    columns = [*scores, *extra, *frame.columns.intersection(["has_keywords"])]
    rows: list[Row] = []
    scatter: list[tuple[Row, Points]] = []
    for arms in split(frame, columns) if scores else []:
        units = [to_units(arm) for arm in arms if len(arm.at)]
        by_metric: dict[str, list[Points]] = {}
        for own in units:
            for metric, score in own.scores.items():
                if np.isfinite(score).any():
                    by_metric.setdefault(metric, []).append(points(own, metric))
                    scatter.append((own.arm.key | {"metric": metric}, by_metric[metric][-1]))
        rows += _ranked(arms[0].key, by_metric, how)
    scatter = [(key, own) for key, own in scatter if len(own.kept)]
    return Correlations(table(rows, COLUMNS), _scatter(scatter), _means(scatter))


def _ranked(key: Row, by_metric: dict[str, list[Points]], how: Resampling) -> list[Row]:
    """One test's rows, the best metric first."""
    asked: list[tuple[Row, list[Points]]] = []
    for metric, arms in by_metric.items():
        row = key | {"metric": metric, "p": np.nan}
        usable = [own for own in arms if not _problem([own])]
        asked.append((row | {"arm": POOLED, "pooled": True}, usable or arms))
        asked += [(row | {"arm": own.units.arm.name, "pooled": False}, [own]) for own in arms]
    for row, arms in asked:
        row |= {"units": sum(len(own.kept) for own in arms), "note": _problem(arms)}
    if estimable := [(row, arms) for row, arms in asked if not row["note"]]:
        found = _estimates([arms for _, arms in estimable], how)
        for (row, _), numbers in zip(estimable, found, strict=True):
            row |= numbers
    rows = with_holm([row for row, _ in asked], "pooled")
    r = {row["metric"]: row.get("r", -np.inf) for row in rows if row["pooled"]}
    return sorted(rows, key=lambda row: (-r[row["metric"]], row["metric"]))


def _problem(arms: list[Points]) -> str:
    """Why no arm gives a correlation, if none does."""
    own = arms[0]
    if not len(own.kept):
        return "Not estimable: there are no Pre answers, and so no gains."
    if np.ptp(own.score.astype(np.float32)) == 0:
        return "Not estimable: the score does not vary."
    if own.blocks - own.spent < FEWEST_FREE:
        return "Not estimable: too few items, participants or learning sets have a score."
    if own.x @ own.x < TINY:
        return "Not estimable: the score does not vary within kinds of item."
    if own.y @ own.y < TINY:
        return "Not estimable: the outcome does not vary."
    return ""


def _estimates(rows: list[list[Points]], how: Resampling) -> list[Row]:
    """Resample the blocks once for all of a test's rows.

    Units' means already hold the participants' noise, so participants are not resampled again.
    """
    offsets, size = _offsets([own.units for arms in rows for own in arms])
    sums = np.zeros((size, len(rows), 3))
    for row, arms in enumerate(rows):
        for own in arms:
            products = np.column_stack([own.x * own.y, own.x**2, own.y**2])
            np.add.at(sums[:, row], offsets[own.units.arm] + own.block, products)
    drawn = resampled_sums(sums.reshape(size, -1), how.replicates, how.generator())
    replicates = _fisher(drawn.reshape(how.replicates, len(rows), 3))
    return [_estimate(arms, sums[:, row], replicates[:, row]) for row, arms in enumerate(rows)]


def _offsets(units: list[Units]) -> tuple[dict[Arm, int], int]:
    """Where each arm's blocks start. Arms share items and learning sets, but seldom people."""
    starts: dict[object, int] = {}
    offsets, size = {}, 0
    for own in units:
        at = own.arm.at
        shared = at.items if own.names is at.items.names else at.learning or at.people
        if shared not in starts:
            starts[shared] = size
            size += len(own.names if own.sets is None else own.sets)
        offsets[own.arm] = starts[shared]
    return offsets, size


def _fisher(sums: Floats) -> Floats:
    """Fisher's z from Σxy, Σx² and Σy² along the last axis."""
    r = ratio(sums[..., 0], np.sqrt((sums[..., 1] * sums[..., 2]).clip(min=0)))
    return np.asarray(np.arctanh(np.nan_to_num(r, posinf=0, neginf=0).clip(-0.999, 0.999)))


def _estimate(arms: list[Points], sums: Floats, replicates: Floats) -> Row:
    sums = sums[sums.any(axis=1)]
    total = sums.sum(axis=0)
    blocks, spent = sum(own.blocks for own in arms), sum(own.spent for own in arms)
    # The jackknife over blocks, scaled up for what centring took out of the residuals.
    variance = (len(sums) - 1) * _fisher(total - sums).var() * blocks / (blocks - spent)
    # Over few blocks it is often too small by luck, so the textbook variance is its floor.
    r = total[0] / np.sqrt(total[1] * total[2])
    to_fisher = 1 / (total[1] * total[2] * max(1 - r**2, TINY))
    variance = max(variance, to_fisher * sum(map(_textbook_variance, arms)))
    # An example may help in every arm alike, or in each arm its own way.
    apart = sum(_overlap_variance([own]) for own in arms)
    variance += to_fisher * max(_overlap_variance(arms), apart)
    df = min(len(sums) - 1, blocks - spent - 1)
    _, low, high, p, note = rescaled(float(_fisher(total)), replicates, variance, df)
    free = sum(len(own.kept) for own in arms) - spent
    noise = np.concatenate([own.units.noise[own.kept] for own in arms])
    noise = noise[np.isfinite(noise)]
    # Cronbach's form: the split-half reliability, averaged over all splits.
    reliability = np.clip(1 - noise.mean() * free / total[2], 0, 1) if len(noise) else np.nan
    return {
        "r": r,
        "low": np.tanh(low),
        "high": np.tanh(high),
        "p": p,
        "reliability": reliability,
        "ceiling": np.sqrt(reliability),
        "detectable": np.tanh(stdtrit(df, [1 - ALPHA / 2, 0.8]).sum() / np.sqrt(free - 2)),
        "note": note,
    }


def _textbook_variance(own: Points) -> float:
    """The variance of Σxy if all blocks' residuals have the same spread."""
    residual = own.y - own.x * (own.x @ own.y) / (own.x @ own.x)
    squares = np.bincount(own.block, residual) ** 2 / np.bincount(own.block).clip(min=1)
    return float(own.x @ own.x * squares.sum() / (own.blocks - own.spent - 1))


def _overlap_variance(arms: list[Points]) -> float:
    """What Σxy varies by because different learning sets share some examples."""
    sets = arms[0].units.sets
    if sets is None or np.count_nonzero(sets, axis=0).max() == 1:
        return 0
    block = np.concatenate([own.block for own in arms])
    x, y = np.concatenate([own.x for own in arms]), np.concatenate([own.y for own in arms])
    residual = y - x * (x @ y) / (x @ x)
    sizes = np.bincount(block, minlength=len(sets))
    deviations = sets - sizes @ sets / sizes.sum()
    own = np.square(deviations).sum(axis=1)

    def between_sets(values: Floats) -> float:
        totals = np.bincount(block, values, len(sets))
        return float(np.square(totals @ deviations).sum() - totals**2 @ own)

    # Haseman and Elston's regression of the residuals' products on the overlap.
    gram = smaller_gram(np.sqrt(sizes)[:, None] * deviations)
    examples = between_sets(residual) / max(np.square(gram).sum() - sizes**2 @ own**2, TINY)
    return max(examples, 0) * max(between_sets(x), 0)


def _scatter(scatter: list[tuple[Row, Points]]) -> pd.DataFrame:
    columns = "study test metric arm unit score outcome x y"
    frames = [
        pd.DataFrame(
            key
            | {"unit": own.units.names[own.kept], "outcome": own.units.measured[own.kept]}
            | {"score": own.score, "x": own.x, "y": own.y},
            columns=columns.split(),
        )
        for key, own in scatter
    ]
    return pd.concat(frames, ignore_index=True) if frames else table([], columns)


def _means(scatter: list[tuple[Row, Points]]) -> pd.DataFrame:
    rows = [
        key | {"score": own.score.mean(), "outcome": own.units.measured[own.kept].mean()}
        for key, own in scatter
    ]
    return table(rows, "study test metric arm score outcome")
