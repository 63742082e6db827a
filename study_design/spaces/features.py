"""A table's column as participants see it: a short list of values, each with one meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype as _is_numeric

from secondguess.study_design.errors import StudyError
from secondguess.study_design.spaces.base import Floats, Ints

MISSING = "unknown"
BINS = 5
# A column of numbers with no more distinct values than this is shown exactly.
FEW = 10


@dataclass(frozen=True)
class Feature:
    """The model always gets `values[i]` for `shown[i]`, so no difference hides inside a bin.

    A binned feature has `edges`, where each bin after the first starts; its values are the bins'
    medians. The last value stands for missing, where the column has gaps.
    """

    column: str
    name: str
    shown: tuple[str, ...]
    values: "pd.Series[Any]"
    edges: Floats | None = None

    @cached_property
    def code(self) -> dict[str, int]:
        return {text: i for i, text in enumerate(self.shown)}

    @cached_property
    def _places(self) -> dict[object, int]:
        return {value: i for i, value in enumerate(self.values.tolist())}

    def encode(self, cells: "pd.Series[Any]") -> Ints:
        """Each cell's position in `shown`."""
        missing = len(self.shown) - 1
        if self.edges is None:
            codes, values = cells.array.factorize()
            found = [self._places.get(value, missing) for value in values.tolist()]
            return np.asarray(np.take([*found, missing], codes))
        numbers = _scale(cells)
        return np.where(np.isnan(numbers), missing, np.searchsorted(self.edges, numbers, "right"))


def describe(cells: "pd.Series[Any]", name: str, edges: Sequence[float] | None) -> Feature:
    """Bin many numbers or dates, at `edges` or else at quantiles. No edges means no bins."""
    gaps = cells.isna()
    if cells.dtype == object and not cells.map(pd.api.types.is_scalar).all():
        raise StudyError(f"The column '{cells.name}' holds lists. Split it, or `ignore` it.")
    if not _is_numeric(cells):
        gaps |= cells.astype("str") == "?"
    known = cells[~gaps]
    values, starts = known.drop_duplicates(), None
    numeric = _is_numeric(cells) and not known.empty
    if edges and not (numeric or known.empty):
        raise StudyError(f"The column '{cells.name}' has bins, but does not hold numbers.")
    many = edges is None and len(values) > FEW and (numeric or are_dates(values))
    if many or (edges and numeric):
        values, shown, starts = _binned(known, edges)
    elif numeric:
        values = values.sort_values()
        shown = _written(values.tolist())
    else:
        values = values.sort_values(key=lambda v: v.astype(str))
        shown = [" ".join(text.split()) or "(empty)" for text in values.astype(str)]
    if (texts := pd.Index(shown)).has_duplicates:
        raise StudyError(
            f"The column '{cells.name}' has different values that look the same "
            f"('{texts[texts.duplicated()][0]}'). Write them in one way."
        )
    if gaps.any():
        values = pd.concat([values, cells[gaps].head(1)])
        shown.append(f"({MISSING})" if MISSING in shown else MISSING)
    return Feature(str(cells.name), name, tuple(shown), values.reset_index(drop=True), starts)


def are_dates(values: "pd.Series[Any]") -> bool:
    """Only as in 2024-03-01: other spellings leave the order of day and month open."""
    written = values.astype("str").str.match(r"\d{4}-\d\d-\d\d").all()
    return bool(written and not np.isnan(_scale(values)).any())


def _scale(cells: "pd.Series[Any]") -> Floats:
    """Numbers, or dates as seconds."""
    if not _is_numeric(cells):
        times = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        cells = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return cells.to_numpy(float, na_value=np.nan)


def _binned(
    known: "pd.Series[Any]", edges: Sequence[float] | None
) -> tuple["pd.Series[Any]", list[str], Floats]:
    """Each bin's median and range, and where each after the first starts."""
    numbers = _scale(known)
    order = numbers.argsort()
    known, numbers = known.iloc[order], numbers[order]
    cuts = np.searchsorted(numbers, edges or _quantiles(numbers))
    first = np.unique([0, *cuts[cuts < len(numbers)]])
    last = np.append(first[1:], len(numbers)) - 1
    if _is_numeric(known):
        lows, highs = _rounded(numbers[first], numbers[last])
    else:
        lows, highs = (known.iloc[ends].astype("str").tolist() for ends in (first, last))
    shown = [a if a == b else f"{a} to {b}" for a, b in zip(lows, highs, strict=True)]
    return known.iloc[(first + last) // 2], shown, numbers[first[1:]]


def _quantiles(numbers: Floats) -> Floats:
    """Edges of equally full bins. A value that most rows share, such as 0, gets its own."""
    values, counts = np.unique(numbers, return_counts=True)
    top = counts.argmax()
    if counts[top] < len(numbers) / 3:
        return np.asarray(np.quantile(numbers, np.arange(1, BINS) / BINS, method="higher"))
    rest = numbers[numbers != values[top]]
    inner = np.quantile(rest, np.arange(1, BINS - 1) / (BINS - 1), method="higher")
    return np.append(inner, values[top : top + 2])


def _written(values: Sequence[float], digits: int | None = None) -> list[str]:
    """A column's numbers in one style. Only long ones get commas, which would spoil a year."""
    mark = "," if max(map(abs, values)) >= 10_000 else ""

    def written(value: float) -> str:
        if float(value).is_integer():
            return f"{int(value):{mark}}"
        plain = np.format_float_positional(value, digits, fractional=False, trim="-")
        return f"{Decimal(plain):{mark}f}"

    return list(map(written, values))


def _rounded(lows: Floats, highs: Floats) -> tuple[list[str], list[str]]:
    """The bins' ends, in the fewest digits that tell the bins apart."""
    digits = next(d for d in range(3, 18) if len(set(_written(list(lows), d))) == len(lows))
    ends = _written([*lows, *highs], digits)
    return ends[: len(lows)], ends[len(lows) :]
