"""Each test's share of the materials: its pools, its arms and its sequences."""

import logging
from collections.abc import Iterable
from typing import ClassVar

from secondguess.app.build.explaining import Explaining
from secondguess.study_design import preference
from secondguess.study_design.audit import audit
from secondguess.study_design.materials import ALL_METHODS, LEARNING, Item, Sequence, Shortcut, Test
from secondguess.study_design.pools import Pools
from secondguess.study_design.sequences import sequences, shuffles
from secondguess.study_design.subject import generator

Drawn = dict[str, tuple[Item, ...]]
log = logging.getLogger(__name__)


class Design:
    """Making one draws its items, so that too little data shows before the slow `explain`."""

    test: ClassVar[Test]
    # The pool whose items get explanations.
    explained: ClassVar[str]

    def __init__(self, draw: Pools, work: Explaining) -> None:
        self.draw, self.work = draw, work
        self.rng = generator(draw.settings.seed, "sequences", self.test)
        self.pools = self.drawn()

    def drawn(self) -> Drawn:
        raise NotImplementedError

    def explain(self) -> None:
        items = self.pools[self.explained]
        log.info("Explaining %d items for the %s test", len(items), self.test)
        self.pools[self.explained] = self.work.explained(items)

    def arms(self) -> tuple[str, ...]:
        return self.draw.settings.arms

    def sequences(self) -> tuple[Sequence, ...]:
        draw, pool, learning = self.draw, self.pools[self.test], self.pools.get(LEARNING, ())
        return sequences(pool, draw.asked, learning, draw.studied, draw.classes, self.rng)

    def audit(self, orders: tuple[Sequence, ...]) -> Iterable[Shortcut]:
        return audit(self.test, self.pools[self.test], orders, self.draw.classes, self.draw.cues)


class Forward(Design):
    test, explained = "forward", LEARNING

    def drawn(self) -> Drawn:
        return {LEARNING: self.draw.learning, self.test: self.work.marked(self.draw.forward())}


class Counterfactual(Design):
    test = explained = "counterfactual"

    def drawn(self) -> Drawn:
        log.info("Finding counterfactual edits")
        return {self.test: self.draw.counterfactual(self.work.search)}


class Preference(Design):
    test = explained = "preference"

    def drawn(self) -> Drawn:
        self.count = self.draw.settings.items.preference
        spare = self.work.marked(self.draw.spare())
        return {self.test: tuple(preference.halves(spare, preference.TRIED * self.count))}

    def explain(self) -> None:
        super().explain()
        self.pools[self.test] = preference.questions(self.pools[self.test], self.count, self.rng)

    def arms(self) -> tuple[str, ...]:
        return (ALL_METHODS,)

    def sequences(self) -> tuple[Sequence, ...]:
        return shuffles(self.count, self.rng)

    def audit(self, orders: tuple[Sequence, ...]) -> Iterable[Shortcut]:
        return ()


DESIGNS = {design.test: design for design in (Forward, Counterfactual, Preference)}
