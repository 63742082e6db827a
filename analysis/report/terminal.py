"""A report as plain text."""

import textwrap

from secondguess.analysis.report.blocks import CONTROL_CODES, Document, Paragraph, Table

WIDTH = 100
# So that numbers can be pasted into a program.
PLAIN = str.maketrans("−–\u00a0", "-- ")


def render(document: Document) -> str:
    parts = [_heading(document.title, "=")]
    for title, blocks in document.sections.items():
        parts.append(_heading(title, "-"))
        for block in blocks:
            if isinstance(block, Paragraph):
                parts.append(_paragraph(block))
            elif isinstance(block, Table):
                parts.append(_table(block))
    text = "\n\n".join([*parts, _fill(document.stamp)])
    return CONTROL_CODES.sub(" ", text).translate(PLAIN) + "\n"


def _heading(title: str, rule: str) -> str:
    return f"{title}\n{rule * min(len(title), WIDTH)}"


def _fill(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def _paragraph(paragraph: Paragraph) -> str:
    text = _fill(("Note: " if paragraph.tone == "caution" else "") + paragraph.sentences)
    width = max((len(name) for name, _ in paragraph.details), default=0)
    return "\n".join([text, *(f"  {name:{width}}  {size}" for name, size in paragraph.details)])


def _table(table: Table) -> str:
    every = [table.header, *(row for rows in table.rows.values() for row in rows)]
    columns = [i for i in range(len(table.header)) if i not in table.prose]
    widths = {i: max(len(row[i]) for row in every) for i in columns}

    def line(row: list[str]) -> str:
        cells = ((str.rjust if table.numeric(i) else str.ljust)(row[i], widths[i]) for i in columns)
        return ("  " + "  ".join(cells)).rstrip()

    lines = [_fill(table.caption), "", line(list(table.header))]
    for group, rows in table.rows.items():
        lines += [group] if group else []
        for row in rows:
            lines.append(line(row))
            lines += [_fill(f"{table.header[i]}: {row[i]}", " " * 6) for i in table.prose if row[i]]
    return "\n".join(lines)
