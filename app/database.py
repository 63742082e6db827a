"""Opening the database, on SQLite or PostgreSQL, and keeping its tables up to date."""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from flask import Flask, current_app
from sqlalchemy import URL, Engine, create_engine, event, exc, inspect, make_url, select, text
from sqlalchemy.orm import Session

from secondguess.app.models import Secret, Version
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import Materials

FILE = "secondguess.db"
VARIABLE = "SECONDGUESS_DATABASE_URL"
# The newest migration. Knowing it spares most commands the import of Alembic.
REVISION = "1"
FAILURES = (exc.DBAPIError, exc.TimeoutError)


def locate(folder: str | Path) -> URL:
    """The address of the folder's database."""
    if not os.environ.get(VARIABLE):
        if not Path(folder).is_dir():
            raise StudyError(f"There is no folder {folder}. Name the study's folder.")
        return URL.create("sqlite", database=str(Path(folder, FILE).resolve()))
    # Hosting services spell the scheme either way, and name no driver.
    scheme, _, rest = os.environ[VARIABLE].partition("://")
    scheme = "postgresql+psycopg" if scheme in ("postgres", "postgresql") else scheme
    if scheme.startswith(("sqlite", "postgresql")):
        with suppress(exc.ArgumentError, ValueError):
            if (url := make_url(f"{scheme}://{rest}")).database not in (None, "", ":memory:"):
                return url
    raise StudyError(
        f"{VARIABLE} must look like postgresql://user:password@host/name or sqlite:///path."
    )


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # This pragma does not wait for locks. It lasts, so one connection's success is enough.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode=WAL")
    # FULL puts an answer on the disk before it is acknowledged. secure_delete makes erasure real.
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _engine(url: URL) -> Engine:
    # Parameters are hidden because errors are logged, and they hold tokens and answers.
    if url.get_backend_name() == "sqlite":
        if not (path := Path(str(url.database))).exists():
            path.touch(mode=0o600)
        engine = create_engine(url, connect_args={"timeout": 10}, hide_parameters=True)
        event.listen(engine, "connect", _configure_sqlite)
        return engine
    try:
        return create_engine(
            url, connect_args={"connect_timeout": 5}, pool_timeout=10, hide_parameters=True
        )
    except ImportError as error:
        raise StudyError(
            "PostgreSQL needs its driver: pip install 'secondguess[postgres]'"
        ) from error


class Database:
    def __init__(self, url: str | URL) -> None:
        self.engine = _engine(make_url(url))
        self.sqlite = self.engine.name == "sqlite"
        # A version never changes, so each worker parses it once.
        self.materials = lru_cache(maxsize=32)(self._materials)
        try:
            if self._revision() != REVISION:
                self._migrate()
        except FAILURES as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise StudyError(
                f"Cannot open the database {self.engine.url!r}: {cause}. "
                f"Check that it is there and can be written, or set {VARIABLE} to another."
            ) from error

    def session(self) -> Session:
        return Session(self.engine, expire_on_commit=False)

    @contextmanager
    def snapshot(self) -> Iterator[Session]:
        """A session whose queries all see the same moment, while answers keep arriving."""
        with self.session() as session:
            begin = "BEGIN" if self.sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            session.execute(text(begin))
            yield session

    def forget(self) -> None:
        """After an erasure, empty SQLite's log of the old pages, unless a reader needs them."""
        if self.sqlite:
            path = str(self.engine.url.database)
            with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=0.1)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def secret(self, name: str) -> str:
        with self.session() as session:
            if session.get(Secret, name) is None:
                session.add(Secret(name=name, value=secrets.token_hex(32)))
                try:
                    session.commit()
                except exc.IntegrityError:  # another worker was first
                    session.rollback()
            return session.get_one(Secret, name).value

    def _materials(self, digest: str) -> Materials:
        with self.session() as session:
            query = select(Version.content).where(Version.digest == digest)
            return Materials.parse(session.scalars(query).one())

    def _revision(self) -> str | None:
        with self.engine.connect() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return str(connection.scalar(text("SELECT version_num FROM alembic_version")))

    def _migrate(self) -> None:
        from alembic import command, config, util

        with self.engine.connect() as connection:
            # Workers start together: one migrates, and the others wait and find nothing to do.
            if self.sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(1)")
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", "secondguess:migrations")
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                raise StudyError(
                    "This database was made by a later secondguess, or by another program. "
                    f"Upgrade secondguess, or set {VARIABLE} to another database."
                ) from error
            connection.commit()


def of(app: Flask) -> Database:
    database: Database = app.extensions["database"]
    return database


def current() -> Database:
    return of(current_app)
