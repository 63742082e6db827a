"""Decision boundary (Hase and Bansal 2020): the shortest path of edits to another output."""

from collections.abc import Iterable, Sequence
from itertools import compress, islice

import numpy as np
from numpy.random import Generator

from secondguess.explainers.base import Method, Views, batches, rounded
from secondguess.study_design import views
from secondguess.study_design.errors import StudyError
from secondguess.study_design.inputs import Input
from secondguess.study_design.materials import Item
from secondguess.study_design.spaces.base import Floats, Mask
from secondguess.study_design.subject import Subject

# A position and its new value. A change is several, at different positions, in their order.
Swap = tuple[int, str]
Change = tuple[Swap, ...]

SAMPLES = 300
SINGLES = 2000
# Random edits seldom cross from a confident output, so the BEAM changes that come nearest are also
# extended, each by the best few swaps of each part.
BEAM, EXTENSIONS, EACH_PART = 6, 80, 6
NATURAL_STEPS, MOST_STEPS = 5, 20
# A margin nearer to 0 than this would be shown as 0.
CLEAR = 0.01


class Boundary(Method):
    def describe(self) -> str:
        return (
            "Decision-boundary explanations (Hase and Bansal 2020) showed the closest edited input "
            "found with another output, reached by single edits, none of which was asked about."
        )

    def explain(self, item: Item, rng: Generator) -> Views:
        search = Search(self.subject, item)
        start = search.predict([()])[0]
        change = search.crossing(rng)
        if change:
            other = int(search.predict([change])[0].argmax())
        else:
            other = next(int(c) for c in np.argsort(-start) if c != item.output)
        steps = search.path(change, other)
        margin = rounded([start[item.output] - start[other]])[0]
        return (views.Boundary(margin=margin, steps=steps, output=other),)


class Search:
    def __init__(self, subject: Subject, item: Item) -> None:
        self.subject, self.swaps = subject, subject.space.swaps
        self.shown, self.output = item.input, item.output
        self.known: dict[Change, Floats] = {}
        asked = item.edit.input if item.edit else item.input
        labels = asked.labels
        # A label is a word, wherever it stands, or a feature with its value.
        self.secret = {labels[i].casefold() for i in asked.changed(self.shown)}
        # A researcher's own edit may remove words too.
        shortened = len(asked.parts) < len(self.shown.parts)
        self.removed = {self.shown.parts[i] for i in self.shown.changed(asked) if shortened}
        # A real row can itself hold a combination that the training rows rule out.
        self.strict = bool(self.swaps.possible([self.shown])[0])

    def apply(self, changes: Iterable[Change]) -> list[Input]:
        return [self.shown.swap(dict(change)) for change in changes]

    def predict(self, changes: Sequence[Change]) -> Floats:
        new = [change for change in dict.fromkeys(changes) if change not in self.known]
        for b in batches(len(new), len(self.shown.parts)):
            self.known.update(zip(new[b], self.subject.predict(self.apply(new[b])), strict=True))
        rows = [self.known[change] for change in changes]
        return np.reshape(rows, (len(changes), len(self.subject.classes)))

    def margins(self, changes: Sequence[Change]) -> Floats:
        """The output's lead over the strongest other class."""
        probabilities = self.predict(changes)
        others = np.delete(probabilities, self.output, axis=1)
        return np.asarray(probabilities[:, self.output] - others.max(axis=1))

    def ranked(self, changes: Sequence[Change]) -> list[Change]:
        return [changes[i] for i in np.argsort(self.margins(changes), kind="stable")]

    def possible(self, changes: Sequence[Change]) -> Mask:
        if self.strict and changes:
            return self.swaps.possible(self.apply(changes))
        return np.ones(len(changes), bool)

    def fair(self, change: Change) -> bool:
        """Whether it shares no replacement with the edit that participants are asked about."""
        if any(not value and self.shown.parts[i] in self.removed for i, value in change):
            return False
        if not self.secret:
            return True
        labels = self.shown.swap(dict(change)).labels
        return all(labels[i].casefold() not in self.secret for i, _ in change)

    def crossing(self, rng: Generator) -> Change:
        """A natural change to another output, or else a rougher one. Empty if neither is found."""
        try:
            options, edits = (
                self.swaps.options(self.shown),
                self.swaps.sample(self.shown, rng, SAMPLES),
            )
        except StudyError:  # there are no natural edits in the texts' language
            options, edits = [], []
        sampled = [tuple((i, edit.parts[i]) for i in self.shown.changed(edit)) for edit in edits]
        return self.shortest(options, sampled, NATURAL_STEPS) or self.shortest(
            self.swaps.rough(self.shown), [], MOST_STEPS
        )

    def shortest(
        self, options: Sequence[Sequence[str]], sampled: list[Change], most: int
    ) -> Change:
        """The fewest swaps that change the output, and of those the nearest."""
        level = self.ranked(self.singles(options))
        swaps, sampled = _varied(level), list(filter(self.fair, sampled))
        narrow: Change = ()
        for size in range(2, most + 2):
            # A crossing too narrow to see gives way to a clear one with one more step.
            if crossing := self.nearest(level, CLEAR) or narrow:
                return crossing
            narrow = self.nearest(level, 1e-4)
            longer = [
                tuple(sorted((*change, swap)))
                for change in level[:BEAM]
                for swap in islice((s for s in swaps if s[0] not in dict(change)), EXTENSIONS)
            ]
            longer = list(compress(longer, self.possible(longer)))
            level = self.ranked(
                list(dict.fromkeys(longer + [c for c in sampled if len(c) == size]))
            )
        return narrow

    def singles(self, options: Sequence[Sequence[str]]) -> list[Change]:
        """An equal share of each part's options, always with the last, which may remove it."""
        share = max(2, SINGLES // max(1, sum(map(bool, options))))
        return [
            change
            for i, values in enumerate(options)
            for value in dict.fromkeys([*values[: share - 1], *values[-1:]])
            if self.fair(change := ((i, value),))
        ]

    def nearest(self, changes: Sequence[Change], beyond: float) -> Change:
        """Of those that end `beyond` the boundary, the closest by Euclidean distance."""
        margins = self.margins(changes)
        crossing = [c for c, margin in zip(changes, margins, strict=True) if margin <= -beyond]
        if not crossing:
            return ()
        space = self.subject.space
        vectors = space.vectors(space.raw(self.apply([(), *crossing])))
        # Vectors have unit length, so the nearest has the largest product. Ties go to the first.
        return crossing[int((vectors[1:] @ vectors[0].T).toarray().round(9).argmax())]

    def path(self, change: Change, other: int) -> tuple[views.Step, ...]:
        """The swaps in order, each time the one that moves the margin least."""
        contrast = np.zeros(len(self.subject.classes))
        contrast[[self.output, other]] = 1, -1
        made: Change = ()
        steps: list[views.Step] = []
        margin = self.predict([made])[0] @ contrast
        while rest := [swap for swap in change if swap not in made]:
            choices = [tuple(sorted((*made, swap))) for swap in rest]
            margins = self.predict(choices) @ contrast
            # Last key first: stay on this side until the end, and on inputs that could occur.
            order = (np.abs(margins - margin), ~self.possible(choices), self.margins(choices) < 0)
            best = np.lexsort(order)[0]
            made, margin, (position, value) = choices[best], margins[best], rest[best]
            steps.append(views.Step(position=position, value=value, margin=rounded([margin])[0]))
        return tuple(steps)


def _varied(singles: Sequence[Change]) -> list[Swap]:
    """Ranked swaps, thinned so that one part's many values do not crowd out the other parts."""
    seen: dict[int, int] = {}
    kept = []
    for (swap,) in singles:
        seen[swap[0]] = seen.get(swap[0], 0) + 1
        if seen[swap[0]] <= EACH_PART:
            kept.append(swap)
    return kept
