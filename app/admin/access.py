"""Signing in, and who may open what. A page is for admins alone unless it says otherwise."""

import hmac
import secrets
from collections.abc import Callable
from typing import Any, TypeVar

from flask import (
    Blueprint,
    abort,
    current_app,
    flash,
    g,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf, validate_csrf
from sqlalchemy.orm import Session
from wtforms import ValidationError

from secondguess.app import accounts, database, studies
from secondguess.app.models import Account, Version
from secondguess.study_design.errors import StudyError

blueprint = Blueprint("access", __name__)
View = TypeVar("View", bound=Callable[..., Any])
# Whoever started the server, until there is an admin's account. No account can have this name.
OWNER = "(owner)"
RANKS = {"anyone": 0, "analyst": 1, "admin": 2}


def rule(*, role: str = "admin", megabytes: int | None = None) -> Callable[[View], View]:
    """Open a view to a lesser role, or let it take a large form."""

    def mark(view: View) -> View:
        vars(view).update(role=role, megabytes=megabytes)
        return view

    return mark


def db() -> Session:
    """The request's session."""
    if "db" not in g:
        g.db = database.current().session()
    opened: Session = g.db
    return opened


@blueprint.teardown_app_request
def close(_: BaseException | None) -> None:
    if opened := g.pop("db", None):
        opened.close()


def version_or_404(digest: str) -> Version:
    return db().get(Version, digest) or abort(404)


def done(version: Version, what: str) -> None:
    """Log an action, commit it, and tell the admin."""
    studies.log(db(), g.account.name, version.study_name, what)
    db().commit()
    flash(f"{what}.", "done")


def _account(name: str, stamp: str) -> Account | None:
    if name != OWNER:
        account = db().get(Account, name)
    elif (key := current_app.config.get("OWNER_KEY")) and not accounts.has_admin(db()):
        account = Account(name=OWNER, role="admin", stamp=key)
    else:
        return None
    right = account and hmac.compare_digest(account.stamp.encode(), stamp.encode())
    return account if right else None


def _begin(account: Account) -> ResponseReturnValue:
    session.clear()
    session.update(name=account.name, stamp=account.stamp)
    return redirect(url_for("admin.overview.index"), 303)


def guard() -> ResponseReturnValue | None:
    if "key" in request.args and (owner := _account(OWNER, request.args["key"])):
        return _begin(owner)
    g.account = _account(session["name"], session["stamp"]) if "name" in session else None
    view = vars(current_app.view_functions[str(request.endpoint)])
    if RANKS[g.account.role if g.account else "anyone"] < RANKS[view.get("role", "admin")]:
        return abort(403) if g.account else redirect(url_for("admin.access.sign_in"), 303)
    if view.get("megabytes"):
        request.max_content_length = view["megabytes"] * 10**6
    if request.method == "POST":
        try:
            validate_csrf(request.form.get("csrf_token"))
        except ValidationError:
            abort(400, "This form has expired. Go back, reload the page and try again.")
    return None


def context() -> dict[str, object]:
    account = g.get("account")
    admin = account is not None and account.role == "admin"
    return {"account": account, "admin": admin, "csrf_token": generate_csrf}


@blueprint.route("/sign-in", methods=["GET", "POST"])
@rule(role="anyone")
def sign_in() -> ResponseReturnValue:
    status = 200
    if request.method == "POST":
        name, password = request.form.get("name", ""), request.form.get("password", "")
        try:
            return _begin(accounts.sign_in(db(), name, password))
        except StudyError as error:
            flash(str(error))
            status = 429 if isinstance(error, accounts.ThrottledError) else 403
    return render_template("admin/sign_in.html", first=not accounts.has_admin(db())), status


@blueprint.post("/sign-out")
@rule(role="analyst")
def sign_out() -> ResponseReturnValue:
    g.account.stamp = secrets.token_hex(16)
    db().commit()
    session.clear()
    return redirect(url_for(".sign_in"), 303)
