"""Finding a table's header among its first rows: under a title, doubled, or absent."""

import logging
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from statistics import median_high

from secondguess.study_design.columns import key
from secondguess.study_design.errors import StudyError

HEAD = 200  # rows looked at
NUMBER = re.compile(r"[-+−]?[\d.,]*\d(e[-+]?\d+)?|true|false", re.IGNORECASE)
GAPS = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "-", ".")

Rows = list[list[str]]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Header:
    cells: list[str]  # as written; empty for an unnamed column
    first_row: int  # where the data starts, counting from 1

    @property
    def names(self) -> list[str]:
        """Distinct names: an unnamed column is 'column 3', and a second 'age' is 'age (2)'."""
        seen: Counter[str] = Counter()
        names = []
        for position, cell in enumerate(self.cells, 1):
            name = " ".join(cell.split()) or f"column {position}"
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return names


def matches(row: list[str], expect: Collection[str]) -> int:
    return len(set(map(key, row)) & set(map(key, expect)) - {""})


def find_header(rows: Rows, expect: Collection[str], file: str) -> Header:
    filled = [i for i, row in enumerate(rows) if any(row)]
    if not filled:
        raise StudyError(f"{file} is empty. Check that it is the right file.")
    later = [rows[i] for i in filled[len(filled) // 2 :]]
    reach, size = (median_high(map(measure, later)) for measure in (_reach, _size))

    def likeness(i: int) -> tuple[int, bool]:
        """A title is shorter and emptier than the table."""
        return matches(rows[i], expect), _reach(rows[i]) >= reach and 2 * _size(rows[i]) >= size

    at = max(filled, key=likeness)
    cells, below = rows[at], [i for i in filled if i > at and rows[i] != rows[at]]
    if not matches(cells, expect) and _is_data(cells, [rows[i] for i in below]):
        return Header([""] * max(len(rows[i]) for i in [at, *below]), at + 1)
    # Survey tools put one or two rows of descriptions under the names.
    data = [rows[i] for i in below[2:]]
    for i in below[:2]:
        if not _is_caption(rows[i], data):
            break
        log.warning("%s, row %d, was taken as a second header row.", file, i + 1)
        at = i
    return Header(cells, at + 2)


def _reach(row: list[str]) -> int:
    return max(i for i, cell in enumerate(row) if cell)


def _size(row: list[str]) -> int:
    return sum(map(bool, row))


def _columns(row: list[str], data: Rows) -> list[tuple[str, list[str]]]:
    """Each filled cell of a row, with the filled cells under it."""
    return [
        (cell, [other[i] for other in data if i < len(other) and other[i]])
        for i, cell in enumerate(row)
        if cell
    ]


def _numeric(cells: list[str]) -> bool:
    return bool(cells) and all(map(NUMBER.fullmatch, cells))


def _likeness(row: list[str], data: Rows) -> list[bool]:
    """For each cell over numbers or repeated values, whether it is like the cells under it."""
    return [
        cell in cells or _numeric([cell]) or cell in GAPS
        for cell, cells in _columns(row, data)
        if _numeric(cells) or cell in cells or 2 * len(set(cells)) < len(cells)
    ]


def _is_data(row: list[str], data: Rows) -> bool:
    alike = _likeness(row, data)
    return 2 * sum(alike) > len(alike)


def _is_caption(row: list[str], data: Rows) -> bool:
    """Words over numbers, and nothing like the data. One odd cell is not enough."""
    alike = _likeness(row, data)
    over_numbers = any(_numeric(cells) for _, cells in _columns(row, data))
    return over_numbers and len(alike) > 1 and not any(alike)
