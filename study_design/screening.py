"""Columns that would spoil a study of a table: ids, leaks, and too many to read."""

import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score, balanced_accuracy_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from secondguess.study_design.spaces.base import Ints
from secondguess.study_design.spaces.features import are_dates, describe

LEAK = 0.98
READABLE = 15
DATE = r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d\d(\d\d)?\b"


def objection(cells: "pd.Series[Any]", labels: Ints) -> str | None:
    """Why a column should be left out, if it should."""
    known = cells.dropna()
    if cells.nunique(dropna=False) < 2:
        return "never varies"
    numeric = pd.api.types.is_numeric_dtype(cells)
    if known.nunique() > max(0.9 * len(known), 20):
        if not numeric and known.astype("str").str.count(" ").mean() > 3:
            return "is free text: to study it, pass it as --text"
        if not numeric and known.astype("str").str.match(DATE).all():
            return None if are_dates(known) else "holds dates: to use it, write them as 2024-03-01"
        named = re.search(r"(?i:(^|[\W_])(id|index|key|unnamed)\b)|[a-z]I[dD]$", str(cells.name))
        counts = numeric and (known % 1 == 0).all() and np.ptp(known) < 2 * len(known)
        if named or counts or not numeric:
            return "looks like an id"
    values = cells.rank() if numeric else pd.Series(pd.factorize(cells)[0])
    guessed = cross_val_predict(
        DecisionTreeClassifier(random_state=0),
        values.to_numpy(float).reshape(-1, 1),
        labels,
        cv=KFold(min(5, len(cells)), shuffle=True, random_state=0),
    )
    return "gives the label away" if balanced_accuracy_score(labels, guessed) > LEAK else None


def most_telling(table: pd.DataFrame, labels: Ints) -> list[str]:
    """As many columns as a participant can read: those that say most about the label."""
    information = {
        name: adjusted_mutual_info_score(labels, describe(cells, "", None).encode(cells))
        for name, cells in table.items()
    }
    best = sorted(information, key=lambda name: -information[name])[:READABLE]
    return [name for name in table.columns if name in best]
