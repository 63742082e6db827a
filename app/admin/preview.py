"""Any step of any arm, with any item, as a participant would see it. Nothing is stored."""

from dataclasses import replace

from flask import Blueprint, abort, render_template, request

from secondguess.app import database
from secondguess.app.admin import live
from secondguess.app.admin.access import db, rule
from secondguess.app.models import Arm
from secondguess.app.participant.course import course_of
from secondguess.app.participant.recruiters import Exit
from secondguess.app.participant.steps import Step

blueprint = Blueprint("preview", __name__)


def _name(step: Step) -> str:
    detail = f"{step.number} of {step.count}" if step.item else step.topic or step.kind
    return f"{live.stage(step)}: {'introduction' if step.kind == 'notice' else detail}"


@blueprint.get("/arms/<int(max=2147483647):arm_id>/preview")
@rule(role="analyst")
def show(arm_id: int) -> str:
    arm = db().get(Arm, arm_id) or abort(404)
    course = course_of(database.current(), arm.digest, arm.test, arm.name, 0)
    names = ["Consent", *map(_name, course.steps), "Last page"]
    at = min(max(request.args.get("at", 0, type=int), 0), len(names) - 1)
    bar: dict[str, object] = {"arm": arm, "names": names, "at": at}
    context = {"preview": bar, "hidden": {"at": at + 1}}
    if at in (0, len(names) - 1):
        return render_template(
            "participant/end.html" if at else "participant/consent.html",
            say=course.say,
            title=course.materials.title,
            ending="finished",
            leave=Exit("PREVIEW"),
            **context,
        )
    step = course.steps[at - 1]
    if step.item:
        pools = course.materials.pools.values()
        pool = next(pool for pool in pools if any(item is step.item for item in pool))
        chosen = next((item for item in pool if item.id == request.args.get("item")), step.item)
        step, bar["pool"] = replace(step, item=chosen), pool
    return course.render(step, at - 1, str(at), **context)
