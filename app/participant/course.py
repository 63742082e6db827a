"""One participant's way through a study: what each step offers, and what a form means."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

from flask import render_template

from secondguess.app.database import Database
from secondguess.app.participant.steps import Step, steps
from secondguess.app.participant.wording import Wording
from secondguess.study_design.materials import Materials, Test

RATINGS = [str(n) for n in range(1, 8)]
MAX_REPLY = 2000


class IncompleteError(Exception):
    """A form lacks something that its step requires."""


@dataclass(frozen=True)
class Choice:
    """A step's options in the order shown, and the right one if there is such a thing."""

    field: str = "choice"
    options: tuple[str, ...] = ()
    right: str | None = None


def kind_of(materials: Materials) -> str:
    return materials.pools[next(iter(materials.arms))][0].input.kind


@lru_cache(maxsize=32)
def wording_of(database: Database, digest: str) -> Wording:
    materials = database.materials(digest)
    return Wording(materials.participants, kind_of(materials))


def _shuffled(options: tuple[str, ...], seed: str) -> tuple[str, ...]:
    return tuple(random.Random(seed).sample(options, len(options)))


class Course:
    def __init__(self, database: Database, digest: str, test: Test, arm: str, number: int) -> None:
        self.digest, self.arm = digest, arm
        self.materials = database.materials(digest)
        self.say = wording_of(database, digest)
        self.steps = steps(self.materials, test, arm, number)
        # Arms differ in their number of lessons, which the progress bar must not give away.
        self._done = [0, *accumulate(step.kind != "lesson" for step in self.steps)]

    def choice(self, step: Step, seed: str) -> Choice:
        """The same seed gives the same order, so a page and its form agree."""
        classes = self.materials.classes
        match step:
            case Step(kind="predict", item=item) if item:
                return Choice("answer", classes, classes[item.target])
            case Step(kind="vote", item=item) if item:
                return Choice(options=_shuffled(tuple(item.explanations), seed))
            case Step(kind="check"):
                return Choice(options=classes, right=_shuffled(classes, seed)[0])
            case Step(kind="quiz" | "lesson") if self.materials.participants.quiz:
                options = self.say.list(f"{step.topic}_quiz")[1:]
                return Choice(options=_shuffled(options, seed), right=options[0])
        return Choice(options=step.question.options if step.question else ())

    def read(self, step: Step, seed: str, form: Mapping[str, str]) -> dict[str, Any]:
        """The columns of the answer that a form holds."""
        choice = self.choice(step, seed)
        value = {str(n): o for n, o in enumerate(choice.options)}.get(form.get(choice.field, ""))
        required = bool(choice.options)
        if step.question:
            required = step.question.required
            if not choice.options:
                reply = form.get("reply", "").replace("\r\n", "\n").replace("\0", "")
                value = reply.strip()[:MAX_REPLY] or None
        if (required and value is None) or (step.rated and form.get("rating") not in RATINGS):
            raise IncompleteError
        return {
            "step": step.kind,
            "phase": step.phase,
            "item": step.item.id if step.item else getattr(step.question, "name", step.topic),
            "value": value,
            "correct": None if choice.right is None else value == choice.right,
            "rating": int(form["rating"]) if step.rated else None,
            "options": choice.options if step.kind == "vote" else None,
        }

    def render(self, step: Step, position: int, seed: str, **context: Any) -> str:
        explanations = step.item.explanations if step.item and step.rated else {}
        return render_template(
            f"participant/{step.kind}.html",
            say=self.say,
            title=self.materials.title,
            classes=self.materials.classes,
            kind=kind_of(self.materials),
            step=step,
            item=step.item,
            explanation=explanations.get(self.arm),
            choice=self.choice(step, seed),
            progress=100 * self._done[position] // self._done[-1],
            **context,
        )


course_of = lru_cache(maxsize=2048)(Course)
