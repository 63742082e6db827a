"""The one reader of table files, as people really save them."""

import csv
import json
import logging
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from secondguess.study_design.columns import find_column, key, numbers, stack, texts
from secondguess.study_design.errors import StudyError
from secondguess.study_design.headers import HEAD, Header, Rows, find_header, matches

__all__ = ["find_column", "key", "numbers", "read_table", "read_text", "texts"]

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
JSON = {".jsonl", ".ndjson", ".json"}
PARQUET = {".parquet", ".pq"}
SEPARATORS = ",\t;|"
MAX_BYTES = 2_000_000_000
MAX_COLUMNS = 20_000
MAX_CELL = 10_000_000  # characters
CHUNK = 2_000_000  # cells parsed at a time

log = logging.getLogger(__name__)


def read_table(
    path: Path,
    *,
    expect: Collection[str] = (),
    encoding: str | None = None,
    keep: Callable[[str], bool] = lambda name: True,
    categorical: bool = False,
) -> pd.DataFrame:
    """A CSV, TSV, Excel, Parquet or JSON Lines file, indexed by the row numbers that its user sees.

    Cells of text files and workbooks come back as stripped text, and only empty ones are missing;
    Parquet and JSON keep their types. `expect` names columns that help to find the header. To save
    memory, `keep` picks columns by name and `categorical` stores each distinct text once.
    """
    _check(path)
    suffix = path.suffix.lower()
    try:
        if suffix in PARQUET:
            table = _parquet(path, keep, categorical)
        elif suffix in JSON:
            table = _json(path, encoding)
        else:
            header, chunks = (
                _workbook(path, expect)
                if suffix in WORKBOOKS
                else _delimited(path, expect, encoding)
            )
            table = _body(path, header, chunks, keep, texts if categorical else _stripped)
    except (pd.errors.ParserError, csv.Error) as error:
        raise StudyError(
            f"{path.name} is not a regular table ({str(error).strip()}). "
            "Put quotes around cells that hold the separator."
        ) from error
    if not len(table):
        raise StudyError(f"{path.name} has no rows of data. Check that it is the right file.")
    table = table[[name for name in table if keep(str(name))]]
    pa.default_memory_pool().release_unused()  # else the parsed text's memory stays taken
    table.attrs["file"] = path.name
    return table


def read_text(path: Path, encoding: str | None = None) -> str:
    """A small text file's content, decoded as tables are."""
    _check(path)
    return path.read_text(encoding=_encoding(path, encoding)).removeprefix("\ufeff")


def _check(path: Path) -> None:
    if not path.is_file():
        raise StudyError(f"There is no file {path}. Check its name and folder.")
    if path.stat().st_size > MAX_BYTES:
        raise StudyError(
            f"{path.name} is over {MAX_BYTES / 1e9:.0f} GB. Keep fewer columns or rows."
        )


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")


def _encoding(path: Path, named: str | None) -> str:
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


def _delimited(
    path: Path, expect: Collection[str], encoding: str | None
) -> tuple[Header, Iterable[pd.DataFrame]]:
    codec = _encoding(path, encoding)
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


def _cell(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return str(value).removesuffix(".0") if whole else str(value).strip()


def _workbook(path: Path, expect: Collection[str]) -> tuple[Header, Iterable[pd.DataFrame]]:
    """The first sheet that has the most expected names."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False)
                for name in book.sheet_names
            }
    except CalamineError as error:
        raise StudyError(
            f"{path.name} cannot be opened as a workbook ({error}). Save it again, or as CSV."
        ) from error

    def cells(name: str, limit: int | None = None) -> Rows:
        rows = sheets[name].to_python(skip_empty_area=False, nrows=limit)
        return [[_cell(value) for value in row] for row in rows]

    found = {name: _fit(cells(name, HEAD), expect)[0] for name in sheets if sheets[name].height}
    name = max(found, key=found.__getitem__, default=next(iter(sheets)))
    if sum(count == found[name] for count in found.values()) > 1:
        log.warning("%s has several sheets; only '%s' was read.", path.name, name)
    rows = cells(name)
    return find_header(rows[:HEAD], expect, path.name), [pd.DataFrame(rows, dtype="str")]


def _stripped(column: "pd.Series[Any]") -> "pd.Series[Any]":
    column = column.str.strip()
    return column.mask(column == "")


def _body(
    path: Path,
    header: Header,
    chunks: Iterable[pd.DataFrame],
    keep: Callable[[str], bool],
    clean: Callable[[Any], Any],
) -> pd.DataFrame:
    """The rows under the header, less empty rows, repeats of the header and empty spill-over."""
    kept = {i: name for i, name in enumerate(header.names) if keep(name)}
    pieces = []
    for chunk in chunks:
        chunk.index += 1
        chunk = chunk.loc[header.first_row :]
        chunk = pd.DataFrame(
            {i: (clean if i in kept else _stripped)(chunk[i]) for i in chunk}
        ).dropna(how="all")
        if len(over := chunk.iloc[:, len(header.names) :].dropna(how="all")):
            raise StudyError(
                f"{path.name}, row {over.index[0]}: there are more cells than the header has "
                "names. Name every column, and put quotes around cells that hold the separator."
            )
        if len(named := {i: cell for i, cell in enumerate(header.cells) if cell}) > 1:
            same = pd.DataFrame({i: chunk[i] == cell for i, cell in named.items()})
            chunk = chunk[~same.all(axis="columns")]
        pieces.append(chunk[list(kept)])
    table = stack(pieces)
    blank = [i for i in kept if not header.cells[i] and table[i].isna().all()]
    return table.drop(columns=blank).rename(columns=kept)


def _parquet(path: Path, keep: Callable[[str], bool], categorical: bool) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        names = [n for n in pq.read_schema(path).names if keep(n) and n != "__index_level_0__"]
        stored = pq.read_table(path, columns=names, read_dictionary=names if categorical else None)
    except pa.ArrowException as error:
        raise StudyError(f"{path.name} is not a Parquet file ({error}). Save it again.") from error
    table: pd.DataFrame = stored.to_pandas(ignore_metadata=True)
    table.index += 1
    return _typed(table)


def _json(path: Path, encoding: str | None) -> pd.DataFrame:
    """One record a line, or one list of records."""
    content = read_text(path, encoding)
    lines = [content] if content.lstrip().startswith("[") else content.split("\n")
    records: dict[int, Any] = {}
    for row, line in enumerate(lines, 1):
        try:
            value = json.loads(line) if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise StudyError(
                f"{path.name}, row {row}: this is not JSON ({error}). Write one record a line."
            ) from error
        records.update(enumerate(value, row) if isinstance(value, list) else [(row, value)])
    for row, record in records.items():
        if not isinstance(record, dict):
            raise StudyError(f'{path.name}, row {row}: write a record, such as {{"name": 1}}.')
    table = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    return _typed(table.infer_objects())


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    for name, column in table.items():
        if column.dtype == "str":
            table[name] = _stripped(column)
    return table.rename(columns=str.strip).dropna(how="all" if table.shape[1] else "any")
