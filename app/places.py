"""Who holds which place: random and even assignment, and freeing places again."""

import secrets
from collections.abc import Sequence
from itertools import count

from flask import Flask
from sqlalchemy import ColumnElement, case, delete, func, select, update
from sqlalchemy.orm import Session

from secondguess.app import database, studies
from secondguess.app.models import Arm, Participant, Version, ago
from secondguess.study_design.materials import Materials

# No vowels or look-alikes, so that an id is no word, number or date to a spreadsheet.
LETTERS = "bcdfghjkmnpqrstvwxz"
NEARLY = 0.8


class NoPlaceError(Exception):
    """A newcomer cannot join. The argument is the key of the wording that says why."""


def _new_id() -> str:
    return "".join(secrets.choice(LETTERS) for _ in range(10))


def _idle(materials: Materials) -> ColumnElement[bool]:
    cutoff = ago(materials.participants.idle_minutes)
    return (Participant.status == "started") & (Participant.seen_at < cutoff)


def standing(materials: Materials) -> ColumnElement[str]:
    """A participant's status, as admins and exports show it."""
    return case(
        (Participant.exclusion_reason.is_not(None), "excluded"),
        (_idle(materials) | (Participant.status == "withdrawn"), "abandoned"),
        else_=Participant.status,
    )


def held(session: Session, arms: Sequence[Arm], materials: Materials) -> dict[int, int]:
    """How many places are taken, by the arm's id."""
    query = (
        select(Participant.arm_id, func.count(Participant.place))
        .where(Participant.arm_id.in_([arm.id for arm in arms]), ~_idle(materials))
        .group_by(Participant.arm_id)
    )
    return {arm.id: 0 for arm in arms} | dict(session.execute(query).all())


def vacancies(arms: Sequence[Arm], taken: dict[int, int]) -> list[Arm]:
    """The open arms that are least full."""
    if not (opened := [arm for arm in arms if arm.state == "open"]):
        states = {arm.state for arm in arms}
        raise NoPlaceError("closed" if "closed" in states and "paused" not in states else "paused")
    if not (fill := {a: taken[a.id] / a.target for a in opened if taken[a.id] < a.target}):
        raise NoPlaceError("full")
    return [arm for arm in fill if fill[arm] == min(fill.values())]


def _free_place(session: Session, arm: Arm, materials: Materials, wish: int = 0) -> int:
    """The place wished for if it is free, or else the lowest that is."""
    holders = (Participant.arm_id == arm.id) & Participant.place.is_not(None)
    release = update(Participant).where(holders, _idle(materials)).values(place=None)
    session.execute(release.execution_options(synchronize_session=False))
    taken = set(session.scalars(select(Participant.place).where(holders)))
    return wish if wish not in taken else next(n for n in count() if n not in taken)


def _in_step(arm: Arm, other: Arm, taken: dict[int, int]) -> bool:
    """Whether a newcomer to `arm` is comparable with the people of `other`."""
    if other.test != arm.test:
        return False
    if taken[other.id] < other.target:
        return other.state == "open"
    # Arms that fill together end together, but for refills. A target raised later does not.
    nearly_full = taken[arm.id] / arm.target >= NEARLY * (other.target - 1) / other.target
    return arm.target <= other.target or nearly_full


def enrol(session: Session, version: Version, materials: Materials, token: str) -> Participant:
    """Give a newcomer a place. The caller holds the study's lock, and commits."""
    taken = held(session, version.arms, materials)
    arm = secrets.choice(vacancies(version.arms, taken))
    offered = [other.name for other in version.arms if _in_step(arm, other, taken)]
    place = _free_place(session, arm, materials)
    person = Participant(
        id=_new_id(), token=token, arm=arm, place=place, sequence=place, offered=offered
    )
    session.add(person)
    session.flush()
    return person


def lock_person(session: Session, person: Participant) -> Participant:
    """Hold the study's places and this person's row still, and read the row afresh."""
    studies.lock(session, person.arm.version.study_name)
    session.refresh(person, with_for_update=True)
    return person


def readmit(session: Session, person: Participant, materials: Materials) -> None:
    """Count a locked person again after a pause or an exclusion, even in an arm that is full."""
    counts = person.status in ("started", "finished") and person.exclusion_reason is None
    if counts and person.place is None and not person.simulated:
        person.place = _free_place(session, person.arm, materials, wish=person.sequence)


def enrol_simulated(app: Flask, digest: str, test: str, arm: str) -> str:
    """The path of a new simulated participant's page. They take no place, and need no open arm."""
    with database.of(app).session() as session:
        chosen = session.scalars(select(Arm).filter_by(digest=digest, test=test, name=arm)).one()
        earlier = select(func.count()).where(Participant.arm == chosen, Participant.simulated)
        person = Participant(
            id=f"simulated-{_new_id()}",
            token=secrets.token_hex(16),
            arm=chosen,
            sequence=session.scalars(earlier).one(),
            offered=[other.name for other in chosen.version.arms if other.test == test],
            simulated=True,
        )
        session.add(person)
        session.commit()
    return app.url_map.bind("").build("participant.page", {"token": person.token})


def erase_simulated(app: Flask, digest: str) -> None:
    with database.of(app).session() as session:
        arms = select(Arm.id).where(Arm.digest == digest)
        query = select(Participant.id).where(Participant.simulated, Participant.arm_id.in_(arms))
        # One at a time, so that people's answers never wait long for the database.
        for participant_id in session.scalars(query).all():
            session.execute(delete(Participant).where(Participant.id == participant_id))
            session.commit()
