"""Gains, and the effects of arms against control and against each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from secondguess.analysis.stats.arms import Arm, split
from secondguess.analysis.stats.bootstrap import Interval, Resampling, intervals
from secondguess.analysis.stats.series import Contrast, Series, average
from secondguess.analysis.stats.tables import Row, centred, means, sentences, table, with_holm
from secondguess.analysis.stats.variance import FEWEST_SETS, learning_is_fixed
from secondguess.study_design.materials import CONTROL

GAIN = "answers pre post gain low high p note"
EFFECT = "effect low high p p_holm difference difference_low difference_high adjusted note"
# Coverage is shown from this many participants an arm.
FEW = 8


@dataclass(frozen=True)
class Comparison:
    gains: pd.DataFrame
    effects: pd.DataFrame
    contrasts: pd.DataFrame
    pooled_gains: pd.DataFrame
    pooled_effects: pd.DataFrame


@dataclass(frozen=True)
class Outcomes:
    """An arm's series: the one that it is described by, and the two that it is compared on."""

    arm: Arm
    own: Series
    plain: Series
    effect: Series
    compared_on_gain: bool


Pair = tuple[Outcomes, Outcomes]


def compare(responses: pd.DataFrame, how: Resampling) -> Comparison:
    """Every arm's gain and every difference between arms, by study and test and pooled."""
    tests = [outcomes(arms, adjust=how.method == "calibrated") for arms in split(responses)]
    arms = [arm for test in tests for arm in test]
    pairs = [(b, a) for test in tests for a, b in combinations(test, 2)]
    controlled = [pair for pair in pairs if pair[1].arm.name == CONTROL]
    others = [pair for pair in pairs if pair[1].arm.name != CONTROL]
    paired = [arm for arm in arms if arm.arm.pre is not None]
    answered = [pair for pair in controlled if len(pair[0].plain.at) and len(pair[1].plain.at)]

    gains = [_Gain(arm.arm.key, [arm]) for arm in arms]
    effects = [_Effect(pair[0].arm.key, [pair]) for pair in controlled]
    contrasts = [_Effect(a.arm.key | {"against": b.arm.name}, [(a, b)]) for a, b in others]
    pooled_gains = [_Gain(key, [paired[i] for i in own]) for key, own in _pools(paired)]
    pooled_effects = [
        _Effect(key, [answered[i] for i in own]) for key, own in _pools([a for a, _ in answered])
    ]
    questions: list[_Gain | _Effect] = [
        *gains,
        *effects,
        *contrasts,
        *pooled_gains,
        *pooled_effects,
    ]
    # A pool of one test, or an effect that is not adjusted, repeats another contrast.
    distinct = {tuple(c.items()): c for question in questions for c in question.contrasts}
    found = dict(zip(distinct, intervals(list(distinct.values()), how), strict=True))

    def rows(asked: Sequence[_Gain | _Effect]) -> list[Row]:
        return [q.row(*(found[tuple(c.items())] for c in q.contrasts)) for q in asked]

    return Comparison(
        table(rows(gains), f"study test arm participants items {GAIN} post_low post_high"),
        table(with_holm(rows(effects), "study"), f"study test arm {EFFECT}"),
        table(with_holm(rows(contrasts), "study"), f"study test arm against {EFFECT}"),
        table(_with_pooled_pre(rows(pooled_gains)), f"by group arm participants {GAIN} pooled_pre"),
        table(with_holm(rows(pooled_effects), "by"), f"by group arm {EFFECT}"),
    )


def compare_with_leavers(
    responses: pd.DataFrame, leavers: pd.DataFrame, how: Resampling
) -> Comparison:
    """As if those who left after Pre had given their Pre answers again."""
    pre = leavers[leavers["phase"] == "pre"]
    parts = [responses, pre, pre.assign(phase="post")]
    needed = ["study", "test", "arm", "participant", "item", "cell", "studied", "phase", "correct"]
    return compare(pd.concat([part.filter(needed) for part in parts]), how)


def outcomes(arms: list[Arm], *, adjust: bool) -> list[Outcomes]:
    """One test's arms are compared on their gains if all have a Pre, and otherwise on Post."""
    own = [Series(a.at, a.post if a.pre is None else a.post - a.pre) for a in arms]
    paired = all(arm.pre is not None for arm in arms if len(arm.at))
    plain = own if paired else [Series(arm.at, arm.post) for arm in arms]
    effect = _adjusted(arms) if adjust and paired else plain
    return [Outcomes(*parts, paired) for parts in zip(arms, own, plain, effect, strict=True)]


def _adjusted(arms: list[Arm]) -> list[Series]:
    """Post less what Pre predicts of it, from the answer on that item and the participant's mean.

    The slopes are shared by the arms, and fitted within item and arm.
    """
    columns, products = [], np.zeros((3, 3))
    for arm in arms:
        pre = arm.post if arm.pre is None else arm.pre  # only an empty arm has none here
        columns.append([pre, means(arm.at.participant, pre)[arm.at.participant], arm.post])
        within = np.array([centred(arm.at.item, column) for column in columns[-1]])
        products += within @ within.T
    # Rounding error in a constant predictor must not get a slope.
    slopes = np.linalg.solve(products[:2, :2] + 1e-6 * np.eye(2), products[:2, 2])
    return [
        Series(arm.at, post - slopes[0] * pre - slopes[1] * mean, len(slopes))
        for arm, (pre, mean, post) in zip(arms, columns, strict=True)
    ]


def _pools(arms: list[Outcomes]) -> Iterator[tuple[Row, list[int]]]:
    """The rows of the paper's two tables, each with the positions of the arms that it pools."""
    for by in ("study", "test"):
        pools: dict[tuple[str, bool, str], list[int]] = {}
        for position, arm in enumerate(outcome.arm for outcome in arms):
            pools.setdefault((arm.key[by], arm.name != CONTROL, arm.name), []).append(position)
        for (group, _, name), positions in sorted(pools.items()):
            yield {"by": by, "group": group, "arm": name}, positions


class _Gain:
    """The mean gain over all the pairs of some arms; for an arm with no Pre, its accuracy."""

    def __init__(self, key: Row, arms: list[Outcomes]) -> None:
        self.key, self.arms = key, [outcome.arm for outcome in arms]
        self.contrasts = [average(({a.own: 1.0}, max(len(a.own.at), 1)) for a in arms)]

    def row(self, *found: Interval) -> Row:
        value, low, high, p, note = found[0]
        pre = [arm.pre for arm in self.arms if arm.pre is not None]
        shares = [(arm.at.people, arm.at.participant_shares) for arm in self.arms]
        row = self.key | {
            "participants": len({(people, i) for people, s in shares for i in np.flatnonzero(s)}),
            "items": sum(arm.at.item_count for arm in self.arms),
            "answers": sum(arm.answers for arm in self.arms),
            "pairs": sum(len(arm.at) for arm in self.arms),
        }
        if not row["pairs"]:
            return row | {"note": "No Post answers."}
        notes = [note or _cautions(self.arms)]
        if pre:
            before = sum(values.sum() for values in pre) / row["pairs"]
            after = sum(arm.post.sum() for arm in self.arms) / row["pairs"]
            row |= {"pre": before, "post": after, "gain": value, "p": p}
            row |= {"low": max(low, -100), "high": min(high, 100)}
        else:
            row |= {"post": value, "post_low": max(low, 0), "post_high": min(high, 100)}
            notes.append("No gain: there are no Pre answers to the same items.")
        if unused := sum(arm.unused for arm in self.arms):
            notes.append(f"Answers left out for lack of a Pre and Post pair: {unused:,}.")
        return row | {"note": sentences(notes)}


class _Effect:
    """The mean difference within some pairs of arms, each weighted by its precision in answers."""

    def __init__(self, key: Row, pairs: list[Pair]) -> None:
        self.key, self.pairs = key, pairs
        sizes = [1 / sum(1 / max(len(arm.own.at), 1) for arm in pair) for pair in pairs]
        effects: list[Contrast] = [{a.effect: 1, b.effect: -1} for a, b in pairs]
        plain: list[Contrast] = [{a.plain: 1, b.plain: -1} for a, b in pairs]
        self.contrasts = [average(zip(parts, sizes, strict=True)) for parts in (effects, plain)]

    def row(self, *found: Interval) -> Row:
        effect, plain = found
        arms = [arm for pair in self.pairs for arm in pair]
        notes = [effect.note or _cautions([arm.arm for arm in arms])]
        if not all(arm.compared_on_gain for arm in arms):
            notes.append("Arms without Pre answers are compared on Post alone.")
        return self.key | {
            "effect": effect.estimate,
            "low": effect.low,
            "high": effect.high,
            "p": effect.p,
            "difference": plain.estimate,
            "difference_low": plain.low,
            "difference_high": plain.high,
            "adjusted": any(arm.effect is not arm.plain for arm in arms),
            "note": sentences(notes),
        }


def _cautions(arms: list[Arm]) -> str:
    notes = []
    if any(arm.at.participant_count < FEW for arm in arms):
        notes.append(f"With fewer than {FEW} participants in an arm, the interval is rough.")
    if any(
        a.at.learning and a.at.participant_count >= FEW and learning_is_fixed(a.at) for a in arms
    ):
        notes.append(
            f"With fewer than {FEWEST_SETS} sets of learning examples, "
            "this speaks only of the examples that were studied."
        )
    return sentences(notes)


def _with_pooled_pre(rows: list[Row]) -> list[Row]:
    for row in rows:
        group = [r for r in rows if (r["by"], r["group"]) == (row["by"], row["group"])]
        row["pooled_pre"] = sum(r["pre"] * r["pairs"] for r in group) / sum(
            r["pairs"] for r in group
        )
    return rows
