"""Where participants come from, and where they go afterwards."""

import re
import secrets
from collections.abc import Mapping

from flask import Blueprint, Response, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from secondguess.app import studies
from secondguess.app.admin.access import db, done, version_or_404
from secondguess.app.admin.overview import tab, whole_number
from secondguess.app.admin.people import csv_file
from secondguess.app.models import Identity, Invitation, Study
from secondguess.app.participant.recruiters import NAMES, PLAIN, study_link
from secondguess.study_design.errors import StudyError

blueprint = Blueprint("recruiting", __name__)
blueprint.add_app_template_global(study_link)
ENDINGS = {"finished": "Finished", "declined": "No consent", "screened_out": "Screened out"}
MAX_INVITATIONS = 1000
CREDIT_URL = re.compile(r"https://[\w.-]+(:\d+)?/[!-~]*\?[!-~]*survey_code=[!-~]*", re.ASCII)


def _others(study: Study) -> list[str]:
    return list(db().scalars(select(Study.name).where(Study.name != study.name).order_by("name")))


def _invitations(study: Study) -> list[tuple[str, str, bool]]:
    """Each single-use link's number and address, and whether it has been used."""
    used = set(db().scalars(select(Identity.proof).filter_by(study_name=study.name)))
    made = db().scalars(select(Invitation).filter_by(study_name=study.name))
    return [
        (one.person, study_link(study, invitation=one.key), one.key in used)
        for one in sorted(made, key=lambda one: int(one.person))
    ]


def _code(typed: str) -> str:
    """A code, from the code itself or the whole address that Prolific offers to copy."""
    code = typed.strip().rpartition("cc=")[2]
    if code and not PLAIN.fullmatch(code):
        raise StudyError(f"'{code[:80]}' is no completion code. Use only letters and digits.")
    return code


def _apply(study: Study, form: Mapping[str, str]) -> None:
    recruiter, credit_url = form.get("recruiter", ""), form.get("credit_url", "").strip()
    codes = {ending: code for ending in ENDINGS if (code := _code(form.get(ending, "")))}
    if recruiter not in NAMES:
        raise StudyError("Choose where participants come from.")
    if recruiter == "prolific" and "finished" not in codes:
        raise StudyError("Prolific needs the completion code for finishing. Copy it from there.")
    if len(set(codes.values())) < len(codes):
        raise StudyError("Give each ending its own code, or leaving early would earn full pay.")
    if (recruiter == "sona" or credit_url) and not CREDIT_URL.fullmatch(credit_url):
        raise StudyError(
            "Copy SONA's whole client-side completion URL. "
            "It starts with https:// and holds survey_code=."
        )
    study.recruiter, study.codes, study.credit_url = recruiter, codes, credit_url
    study.barred = [name for name in _others(study) if f"bar-{name}" in form]


@blueprint.route("/versions/<key:digest>/recruit", methods=["GET", "POST"])
def show(digest: str) -> ResponseReturnValue:
    version = version_or_404(digest)
    study, status = version.study, 200
    form = study.codes | {"recruiter": study.recruiter, "credit_url": study.credit_url}
    form |= {f"bar-{name}": "yes" for name in study.barred}
    if request.method == "POST":
        try:
            _apply(study, form := request.form.to_dict())
        except StudyError as error:
            flash(str(error))
            status = 400
        else:
            done(version, f"Saved the recruitment settings ({NAMES[study.recruiter]})")
            return redirect(url_for(".show", digest=digest), 303)
    context = {"others": _others(study), "invitations": _invitations(study), "form": form}
    page = tab("recruit", version, names=NAMES, endings=ENDINGS, most=MAX_INVITATIONS, **context)
    return page, status


@blueprint.post("/versions/<key:digest>/invitations")
def invite(digest: str) -> ResponseReturnValue:
    version, count = version_or_404(digest), whole_number("count", MAX_INVITATIONS)
    studies.lock(db(), version.study_name)
    first = len(_invitations(version.study)) + 1
    db().add_all(
        Invitation(key=secrets.token_hex(16), study_name=version.study_name, person=str(number))
        for number in range(first, first + count)
    )
    done(version, f"Made single-use links {first} to {first + count - 1}")
    return redirect(url_for(".show", digest=digest), 303)


@blueprint.get("/versions/<key:digest>/invitations.csv")
def invitations(digest: str) -> Response:
    study = version_or_404(digest).study
    rows = [("number", "link", "used"), *_invitations(study)]
    return csv_file(f"{study.name}-links", [list(row) for row in rows])
