"""The report, downloads, rehearsals and planning. Each is a job, done outside the server."""

from typing import IO, Any

from flask import (
    Blueprint,
    Response,
    abort,
    current_app,
    redirect,
    render_template,
    request,
    send_file,
    url_for,
)
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from sqlalchemy import func, select

from secondguess.app import database, jobs
from secondguess.app.admin.access import db, done, rule, version_or_404
from secondguess.app.admin.overview import tab, whole_number
from secondguess.app.codebook import CODEBOOK
from secondguess.app.models import Arm, Participant, Version
from secondguess.study_design.errors import StudyError

blueprint = Blueprint("results", __name__)
TABLES = (*CODEBOOK, "codebook")
MAX_REHEARSAL = 100
# The plan's numbers: each one's label, type and default.
PLAN: dict[str, tuple[str, type, float]] = {
    "arms": ("Arms, with control", int, 2),
    "items": ("Items for each participant", int, 32),
    "pool": ("Items in the pool", int, 128),
    "power": ("Power", float, 0.8),
    "hourly_rate": ("Pay for an hour", float, 12),
}


@blueprint.errorhandler(StudyError)
def refuse(error: StudyError) -> ResponseReturnValue:
    page = render_template("message.html", heading="That could not be done", message=str(error))
    return page, 503 if isinstance(error, jobs.BusyError) else 400


def _run(job: str, **arguments: Any) -> IO[bytes]:
    db().close()  # a long job must not keep a connection from participants
    url = database.current().engine.url.render_as_string(hide_password=False)
    return jobs.run(job, url=url, folder=str(current_app.config["FOLDER"]), **arguments)


def _data(digest: str) -> dict[str, Any]:
    study = version_or_404(digest).study_name
    return {"name": study, "digest": digest, "simulated": "simulated" in request.args}


def _download(file: IO[bytes], data: dict[str, Any], ending: str) -> Response:
    """With its length, so that a browser can tell when a download was cut short."""
    name = [data["name"], data["digest"][:8], *["simulated"] * data["simulated"], ending]
    size = file.seek(0, 2)
    file.seek(0)
    response = send_file(file, as_attachment=True, download_name="-".join(name))
    response.content_length = size
    response.headers["Cache-Control"] = "no-store"
    return response


@blueprint.get("/versions/<key:digest>/results")
@rule(role="analyst")
def index(digest: str) -> str:
    query = select(Participant.simulated, func.count()).join(Arm).where(Arm.digest == digest)
    counts = dict(db().execute(query.group_by(Participant.simulated)).all())
    return tab("results", version_or_404(digest), counts=counts, tables=TABLES, most=MAX_REHEARSAL)


@blueprint.get("/versions/<key:digest>/report")
@rule(role="analyst")
def report(digest: str) -> Response:
    query = {name: request.args[name] for name in ("simulated", "method") if name in request.args}
    links = {
        "Back to the study": url_for(".index", digest=digest),
        "All files (zip)": url_for(".archive", digest=digest, **query),  # type: ignore[arg-type]
    }
    method = query.get("method", "calibrated")
    with _run("report", method=method, links=links, **_data(digest)) as file:
        policy = file.readline().decode().strip()
        return Response(file.read(), headers={"Content-Security-Policy": policy})


@blueprint.get("/versions/<key:digest>/report.zip")
@rule(role="analyst")
def archive(digest: str) -> Response:
    data, method = _data(digest), request.args.get("method", "calibrated")
    return _download(_run("archive", method=method, **data), data, "report.zip")


@blueprint.get("/versions/<key:digest>/tables/<key:table>.csv")
@rule(role="analyst")
def export(digest: str, table: str) -> Response:
    if table not in TABLES:
        abort(404)
    data = _data(digest)
    return _download(_run("export", table=table, **data), data, f"{table}.csv")


@blueprint.get("/versions/<key:digest>/materials.json")
@rule(role="analyst")
def materials(digest: str) -> Response:
    headers = {"Content-Disposition": "attachment; filename=materials.json"}
    return Response(version_or_404(digest).content, mimetype="application/json", headers=headers)


@blueprint.post("/versions/<key:digest>/rehearse")
def rehearse(digest: str) -> ResponseReturnValue:
    version, count = version_or_404(digest), whole_number("count", MAX_REHEARSAL)
    _run("rehearse", digest=digest, participants=count).close()
    done(version, f"Rehearsed {digest} with simulated participants, {count} in each arm")
    return redirect(url_for(".index", digest=digest), 303)


def _plan_options() -> dict[str, Any]:
    goal = "correlation" if request.args.get("goal") == "correlation" else "effect"
    options: dict[str, Any] = {"tests": request.args.getlist("tests")}
    for name, (label, kind, _) in {**PLAN, "size": ("The size to find", float, 0)}.items():
        options[name] = request.args.get(name, type=kind)
        if options[name] is None:
            raise StudyError(f"{label}: give a {'whole ' * (kind is int)}number.")
    options[goal] = options.pop("size")
    return options


@blueprint.get("/plan")
@rule(role="analyst")
def plan() -> ResponseReturnValue:
    pilots = {
        version.digest: version.study_name
        for version in db().scalars(select(Version).order_by(Version.added_at))
    }
    result, problem = Markup(), ""
    if "size" in request.args:
        digest = request.args.get("pilot", "")
        pilot = _data(digest) if digest in pilots else None
        try:
            with _run("plan", pilot=pilot, options=_plan_options()) as file:
                result = Markup(file.read().decode())
        except StudyError as error:
            problem = str(error)
    context = {"numbers": PLAN, "pilots": pilots, "result": result, "problem": problem}
    return render_template("admin/plan.html", **context), 400 if problem else 200
