"""Getting a study's data out of its database."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from pyarrow import Table, csv
from sqlalchemy import select
from sqlalchemy.orm import Session

from secondguess.analysis.report.sample import broken_rule
from secondguess.analysis.source import Source
from secondguess.app.codebook import CODEBOOK
from secondguess.app.database import Database, locate
from secondguess.app.models import Study, Version
from secondguess.app.tables import WHO, Tables
from secondguess.study_design.columns import inert
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.files import whole_file
from secondguess.study_design.materials import FILE
from secondguess.study_design.settings.analysis import Analysis

TABLES = (*CODEBOOK, "codebook")
BATCH = 100_000


def _name_in(folder: Path) -> str | None:
    if not (folder / FILE).exists():
        return None
    try:
        return str(json.loads((folder / FILE).read_bytes())["name"])
    except (ValueError, KeyError, TypeError) as error:
        raise StudyError(f"{folder / FILE} is damaged. Build the study again.") from error


def _find(session: Session, name: str | None) -> Study:
    held = {study.name: study for study in session.scalars(select(Study).order_by(Study.name))}
    if name is None and len(held) == 1:
        [name] = held
    if name not in held:
        problem = f"holds no study named '{name}'" if name else "does not hold just one study"
        raise StudyError(
            f"The database {problem}. It holds: {', '.join(held) or 'none'}. "
            "Serve the study first, or name one of these with --study."
        )
    return held[name]


@contextmanager
def _opened(folder: str | Path) -> Iterator[Database | None]:
    """The folder's database; None for a built study that has never been served."""
    url = locate(folder)
    if url.get_backend_name() == "sqlite" and not Path(str(url.database)).exists():
        if not Path(folder, FILE).exists():
            raise StudyError(
                f"{folder} holds no built study and no database. Check the name, or run "
                f"`secondguess build {folder}` first."
            )
        yield None
        return
    database = Database(url)
    try:
        yield database
    finally:
        database.engine.dispose()


def _versions(
    database: Database, name: str | None, simulated: bool, digest: str | None = None
) -> Iterator[Tables]:
    """The versions that have participants, oldest first, all as of one moment."""
    with database.snapshot() as session:
        for version in _find(session, name).versions:
            if digest in (None, version.digest):
                materials = database.materials(version.digest)
                tables = Tables(session, version.digest, materials, simulated)
                if len(tables.people):
                    yield tables


def _source(tables: Tables, rules_now: Analysis | None) -> Source:
    frames = {name: getattr(tables, name)() for name in CODEBOOK}
    arms = tables.session.get_one(Version, tables.digest).arms
    recruiting = not tables.simulated and any(arm.state == "open" for arm in arms)
    return Source(
        name=tables.materials.name,
        **{name: frame for name, frame in frames.items() if len(frame)},
        materials=tables.materials,
        rules_now=rules_now,
        interim=recruiting or bool((tables.people["status"] == "started").any()),
        concurrent=tables.concurrent(),
    )


def _rules_now(folder: Path, name: str | None) -> Analysis | None:
    if not (folder / "study.toml").exists() or name != _name_in(folder):
        return None
    from secondguess.study_design.settings.study import load

    return load(folder).analysis


def stored_sources(
    database: Database, folder: Path, name: str | None, simulated: bool, digest: str | None = None
) -> list[Source]:
    rules = _rules_now(folder, name)
    return [_source(tables, rules) for tables in _versions(database, name, simulated, digest)]


def sources(
    folder: str | Path, *, simulated: bool = False, study: str | None = None
) -> list[Source]:
    """What a report is made from: one source for each version that has participants."""
    with _opened(folder) as database:
        name = study or _name_in(Path(folder))
        return stored_sources(database, Path(folder), name, simulated) if database else []


def _exported(tables: Tables, table: str) -> pd.DataFrame:
    """A file has no rules beside it, so each row says whether they leave its participant out."""
    frame: pd.DataFrame = getattr(tables, table)()
    rules, reasons = tables.materials.analysis, {}
    if rules.min_seconds or rules.max_same_answer or rules.max_failed_checks is not None:
        people = tables.participants()
        broken = broken_rule(frame if table == "responses" else tables.responses(), people, rules)
        reasons = dict(zip(people["participant"], broken.mask(broken == ""), strict=True))
    frame.insert(len(WHO), "broken_rule", frame["participant"].map(reasons).astype("str"))
    return frame


def stored_table(
    database: Database | None,
    name: str | None,
    table: str,
    simulated: bool,
    digest: str | None = None,
) -> pd.DataFrame:
    if table == "codebook":
        rows = [(t, *entry) for t, columns in CODEBOOK.items() for entry in columns.items()]
        return pd.DataFrame(rows, columns=["table", "column", "meaning"])
    versions = _versions(database, name, simulated, digest) if database else ()
    frames = [frame for tables in versions if len(frame := _exported(tables, table))]
    if not frames:
        return pd.DataFrame(columns=[c for c in CODEBOOK[table] if not c.endswith("NAME")])
    return pd.concat(frames, ignore_index=True)


def _iso(times: pd.Series) -> pd.Series:
    text = np.datetime_as_string(times.dt.tz_localize(None).to_numpy(), "ms", "UTC")
    return pd.Series(text, index=times.index).where(times.notna())


def write_csv(frame: pd.DataFrame, file: IO[bytes]) -> None:
    """UTF-8, ISO times and empty cells for missing values, with formulas made into text."""
    options = csv.WriteOptions(include_header=False)
    pd.DataFrame(columns=frame.columns).to_csv(file, index=False, lineterminator="\n")
    for start in range(0, len(frame), BATCH):
        batch = inert(frame.iloc[start : start + BATCH])
        for name in batch.select_dtypes("datetimetz"):
            batch[name] = _iso(batch[name])
        for name in batch.select_dtypes(bool):  # R would read Arrow's lower case as text
            batch[name] = batch[name].map({True: "TRUE", False: "FALSE"})
        csv.write_csv(Table.from_pandas(batch, preserve_index=False), file, options)


def export(
    folder: str | Path,
    table: str = "responses",
    *,
    simulated: bool = False,
    study: str | None = None,
    out: str | Path | None = None,
) -> pd.DataFrame:
    """One table of every version of a study, also saved as CSV if `out` is given.

    `table` is responses, participants, ratings, votes or codebook. `simulated` gives a rehearsal's
    data in place of people's. `study` names another study in the folder's database.
    """
    if table not in TABLES:
        raise StudyError(f"There is no table '{table}'. {suggest(table, TABLES)}")
    if out is not None and Path(out).suffix.lower() != ".csv":
        raise StudyError(f"An export is CSV, so its file must end in .csv, unlike {out}.")
    with _opened(folder) as database:
        frame = stored_table(database, study or _name_in(Path(folder)), table, simulated)
    if frame.empty:
        hint = "" if simulated else " A rehearsal's data is exported with --simulated."
        logging.getLogger(__name__).warning("The %s table has no rows yet.%s", table, hint)
    if out is not None:
        with whole_file(Path(out)) as file:
            write_csv(frame, file)
    return frame
