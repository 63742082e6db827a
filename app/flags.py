"""Signs of careless answering. They are for an admin to judge, and exclude nobody."""

from typing import Any

from sqlalchemy import ColumnElement, Row, case, distinct, func, select
from sqlalchemy.orm import Session

from secondguess.app.models import Answer, Arm, Participant

FAST_SECONDS = 1.0
# Fewer answers than this say too little about speed or sameness.
ENOUGH = 8


def tallies(session: Session, *conditions: ColumnElement[bool]) -> dict[str, Row[Any]]:
    """Counts over each participant's answers, by their id."""
    asked = Answer.step.in_(("predict", "vote"))
    query = (
        select(
            Answer.participant_id,
            func.count().filter(asked).label("answers"),
            func.count().filter(asked, Answer.seconds < FAST_SECONDS).label("fast"),
            func.count().filter(Answer.step == "predict").label("predictions"),
            func.count(distinct(case((Answer.step == "predict", Answer.value)))).label("different"),
            func.count(Answer.correct).filter(Answer.step == "quiz").label("quiz_attempts"),
            func.count(Answer.correct).filter(Answer.step == "lesson").label("lesson_attempts"),
            func.count().filter(Answer.step == "check", ~Answer.correct).label("failed_checks"),
        )
        .join(Participant)
        .join(Arm)
        .where(*conditions)
        .group_by(Answer.participant_id)
    )
    return {row.participant_id: row for row in session.execute(query)}


def flags(tally: Row[Any] | None) -> list[str]:
    if tally is None:
        return []
    raised = {
        "speeding": tally.answers >= ENOUGH and tally.fast > tally.answers / 2,
        "one answer": tally.predictions >= ENOUGH and tally.different == 1,
        "failed check": tally.failed_checks > 0,
    }
    return [name for name in raised if raised[name]]
