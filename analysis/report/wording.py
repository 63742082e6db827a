"""Numbers as a reader wants them, and tables and notes made from a DataFrame's rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from secondguess.analysis.report.blocks import Block, Paragraph, Table
from secondguess.analysis.report.pool import UNNAMED

ALPHA = 0.05
NONE = "–"

Row = Any  # one of `itertuples`
Cell = Callable[[Row], str]


def number(value: float, digits: int = 1, sign: str = "") -> str:
    return NONE if pd.isna(value) else f"{value:{sign}z,.{digits}f}".replace("-", "−")


def signed(value: float, digits: int = 1) -> str:
    return number(value, digits, "+")


def span(low: float, high: float, digits: int = 1, sign: str = "+") -> str:
    if pd.isna(low):
        return NONE
    # An end near zero keeps the digit that shows which side it is on.
    ends = (number(v, digits + (0 < abs(v) < 0.5 * 10**-digits), sign) for v in (low, high))
    return " to ".join(ends)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 4 if 0.0495 <= p < ALPHA else 3)


def p_is(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listing(words: Iterable[object], last: str = "and") -> str:
    *head, tail = [str(word) for word in words] or [""]
    return f"{', '.join(head)} {last} {tail}" if head else tail


def place(row: Row, *, pooled: bool, inline: bool = False) -> str:
    """A row's study, where there are several, and its test."""
    test = getattr(row, "test", UNNAMED)
    named = "" if test == UNNAMED else f"{test} test"
    if pooled:
        return ", ".join(filter(None, [row.study, named]))
    return named if inline else named.capitalize()


def headed(heading: str, text: str) -> str:
    return f"{heading}. {text}" if heading else text


def records(frame: pd.DataFrame) -> list[Row]:
    return list(frame.itertuples())


def grouped(frame: pd.DataFrame, group: Cell) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in frame.itertuples():
        groups[group(row)].append(row)
    return dict(groups)


ARM: dict[str, Cell] = {"Arm": lambda row: row.arm}
P: dict[str, Cell] = {"p": lambda row: p_value(row.p)}
HOLM: dict[str, Cell] = {"Holm p": lambda row: p_value(row.p_holm)}
INTERVAL: dict[str, Cell] = {"95% interval": lambda row: span(row.low, row.high)}


def tabulate(
    name: str,
    caption: str,
    frame: pd.DataFrame,
    columns: Mapping[str, Cell],
    group: Cell,
    **layout: Any,
) -> list[Block]:
    """A table and its rows' notes; nothing where there are no rows."""
    if frame.empty:
        return []
    groups = grouped(frame, group)
    cells = {
        heading: [[cell(row) for cell in columns.values()] for row in rows]
        for heading, rows in groups.items()
    }
    notes: dict[str, list[str]] = defaultdict(list)
    for heading, rows in groups.items():
        for row, written in zip(rows, cells[heading], strict=True):
            if note := getattr(row, "note", ""):
                notes[note].append(f"{written[0]} ({heading})" if len(groups) > 1 else written[0])
    blocks: list[Block] = [Table(name, caption, list(columns), cells, **layout)]
    for note, labels in notes.items():
        about = listing(labels) if len(labels) <= 4 else f"{len(labels)} rows"
        blocks.append(Paragraph(note if len(labels) == len(frame) else f"{about}: {note}", "note"))
    return blocks


def primary_verdict(row: Row) -> str:
    """A primary comparison is judged on its own p."""
    pair = f"{row.arm} than with {row.against}"
    if pd.isna(row.p):
        return f"This study cannot tell whether people do better with {pair}. {row.note}"
    size = f"{signed(row.effect)} points (95% interval {span(row.low, row.high)}, {p_is(row.p)})."
    if row.p >= ALPHA:
        return f"This study cannot tell whether people do better with {pair}: {size}"
    way = "better" if row.effect > 0 else "worse"
    return f"People predicted the model {way} with {pair}: {size} {row.note}".rstrip()
