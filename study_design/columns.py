"""Finding a table's columns, and reading their cells as text or as numbers.

Each distinct value is looked at once, so millions of rows cost little.
"""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal, NoReturn, overload

import numpy as np
import pandas as pd

from secondguess.study_design.errors import StudyError, suggest

_EXPONENT = r"(?:[eE][-+]?\d+)?"
POINT = rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}"
COMMA = rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}"


def key(name: object) -> str:
    """A name without its case, spacing, underscores and hyphens."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", str(name)).casefold()


@overload
def find_column(table: pd.DataFrame, name: str, *, required: Literal[True] = True) -> str: ...
@overload
def find_column(table: pd.DataFrame, name: str, *, required: bool) -> str | None: ...
def find_column(table: pd.DataFrame, name: str, *, required: bool = True) -> str | None:
    """The table's own spelling of a column's name."""
    file = table.attrs.get("file", "The table")
    found = [c for c in table.columns if c in (name, f"{name} (2)")]
    if name not in found:
        found = [c for c in table.columns if key(c) in (key(name), key(f"{name} (2)"))]
    if len(found) > 1 and not _same(table[found]):
        raise StudyError(f"{file} has several columns called '{name}'. Rename all but one.")
    if not found and required:
        raise StudyError(f"{file} has no column '{name}'. {suggest(name, table.columns)}")
    return found[0] if found else None


def _same(table: pd.DataFrame) -> bool:
    return table.columns.is_unique and all(table[c].equals(table.iloc[:, 0]) for c in table)


def refuse(column: "pd.Series[Any]", bad: Any, problem: str) -> NoReturn:
    """Raise for the first cell that the mask `bad` marks, naming its row and value."""
    at, count = int(np.argmax(bad)), int(np.sum(bad))
    value = column.iloc[at]
    shown = "an empty cell" if pd.isna(value) is True else f"'{str(value)[:60]}'"
    raise StudyError(
        f"{column.attrs.get('file', 'The table')}, row {column.index[at]}, column "
        f"'{column.name}': {shown} {problem}" + (f" ({count:,} such rows.)" if count > 1 else "")
    )


def _distinct(column: "pd.Series[Any]") -> tuple[Any, "pd.Series[str]"]:
    """Codes into the column's distinct values as stripped text; -1 marks an empty cell."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, values = pd.factorize(column.astype("str") if column.dtype == object else column)
    written = pd.Series(values).astype("str").str.strip()
    if values.dtype.kind == "f":
        written = written.str.removesuffix(".0")
    return codes, written.mask(written == "")


def texts(
    column: "pd.Series[Any]",
    change: Callable[["pd.Series[str]"], "pd.Series[Any]"] = lambda values: values,
) -> "pd.Series[Any]":
    """A column of any type as categories of stripped text, in sorted order.

    `change` rewrites the distinct values.
    """
    codes, values = _distinct(column)
    merged, names = pd.factorize(change(values).astype("str"), sort=True)
    lookup = np.append(merged, -1).astype(codes.dtype)
    result = pd.Series(pd.Categorical.from_codes(lookup[codes], names), column.index)
    result.name, result.attrs = column.name, column.attrs
    return result


def numbers(column: "pd.Series[Any]", *, missing: Collection[str] = ()) -> "pd.Series[float]":
    """A column as finite floats; empty cells and the texts in `missing` become NaN.

    The decimal mark is the one that fits the whole column. A column that fits both is read with
    points, unless that takes a comma for a thousands mark, which would be a guess.
    """
    result = column.astype(float) if column.dtype.kind in "biuf" else _parsed(column, missing)
    if (infinite := np.isinf(result)).any():
        refuse(column, infinite, "is not a finite number. Correct it, or leave the cell empty.")
    return result


def _parsed(column: "pd.Series[Any]", missing: Collection[str]) -> "pd.Series[float]":
    codes, values = _distinct(column)
    used = np.bincount(codes.astype(np.intp) + 1, minlength=len(values) + 1)[1:] > 0
    values = values.where(used & ~values.str.lower().isin([m.lower() for m in missing]))
    values = values.str.replace("−", "-").str.replace(
        "(\\d)[ '\u00a0\u202f](\\d{3})", r"\1\2", regex=True
    )
    point, comma = (values.str.fullmatch(form) | values.isna() for form in (POINT, COMMA))

    def check(bad: "pd.Series[bool]", problem: str) -> None:
        if bad.any():
            refuse(column, np.append(bad, False)[codes], problem)

    check(~point & ~comma, "is not a number. Correct it, or leave the cell empty.")
    if not point.all():
        if not comma.all():
            check(~point, "has a decimal comma, but other rows have points. Use one of the two.")
        values = values.str.replace(".", "").str.replace(",", ".")
    elif comma.all():
        check(
            values.str.contains(","),
            "could have a decimal comma or a thousands mark. Write it with a point, or no mark.",
        )
    floats = values.str.replace(",", "").astype(float)
    result = pd.Series(np.append(floats, np.nan)[codes], column.index, name=column.name)
    result.attrs = column.attrs
    return result


def stack(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Tables one under another. Categories stay categories, which `pd.concat` would not keep."""
    if len(tables) == 1:
        return tables[0]
    tables = [table.copy(deep=False) for table in tables]
    for name in dict.fromkeys(n for table in tables for n in table.select_dtypes("category")):
        values = [pd.Series(table[name].cat.categories) for table in tables if name in table]
        dtype = pd.CategoricalDtype(pd.concat(values).drop_duplicates().sort_values())
        for table in tables:
            column = table[name] if name in table else pd.Series(index=table.index, dtype=dtype)
            table[name] = column.cat.set_categories(dtype.categories)
    return pd.concat(tables)


def constant(value: str, rows: int) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), pd.Index([value]))


def inert(table: pd.DataFrame) -> pd.DataFrame:
    """The table with an apostrophe before any text that a spreadsheet would run as a formula."""
    table = table.rename(columns=lambda name: re.sub(r"^(?=[=+@-])", "'", name))
    for name in table.select_dtypes(["str", "category", "object"]):
        cells = table[name].astype("str")
        formula = cells.str.match(r"\s*[=+@-]|[\t\r]") & ~cells.str.fullmatch(POINT)
        table[name] = cells.mask(formula, "'" + cells)
    return table
