"""The study's link: consent, and what comes before it."""

import hmac
import secrets

from flask import Blueprint, abort, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.orm import Session
from werkzeug import Response

from secondguess.app import database, places, studies
from secondguess.app.models import Arm, Identity, Participant, Study, Version
from secondguess.app.participant import recruiters
from secondguess.app.participant.course import wording_of
from secondguess.app.participant.recruiters import Visitor

blueprint = Blueprint("entry", __name__)
# Only a convenience: it leads back to the participant's own link.
COOKIE = "participant"
COOKIE_SECONDS = 7 * 24 * 3600


def _token(study: Study, ticket: str) -> str:
    """A consent form decides its participant's token, so that sending it twice enrols once."""
    key = current_app.config["SECRET_KEY"].encode()
    return hmac.new(key, f"{study.name} {ticket}".encode(), "sha256").hexdigest()[:32]


def _holder(session: Session, study: Study, token: str) -> Participant | None:
    if not recruiters.PLAIN.fullmatch(token):
        return None
    query = select(Participant).join(Arm).join(Version).where(Version.study_name == study.name)
    return session.scalar(query.where(Participant.token == token))


def _returning(session: Session, study: Study, visitor: Visitor | None) -> Participant | None:
    """The record of someone who has consented before, if they can show that it is theirs."""
    sent = _holder(session, study, _token(study, request.form.get("ticket", "")))
    if visitor is None:
        return sent
    query = select(Identity).filter_by(recruiter=visitor.recruiter, person=visitor.person)
    known = {identity.study_name: identity for identity in session.scalars(query)}
    if identity := known.get(study.name):
        person = session.get_one(Participant, identity.participant_id)
        proven = visitor.proof is not None and visitor.proof == identity.proof
        if proven or person is sent or person.token == request.cookies.get(COOKIE):
            return person
        raise places.NoPlaceError("taken")
    # Only Prolific gives a person the same id in every study.
    if visitor.recruiter == "prolific" and known.keys() & set(study.barred):
        raise places.NoPlaceError("barred")
    return sent


def _send_on(person: Participant) -> Response:
    response = redirect(url_for("participant.page", token=person.token), 303)
    response.set_cookie(
        COOKIE,
        person.token,
        max_age=COOKIE_SECONDS,
        path=request.script_root + request.path,
        secure=request.is_secure,
        httponly=True,
        samesite="Lax",
    )
    return response


def _page(template: str, version: Version, **context: object) -> str:
    say = wording_of(database.current(), version.digest)
    title = database.current().materials(version.digest).title
    return render_template(f"participant/{template}.html", say=say, title=title, **context)


def _admit(session: Session, version: Version, visitor: Visitor | None) -> ResponseReturnValue:
    study, materials = version.study, database.current().materials(version.digest)
    consent, ticket = request.form.get("consent"), request.form.get("ticket", "")
    if person := _returning(session, study, visitor):
        return _send_on(person)
    if consent == "no":
        raise places.NoPlaceError("declined")
    # Consent counts only for the version whose form was read.
    if consent == "yes" and len(ticket) == 32 and request.form.get("materials") == version.digest:
        person = places.enrol(session, version, materials, _token(study, ticket))
        if visitor:
            session.add(Identity(participant_id=person.id, study_name=study.name, **vars(visitor)))
        session.commit()
        return _send_on(person)
    begun = None if visitor else _holder(session, study, request.cookies.get(COOKIE, ""))
    try:
        places.vacancies(version.arms, places.held(session, version.arms, materials))
    except places.NoPlaceError:
        if begun:
            return _send_on(begun)
        raise
    hidden = {"ticket": secrets.token_hex(16), "materials": version.digest}
    return _page("consent", version, hidden=hidden, begun=begun)


@blueprint.route("/join/<key:key>", methods=["GET", "POST"])
def join(key: str) -> ResponseReturnValue:
    with database.current().session() as session:
        study = session.scalar(select(Study).filter_by(key=key)) or abort(404)
        if request.method == "POST":
            studies.lock(session, study.name)
        version, visitor = studies.showing(study), None
        try:
            visitor = recruiters.identify(session, study, request.args)
            return _admit(session, version, visitor)
        except places.NoPlaceError as refusal:
            ending = str(refusal)
            leave = recruiters.way_out(study, visitor.recruiter if visitor else "", "", ending)
            return _page("end", version, ending=ending, leave=leave)
