"""A participant's own link. It always shows their current step, and needs no cookie."""

import gzip

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from secondguess.app import database
from secondguess.app.models import Identity, Study
from secondguess.app.participant import progress, recruiters
from secondguess.app.participant.course import Course, IncompleteError, course_of
from secondguess.app.participant.progress import Person

blueprint = Blueprint("participant", __name__)
# Only long texts make a page this heavy. Smaller ones are not worth the server's time.
COMPRESS_FROM = 16_000


@blueprint.after_request
def compress(response: Response) -> Response:
    if len(response.data) > COMPRESS_FROM and request.accept_encodings["gzip"]:
        response.data = gzip.compress(response.data, compresslevel=4)
        response.content_encoding = "gzip"
    return response


def _open(token: str) -> tuple[Person, Course]:
    store = database.current()
    person = progress.find(store, token) or abort(404)
    return person, course_of(store, person.digest, person.test, person.arm, person.sequence)


def _seed(person: Person) -> str:
    """What shuffles a step's options. A rehearsal repeats itself; people's orders are their own."""
    return f"{person.sequence if person.simulated else person.id} {person.position}"


def _step(person: Person, course: Course, **context: object) -> str:
    hidden = {"turn": person.turn, "materials": person.digest, "seconds": ""}
    step = course.steps[person.position]
    return course.render(
        step, person.position, _seed(person), person=person, hidden=hidden, **context
    )


def _plain_page(template: str, person: Person, course: Course, **context: object) -> str:
    shared = {"say": course.say, "title": course.materials.title, "person": person}
    return render_template(f"participant/{template}.html", **shared, **context)


def _last_page(person: Person, course: Course) -> str:
    leave = recruiters.Exit()
    if not person.simulated:
        with database.current().session() as session:
            study = session.get_one(Study, course.materials.name)
            who = session.get(Identity, person.id) or Identity(recruiter="", person="")
        # Withdrawing after the last answer does not forfeit the code.
        ending = "finished" if person.position >= len(course.steps) else person.status
        leave = recruiters.way_out(study, who.recruiter, who.person, ending, person.id)
    return _plain_page("end", person, course, ending=person.status, leave=leave)


@blueprint.get("/p/<key:token>")
def page(token: str) -> str:
    person, course = _open(token)
    return _step(person, course) if person.status == "started" else _last_page(person, course)


@blueprint.post("/p/<key:token>")
def answer(token: str) -> ResponseReturnValue:
    person, course = _open(token)
    if person.status == "started" and request.form.get("turn") == str(person.turn):
        try:
            given = course.read(course.steps[person.position], _seed(person), request.form)
        except IncompleteError:
            return _step(person, course, sent=request.form), 422
        progress.record(database.current(), person, course, given, request.form.get("seconds", ""))
    return redirect(url_for(".page", token=token), 303)


@blueprint.route("/p/<key:token>/withdraw", methods=["GET", "POST"])
def withdraw(token: str) -> ResponseReturnValue:
    person, course = _open(token)
    if request.method != "POST":
        return _plain_page("withdraw", person, course)
    progress.withdraw(database.current(), person)
    return redirect(url_for(".page", token=token), 303)
