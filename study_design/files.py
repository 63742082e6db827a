"""The one reader of table files, as people really save them, and a safe way to write."""

import csv
import json
import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from secondguess.study_design.columns import stack, texts
from secondguess.study_design.delimited import find_encoding, read_delimited
from secondguess.study_design.errors import StudyError
from secondguess.study_design.headers import HEAD, Header, Rows, find_header, matches

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
JSON = {".jsonl", ".ndjson", ".json"}
PARQUET = {".parquet", ".pq"}
MAX_BYTES = 2_000_000_000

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
                else read_delimited(path, expect, encoding)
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
    return path.read_text(encoding=find_encoding(path, encoding)).removeprefix("\ufeff")


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file to write, which ends up whole or not there at all."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise StudyError(
            f"Cannot write {path}: {error.strerror}. Check its folder, and the space on the disk."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _check(path: Path) -> None:
    if not path.is_file():
        raise StudyError(f"There is no file {path}. Check its name and folder.")
    if path.stat().st_size > MAX_BYTES:
        raise StudyError(
            f"{path.name} is over {MAX_BYTES / 1e9:.0f} GB. Keep fewer columns or rows."
        )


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

    filled = (name for name in sheets if sheets[name].height)
    found = {name: max(matches(row, expect) for row in cells(name, HEAD)) for name in filled}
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
