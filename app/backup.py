"""Backups. Whatever the database, a backup is one SQLite file, which restores to either kind."""

import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Connection, Table, func, insert, select

from secondguess.app import database
from secondguess.app.database import Database
from secondguess.app.models import Base, Version, now
from secondguess.study_design.errors import StudyError

log = logging.getLogger(__name__)
BATCH = 5000
TABLES = Base.metadata.sorted_tables


def _sqlite(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))


@contextmanager
def _opened(url: URL) -> Iterator[Database]:
    store = Database(url)
    try:
        yield store
    except database.FAILURES as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise StudyError(
            f"Nothing was copied: {cause}. Check the database and the disk's free space."
        ) from error
    finally:
        store.engine.dispose()


def _has_rows(connection: Connection, table: Table) -> bool:
    return connection.execute(select(*table.primary_key).limit(1)).first() is not None


def _copy_table(table: Table, source: Connection, target: Connection) -> int:
    # One version can be as large as a million answers.
    size = 1 if table is Version.__table__ else BATCH
    rows = source.execute(select(table).execution_options(yield_per=size))
    count = 0
    for batch in rows.mappings().partitions():
        target.execute(insert(table), list(map(dict, batch)))
        count += len(batch)
    if target.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        # PostgreSQL would go on numbering new rows from 1.
        counter = func.pg_get_serial_sequence(table.name, column.name)
        target.execute(select(func.setval(counter, func.max(column))))
    return count


def _copy(source: Database, target: Database) -> str:
    """Copy one moment of a database into an empty one, all or nothing, and say what it held."""
    with source.snapshot() as session, target.engine.begin() as written:
        if any(_has_rows(written, table) for table in TABLES):
            raise StudyError(
                f"The database {target.engine.url!r} is in use, and is never overwritten. "
                f"Restore into a new folder, or set {database.VARIABLE} to an empty database."
            )
        counts = {t.name: _copy_table(t, session.connection(), written) for t in TABLES}
    return f"{counts['participants']:,} participants and {counts['answers']:,} answers"


def backup(folder: str | Path, out: str | Path | None = None) -> Path:
    """Copy the folder's whole database to a new file. The server may keep running."""
    url = database.locate(folder)
    if url.get_backend_name() == "sqlite" and not Path(str(url.database)).exists():
        raise StudyError(f"There is no database {url.database}. Name a folder that was served.")
    path = Path(out or Path(folder, "backups"))
    if out is None or path.is_dir():
        path /= f"secondguess-{now():%Y-%m-%d-%H%M%S}Z.db"
    if path.exists():
        raise StudyError(f"{path} exists, and is never overwritten. Choose another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    # The file gets its name only when it is whole.
    with (
        _opened(url) as live,
        TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as scratch,
    ):
        draft = Path(scratch, database.FILE)
        with _opened(_sqlite(draft)) as copy:
            held = _copy(live, copy)
            # Leaving WAL mode moves every row into the one file, or fails aloud on a full disk.
            with copy.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=DELETE")
        path.touch(exist_ok=False)
        draft.replace(path)
    log.info("Backed up %s.", held)
    return path


def _is_whole(path: Path) -> bool:
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as connection:
        connection.execute("SELECT count(*) FROM alembic_version, secrets")
        return bool(connection.execute("PRAGMA integrity_check").fetchone() == ("ok",))
    return False


def restore(file: str | Path, folder: str | Path) -> None:
    """Fill the folder's database, which must be new or empty, from a backup."""
    if Path(f"{file}-wal").exists():
        raise StudyError(
            f"{file} is a live database, whose newest answers are in {file}-wal. "
            "Run `secondguess backup` on its folder, and restore that."
        )
    with TemporaryDirectory() as scratch:
        # Opening a database migrates it, and a backup must stay as it was made.
        draft = shutil.copyfile(file, Path(scratch, database.FILE))
        if not _is_whole(draft):
            raise StudyError(f"{file} is damaged, or is no secondguess backup. Use another backup.")
        Path(folder).mkdir(parents=True, exist_ok=True)
        with _opened(_sqlite(draft)) as saved, _opened(database.locate(folder)) as live:
            log.info("Restored %s.", _copy(saved, live))
