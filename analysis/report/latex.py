"""A table as LaTeX, for the booktabs package."""

from collections.abc import Iterator

from secondguess.analysis.report.blocks import CONTROL_CODES, SIMULATED, Table

# A float cannot break across pages, and longtable does not work in two columns. So a long table
# becomes several floats, each of which fits the standard classes' page.
PAGE_LINES = 42
LINE_LETTERS = 70
ESCAPES = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*"},  # else read as an option of the \\ before
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": "$<$",
        ">": "$>$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "±": r"$\pm$",
        "×": r"$\times$",
        "→": r"$\rightarrow$",
        "−": "$-$",
        "–": "--",
        "“": "``",
        "”": "''",
    }
)


def escape(text: str) -> str:
    return " ".join(CONTROL_CODES.sub(" ", text).split()).translate(ESCAPES)


def _row(table: Table, row: list[str], span: int) -> tuple[list[str], int]:
    """A row with its running text beneath it, and about how many lines they take."""
    prose = [f"{table.header[i]}: {row[i]}" for i in table.prose if row[i]]
    lines = [
        " & ".join(map(escape, row[:span])) + r" \\",
        *(rf"\multicolumn{{{span}}}{{p{{0.9\linewidth}}}}{{{escape(text)}}} \\" for text in prose),
    ]
    return lines, 1 + sum(1 + len(text) // LINE_LETTERS for text in prose)


def _pages(table: Table, span: int) -> Iterator[list[str]]:
    page: list[str] = []
    used = 0
    for group, rows in table.rows.items():
        heading = [r"\midrule"]
        if group:
            heading.append(rf"\multicolumn{{{span}}}{{l}}{{\emph{{{escape(group)}}}}} \\")
        for i, row in enumerate(rows):
            lines, height = _row(table, row, span)
            if page and used + height > PAGE_LINES:
                yield page
                page, used = [], 0
            if i == 0 or not page:
                page += heading
                used += 1
            page += lines
            used += height
    yield page


def render(table: Table, *, simulated: bool) -> str:
    span = len(table.header) - len(table.prose)
    columns = "".join("r" if table.numeric(i) else "l" for i in range(span))
    caption = f"{SIMULATED}. {table.caption}" if simulated else table.caption
    lines = [r"% Needs \usepackage{booktabs}"]
    for n, body in enumerate(_pages(table, span)):
        lines += [
            r"\begin{table*}",
            r"\centering\small",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(escape, table.header[:span])) + r" \\",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{escape(caption)}{' (Continued.)' if n else ''}}}",
            rf"\label{{tab:{table.name}{f'-{n + 1}' if n else ''}}}",
            r"\end{table*}",
        ]
    return "\n".join([*lines, ""])
