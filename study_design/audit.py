"""The shortcut audit: how well one can score with no idea of the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from secondguess.study_design import edits
from secondguess.study_design.materials import Item, Shortcut, Test
from secondguess.study_design.materials import Sequence as Order
from secondguess.study_design.spaces.base import Floats, Ints, Mask

LEVEL = 0.05
SHUFFLES = 200

# Numbers that a guesser might put a threshold on, by name.
Cues = dict[str, Callable[[Sequence[Item]], Floats]]


def length(items: Sequence[Item]) -> Floats:
    return np.array([len(item.input.parts) for item in items], dtype=float)


def outcome(items: Sequence[Item]) -> Ints:
    """What there is to guess: the output, or whether an edit flips it."""
    return np.array([i.output if i.edit is None else int(i.target != i.output) for i in items])


@dataclass(frozen=True)
class Threshold:
    """The best rule 'up to this value say one thing, above it another'."""

    cut: float
    below: int
    above: int
    accuracy: float
    # The best such rule's accuracy on shuffled outcomes: hindsight alone beats one half.
    shuffled: Floats

    def hits(self, cue: Floats, truth: Ints) -> Mask:
        return np.asarray(np.where(cue <= self.cut, self.below, self.above) == truth)


def best_threshold(cue: Floats, truth: Ints, shuffles: int = SHUFFLES) -> Threshold:
    order = np.argsort(cue, kind="stable")
    ends = np.flatnonzero(np.diff(cue[order], append=np.inf))
    worlds = np.tile(truth[order], (shuffles + 1, 1))
    worlds[1:] = np.random.default_rng(0).permuted(worlds[1:], axis=1)
    below = np.stack([(worlds == k).cumsum(axis=1)[:, ends] for k in range(truth.max() + 1)], -1)
    above = below[:, -1:] - below
    scores = (below.max(axis=2) + above.max(axis=2)) / len(cue)
    at = scores[0].argmax()
    says = int(below[0, at].argmax()), int(above[0, at].argmax())
    return Threshold(cue[order][ends[at]], *says, scores[0, at], scores[1:].max(axis=1))


def audit(
    test: Test, pool: Sequence[Item], orders: Sequence[Order], classes: Sequence[str], cues: Cues
) -> Iterator[Shortcut]:
    target, truth = np.array([item.target for item in pool]), outcome(pool)

    def fixed(strategy: str, hits: Mask, chance: float = 0.5) -> Shortcut:
        # With two options, the opposite of a strategy that is mostly wrong is mostly right.
        best = max(hits.sum(), (~hits).sum()) if len(classes) == 2 else hits.sum()
        lucky = bdtrc(best - 1, len(hits), chance) > LEVEL / 2
        return shortcut(strategy, hits.mean(), chance, lucky)

    def tuned(name: str, rule: Threshold) -> Shortcut:
        lucky = rule.accuracy <= np.quantile(rule.shuffled, 1 - LEVEL)
        return shortcut(f"best threshold on {name}", rule.accuracy, rule.shuffled.mean(), lucky)

    def shortcut(strategy: str, accuracy: float, chance: float, lucky: object) -> Shortcut:
        percent = {"accuracy": round(100 * accuracy, 1), "chance": round(100 * chance, 1)}
        return Shortcut(test=test, strategy=strategy, within_chance=bool(lucky), **percent)

    commonest = int(np.bincount(target).argmax())
    yield fixed(f"always {classes[commonest]}", target == commonest, 1 / len(classes))
    yield fixed("the true label", target == [item.label for item in pool])
    if test == "counterfactual":
        yield fixed("the original output", truth == 0)
        sizes = np.array([edits.size(item) for item in pool])
        for k in np.unique(sizes)[1:6]:
            yield fixed(f"flips when it has {k} or more edits", (sizes >= k) == truth)
    for name, cue in cues.items():
        yield tuned(name, best_threshold(cue(pool), truth))
    asked = np.array([phase for order in orders for phase in (order.pre, order.post)])
    position = np.indices(asked.shape)[1].ravel()
    yield tuned("position", best_threshold(position, truth[asked.ravel()], SHUFFLES // 5))


def defuse(items: Sequence[Item], cells: Ints, chosen: Mask, cues: Cues) -> Mask:
    """Trade chosen items for spare ones of their cell until no cue does better than hindsight.

    A cue can really go with the output: an income model is surest about low earners.
    """
    chosen, traded, truth = chosen.copy(), np.zeros_like(chosen), outcome(items)
    values = [cue(items) for cue in cues.values()]
    aims = [np.median(best_threshold(v[chosen], truth[chosen]).shuffled) for v in values]
    while True:
        trades = []
        for value, aim in zip(values, aims, strict=True):
            rule = best_threshold(value[chosen], truth[chosen], 0)
            hits = rule.hits(value, truth)
            out, spare = chosen & hits, ~chosen & ~hits & ~traded
            out &= np.isin(cells, cells[spare])
            if rule.accuracy > aim and out.any():
                # Taking from the cell that the rule does best on keeps the cells alike.
                cell = cells == np.bincount(cells[out]).argmax()
                trades.append([(out & cell).argmax(), (spare & cell).argmax()])
        if not trades:
            return chosen
        chosen[trades[0]], traded[trades[0]] = [False, True], True
