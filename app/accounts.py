"""Accounts for admins and analysts, and checking their passwords."""

import re
import secrets
from functools import cache
from hashlib import sha256

from sqlalchemy import delete, select
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from secondguess.app import studies
from secondguess.app.models import Account, Attempt, ago
from secondguess.study_design.errors import StudyError, suggest

NAME = re.compile(r"[\w.@+-]{1,64}")
MIN_PASSWORD = 10
# Failed tries allowed in each window, for one name and in all. No address is looked at or kept.
WINDOW_MINUTES = 5
TRIES_FOR_A_NAME = 5
TRIES_IN_ALL = 100


class ThrottledError(StudyError):
    pass


def has_admin(session: Session) -> bool:
    return session.scalar(select(Account.name).filter_by(role="admin").limit(1)) is not None


def save(session: Session, name: str, password: str, role: str) -> None:
    """Make an account, or replace its password and role."""
    if not NAME.fullmatch(name):
        raise StudyError("An account's name is up to 64 letters, digits and . @ + - _ signs.")
    if len(password) < MIN_PASSWORD:
        raise StudyError(f"That password is too short. Use {MIN_PASSWORD} characters or more.")
    hashed, stamp = generate_password_hash(password), secrets.token_hex(16)
    session.merge(Account(name=name.casefold(), role=role, password_hash=hashed, stamp=stamp))
    studies.log(session, studies.COMMAND_LINE, None, f"Saved the {role} account {name}")
    session.commit()


def remove(session: Session, name: str) -> None:
    if (account := session.get(Account, name.casefold())) is None:
        names = session.scalars(select(Account.name)).all()
        raise StudyError(f"There is no account '{name}'. {suggest(name, names) if names else ''}")
    session.delete(account)
    studies.log(session, studies.COMMAND_LINE, None, f"Removed the account {name}")
    session.commit()


@cache
def _decoy() -> str:
    """Checked in place of a missing account's hash, so that timing does not tell who has one."""
    return generate_password_hash(secrets.token_hex(16))


def sign_in(session: Session, name: str, password: str) -> Account:
    name = name.strip().casefold()
    # The try is counted before it is judged, so that parallel guesses cannot slip past.
    attempt = Attempt(name_hash=sha256(name.encode()).hexdigest())
    session.execute(delete(Attempt).where(Attempt.at < ago(WINDOW_MINUTES)))
    session.add(attempt)
    session.commit()
    recent = session.scalars(select(Attempt.name_hash)).all()
    if len(recent) > TRIES_IN_ALL or recent.count(attempt.name_hash) > TRIES_FOR_A_NAME:
        session.delete(attempt)
        session.commit()
        raise ThrottledError(f"Too many failed tries. Wait {WINDOW_MINUTES} minutes.")
    account = session.get(Account, name) if NAME.fullmatch(name) else None
    right = check_password_hash(account.password_hash if account else _decoy(), password)
    if not (account and right):
        raise StudyError("That name and password do not match.")
    session.execute(delete(Attempt).where(Attempt.name_hash == attempt.name_hash))
    studies.log(session, name, None, "Signed in")
    session.commit()
    return account
