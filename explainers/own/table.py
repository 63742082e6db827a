"""The columns of a file of explanations."""

import re
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from secondguess.explainers.own.given import Given
from secondguess.study_design.cells import as_list, is_list
from secondguess.study_design.columns import find_column, numbers, refuse, texts
from secondguess.study_design.errors import StudyError
from secondguess.study_design.files import read_table
from secondguess.study_design.spaces.base import Ints

# Each column's names, ours first.
COLUMNS = {
    "id": ("id", "item"),
    "text": ("text",),
    "class": ("class",),
    "words": ("words", "word", "tokens", "token", "features", "feature"),
    "weights": ("weights", "weight", "relevance", "relevances", "attribution", "attributions"),
    "position": ("position",),
    "baseline": ("baseline", "base_value"),
    "rule": ("rule", "anchor"),
    "precision": ("precision",),
    "explanation": ("explanation", "rationale"),
    "arm": ("arm", "method"),
}
CONTENT = {"weights", "rule", "explanation"}
SCORE = re.compile(r"score[_ -](.+)", re.IGNORECASE)
CONDITIONS = r"\s+AND\s+|\s*[;|]\s*|,\s+"
MISSING = ("NA", "NaN", "N/A")


class Table:
    def __init__(self, path: Path, encoding: str | None, text_column: str) -> None:
        names = COLUMNS | {"text": ("text", text_column)}
        table = read_table(
            path, expect=[n for some in names.values() for n in some], encoding=encoding
        )
        found = {ours: _column(table, theirs) for ours, theirs in names.items()}
        self.name, self.rows = path.name, table.index
        self.columns = {ours: table[theirs] for ours, theirs in found.items() if theirs}
        if not self.columns.keys() & {"id", "text"}:
            raise StudyError(f"{self.name} needs a column 'id' or 'text', to find each row's item.")
        if "arm" in self.columns and self.columns["arm"].nunique() > 1:
            raise StudyError(f"{self.name} holds several methods. Give each a file and an arm.")
        scores = {match: c for c in table if (match := SCORE.fullmatch(str(c)))}
        self._scores = {m[1].lower(): _floats(table[c]) for m, c in scores.items()}
        self.only_weights = not self.columns.keys() & (CONTENT - {"weights"})
        self.long = {"words", "weights"} <= self.columns.keys() and _single(self.columns["weights"])
        self._cells = {name: self._read(name, column) for name, column in self.columns.items()}
        if not self.columns.keys() & CONTENT:
            self._read_features(
                table.drop(columns=[*filter(None, found.values()), *scores.values()])
            )

    def _read(self, name: str, column: "pd.Series[Any]") -> Any:
        if name == "precision":
            shares = numbers(texts(column, lambda v: v.str.rstrip("% ")), missing=MISSING)
            return shares.mask(shares > 1, shares / 100).to_numpy()
        if name == "weights" and self.long:
            if (empty := column.isna()).any():
                refuse(column, empty, "is not a weight. Give a number, or remove the row.")
            return numbers(column).to_numpy()
        return _floats(column) if name in ("baseline", "position") else column.to_numpy(object)

    def _read_features(self, rest: pd.DataFrame) -> None:
        """A column of weights for each feature, as a DataFrame of SHAP values is saved."""
        rest = rest.drop(columns="column 1", errors="ignore")  # an unnamed index
        try:
            weights = np.column_stack([numbers(rest[name]).fillna(0) for name in rest])
        except ValueError as error:
            raise StudyError(
                f"{self.name} needs a column 'weights', 'rule' or 'explanation', or a column of "
                "numbers for each feature."
            ) from error
        self._cells |= {"weights": weights, "words": [list(rest)] * len(rest)}

    def groups(self) -> dict[tuple[str, str], Ints]:
        """Each explanation's rows, by its item's text (or else id) and its class (or '')."""
        keys = pd.DataFrame(
            {name: texts(self.columns[name]) for name in ("text", "id") if name in self.columns}
        )
        if (empty := keys.iloc[:, 0].isna()).any():
            named = self.columns[keys.columns[0]]
            refuse(named, empty, "names no item. Fill it in on every row.")
        keys["class"] = texts(self.columns["class"]) if "class" in self.columns else ""
        groups: dict[tuple[str, str], Ints] = {}
        found: Any = keys.astype("str").fillna("").groupby(list(keys), sort=False).indices
        # Data often holds a text twice. Its lowest id is used, whatever the order of the rows.
        for (name, *_, explained), rows in sorted(found.items()):
            if self._has_content(rows[0]):
                groups.setdefault((name, explained), rows)
        return groups

    def _has_content(self, row: int) -> bool:
        return any(self._cell(name, row) is not None for name in CONTENT)

    def _cell(self, name: str, row: int) -> Any:
        cell = self._cells[name][row] if name in self._cells else None
        return None if pd.isna(cell) is True else cell

    def place(self, rows: Ints) -> str:
        return f"{self.name}, row {self.rows[rows[0]]}"

    def given(self, rows: Ints) -> Given:
        first = self._row(rows[0])
        if not self.long:
            if other := next((r for r in rows[1:] if repr(self._row(r)) != repr(first)), None):
                raise StudyError(
                    f"row {self.rows[other]} explains it too. Keep one of the two or, for a row "
                    "for each word, add a column 'word'."
                )
            return Given(**first)
        if "position" in self._cells:
            rows = rows[np.argsort(self._cells["position"][rows], kind="stable")]
            first["position"] = self._cells["position"][rows]
        words = [self._cell("words", row) or "" for row in rows]
        return replace(Given(**first), words=words, weights=self._cells["weights"][rows])

    def _row(self, row: int) -> dict[str, Any]:
        cells = {field.name: self._cell(field.name, row) for field in fields(Given)}
        separators = {
            "weights": r"\s*[;|]\s*|,\s+|\s+|,",
            "words": r"\s*\|\s*|\s+",
            "rule": CONDITIONS,
        }
        for name, separator in separators.items():
            if cells[name] is not None and (name == "rule" or not self.long):
                cells[name] = as_list(cells[name], separator)
        return cells

    def scores(self, rows: Ints) -> dict[str, float]:
        known = {name: v[rows][~np.isnan(v[rows])] for name, v in self._scores.items()}
        return {name: float(values[0]) for name, values in known.items() if len(values)}


def _column(table: pd.DataFrame, names: tuple[str, ...]) -> str | None:
    return next(filter(None, (find_column(table, name, required=False) for name in names)), None)


def _floats(column: "pd.Series[Any]") -> Any:
    return numbers(column, missing=MISSING).to_numpy()


def _single(weights: "pd.Series[Any]") -> bool:
    """Whether cells hold one number each, and not lists."""
    cells = weights.dropna().iloc[:100]
    return sum(map(is_list, cells)) < len(cells) / 2 or not len(cells)
