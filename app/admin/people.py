"""Participants one by one: flags, exclusion, erasure, and whom to pay."""

import csv
import io
import secrets

from flask import Blueprint, Response, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, select, update

from secondguess.app import database, flags, places
from secondguess.app.admin import live
from secondguess.app.admin.access import db, done, version_or_404
from secondguess.app.admin.overview import tab
from secondguess.app.models import Arm, Identity, Invitation, Participant, Version

blueprint = Blueprint("people", __name__)
PAGE = 100
MAX_REASON = 200


def csv_file(name: str, rows: list[list[object]]) -> Response:
    """For rows of ids, numbers and links, none of which can be a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    headers = {"Content-Disposition": f"attachment; filename={name}.csv"}
    return Response(text.getvalue(), mimetype="text/csv", headers=headers)


def _person(participant_id: str) -> Participant:
    return db().get(Participant, participant_id) or abort(404)


def _back(person: Participant) -> ResponseReturnValue:
    return redirect(url_for(".show", participant_id=person.id), 303)


@blueprint.get("/versions/<key:digest>/people")
def index(digest: str) -> str:
    version, materials = version_or_404(digest), database.current().materials(digest)
    tallies = flags.tallies(db(), Arm.digest == digest, ~Participant.simulated)
    query = (
        select(Participant, places.standing(materials), Identity.person)
        .join(Arm)
        .outerjoin(Identity)
        .where(Arm.digest == digest, ~Participant.simulated)
        .order_by(Participant.started_at.desc())
    )
    wanted = request.args.get("find", "").strip().casefold()
    rows = [
        (person, status, outside_id, raised)
        for person, status, outside_id in db().execute(query)
        for raised in [flags.flags(tallies.get(person.id))]
        if wanted in f"{person.id} {outside_id or ''} {person.arm.name} {status}".casefold()
        and (raised or "flagged" not in request.args)
    ]
    start = max(request.args.get("start", 0, type=int), 0)
    return tab("people", version, rows=rows, start=start, size=PAGE)


@blueprint.get("/people/<key:participant_id>")
def show(participant_id: str) -> str:
    person = _person(participant_id)
    standing = places.standing(database.current().materials(person.arm.digest))
    tally = flags.tallies(db(), Participant.id == person.id).get(person.id)
    return tab(
        "person",
        person.arm.version,
        person=person,
        status=db().scalar(select(standing).where(Participant.id == person.id)),
        stage=live.stage(live.step_at(person.arm, person.sequence, person.position)),
        identity=db().get(Identity, person.id),
        tally=tally,
        raised=flags.flags(tally),
        max_reason=MAX_REASON,
    )


@blueprint.post("/people/<key:participant_id>/exclude")
def exclude(participant_id: str) -> ResponseReturnValue:
    person, identity = _person(participant_id), db().get(Identity, participant_id)
    reason = " ".join(request.form.get("reason", "").replace("\0", "").split())
    if not 0 < len(reason) <= MAX_REASON:
        abort(400, f"Give a reason of up to {MAX_REASON} characters. Go back and change it.")
    # A lab's numbers are too short to tell from any other number.
    if identity and identity.recruiter != "lab" and identity.person in reason:
        abort(400, "Analysts see the reason, so go back and leave the recruiter's id out of it.")
    change = update(Participant).where(Participant.id == person.id)
    db().execute(change.values(exclusion_reason=reason, place=None))
    done(person.arm.version, f"Excluded {person.id}: {reason.rstrip('.')}")
    return _back(person)


@blueprint.post("/people/<key:participant_id>/include")
def include(participant_id: str) -> ResponseReturnValue:
    person = _person(participant_id)
    materials = database.current().materials(person.arm.digest)
    places.lock_person(db(), person).exclusion_reason = None
    places.readmit(db(), person, materials)
    done(person.arm.version, f"Undid the exclusion of {person.id}")
    return _back(person)


@blueprint.post("/people/<key:participant_id>/erase")
def erase(participant_id: str) -> ResponseReturnValue:
    version, identity = _person(participant_id).arm.version, db().get(Identity, participant_id)
    if request.form.get("sure") != "yes":
        abort(400, "Erasing cannot be undone. Go back and tick the box to confirm.")
    if identity and identity.recruiter == "lab":  # their link must not work a second time
        used = update(Invitation).where(Invitation.key == identity.proof)
        db().execute(used.values(key=secrets.token_hex(16)))
    db().execute(delete(Participant).where(Participant.id == participant_id))
    done(version, f"Erased {participant_id}")
    database.current().forget()
    return redirect(url_for(".index", digest=version.digest), 303)


@blueprint.get("/versions/<key:digest>/payments.csv")
def payments(digest: str) -> Response:
    """Everyone who finished any version, whether excluded since or not."""
    study = version_or_404(digest).study_name
    query = (
        select(Identity.person, Identity.recruiter, Participant.id, Participant.started_at)
        .add_columns(Participant.finished_at)
        .select_from(Participant)
        .join(Arm)
        .join(Version)
        .outerjoin(Identity, Identity.participant_id == Participant.id)
        .where(Version.study_name == study, ~Participant.simulated)
        .where(Participant.finished_at.is_not(None))
        .order_by(Participant.finished_at)
    )
    rows = [
        [*ids, f"{end:%Y-%m-%dT%H:%M:%SZ}", round((end - start).total_seconds() / 60, 1)]
        for *ids, start, end in db().execute(query)
    ]
    header: list[object] = ["recruiter_id", "recruiter", "participant", "finished_at", "minutes"]
    return csv_file(f"{study}-payments", [header, *rows])
