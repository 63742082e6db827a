"""`materials.json`: everything that a participant can be shown, and the metrics' scores."""

import hashlib
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, ValidationError, model_validator

from secondguess.study_design.inputs import Input
from secondguess.study_design.records import Record, problems
from secondguess.study_design.settings.analysis import Analysis
from secondguess.study_design.settings.participants import Participants
from secondguess.study_design.views import View

FILE = "materials.json"
CONTROL = "control"
# The preference test shows every method side by side, so it has this one arm.
ALL_METHODS = "all"
LEARNING = "learning"
NAME = r"^[a-z0-9][a-z0-9_-]{0,63}$"

Test = Literal["forward", "counterfactual", "preference"]


class Explanation(Record):
    views: tuple[View, ...] = Field(min_length=1)
    scores: dict[str, float] = {}

    def relevance(self, shown: Input) -> list[float] | None:
        """What the metrics read: the relevances of the first view that names any part."""
        return next(filter(None, (view.relevance(shown) for view in self.views)), None)

    def summary(self, shown: Input) -> str:
        return "; ".join(view.summary(shown) for view in self.views)


class Edit(Record):
    input: Input
    output: NonNegativeInt


class Item(Record):
    """`label` and `output` index the study's classes. `explanations` are keyed by method."""

    id: str
    input: Input
    label: NonNegativeInt
    output: NonNegativeInt
    edit: Edit | None = None
    explanations: dict[str, Explanation] = {}
    has_keywords: bool | None = None

    @property
    def target(self) -> int:
        """The right answer: the model's output on the input that is asked about."""
        return (self.edit or self).output

    def cell(self, classes: tuple[str, ...]) -> str:
        """The stratum that the item was drawn from, such as 'positive/wrong/flips'."""
        flip = [] if self.edit is None else ["stays" if self.target == self.output else "flips"]
        right = "right" if self.label == self.output else "wrong"
        return "/".join([classes[self.output], right, *flip])


class Sequence(Record):
    """One participant's items in order: positions in the learning pool and in the test's pool.

    The preference test has only `post`.
    """

    learning: tuple[NonNegativeInt, ...] = ()
    pre: tuple[NonNegativeInt, ...] = ()
    post: tuple[NonNegativeInt, ...] = Field(min_length=1)


class Shortcut(Record):
    """How well a strategy that needs no idea of the model scores, in percent."""

    test: Test
    strategy: str
    accuracy: float
    chance: float
    within_chance: bool


class Materials(Record):
    format: Literal[1] = 1
    name: str = Field(pattern=NAME)
    title: str
    seed: int
    classes: tuple[str, ...] = Field(min_length=2, max_length=8)
    arms: dict[Test, tuple[str, ...]]
    # Keyed by test, and by LEARNING for the forward test's examples.
    pools: dict[str, tuple[Item, ...]]
    # The nth place of every arm gets the nth sequence, wrapping round, so that arms are matched.
    sequences: dict[Test, tuple[Sequence, ...]]
    participants: Participants = Participants()
    analysis: Analysis = Analysis()
    audit: tuple[Shortcut, ...] = ()
    # How the study was made, as sentences by topic: data, model, edits, keywords, each method.
    provenance: dict[str, str] = {}

    @model_validator(mode="after")
    def _whole(self) -> Self:
        """Refuse now whatever would strand a participant later."""
        for test, arms in self.arms.items():
            pool, learning = self.pools.get(test, ()), self.pools.get(LEARNING, ())
            if not (arms and pool and self.sequences.get(test)):
                raise ValueError(f"the {test} test needs arms, a pool and sequences")
            for sequence in self.sequences[test]:
                if max(sequence.pre + sequence.post) >= len(pool) or any(
                    position >= len(learning) for position in sequence.learning
                ):
                    raise ValueError(f"a {test} sequence names an item outside its pool")
            for item in learning if self.sequences[test][0].learning else pool:
                if missing := set(arms) - {CONTROL, ALL_METHODS, *item.explanations}:
                    raise ValueError(f"item {item.id} has no explanation for {min(missing)}")
        for name, pool in self.pools.items():
            if len({item.id for item in pool}) < len(pool):
                raise ValueError(f"the {name} pool repeats an id")
            for item in pool:
                if max(item.label, item.output, item.target) >= len(self.classes):
                    raise ValueError(f"item {item.id} names a class that the study lacks")
                if (item.edit is None) == (name == "counterfactual"):
                    raise ValueError(f"item {item.id}: counterfactual items alone have an edit")
        return self

    @classmethod
    def parse(cls, content: str | bytes) -> Self:
        try:
            return cls.model_validate_json(content)
        except ValidationError as error:
            raise problems(FILE, error) from error


def digest(content: bytes) -> str:
    """The hash that a `materials.json` is known by."""
    return hashlib.sha256(content).hexdigest()[:16]
