"""Adding versions of a study, and opening and closing their arms."""

import secrets
from collections.abc import Sequence

from sqlalchemy import exc, select, update
from sqlalchemy.orm import Session

from secondguess.app.models import Action, Arm, Study, Version
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import FILE, Item, Materials, digest

MAX_MEGABYTES = 50
COMMAND_LINE = "(command line)"
VERBS = {"open": "Launched", "paused": "Paused", "closed": "Closed"}


def log(session: Session, who: str, study: str | None, what: str) -> None:
    session.add(Action(who=who, study_name=study, what=what))


def lock(session: Session, study: str) -> None:
    """Make other changes to this study's places wait until the commit, on either database."""
    session.execute(update(Study).where(Study.name == study).values(recruiter=Study.recruiter))


def _fits(item: Item, classes: int) -> bool:
    """Whether every page about the item can be drawn."""
    size = len(item.input.parts)
    for view in (view for shown in item.explanations.values() for view in shown.views):
        try:
            view.relevance(item.input)
        except IndexError:
            return False
        if hasattr(view, "weights") and len(view.weights) != size:
            return False
        if getattr(view, "output", 0) >= classes:
            return False
    edited = (item.edit or item).input
    return getattr(edited, "names", None) == getattr(item.input, "names", None)


def _check(materials: Materials) -> None:
    for item in (item for pool in materials.pools.values() for item in pool):
        if not _fits(item, len(materials.classes)):
            raise StudyError(
                f"{FILE} cannot be used: an explanation or edit of item {item.id} does not fit "
                "its input. Build the study again."
            )
    if any(len(item.explanations) < 2 for item in materials.pools.get("preference", ())):
        raise StudyError(f"{FILE} cannot be used: a preference item needs two explanations.")
    if not materials.arms or any(len(set(arms)) < len(arms) for arms in materials.arms.values()):
        raise StudyError(f"{FILE} cannot be used: it must list arms, each of them once.")


def add_version(session: Session, content: bytes, who: str) -> Version:
    """Store and commit materials, unless they are there already. Their arms are not launched."""
    if known := session.get(Version, digest(content)):
        return known
    materials = Materials.parse(content)
    _check(materials)
    study = session.get(Study, materials.name) or Study(
        name=materials.name, key=secrets.token_hex(6)
    )
    arms = [
        Arm(test=test, name=name, target=materials.participants.per_arm)
        for test, names in materials.arms.items()
        for name in names
    ]
    session.add(Version(digest=digest(content), study=study, content=content, arms=arms))
    log(session, who, study.name, f"Added version {digest(content)}")
    try:
        session.commit()
    except exc.IntegrityError:  # another worker was first
        session.rollback()
    return session.get_one(Version, digest(content))


def arms_of(session: Session, study: str) -> Sequence[Arm]:
    """The arms of every version, as they stand now."""
    query = select(Arm).join(Version).where(Version.study_name == study).order_by(Arm.id)
    return session.scalars(query.execution_options(populate_existing=True)).all()


def named(arms: Sequence[Arm]) -> str:
    return ", ".join(f"{arm.test} {arm.name}" for arm in arms)


def set_state(session: Session, arms: Sequence[Arm], state: str, who: str) -> None:
    """Change arms of one version. One version recruits at a time, so launching pauses the rest."""
    version = arms[0].version
    lock(session, version.study_name)
    others = [
        arm
        for arm in arms_of(session, version.study_name)
        if arm.state == "open" and arm.digest != version.digest
    ]
    if state == "open" and others:
        set_state(session, others, "paused", who)
    if changed := [arm for arm in arms if arm.state != state]:
        for arm in changed:
            arm.state = state
        log(
            session, who, version.study_name, f"{VERBS[state]} {named(changed)} of {version.digest}"
        )


def showing(study: Study) -> Version:
    """The version that newcomers see: the one that is recruiting, or else the newest."""
    recruiting = (v for v in study.versions if any(arm.state == "open" for arm in v.arms))
    return next(recruiting, study.versions[-1])
