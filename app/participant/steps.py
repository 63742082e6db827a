"""Each test as a sequence of steps. A step is one page, drawn by the template of its kind."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from secondguess.study_design.materials import LEARNING, Item, Materials, Sequence, Test
from secondguess.study_design.settings.participants import Question

# The lesson of an arm that shows no explanation.
UNEXPLAINED = "unexplained"


@dataclass(frozen=True, slots=True)
class Step:
    kind: str
    phase: str
    # Which lesson, quiz or notice this is.
    topic: str = ""
    item: Item | None = None
    question: Question | None = None
    # A rated step shows the arm's explanation, if it has one.
    rated: bool = False
    number: int = 0
    count: int = 0


def _items(
    kind: str, phase: str, pool: tuple[Item, ...], order: tuple[int, ...], rated: bool = False
) -> list[Step]:
    return [
        Step(kind, phase, item=pool[position], rated=rated, number=number, count=len(order))
        for number, position in enumerate(order, 1)
    ]


def _announced(topic: str, steps: list[Step]) -> list[Step]:
    return [Step("notice", steps[0].phase, topic, count=len(steps)), *steps] if steps else []


def _lessons(pool: tuple[Item, ...], arm: str | None) -> list[Step]:
    """One for each kind of view that the arm shows, or that any arm does."""
    kinds = dict.fromkeys(
        view.kind
        for item in pool
        for method, explanation in item.explanations.items()
        if arm in (method, None)
        for view in explanation.views
    )
    return [Step("lesson", "post", topic) for topic in kinds or [UNEXPLAINED]]


def forward(materials: Materials, arm: str, sequence: Sequence) -> list[Step]:
    examples, pool = materials.pools.get(LEARNING, ()), materials.pools["forward"]
    return [
        *_announced("learn", _items("learn", "pre", examples, sequence.learning)),
        *_announced("pre", _items("predict", "pre", pool, sequence.pre)),
        *_lessons(examples, arm),
        *_announced("relearn", _items("learn", "post", examples, sequence.learning, rated=True)),
        *_announced("post", _items("predict", "post", pool, sequence.post)),
    ]


def counterfactual(materials: Materials, arm: str, sequence: Sequence) -> list[Step]:
    pool = materials.pools["counterfactual"]
    return [
        *_announced("pre", _items("predict", "pre", pool, sequence.pre)),
        *_lessons(pool, arm),
        *_announced("post", _items("predict", "post", pool, sequence.post, rated=True)),
    ]


def preference(materials: Materials, arm: str, sequence: Sequence) -> list[Step]:
    pool = materials.pools["preference"]
    return [*_lessons(pool, None), *_items("vote", "post", pool, sequence.post)]


TESTS: dict[Test, Callable[[Materials, str, Sequence], list[Step]]] = {
    "forward": forward,
    "counterfactual": counterfactual,
    "preference": preference,
}


def _with_checks(steps: list[Step], checks: int) -> list[Step]:
    """Attention checks, spread evenly among the steps that ask about an item."""
    asking = [i for i, step in enumerate(steps) if step.kind in ("predict", "vote")]
    for n in reversed(range(checks)):
        before = asking[(2 * n + 1) * len(asking) // (2 * checks)]
        steps.insert(before, replace(steps[before], kind="check", item=None, rated=False))
    return steps


def sequence_of(materials: Materials, test: Test, number: int) -> Sequence:
    return materials.sequences[test][number % len(materials.sequences[test])]


def steps(materials: Materials, test: Test, arm: str, number: int) -> list[Step]:
    """Everything between consent and the last page, for the arm's nth sequence."""
    settings = materials.participants
    body = TESTS[test](materials, arm, sequence_of(materials, test, number))
    return [
        Step("quiz", "intro", test),
        *_with_checks(body, settings.attention_checks),
        *(Step("question", "post", question=question) for question in settings.questions),
    ]
