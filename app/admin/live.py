"""How each arm is doing, counted from the participants' rows alone, so that it stays quick."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import median

from sqlalchemy import select
from sqlalchemy.orm import Session

from secondguess.app import database, places
from secondguess.app.models import Arm, Participant, Version
from secondguess.app.participant.course import course_of
from secondguess.app.participant.steps import Step

STAGES = ("Instructions", "Examples", "Pre", "Lesson", "Examples again", "Post", "Questions")


def stage(step: Step) -> str:
    if step.kind in ("lesson", "question"):
        return "Lesson" if step.kind == "lesson" else "Questions"
    if step.kind == "learn" or step.topic in ("learn", "relearn"):
        return "Examples" if step.phase == "pre" else "Examples again"
    return "Instructions" if step.phase == "intro" else step.phase.title()


def step_at(arm: Arm, sequence: int, position: int) -> Step:
    steps = course_of(database.current(), arm.digest, arm.test, arm.name, sequence).steps
    return steps[min(position, len(steps) - 1)]


@dataclass
class Figures:
    held: int
    statuses: Counter[str] = field(default_factory=Counter)
    # By stage: those who are there now, and those who left there.
    under_way: Counter[str] = field(default_factory=Counter)
    left: Counter[str] = field(default_factory=Counter)
    durations: list[float] = field(default_factory=list)

    @property
    def minutes(self) -> float | None:
        return median(self.durations) if self.durations else None


def figures(session: Session, version: Version) -> dict[Arm, Figures]:
    materials = database.current().materials(version.digest)
    held = places.held(session, version.arms, materials)
    arms = {arm.id: arm for arm in version.arms}
    counts = {arm: Figures(held[arm.id]) for arm in version.arms}
    query = select(
        Participant.arm_id,
        places.standing(materials),
        Participant.position,
        Participant.started_at,
        Participant.finished_at,
    ).where(Participant.arm_id.in_(arms), ~Participant.simulated)
    for arm_id, status, position, started_at, finished_at in session.execute(query):
        tally = counts[arms[arm_id]]
        tally.statuses[status] += 1
        if status == "finished" and finished_at:
            tally.durations.append((finished_at - started_at).total_seconds() / 60)
        elif status != "excluded":
            where = tally.under_way if status == "started" else tally.left
            where[stage(step_at(arms[arm_id], 0, position))] += 1
    return counts
