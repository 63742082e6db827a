"""Anchor (Ribeiro et al. 2018): the parts that, kept, hold the output whatever the others do.

The library searches, on samples that we draw. It can stop short of the threshold, so each rule is
tried on fresh samples, and the search goes on from there until one passes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from secondguess.explainers.base import Method, Views, batches, new_seed, rounded, seeded
from secondguess.study_design.materials import Item
from secondguess.study_design.spaces.base import Floats, Mask
from secondguess.study_design.subject import Subject
from secondguess.study_design.views import Rule

Positions = frozenset[int]
FRESH = 1000
# Each run of the search chooses among this many parts, as close races between many are slow.
CANDIDATES = 5
# The library sets aside memory for 10,000 batches, so they are small, and drawn ahead in bulk.
BATCH, AHEAD = 100, 300


class Anchor(Method):
    options = ("precision",)
    library = "anchor-exp"

    def describe(self) -> str:
        return (
            f"Anchor rules (Ribeiro et al. 2018) were searched for with {self.version()} until "
            f"they reached {self.settings.precision:.0%} precision on {FRESH:,} fresh samples."
        )

    def explain(self, item: Item, rng: Generator) -> Views:
        sampler, threshold = Sampler(self.subject, item, rng), self.settings.precision
        # A one-sided test at the 5% level, so that few rules pass by luck.
        passing = threshold + 1.645 * np.sqrt(threshold * (1 - threshold) / FRESH)
        rule, precision = Positions(), 0.0
        while precision < passing and len(rule) < sampler.size:
            rule |= Search(sampler, rule).run(threshold)
            (precision,) = sampler.precisions([rule], FRESH)
        # A greedy search can pick up parts that later ones make needless.
        without = sampler.precisions([rule - {part} for part in sorted(rule)], BATCH)
        for hint, part in sorted(zip(without, sorted(rule), strict=True), reverse=True):
            if hint >= passing and (p := sampler.precisions([rule - {part}], FRESH)[0]) >= passing:
                rule, precision = rule - {part}, p
        return (Rule(positions=tuple(sorted(rule)), precision=rounded([precision])[0]),)


@dataclass(frozen=True)
class Sampler:
    """Inputs like an item's, in which a rule's parts stay."""

    subject: Subject
    item: Item
    rng: Generator

    @property
    def size(self) -> int:
        return len(self.item.input.parts)

    def masks(self, rule: Positions, count: int, absence: float) -> Mask:
        keep = self.rng.random((count, self.size)) >= absence
        keep[:, list(rule)] = True
        return keep

    def predict(self, keep: Mask) -> Floats:
        donors = self.rng.integers(self.subject.space.donors, size=len(keep))
        pieces = ((self.item.input, keep[b], donors[b]) for b in batches(len(keep), self.size))
        return np.concatenate([self.subject.predict_masked(*piece) for piece in pieces])

    def draw(self, rules: Sequence[Positions], count: int) -> tuple[Mask, Mask]:
        """For each rule, the masks of `count` samples, and whether the output held in each."""
        keep = np.array([self.masks(rule, count, self.subject.space.absence) for rule in rules])
        held = self.predict(keep.reshape(-1, self.size)).argmax(axis=1) == self.item.output
        return keep, held.reshape(-1, count)

    def precisions(self, rules: Sequence[Positions], count: int) -> list[float]:
        return list(self.draw(rules, count)[1].mean(axis=1)) if rules else []

    def candidates(self, rule: Positions) -> list[int]:
        """The parts outside the rule whose presence raises the output's probability most."""
        free = np.setdiff1d(np.arange(self.size), list(rule))
        if len(free) > CANDIDATES:
            keep = self.masks(rule, 200 + 3 * len(free), absence=0.5)
            design = np.column_stack([keep[:, free], np.ones(len(keep))])
            effects = np.linalg.lstsq(design, self.predict(keep)[:, self.item.output])[0][:-1]
            free = free[np.argsort(-effects, kind="stable")[:CANDIDATES]]
        return [int(part) for part in free]


class Search:
    """One run of the library's beam search, for parts to add to `start`."""

    def __init__(self, sampler: Sampler, start: Positions) -> None:
        self.sampler, self.start = sampler, start
        self.candidates = sampler.candidates(start)
        # Samples that the library has not yet been given, and a first guess at each precision.
        self.ahead: dict[Positions, tuple[Mask, Mask]] = {}
        self.guesses: dict[Positions, float] = {}
        self.used: Counter[Positions] = Counter()

    def run(self, threshold: float) -> Positions:
        from anchor.anchor_base import AnchorBaseBeam

        with seeded(new_seed(self.sampler.rng)):
            found = AnchorBaseBeam.anchor_beam(
                self.sample,
                delta=0.1,
                epsilon=0.15,
                batch_size=BATCH,
                desired_confidence=threshold,
                # With too few, the library invents a rule even for a constant model.
                min_samples_start=AHEAD,
                stop_on_first=True,
                coverage_samples=1,
            )
        return Positions(self.candidates[i] for i in found["feature"])

    def sample(self, present: list[int], count: int, compute_labels: bool = True) -> Any:
        """The library's `sample_fn`: examples (unused), the candidates kept, and the outcomes."""
        rule = self.start | {self.candidates[i] for i in present}
        if not compute_labels:  # asked only to measure coverage, which we do not use
            return None, np.ones((count, len(self.candidates))), None
        if rule not in self.ahead:
            self._draw_ahead(self._rivals(rule), AHEAD)
        elif len(self.ahead[rule][1]) < count:
            # A close race is long, so its runners are topped up together, with more each time.
            low = [r for r, (_, held) in self.ahead.items() if len(held) < count + BATCH]
            self._draw_ahead([r for r in low if len(r) == len(rule)], 2 * self.used[rule])
        self.used[rule] += count
        keep, held = self.ahead[rule]
        self.ahead[rule] = keep[count:], held[count:]
        return np.empty((count, 0)), keep[:count, self.candidates], held[:count]

    def _rivals(self, rule: Positions) -> list[Positions]:
        """The rules that the search is probably comparing: its best so far, with one part more."""
        shorter = [rule - {part} for part in sorted(rule) if rule - {part} in self.guesses]
        if not shorter:
            return [rule]
        best = max(shorter, key=self.guesses.__getitem__)
        return [r for p in self.candidates if p not in best and (r := best | {p}) not in self.ahead]

    def _draw_ahead(self, rules: list[Positions], count: int) -> None:
        for rule, keep, held in zip(rules, *self.sampler.draw(rules, count), strict=True):
            self.ahead[rule], self.guesses[rule] = (keep, held), held.mean()
