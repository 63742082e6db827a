"""How each column of a responses table is read, however another tool spelt its cells."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from secondguess.study_design.columns import key, numbers, refuse, texts
from secondguess.study_design.materials import CONTROL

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
OWN_NAMES = (CONTROL, "forward", "counterfactual", "preference")

Column = Any  # pd.Series, which cannot be subscripted at run time


def filled(column: Column) -> Column:
    if (empty := column.isna()).any():
        refuse(column, empty, "cannot be used. Fill it in, or delete the row.")
    return column


def _id(column: Column) -> Column:
    return filled(texts(column))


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


def compact(column: Column) -> Column:
    """A large table's numbers take half the memory, where that keeps them all distinct."""
    values = _number(column)
    if len(values) > LARGE and values.abs().max() < np.finfo(np.float32).max:
        small = values.astype(np.float32)
        return small if small.nunique() == values.nunique() else values
    return values


def _share(column: Column) -> Column:
    """Yes or no, or in the forward test the share of the examples studied."""
    return compact(texts(column, lambda values: values.str.lower().map(YES).fillna(values)))


def _count(column: Column) -> Column:
    values = filled(_share(column))
    if (bad := (values < 0) | (values % 1 != 0)).any():
        refuse(column, bad, "is not a count of votes. Write a whole number.")
    return values.astype(int)


READERS: dict[str, Callable[[Column], Column]] = {
    **dict.fromkeys(["participant", "item", "question", "option", "materials"], _id),
    **dict.fromkeys(["study", "test", "arm"], _name),
    **dict.fromkeys(["cell", "answer", "model_output", "label", "studied"], _optional),
    "broken_rule": _optional,
    **dict.fromkeys(["correct", "pre", "post"], _yes),
    "phase": lambda column: filled(_word(PHASE, column)),
    "status": lambda column: filled(_word(STATUS, column)),
    "simulated": lambda column: filled(_yes(column)).astype(bool),
    "rating": compact,
    "seconds": partial(_number, least=0),
    "has_keywords": _share,
    "votes": _count,
}
