"""A table's column as participants see it: a short list of values, each with one meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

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
            return np.take([*found, missing], codes)
        numbers = cells.to_numpy(float, na_value=np.nan)
        return np.where(np.isnan(numbers), missing, np.searchsorted(self.edges, numbers, "right"))


def describe(cells: "pd.Series[Any]", name: str, edges: Sequence[float] | None) -> Feature:
    """Bin a column of many numbers, at `edges` or else at quantiles. No edges means no bins."""
    gaps = cells.isna() | cells.isin(["?"])
    known = cells[~gaps]
    numeric = pd.api.types.is_any_real_numeric_dtype(cells) and not known.empty
    starts = None
    if numeric and (known.nunique() > FEW if edges is None else len(edges)):
        known = known.sort_values()
        numbers = known.to_numpy(float)
        cuts = np.searchsorted(numbers, _quantiles(numbers) if edges is None else edges)
        first = np.unique([0, *cuts[cuts < len(numbers)]])
        last = np.append(first[1:], len(numbers)) - 1
        values, starts = known.iloc[(first + last) // 2], numbers[first[1:]]
        shown = _ranges(numbers[first], numbers[last])
    else:
        values = known.drop_duplicates()
        values = values.sort_values(key=None if numeric else lambda v: v.astype(str))
        shown = [_number(value) if numeric else str(value) for value in values]
    if gaps.any():
        values = pd.concat([values, cells[gaps].head(1)])
        shown.append(f"({MISSING})" if MISSING in shown else MISSING)
    return Feature(str(cells.name), name, tuple(shown), values.reset_index(drop=True), starts)


def _quantiles(numbers: Floats) -> Floats:
    """Edges of equally full bins. A value that most rows share, such as 0, gets its own."""
    values, counts = np.unique(numbers, return_counts=True)
    top = counts.argmax()
    if counts[top] < len(numbers) / 3:
        return np.asarray(np.quantile(numbers, np.arange(1, BINS) / BINS, method="higher"))
    rest = numbers[numbers != values[top]]
    inner = np.quantile(rest, np.arange(1, BINS - 1) / (BINS - 1), method="higher")
    return np.append(inner, values[top : top + 2])


def _number(value: float, digits: int | None = None) -> str:
    if float(value).is_integer():
        return f"{int(value):,}" if abs(value) >= 10_000 else str(int(value))
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def _ranges(lows: Floats, highs: Floats) -> list[str]:
    """Each bin's range, in the fewest digits that tell the bins apart."""
    digits = next(d for d in range(3, 18) if len({_number(x, d) for x in lows}) == len(lows))
    ends = [(_number(a, digits), _number(b, digits)) for a, b in zip(lows, highs, strict=True)]
    return [low if low == high else f"{low} to {high}" for low, high in ends]
