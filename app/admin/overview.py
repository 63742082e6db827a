"""The list of studies, each version's arms, and the log."""

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from secondguess.app import database, studies
from secondguess.app.admin import live
from secondguess.app.admin.access import db, done, rule, version_or_404
from secondguess.app.models import Action, Arm, Study, Version
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import digest as digest_of

blueprint = Blueprint("overview", __name__)
MAX_TARGET = 100_000
LOG_PAGE = 200


def tab(template: str, version: Version, **context: object) -> str:
    """One of the pages about a version."""
    materials = database.current().materials(version.digest)
    return render_template(
        f"admin/{template}.html", version=version, materials=materials, **context
    )


def whole_number(name: str, most: int) -> int:
    number = request.form.get(name, type=int)
    if number is None or not 1 <= number <= most:
        abort(400, f"The {name} must be a whole number from 1 to {most:,}. Go back and change it.")
    return number


def _back(version: Version) -> ResponseReturnValue:
    return redirect(url_for(".arms", digest=version.digest), 303)


def _chosen(version: Version) -> list[Arm]:
    """The arms that a form names: one, a test's, or all."""
    named = request.form.get("arm")
    chosen = [arm for arm in version.arms if named in ("all", arm.test, str(arm.id))]
    return chosen or abort(400, "That form names no arm of this version.")


@blueprint.get("/")
@rule(role="analyst")
def index() -> str:
    versions = map(studies.showing, db().scalars(select(Study).order_by(Study.name)))
    rows = [(version, database.current().materials(version.digest)) for version in versions]
    return render_template("admin/index.html", rows=rows, megabytes=studies.MAX_MEGABYTES)


@blueprint.post("/upload")
@rule(megabytes=studies.MAX_MEGABYTES)
def upload() -> ResponseReturnValue:
    try:
        file = request.files.get("materials")
        if not file or not str(file.filename).lower().endswith(".json"):
            raise StudyError("Choose the materials.json that `secondguess build` wrote.")
        content = file.read()
        known = db().get(Version, digest_of(content))
        version = studies.add_version(db(), content, g.account.name)
        flash(
            "These materials were here already." if known else "Added. Preview, then launch.",
            "done",
        )
        return _back(version)
    except StudyError as error:
        flash(str(error))
        return index(), 400


@blueprint.get("/versions/<key:digest>")
@rule(role="analyst")
def arms(digest: str) -> str:
    version = version_or_404(digest)
    return tab("arms", version, figures=live.figures(db(), version), stages=live.STAGES)


@blueprint.post("/versions/<key:digest>/state")
def state(digest: str) -> ResponseReturnValue:
    version = version_or_404(digest)
    if request.form.get("state") not in studies.VERBS:
        abort(400, "An arm can be launched, paused or closed.")
    chosen, wanted = _chosen(version), request.form["state"]
    # Pausing everything must not revive what is closed or was never launched.
    if wanted != "paused" or (chosen := [arm for arm in chosen if arm.state == "open"]):
        studies.set_state(db(), chosen, wanted, g.account.name)
        db().commit()
    return _back(version)


@blueprint.post("/versions/<key:digest>/target")
def target(digest: str) -> ResponseReturnValue:
    version, number = version_or_404(digest), whole_number("target", MAX_TARGET)
    for arm in (chosen := _chosen(version)):
        arm.target = number
    names = "every arm" if chosen == version.arms else studies.named(chosen)
    done(version, f"Set the target of {names} in {digest} to {number}")
    return _back(version)


@blueprint.get("/log")
def log() -> str:
    before = min(max(request.args.get("before", 2**31 - 1, type=int), 0), 2**31 - 1)
    query = select(Action).where(Action.id < before).order_by(Action.id.desc())
    actions = db().scalars(query.limit(LOG_PAGE)).all()
    return render_template("admin/log.html", actions=actions, more=len(actions) == LOG_PAGE)
