"""How each recruiter names a person on the way in, and takes them back at the end."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode, urlsplit

from flask import url_for
from sqlalchemy.orm import Session

from secondguess.app.models import Invitation, Study
from secondguess.app.places import NoPlaceError

NAMES = {"link": "A plain link", "lab": "Single-use links", "prolific": "Prolific", "sona": "SONA"}
# What each service fills in when it sends someone.
QUERIES = {
    "prolific": "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}"
    "&SESSION_ID={{%SESSION_ID%}}",
    "sona": "?survey_code=%SURVEY_CODE%",
}
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?"
PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def study_link(study: Study, invitation: str | None = None) -> str:
    link = url_for("entry.join", key=study.key, invitation=invitation, _external=True)
    return link if invitation else link + QUERIES.get(study.recruiter, "")


@dataclass(frozen=True)
class Visitor:
    recruiter: str
    person: str
    proof: str | None


def identify(session: Session, study: Study, query: Mapping[str, str]) -> Visitor | None:
    """Who a link says that its visitor is; None for a stranger on a plain link."""
    if "invitation" in query:
        key = query["invitation"]
        invitation = session.get(Invitation, key) if PLAIN.fullmatch(key) else None
        if invitation and invitation.study_name == study.name:
            return Visitor("lab", invitation.person, key)
    elif "PROLIFIC_PID" in query and study.recruiter in ("prolific", "link"):
        # Other researchers know a person's id, but not this submission's.
        person, submission = query["PROLIFIC_PID"].strip(), query.get("SESSION_ID", "")
        if PLAIN.fullmatch(person):
            return Visitor("prolific", person, submission if PLAIN.fullmatch(submission) else "")
    elif "survey_code" in query and study.recruiter in ("sona", "link"):
        # A code of so few digits can be guessed, so it proves nothing.
        if re.fullmatch(r"[1-9][0-9]{1,6}", query["survey_code"]):
            return Visitor("sona", query["survey_code"], None)
    elif study.recruiter == "link":
        return None
    raise NoPlaceError("incomplete")


@dataclass(frozen=True)
class Exit:
    """What a last page offers."""

    code: str = ""
    url: str = ""
    recruiter: str = ""
    # Prolific keeps a submission open until its participant hands it back.
    hand_back: bool = False


def way_out(study: Study, recruiter: str, person: str, ending: str, own_code: str = "") -> Exit:
    code = study.codes.get(ending, "")
    if recruiter == "prolific" and code:
        return Exit(code, PROLIFIC_RETURN + urlencode({"cc": code}), NAMES[recruiter])
    if ending != "finished":
        return Exit(code, hand_back=recruiter == "prolific" and ending != "taken")
    if recruiter == "sona" and study.credit_url:
        address = urlsplit(study.credit_url)
        query = urlencode(dict(parse_qsl(address.query)) | {"survey_code": person})
        return Exit(url=address._replace(query=query).geturl(), recruiter=NAMES[recruiter])
    return Exit(code or own_code)
