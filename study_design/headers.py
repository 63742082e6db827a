"""Finding a table's header among its first rows: under a title, doubled, or absent."""

import logging
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from statistics import median_low

from secondguess.study_design.columns import key
from secondguess.study_design.errors import StudyError

HEAD = 200  # rows looked at
NUMBER = re.compile(r"[-+−]?[\d.,]*\d(e[-+]?\d+)?|true|false", re.IGNORECASE)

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
    usual = median_low(_width(rows[i]) for i in filled[len(filled) // 2 :])
    # A title is narrower than the table.
    at = max(filled, key=lambda i: (matches(rows[i], expect), _width(rows[i]) >= usual))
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


def _width(row: list[str]) -> int:
    """The filled cells, counting an unnamed index column."""
    filled = sum(map(bool, row))
    return filled + (filled > 1 and not row[0])


def _columns(row: list[str], data: Rows) -> list[tuple[str, list[str]]]:
    """Each filled cell of a row, with the filled cells under it."""
    return [
        (cell, [other[i] for other in data if i < len(other) and other[i]])
        for i, cell in enumerate(row)
        if cell
    ]


def _numeric(cells: list[str]) -> bool:
    return bool(cells) and all(map(NUMBER.fullmatch, cells))


def _is_data(row: list[str], data: Rows) -> bool:
    """Most cells over numbers or repeated values look like the cells under them."""
    votes = [
        cell in cells or _numeric([cell, *cells])
        for cell, cells in _columns(row, data)
        if _numeric(cells) or cell in cells or 2 * len(set(cells)) < len(cells)
    ]
    return 2 * sum(votes) > len(votes)


def _is_caption(row: list[str], data: Rows) -> bool:
    """Words over a column of numbers, and no cell like those under it."""
    columns = _columns(row, data)
    return (
        len(columns) > 1
        and any(_numeric(cells) and len(cell) > 3 for cell, cells in columns)
        and not any(_numeric([cell]) or cell in cells for cell, cells in columns)
    )
