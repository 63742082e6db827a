"""Anyone's responses or votes, long or wide, as the tables that `export` writes."""

import logging
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from secondguess.analysis.source import Source
from secondguess.study_design.columns import (
    constant,
    find_column,
    key,
    numbers,
    refuse,
    stack,
    texts,
)
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.files import read_table
from secondguess.study_design.materials import CONTROL

SCORE = "score_"
PHASES = ("pre", "post")
# How spreadsheets, R and databases write a missing value. An id may be any of these.
MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", ".")
YES = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "correct", "right"], "1"),
    **dict.fromkeys(["0", "false", "f", "no", "n", "incorrect", "wrong"], "0"),
}
PHASE = {phase + ending: phase for phase in PHASES for ending in ("", "test")}
STATUS = {
    **dict.fromkeys(["finished", "complete", "completed", "done", "approved"], "finished"),
    **dict.fromkeys(["started", "active", "inprogress", "incomplete"], "started"),
    **dict.fromkeys(["abandoned", "dropped", "droppedout", "returned", "timedout"], "abandoned"),
    **dict.fromkeys(["excluded", "rejected"], "excluded"),
    "screenedout": "screened_out",
}
LARGE = 1_000_000  # rows
MOST = {"study": 100, "test": 20, "arm": 50, f"{SCORE}NAME": 100}
OWN_NAMES = (CONTROL, "forward", "counterfactual", "preference")

Column = Any  # pd.Series, which cannot be subscripted at run time
log = logging.getLogger(__name__)


def _filled(column: Column) -> Column:
    if (empty := column.isna()).any():
        refuse(column, empty, "cannot be used. Fill it in, or delete the row.")
    return column


def _id(column: Column) -> Column:
    return _filled(texts(column))


def _optional(column: Column) -> Column:
    return texts(column, lambda values: values.mask(values.str.lower().isin(MISSING[:4])))


def _name(column: Column) -> Column:
    """Names that differ only in case, in a final stop or in how an accent is typed are one name."""

    def unify(values: Column) -> Column:
        lower = values.str.normalize("NFKC").str.lower().str.removesuffix(".")
        return values.groupby(lower).transform("min").mask(lower.isin(OWN_NAMES), lower)

    return texts(_id(column), unify)


def _word(words: Mapping[str, str], column: Column) -> Column:
    """One of a few known words, however it is spelt."""

    def spelling(values: Column) -> Column:
        plain = values.str.replace(r"(?<=\d)[.,]0+$", "", regex=True)
        return plain.map(lambda v: v if v.startswith("-") else key(v), na_action="ignore")

    spelt = texts(column, spelling)
    if (unknown := spelt.notna() & ~spelt.isin([*words, *MISSING])).any():
        known = sorted(set(words.values()))
        refuse(column, unknown, f"cannot be read. Write {', '.join(known[:-1])} or {known[-1]}.")
    return texts(spelt, lambda values: values.map(words))


def _yes(column: Column) -> Column:
    return numbers(_word(YES, column)).astype(np.float32)


def _number(column: Column, least: float = -np.inf) -> Column:
    values = numbers(column, missing=MISSING)
    if (low := values < least).any():
        refuse(column, low, f"is below {least:g}. Correct it, or leave the cell empty.")
    return values


def _compact(column: Column) -> Column:
    """A large table's numbers take half the memory, where that keeps them all distinct."""
    values = _number(column)
    if len(values) > LARGE and values.abs().max() < np.finfo(np.float32).max:
        small = values.astype(np.float32)
        return small if small.nunique() == values.nunique() else values
    return values


def _share(column: Column) -> Column:
    """Yes or no, or in the forward test the share of the examples studied."""
    return _compact(texts(column, lambda values: values.str.lower().map(YES).fillna(values)))


def _count(column: Column) -> Column:
    values = _filled(_share(column))
    if (bad := (values < 0) | (values % 1 != 0)).any():
        refuse(column, bad, "is not a count of votes. Write a whole number.")
    return values.astype(int)


READERS: dict[str, Callable[[Column], Column]] = {
    **dict.fromkeys(["participant", "item", "question", "option", "materials"], _id),
    **dict.fromkeys(["study", "test", "arm"], _name),
    **dict.fromkeys(["cell", "answer", "model_output", "label", "studied"], _optional),
    **dict.fromkeys(["correct", "pre", "post"], _yes),
    "phase": lambda column: _filled(_word(PHASE, column)),
    "status": lambda column: _filled(_word(STATUS, column)),
    "simulated": lambda column: _filled(_yes(column)).astype(bool),
    "rating": _compact,
    "seconds": partial(_number, least=0),
    "has_keywords": _share,
    "votes": _count,
}
UNUSED = ("answered_at",)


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
            raise StudyError(f"'{ours}' is not one of our columns (write ours=theirs). "
                             + suggest(ours, [*READERS, "score_NAME"]))  # fmt: skip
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
        {c: READERS.get(c, _compact)(table[theirs]) for c, theirs in found.items()}, copy=False
    )
    _check_size(ours, file)
    if votes:
        return Source(name, votes=ours)
    if derive:
        log.warning("%s: an answer was taken as correct where it equals model_output.", file)
        ours["correct"] = _agreement(ours["answer"], _filled(ours["model_output"]))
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
