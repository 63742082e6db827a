"""A table as LaTeX, for the booktabs package."""

from secondguess.analysis.report.blocks import CONTROL_CODES, SIMULATED, Table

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


def render(table: Table, *, simulated: bool) -> str:
    count = len(table.header)
    columns = "".join(
        r"p{0.25\linewidth}" if i in table.prose else "r" if table.numeric(i) else "l"
        for i in range(count)
    )
    body = []
    for group, rows in table.rows.items():
        body.append(r"\midrule")
        if group:
            body.append(rf"\multicolumn{{{count}}}{{l}}{{\emph{{{escape(group)}}}}} \\")
        body += [" & ".join(map(escape, row)) + r" \\" for row in rows]
    caption = f"{SIMULATED}. {table.caption}" if simulated else table.caption
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table*}",
            r"\centering\small",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(escape, table.header)) + r" \\",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\caption{{{escape(caption)}}}",
            rf"\label{{tab:{table.name}}}",
            r"\end{table*}",
            "",
        ]
    )
