"""Giving a file's text the types, and the spellings, that a model expects."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from secondguess.study_design.columns import COMMA, POINT, numbers

# In a column that is otherwise numbers, these mean a missing one.
NO_NUMBER = ("?", "na", "n/a", "nan", "null", "none", "-", "#n/a")
# A model that was trained through pandas' reader got these as missing.
NO_CATEGORY = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")


def typed(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """A column of text as numbers or as truth values, if that is what it holds."""
    if not pd.api.types.is_string_dtype(column.dtype):
        return column
    values = pd.Series(column.dropna().unique()).astype("str").str.lower()
    if values.isin(["true", "false"]).all() and column.notna().all():
        return column.astype("str").str.lower() == "true"
    values = values[~values.isin(NO_NUMBER)]
    plain = values.str.replace("−", "-").str.replace("[ '\u00a0\u202f]", "", regex=True)
    numeric = plain.str.fullmatch(f"(?:{POINT}|{COMMA})") & ~plain.str.match(r"0\d")
    # A few stray words among many numbers are mistakes, which `numbers` points out.
    if not len(values) or numeric.mean() < 0.9:
        return column
    found = numbers(column, missing=NO_NUMBER)
    whole = (found % 1 == 0) & (found.abs() < 2**63)
    return found.astype("int64") if whole.all() else found


def as_learned(column: "pd.Series[Any]", known: Sequence[Any]) -> "pd.Series[Any]":
    """A column of text in an encoder's own categories, such as ' Private', '1' or 2134.

    An encoder may pass over any other spelling in silence, and so change the model's output.
    """
    if not pd.api.types.is_string_dtype(column):
        return column
    words = {value.strip(): value for value in known if isinstance(value, str)}
    if not words:
        column = typed(column)
        return column if column.dtype.kind in "bif" else numbers(column, missing=NO_NUMBER)
    spelling = dict.fromkeys(NO_CATEGORY) | words | {value: value for value in known}
    return column.map({v: spelling.get(v, v) for v in column.dropna().unique()}).astype("str")
