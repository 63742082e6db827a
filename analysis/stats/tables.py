"""What the tables of results share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Row = dict[str, Any]

# A sum of squares below this is rounding error.
TINY = 1e-12


def table(rows: Sequence[Mapping[str, Any]], columns: str) -> pd.DataFrame:
    """The named columns of the rows, with NaN for what a row lacks."""
    return pd.DataFrame({name: [row.get(name, np.nan) for row in rows] for name in columns.split()})


def sentences(notes: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, notes)))


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """Division in which 0 / 0 is NaN, without a warning."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.divide(top, bottom))


def means(codes: Codes, values: Floats, size: int = 0) -> Floats:
    """The mean of each code's known values."""
    known = np.isfinite(values)
    return ratio(
        np.bincount(codes, np.where(known, values, 0), size), np.bincount(codes, known, size)
    )


def centred(codes: Codes, values: Floats) -> Floats:
    return values - means(codes, values)[codes]


def holm(p_values: ArrayLike) -> Floats:
    """Holm's (1979) step-down correction. NaN stays NaN, and is not counted as a test."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def with_holm(rows: list[Row], *family: str) -> list[Row]:
    """Add `p_holm`, corrected among the rows that agree on the `family` keys."""
    families: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        families.setdefault(tuple(row[key] for key in family), []).append(row)
    for members in families.values():
        for row, p in zip(members, holm([row["p"] for row in members]), strict=True):
            row["p_holm"] = p
    return rows
