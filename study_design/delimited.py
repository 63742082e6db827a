"""Text files of rows: their encoding, their separator and their quotes."""

import csv
import logging
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from secondguess.study_design.columns import key
from secondguess.study_design.errors import StudyError
from secondguess.study_design.headers import HEAD, Header, Rows, find_header, matches

SEPARATORS = ",\t;|"
MAX_COLUMNS = 20_000
MAX_CELL = 10_000_000  # characters
CHUNK = 2_000_000  # cells parsed at a time

log = logging.getLogger(__name__)


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")


def find_encoding(path: Path, named: str | None) -> str:
    # Blocks of plain ASCII read alike in every candidate, and need not be held in memory.
    telling = b"".join(block for block in _blocks(path) if not block.isascii() or b"\0" in block)
    if not telling:
        return "utf-8"
    from bs4.dammit import UnicodeDammit

    # A named encoding comes first, then a byte-order mark, then these two in order.
    decoded = UnicodeDammit(telling, [named] if named else [], user_encodings=["utf-8", "cp1252"])
    found = str(decoded.original_encoding)
    allowed = [named] if named else ["utf-8", "utf-16le", "utf-16be", "cp1252"]
    if key(found) not in map(key, allowed) or "\0" in str(decoded.unicode_markup):
        raise StudyError(
            f"{path.name} is not {named or 'UTF-8'} text, or holds zero bytes. Save it as CSV "
            "UTF-8, or name its encoding. A workbook's name must end in .xlsx or .xls."
        )
    if found == "cp1252" and not named:
        log.warning("%s is not UTF-8, so it was read as Windows-1252.", path.name)
    return "utf-8-sig" if found == "utf-8" else found


def _records(path: Path, encoding: str, **dialect: Any) -> Iterator[list[str]]:
    with path.open(encoding=encoding, newline="") as file:
        reader = csv.reader(file, skipinitialspace=True, **dialect)
        done = 0
        try:
            for record in reader:
                yield record
                done = reader.line_num
        except csv.Error as error:
            raise StudyError(
                f"{path.name}, line {done + 1}: a quoted cell does not end properly ({error}). "
                'Close the quote, and write a quote inside a cell as "".'
            ) from error


def _fit(rows: Rows, expect: Collection[str]) -> tuple[int, float, int]:
    """How well a separator splits the first rows: names found, then regularity, then width."""
    widths = Counter(len(row) for row in rows if any(row))
    width, count = (widths.most_common(1) or [(1, 0)])[0]
    return max((matches(row, expect) for row in rows), default=0), count * (width > 1), width


def read_delimited(
    path: Path, expect: Collection[str], encoding: str | None
) -> tuple[Header, Iterable[pd.DataFrame]]:
    codec = find_encoding(path, encoding)
    csv.field_size_limit(MAX_CELL)

    def head(**dialect: Any) -> Rows:
        records = islice(_records(path, codec, **dialect), HEAD)
        return [[cell.strip("\ufeff").strip() for cell in record] for record in records]

    separator = max(SEPARATORS, key=lambda sep: _fit(head(delimiter=sep), expect))
    quoting: Any = csv.QUOTE_MINIMAL
    try:
        # pandas would let a stray quote swallow the rows after it.
        if any(b'"' in block for block in _blocks(path)):
            deque(_records(path, codec, delimiter=separator, strict=True), maxlen=0)
    except StudyError:
        if separator != "\t":
            raise
        quoting = csv.QUOTE_NONE  # many tab-separated files treat quotes as plain text
    rows = head(delimiter=separator, quoting=quoting)
    header = find_header(rows, expect, path.name)
    width = max(map(len, rows)) + 1  # the spare column shows rows that run past the header
    if width > MAX_COLUMNS:
        raise StudyError(f"{path.name} has over {MAX_COLUMNS:,} columns. Keep fewer.")

    def chunks() -> Iterator[pd.DataFrame]:
        with pd.read_csv(
            path,
            sep=separator,
            encoding=codec,
            quoting=quoting,
            names=list(range(width)),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            compression=None,
            chunksize=CHUNK // width,
        ) as reader:
            yield from reader

    return header, chunks()
