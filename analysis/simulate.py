"""Simulated studies with a known truth, for planning and for testing the statistics.

An answer is right with the probability that a logistic curve gives to the sum of its
participant's, its item's and their crossing's terms. Post adds practice and, outside control, the
explanations' effect.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from secondguess.analysis.stats.tables import Codes, Floats
from secondguess.study_design.materials import CONTROL

# A normal distribution on a grid, to average over.
GRID = np.linspace(-7, 7, 141)
DENSITY = np.exp(-(GRID**2) / 2) / np.exp(-(GRID**2) / 2).sum()


@dataclass(frozen=True)
class World:
    """How people answer, in log-odds. Each `_sd` is a standard deviation."""

    base: float = 1.1
    participant_sd: float = 0.3
    item_sd: float = 1.2
    pair_sd: float = 1.6
    practice: float = 0.1
    practice_item_sd: float = 0.15
    effect: float = 0.45
    effect_participant_sd: float = 0.3
    effect_item_sd: float = 0.4
    # A participant's effect holds the mean of those of the examples that they studied.
    effect_example_sd: float = 0
    # Cells are fixed: half lie this far above the mean, and half this far below.
    cell_gap: float = 0
    effect_cell_gap: float = 0
    # A leaning to one answer, drawn anew in each phase: it helps in half of the cells.
    leaning_sd: float = 0
    # The share of participants who heed explanations. The others get only practice.
    heeding: float = 1
    # The correlation of `score_planted` with the true gain that its explanation brings.
    link: float = 0.5


@dataclass(frozen=True)
class Design:
    per_arm: int = 48
    arms: tuple[str, ...] = (CONTROL, "treated")
    items: int = 32
    pool: int = 32
    cells: int = 1
    learning: int = 16
    # With a pool of learning examples the test is forward, and without one counterfactual.
    learning_pool: int = 0
    # Deal the learning sets afresh each time that the pool is used up, so that they overlap.
    redeal: bool = False
    # The size of control, if it differs.
    controls: int | None = None
    missing: float = 0
    # Every participant takes every arm.
    within: bool = False
    post_only: bool = False


@dataclass(frozen=True)
class Truth:
    """Accuracies in percent, over all the participants, items and examples that could be drawn."""

    pre: float
    control: float
    treated: float

    @property
    def gain(self) -> float:
        return self.treated - self.pre

    @property
    def effect(self) -> float:
        return self.treated - self.control


def truth(world: World, design: Design) -> Truth:
    pre = world.participant_sd**2 + world.item_sd**2 + world.pair_sd**2 + world.leaning_sd**2
    post = pre + world.practice_item_sd**2
    explained = post + world.effect_participant_sd**2 + world.effect_item_sd**2
    if design.learning_pool:
        explained += world.effect_example_sd**2 / design.learning
    side = _sides(design.cells)
    base = world.base + world.cell_gap * side
    effect = world.effect + world.effect_cell_gap * side
    control = float(_accuracy(base + world.practice, post).mean())
    heeded = float(_accuracy(base + world.practice + effect, explained).mean())
    treated = world.heeding * heeded + (1 - world.heeding) * control
    return Truth(float(_accuracy(base, pre).mean()), control, treated)


def simulate(
    world: World, design: Design, rng: np.random.Generator, *, scores: bool = False
) -> pd.DataFrame:
    """One study's responses table.

    `scores` adds one metric that predicts gains (`planted`) and four that do not: `random`, and
    those that track only the `method`, the `easiness` or the `length` of what is explained.
    """
    study = _Study(world, design, rng)
    arms = [study.arm(position, scores) for position in range(len(design.arms))]
    columns = {name: np.concatenate([arm[name] for arm in arms]) for name in arms[0]}
    if design.missing or design.post_only:
        kept = rng.random(len(columns["item"])) >= design.missing
        kept &= columns["phase"] >= design.post_only
        columns = {name: values[kept] for name, values in columns.items()}
    labels = {
        "study": ["simulated"],
        "test": ["forward" if design.learning_pool else "counterfactual"],
        "arm": list(design.arms),
        "participant": [f"p{i}" for i in range(columns["participant"].max() + 1)],
        "item": [f"i{i}" for i in range(design.pool)],
        "cell": [f"c{i}" for i in range(design.cells)],
        "phase": ["pre", "post"],
        "studied": [" ".join(f"e{i}" for i in examples) for examples in study.sets.tolist()],
    }
    coded = {
        name: pd.Categorical.from_codes(columns[name], pd.Index(names), validate=False)
        for name, names in labels.items()
        if name in columns
    }
    return pd.DataFrame(columns | coded, copy=False)


class _Study:
    """What the arms share: the items, and the subsets that each place is dealt."""

    def __init__(self, world: World, design: Design, rng: np.random.Generator) -> None:
        self.world, self.design, self.rng = world, design, rng
        self.places = max(design.per_arm, design.controls or 0)
        self.side = _sides(design.cells)[np.arange(design.pool) % design.cells]
        self.easiness = rng.normal(world.base + world.cell_gap * self.side, world.item_sd)
        self.practice = rng.normal(world.practice, world.practice_item_sd, design.pool)
        self.dealt = _deal(rng, design.pool, design.items, self.places, design.cells)
        self.sets, self.studied = np.zeros((0, 0), np.intp), np.zeros(0, np.intp)
        if design.learning_pool:
            count = self.places if design.redeal else design.learning_pool // design.learning
            dealt = np.sort(_deal(rng, design.learning_pool, design.learning, count, 1))
            self.sets, which = np.unique(dealt, axis=0, return_inverse=True)
            self.studied = which[np.arange(self.places) % count]
        # How well each learning example teaches even without an explanation.
        self.teaching = rng.normal(0, world.effect_example_sd, design.learning_pool)
        self.length = rng.poisson(20, design.learning_pool or design.pool)
        self.skill = self._skill()

    def _skill(self) -> Floats:
        skill = self.rng.normal(0, self.world.participant_sd, (self.places, 1))
        return skill + self.rng.normal(0, self.world.pair_sd, self.dealt.shape)

    def arm(self, position: int, scores: bool) -> dict[str, np.ndarray]:
        world, design, rng = self.world, self.design, self.rng
        treated = design.arms[position] != CONTROL
        n = design.per_arm if treated else design.controls or design.per_arm
        item = self.dealt[:n]
        pre = (self.skill if design.within else self._skill())[:n] + self.easiness[item]
        post = pre + self.practice[item]
        by_item = rng.normal(0, world.effect_item_sd, design.pool)
        by_example = rng.normal(0, world.effect_example_sd, design.learning_pool)
        if treated:
            personal = rng.normal(world.effect, world.effect_participant_sd, n)
            if design.learning_pool:
                personal += by_example[self.sets].mean(axis=1)[self.studied[:n]]
            effect = personal[:, None] + (by_item + world.effect_cell_gap * self.side)[item]
            post += effect * (rng.random((n, 1)) < world.heeding)
        logits = np.stack([pre, post])
        logits += rng.normal(0, world.leaning_sd, (2, n, 1)) * self.side[item]
        columns = {
            "study": np.zeros(1, np.int8),
            "test": np.zeros(1, np.int8),
            "arm": np.full(1, position, np.int8),
            "participant": np.arange(n)[:, None] + (0 if design.within else position * self.places),
            "item": item,
            "cell": item % design.cells,
            "phase": np.arange(2, dtype=np.int8)[:, None, None],
            "correct": (rng.random(logits.shape) < expit(logits)).astype(np.int8),
        }
        if design.learning_pool:
            columns["studied"] = self.studied[:n, None]
        if scores:
            for name, score in self._scores(position, by_item, by_example).items():
                seen = self._per_answer(score, n)
                columns[f"score_{name}"] = seen if treated else np.full(1, np.nan)
        return {name: np.broadcast_to(v, logits.shape).ravel() for name, v in columns.items()}

    def _scores(self, position: int, by_item: Floats, by_example: Floats) -> dict[str, Floats]:
        world = self.world
        if self.design.learning_pool:
            gain, easiness = by_example, self.teaching
        else:
            # A change in log-odds is worth more points where the curve is steep.
            spread = world.participant_sd**2 + world.pair_sd**2
            change = by_item + self.practice - world.practice
            middle = self.easiness + (world.practice + world.effect) / 2
            gain = _accuracy(middle + change / 2, spread) - _accuracy(middle - change / 2, spread)
            easiness = self.easiness
        noise = self.rng.normal(size=(3, len(gain)))
        signal = gain / (gain.std() or 1)
        return {
            "planted": world.link * signal + np.sqrt(1 - world.link**2) * noise[0],
            "random": noise[1],
            "method": 3 * position + noise[2],
            "easiness": easiness,
            "length": self.length.astype(float),
        }

    def _per_answer(self, score: Floats, n: int) -> Floats:
        if self.design.learning_pool:
            return np.asarray(score[self.sets].mean(axis=1)[self.studied[:n], None])
        return score[self.dealt[:n]]


def _deal(rng: np.random.Generator, pool: int, size: int, hands: int, cells: int) -> Codes:
    """Subsets that are balanced by cell, dealt in rounds that each use up the pool."""
    rounds = -(-hands // (pool // size))
    deck = np.broadcast_to(np.arange(pool).reshape(-1, cells), (rounds, pool // cells, cells))
    shuffled = rng.permuted(deck, axis=1).reshape(rounds, pool)
    return shuffled[:, : pool // size * size].reshape(-1, size)[:hands]


def _sides(cells: int) -> Floats:
    return np.resize([1.0, -1.0], cells) if cells > 1 else np.zeros(1)


def _accuracy(mean: Floats, variance: float) -> Floats:
    return np.asarray(100 * expit(mean[:, None] + np.sqrt(variance) * GRID) @ DENSITY)
