"""Balanced pools of items. A cell is an output class, right or wrong (and flipped or not)."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from secondguess.study_design import audit, edits
from secondguess.study_design.errors import StudyError
from secondguess.study_design.inputs import Input
from secondguess.study_design.materials import Item
from secondguess.study_design.prepare import Accepts, Prepared
from secondguess.study_design.settings.study import Settings
from secondguess.study_design.spaces.base import Floats
from secondguess.study_design.subject import generator

POOL = 128
# Candidates gathered for each place in a pool; many have no edit that flips the output.
SPARE = 12

Cells = dict[str, list[Item]]
Search = Callable[[list[Item]], list[list[edits.Pair]]]


def _fit(name: str, wanted: int | None, default: int, cells: int) -> int:
    fitting = -(-(wanted or default) // cells) * cells
    if wanted and wanted != fitting:
        raise StudyError(
            f"`{name}` under [items] is {wanted}, but must be a multiple of {cells} to be "
            f"balanced over the cells. Try {fitting}."
        )
    return fitting


def _flat(cells: Cells) -> tuple[Item, ...]:
    return tuple(item for items in cells.values() for item in items)


@dataclass
class Pools:
    prepared: Prepared
    settings: Settings
    # Which items every arm can explain.
    accepts: Accepts

    def __post_init__(self) -> None:
        self.classes = self.prepared.subject.classes
        self.cells = 2 * len(self.classes)
        self.edited = "counterfactual" in self.settings.tests
        items, unit = self.settings.items, self.cells * (1 + self.edited)
        self.studied = _fit("learning", items.learning, 16, self.cells)
        self.asked = _fit("test", items.test, 32, unit)
        self.most_studied = _fit("learning_pool", items.learning_pool, POOL, self.cells)
        self.most_asked = _fit("pool", items.pool, max(self.asked, POOL - POOL % unit), unit)
        if (items.learning_pool or self.studied) < self.studied or self.most_asked < self.asked:
            raise StudyError(
                f"A participant gets {self.studied} learning examples and {self.asked} test items, "
                "so `learning_pool` and `pool` under [items] must be at least that."
            )
        self.cues: audit.Cues = {"length": audit.length}
        if self.prepared.has_model:
            self.cues["the model's confidence"] = self._confidence

    def _confidence(self, items: Sequence[Item]) -> Floats:
        return np.asarray(self.prepared.subject.predict([i.input for i in items]).max(1).round(5))

    def _by_cell(self, items: Sequence[Item], *more: tuple[str, ...]) -> Cells:
        names = product(self.classes, ("right", "wrong"), *more)
        cells: Cells = {"/".join(name): [] for name in names}
        for item in items:
            cells[(item if more else item.replace(edit=None)).cell(self.classes)].append(item)
        return cells

    def _count(self, counts: dict[str, int], least: int, most: int, what: str) -> int:
        """How many each cell can give, of a total between `least` and `most`."""
        scarcest = min(counts.values())
        if scarcest * len(counts) < least:
            raise StudyError(
                f"Too few items for {what}: each cell needs {least // len(counts)}, but there are "
                + ", ".join(f"{count} {cell}" for cell, count in counts.items())
                + ". (A cell is the model's output, and whether it is right. Only distinct "
                "held-out rows that every arm can explain count.) Add rows that the model was not "
                "trained on, or lower the sizes under [items]: there is room for "
                f"{scarcest * len(counts)} items in all."
            )
        return min(scarcest, most // len(counts))

    @cached_property
    def _candidates(self) -> Cells:
        enough = SPARE * max(self.most_asked, self.most_studied, POOL) // self.cells
        found = self.prepared.candidates(enough, self.accepts)
        # Rows with an edit of the researcher's come last, to be left for the counterfactual test.
        return self._by_cell(sorted(found, key=lambda item: item.edit is not None))

    @cached_property
    def learning(self) -> tuple[Item, ...]:
        if "forward" not in self.settings.tests:
            return ()
        wanted = self.settings.items
        least = wanted.learning_pool or self.studied
        counts = {cell: len(items) for cell, items in self._candidates.items()}
        tested = wanted.pool or self.asked
        room = self.cells * self._count(counts, least + tested, 10**9, "learning and testing")
        # Scarce items are shared in proportion; about half of them have no usable edit.
        share = room * self.studied // (self.studied + self.asked * (1 + self.edited))
        share = min(share, room - tested, self.most_studied)
        total = wanted.learning_pool or max(least, share - share % self.studied)
        taken = (items[: total // self.cells] for items in self._candidates.values())
        return tuple(item.replace(edit=None) for items in taken for item in items)

    @cached_property
    def rest(self) -> Cells:
        """The candidates that are not learning examples."""
        used = len(self.learning) // self.cells
        return {cell: items[used:] for cell, items in self._candidates.items()}

    def spare(self) -> list[Item]:
        """Those, in random order and whatever their cell."""
        items = [item.replace(edit=None) for item in _flat(self.rest)]
        return [items[i] for i in generator(self.settings.seed, "spare").permutation(len(items))]

    def describe(self) -> dict[str, str]:
        about = {
            "items": "Items were held-out rows, distinct in content, drawn in equal numbers for "
            "each of the model's outputs, right and wrong."
        }
        if self.edited:
            own = self.prepared.data.edits is not None
            made = "Edits were supplied." if own else self.prepared.subject.space.swaps.description
            about["edits"] = f"{made} In each cell, half of the edits flipped the model's output."
        return about

    def _test_count(self, counts: dict[str, int], what: str) -> int:
        return self._count(counts, self.settings.items.pool or self.asked, self.most_asked, what)

    def forward(self) -> tuple[Item, ...]:
        counts = [len(items) for items in self.rest.values()]
        each = self._test_count(dict(zip(self.rest, counts, strict=True)), "the forward test")
        items = [item.replace(edit=None) for item in _flat(self.rest)]
        first = np.concatenate([np.arange(count) < each for count in counts])
        chosen = audit.defuse(items, np.repeat(range(self.cells), counts), first, self.cues)
        return tuple(items[i] for i in np.flatnonzero(chosen))

    def counterfactual(self, search: Search) -> tuple[Item, ...]:
        if self.prepared.data.edits is not None:
            own = self.prepared.edited(self.accepts, besides=self.learning)
            cells = self._by_cell(own, ("stays", "flips"))
            each = self._test_count({c: len(v) for c, v in cells.items()}, "a test of your edits")
            return _flat({cell: items[:each] for cell, items in cells.items()})
        if not self.prepared.has_model:
            raise StudyError(
                "With no model, the counterfactual test needs your own edits and their outputs. "
                "Set `edit_prefix` and `edit_output` under [data], or leave the test out."
            )
        twins = self._twins(search)
        what = "the counterfactual test, which needs a flipping and a non-flipping edit of each"
        each = self._test_count({cell: len(found) for cell, found in twins.items()}, what) // 2 * 2
        rng = generator(self.settings.seed, "coin")
        return tuple(
            item
            for found in twins.values()
            for item in edits.toss(
                found[:each], self._confidence([t[0] for t in found[:each]]), rng
            )
        )

    def _hold(self, pair: edits.Pair) -> bool:
        """These become right answers, so the model is asked again, whatever a cache remembers."""
        said = self.prepared.subject.predict([edit.input for edit in pair]).argmax(axis=1)
        return list(said) == [edit.output for edit in pair]

    def _twins(self, search: Search) -> dict[str, list[list[Item]]]:
        """For each cell, items in both versions, searched in waves until there are enough."""
        twins: dict[str, list[list[Item]]] = {cell: [] for cell in self.rest}
        waiting = {cell: list(items) for cell, items in self.rest.items()}
        # An edited input must not be on show elsewhere, beside its output.
        seen: set[Input] = set()
        # With more than two classes, flips should lead to each of them about as often.
        reached: Counter[int] = Counter()
        while True:
            wave: list[Item] = []
            for cell, items in waiting.items():
                if (short := self.most_asked // self.cells - len(twins[cell])) > 0:
                    wave += items[: short + 8]
                    del items[: short + 8]
            if not wave:
                return twins
            for item, pairs in zip(wave, search(wave), strict=True):
                for pair in sorted(pairs, key=lambda pair: reached[pair[1].output]):
                    both = [item.replace(edit=edit) for edit in pair]
                    inputs = {item.input, *(edit.input for edit in pair)}
                    if seen.isdisjoint(inputs) and self.accepts(both).all() and self._hold(pair):
                        twins[item.cell(self.classes)].append(both)
                        seen |= inputs
                        reached[pair[1].output] += 1
                        break
