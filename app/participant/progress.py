"""Storing an answer and moving on, in one transaction. This is the server's hot path."""

from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update

from secondguess.app import places
from secondguess.app.database import Database
from secondguess.app.models import Answer, Arm, Participant, ago, now
from secondguess.app.participant.course import Course
from secondguess.study_design.materials import Test

QUIZ_TRIES = 2


class Person(NamedTuple):
    """A participant's arm, then what their pages need of their own row."""

    digest: str
    test: Test
    arm: str
    id: str
    token: str
    place: int | None
    sequence: int
    simulated: bool
    status: str
    position: int
    turn: int
    tries: int
    seen_at: datetime


# Built once, and on tables rather than classes, to spare each request the ORM's work.
_PEOPLE, _ARMS, _ANSWERS = (Arm.metadata.tables[t] for t in ("participants", "arms", "answers"))
_FIND = (
    select(_ARMS.c.digest, _ARMS.c.test, _ARMS.c.name, *_PEOPLE.c[Person._fields[3:]])
    .join_from(_PEOPLE, _ARMS)
    .where(_PEOPLE.c.token == bindparam("token"))
)
# Of two copies of a form, only the first finds its turn.
_ADVANCE = update(_PEOPLE).where(
    _PEOPLE.c.id == bindparam("person"),
    _PEOPLE.c.turn == bindparam("expected"),
    _PEOPLE.c.status == "started",
)
_STORE = insert(_ANSWERS)


def find(database: Database, token: str) -> Person | None:
    with database.engine.connect() as connection:
        row = connection.execute(_FIND, {"token": token}).first()
    return Person(*row) if row else None


def _next(person: Person, course: Course, answer: dict[str, Any]) -> dict[str, Any]:
    """What an answer changes in the participant's row."""
    if answer["step"] in ("quiz", "lesson") and answer["correct"] is False:
        if answer["step"] == "quiz" and person.tries + 1 >= QUIZ_TRIES:
            return {"status": "screened_out", "place": None}
        return {"tries": person.tries + 1}
    position = person.position + 1
    if position < len(course.steps):
        return {"position": position, "tries": 0, "reached": course.steps[position].phase}
    return {"position": position, "reached": "end", "status": "finished", "finished_at": now()}


def _seconds(person: Person, measured: str) -> float:
    """The browser's own timing leaves out the network, but cannot exceed the server's."""
    elapsed = max((now() - person.seen_at).total_seconds(), 0)
    with suppress(ValueError):
        if 0 <= float(measured) <= (86_400 if person.simulated else elapsed):
            elapsed = float(measured)
    return round(float(elapsed), 3)


def record(
    database: Database, person: Person, course: Course, answer: dict[str, Any], measured: str
) -> None:
    """Commit an answer, unless its turn has passed."""
    moment = now()
    changes = _next(person, course, answer) | {"turn": person.turn + 1, "seen_at": moment}
    answer |= {"seconds": _seconds(person, measured), "answered_at": moment}
    away = person.seen_at < ago(course.materials.participants.idle_minutes)
    if not person.simulated and (away or person.place is None):
        _come_back(database, person, course)
    with database.engine.begin() as connection:
        turn = {"person": person.id, "expected": person.turn}
        if connection.execute(_ADVANCE, changes | turn).rowcount:
            connection.execute(_STORE, answer | {"participant_id": person.id, "turn": person.turn})


def _come_back(database: Database, person: Person, course: Course) -> None:
    with database.session() as session:
        row = places.lock_person(session, session.get_one(Participant, person.id))
        row.seen_at = now()
        places.readmit(session, row, course.materials)
        session.commit()


def withdraw(database: Database, person: Person) -> None:
    """Erase the answers. The row stays, so that drop-out is counted and nobody starts twice."""
    with database.engine.begin() as connection:
        leave = update(Participant).where(Participant.id == person.id)
        connection.execute(leave.values(status="withdrawn", place=None))
        connection.execute(delete(Answer).where(Answer.participant_id == person.id))
    database.forget()
