"""What an explanation can show. Methods return these; the app has one template for each kind.

`relevance` is a view's claim about each part of the input, towards the model's output, or None
when it names no part. `summary` is the view in one line of plain text.
"""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from secondguess.study_design.inputs import Input
from secondguess.study_design.records import Record

LISTED = 5


def strongest(weights: Sequence[float]) -> list[int]:
    """The positions of the weights that a view lists, strongest first."""
    order = sorted(range(len(weights)), key=lambda i: -abs(weights[i]))
    return [i for i in order[:LISTED] if weights[i]]


def _marked(positions: Iterable[int], shown: Input) -> list[float] | None:
    marks = [0.0] * len(shown.parts)
    for position in positions:
        marks[position] = 1.0
    return marks if any(marks) else None


class Weights(Record):
    """A weight for each part, in probability of the model's output; positive speaks for it."""

    kind: Literal["weights"] = "weights"
    weights: tuple[float, ...]
    baseline: float | None = None

    def relevance(self, shown: Input) -> list[float] | None:
        return list(self.weights)

    def summary(self, shown: Input) -> str:
        return ", ".join(
            f"{shown.labels[i]} {self.weights[i]:+.2f}" for i in strongest(self.weights)
        )


class Rule(Record):
    """While the parts at `positions` stay, so does the output, in `precision` of cases."""

    kind: Literal["rule"] = "rule"
    positions: tuple[NonNegativeInt, ...]
    precision: float | None = Field(default=None, ge=0, le=1)

    def relevance(self, shown: Input) -> list[float] | None:
        return _marked(self.positions, shown)

    def summary(self, shown: Input) -> str:
        condition = " and ".join(shown.labels[i] for i in self.positions) or "anything"
        return f"if {condition}" + ("" if self.precision is None else f" ({self.precision:.0%})")


class Prototype(Record):
    """The most similar training example of the output's class.

    `weights` belong to the explained input's parts, and are 0 where too small to show.
    """

    kind: Literal["prototype"] = "prototype"
    example: Input
    similarity: float = Field(ge=0, le=10)
    weights: tuple[float, ...]

    def relevance(self, shown: Input) -> list[float] | None:
        return list(self.weights) if any(self.weights) else None

    def summary(self, shown: Input) -> str:
        return f"like “{self.example.plain}” ({self.similarity:.1f} of 10)"


class Step(Record):
    """One part replaced, and the evidence margin afterwards."""

    position: NonNegativeInt
    value: str
    margin: float


class Boundary(Record):
    """Single edits that end in the class `output`; none when no crossing was found.

    A margin is the probability of the model's output less that of `output`. The first `folded`
    steps are shown as already made.
    """

    kind: Literal["boundary"] = "boundary"
    margin: float
    steps: tuple[Step, ...]
    output: NonNegativeInt
    folded: NonNegativeInt = 0

    def relevance(self, shown: Input) -> list[float] | None:
        return _marked((step.position for step in self.steps), shown)

    def summary(self, shown: Input) -> str:
        edits = (f"{shown.labels[s.position]} → {s.value or '(removed)'}" for s in self.steps)
        return ", then ".join(edits)


class Prose(Record):
    """An explanation in plain language."""

    kind: Literal["prose"] = "prose"
    text: str

    def relevance(self, shown: Input) -> list[float] | None:
        return None

    def summary(self, shown: Input) -> str:
        return self.text


View = Annotated[Weights | Rule | Prototype | Boundary | Prose, Field(discriminator="kind")]
