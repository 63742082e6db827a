"""What a metric can ask of the model and the training data about one item."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from secondguess.study_design.inputs import Input, Row
from secondguess.study_design.materials import Explanation, Item
from secondguess.study_design.settings.metrics import Metrics
from secondguess.study_design.subject import Subject, generator

DONORS = 50  # training rows that stand in for an absent feature
CANDIDATES = 10  # edits drawn for each neighbour wanted


class Training:
    """Counts over the training examples, made once for all items."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self.inputs = inputs

    @cached_property
    def rarity(self) -> dict[str, float]:
        """1 − rank / vocabulary size, ranking from the rarest; ties share their mean rank."""
        counts = Counter(label.casefold() for shown in self.inputs for label in shown.labels)
        rarity = 1 - pd.Series(counts).rank() / len(counts)
        return dict(zip(counts, rarity.tolist(), strict=True))

    @cached_property
    def _parts(self) -> list[str]:
        return [part for shown in self.inputs for part in shown.parts]

    def replacements(
        self, shown: Input, position: int, rng: np.random.Generator, count: int
    ) -> list[str]:
        """Other training words, or other values of the feature, as often as they occur."""
        own, step = shown.parts[position], len(shown.parts)
        pool = self._parts[position::step] if isinstance(shown, Row) else self._parts
        drawn = map(pool.__getitem__, rng.integers(len(pool), size=50 * count))
        return list(islice((part for part in drawn if part != own), count))


@dataclass
class Probe:
    """Each question draws from its own generator, so that asking one never alters another."""

    item: Item
    subject: Subject
    training: Training
    explain: Callable[[Item], Explanation] | None
    settings: Metrics
    seed: int

    def replaced(self, positions: Sequence[int]) -> dict[int, float]:
        """For each position that can be replaced, the share of tries that change the output."""
        shown, count = self.item.input, self.settings.replacements
        swaps = [
            (i, part)
            for i in positions
            for part in self.training.replacements(shown, i, generator(self.seed, i), count)
        ]
        outputs = self._outputs([shown.swap({i: part}) for i, part in swaps])
        changed: dict[int, list[bool]] = {}
        for (i, _), output in zip(swaps, outputs, strict=True):
            changed.setdefault(i, []).append(output != self.item.output)
        return {i: sum(tries) / len(tries) for i, tries in changed.items()}

    def removed(self) -> list[bool]:
        """For each part, whether the output changes without it."""
        size, rng = len(self.item.input.parts), generator(self.seed, "removed")
        donors = rng.permutation(self.subject.space.donors)[:DONORS]
        keep = np.repeat(~np.eye(size, dtype=bool), len(donors), axis=0)
        found = self.subject.predict_masked(self.item.input, keep, np.tile(donors, size))
        outputs = found.reshape(size, len(donors), -1).mean(axis=1).argmax(axis=1)
        return [output != self.item.output for output in outputs.tolist()]

    @cached_property
    def neighbours(self) -> list[list[float]]:
        """The same method's relevances for the smallest natural edits that keep the output."""
        if self.explain is None:
            return []
        shown, count = self.item.input, self.settings.neighbours
        rng = generator(self.seed, "neighbours")
        edits = self.subject.space.swaps.sample(shown, rng, CANDIDATES * count)
        same = [
            edit
            for edit, output in zip(edits, self._outputs(edits), strict=True)
            if output == self.item.output and len(edit.parts) == len(shown.parts)
        ]
        found = []
        for n, edit in enumerate(sorted(same, key=lambda e: len(e.changed(shown)))[:count]):
            item = self.item.replace(id=f"{self.item.id}~{n}", input=edit, edit=None)
            found.append(self.explain(item).relevance(edit) or [0.0] * len(edit.parts))
        return found

    def _outputs(self, inputs: Sequence[Input]) -> list[int]:
        return list(self.subject.predict(inputs).argmax(axis=1)) if inputs else []
