"""Anyone's responses or votes, long or wide, as the tables that `export` writes."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from secondguess.analysis.response_columns import PHASES, READERS, Column, compact, filled
from secondguess.analysis.source import Source
from secondguess.study_design.columns import constant, find_column, key, refuse, stack, texts
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.files import read_table

SCORE = "score_"
UNUSED = ("answered_at",)
MOST = {"study": 100, "test": 20, "arm": 50, f"{SCORE}NAME": 100}

log = logging.getLogger(__name__)


def read(
    path: Path, columns: Mapping[str, str] | None = None, *, encoding: str | None = None
) -> Source:
    """A file of responses or votes. `columns` maps our column names to the file's."""
    columns = columns or {}
    expect = [*READERS, *columns.values()]
    wanted = {key(name + again) for name in expect for again in ("", " (2)")}
    seen: list[str] = []

    def keep(name: str) -> bool:
        seen.append(name)
        return key(name) in wanted or _metric(name) is not None

    table = read_table(path, expect=expect, encoding=encoding, keep=keep, categorical=True)
    return _source(table, columns, path.stem, seen)


def from_frame(
    frame: pd.DataFrame, columns: Mapping[str, str] | None = None, *, name: str = "responses"
) -> Source:
    """As `read`; an error names a row by the frame's index."""
    if any(level not in (None, *frame.columns) for level in frame.index.names):
        frame = frame.reset_index()
    return _source(frame, columns or {}, name, [str(column) for column in frame.columns])


def _metric(name: object) -> str | None:
    head, _, rest = "_".join(str(name).lower().split()).partition("_")
    return SCORE + rest if head == "score" and rest else None


def _locate(table: pd.DataFrame, columns: Mapping[str, str], seen: list[str]) -> dict[str, str]:
    """The table's name for each of our columns that it has."""
    found = {}
    for ours, theirs in columns.items():
        if ours not in (*READERS, *UNUSED) and ours != _metric(ours):
            hint = suggest(ours, [*READERS, "score_NAME"])
            raise StudyError(f"'{ours}' is not one of our columns (write ours=theirs). {hint}")
        if ours in UNUSED:
            continue
        if (name := find_column(table, theirs, required=False)) is None:
            file = table.attrs.get("file", "The table")
            raise StudyError(f"{file} has no column '{theirs}'. {suggest(theirs, seen)}")
        found[ours] = name
    own = {name: find_column(table, name, required=False) for name in READERS if name not in found}
    own |= {metric: find_column(table, n) for n in table.columns if (metric := _metric(n))}
    taken = list(found.values())
    return {ours: n for ours, n in own.items() if n is not None and n not in taken} | found


def _source(table: pd.DataFrame, columns: Mapping[str, str], name: str, seen: list[str]) -> Source:
    file = table.attrs.get("file", "The table")
    found = _locate(table, columns, seen)
    votes = "votes" in found and not {"correct", "post"} & set(found)
    if "correct" in found:
        found = {ours: n for ours, n in found.items() if ours not in PHASES}
    outcome = ["post"] if {*PHASES} & set(found) else ["correct"]
    derive = outcome[0] not in found and {"answer", "model_output", "phase"} <= set(found)
    required = ["participant", "arm", "item", *([] if derive else outcome)]
    if lacking := [c for c in (["question", "option"] if votes else required) if c not in found]:
        raise StudyError(
            f"{file} has no column for {', '.join(lacking)}. Say which is which, as in "
            f"--columns {lacking[0]}=NAME. It has: {', '.join(list(dict.fromkeys(seen))[:30])}."
        )
    if not votes:
        found = {
            ours: n for ours, n in found.items() if ours not in ("question", "option", "votes")
        }
    ours = pd.DataFrame(
        {c: READERS.get(c, compact)(table[theirs]) for c, theirs in found.items()}, copy=False
    )
    _check_size(ours, file)
    if votes:
        return Source(name, votes=ours)
    if derive:
        log.warning("%s: an answer was taken as correct where it equals model_output.", file)
        ours["correct"] = _agreement(ours["answer"], filled(ours["model_output"]))
    return Source(name, responses=_long(ours, file))


def _check_size(table: pd.DataFrame, file: str) -> None:
    sizes = {name: table[name].nunique() for name in MOST if name in table}
    sizes[f"{SCORE}NAME"] = sum(str(name).startswith(SCORE) for name in table)
    for name, size in sizes.items():
        if size > MOST[name]:
            raise StudyError(
                f"{file} has {size:,} names for {name}, and a report takes {MOST[name]}. "
                "Check which column is which, or report on a part of the file."
            )


def _agreement(answer: Column, output: Column) -> Column:
    given, right = (texts(c, lambda values: values.str.lower()) for c in (answer, output))
    if (odd := given.notna() & ~given.isin(right.cat.categories)).any():
        refuse(answer, odd, "is never the model's output. Add a column `correct`.")
    same = given.cat.set_categories(right.cat.categories) == right
    return same.astype(np.float32).mask(given.isna())


def _long(table: pd.DataFrame, file: str) -> pd.DataFrame:
    """One row an answer. `correct` is NaN where none was given, which the report counts."""
    if "post" in table:
        # One time for two answers cannot be given to either.
        rest = table.drop(columns=[*PHASES, *["seconds"] * ("pre" in table)], errors="ignore")
        parts = [
            rest.assign(phase=constant(p, len(rest)), correct=table[p])
            for p in PHASES
            if p in table
        ]
        if "rating" in table and len(parts) == 2:
            parts[0]["rating"] = np.nan  # explanations are rated in Post
        return stack(parts)
    if "phase" in table:
        return table
    ids = [c for c in ("study", "test", "arm", "participant", "item") if c in table]
    if table.duplicated(ids).mean() > 0.25:
        raise StudyError(
            f"{file} has no column for phase, but its participants answered items twice. Name it "
            "with --columns phase=NAME, or add a column `phase` that says pre or post."
        )
    return table.assign(phase=constant("post", len(table)))
