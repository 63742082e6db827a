"""What all pages share: headers, error pages and the health check."""

import secrets
from contextlib import suppress

from flask import Blueprint, Response, current_app, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import exc
from werkzeug.exceptions import HTTPException, InternalServerError

from secondguess.app import database, studies
from secondguess.app.models import Secret
from secondguess.app.participant.course import wording_of
from secondguess.app.participant.wording import Wording
from secondguess.study_design.settings.participants import Participants

blueprint = Blueprint("site", __name__)
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    # A participant's address is their secret.
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
MESSAGES = {
    403: "Your account can read results, but cannot open this page. Ask an admin.",
    404: "There is no page at this address. Check that you copied the whole link.",
    413: f"That is too much to send. Materials may be up to {studies.MAX_MEGABYTES} MB.",
    500: "Something went wrong on our side. Please reload the page, or tell the researcher.",
}


@blueprint.after_app_request
def add_headers(response: Response) -> Response:
    response.headers.extend([pair for pair in HEADERS.items() if pair[0] not in response.headers])
    return response


@blueprint.get("/")
def home() -> str:
    message = "To take part in a study, open the link that you were given."
    return render_template("message.html", heading="secondguess", message=message, home=True)


@blueprint.get("/health")
def health() -> ResponseReturnValue:
    """A full disk can still be read, so this commits a write, of which nothing remains."""
    try:
        with database.current().session() as session:
            session.add(probe := Secret(name=secrets.token_hex(16), value=""))
            session.flush()
            session.delete(probe)
            session.commit()
    except database.FAILURES:
        return {"status": "the database cannot store answers"}, 503
    return {"status": "ok"}


@blueprint.app_errorhandler(HTTPException)
def refuse(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    own = error.description != type(error).description
    message = error.description if own else MESSAGES.get(status, error.description)
    return render_template("message.html", heading=error.name, message=message), status


@blueprint.app_errorhandler(Exception)
def apologise(error: Exception) -> ResponseReturnValue:
    """Flask's own handling would log the address, which is a participant's secret."""
    if current_app.testing:
        raise error
    current_app.logger.error("Exception in %s", request.endpoint, exc_info=error)
    return refuse(InternalServerError())


@blueprint.app_errorhandler(exc.DBAPIError)
@blueprint.app_errorhandler(exc.TimeoutError)
def retry(error: Exception) -> ResponseReturnValue:
    """The database failed, so nothing is acknowledged. Hand the form back, to be sent again."""
    # Later lines of a driver's message can quote the row.
    current_app.logger.error("The database failed: %s", str(error).partition("\n")[0])
    if request.blueprint not in ("entry", "participant"):
        message = "The database did not answer. Go back, and try again in a moment."
        return render_template("message.html", heading="Please try again", message=message), 503
    say = Wording(Participants())
    # A worker remembers the wording of the studies that it has served.
    with suppress(exc.SQLAlchemyError):
        if digest := request.form.get("materials"):
            say = wording_of(database.current(), digest)
    hidden = request.form if request.method == "POST" else request.args
    page = render_template("participant/retry.html", say=say, hidden=hidden)
    return page, 503, {"Retry-After": "5"}
