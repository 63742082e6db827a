"""A first draft of each class's keywords, from the training examples alone."""

from collections import Counter

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from secondguess.study_design.errors import StudyError
from secondguess.study_design.inputs import Row
from secondguess.study_design.subject import Subject

SOURCE = "suggested automatically from the training data"
LEAST_Z = 2.0
SMOOTHING = 1.0


def suggest_keywords(subject: Subject, count: int = 40) -> pd.DataFrame:
    """Up to `count` words that most surely go with each true class, or a third of the features."""
    if not subject.train:
        raise StudyError(
            "The study has no training examples, and keywords are never drawn from its items. "
            "Ask an expert for a list, or mark training rows with `split` under [data]."
        )
    terms: dict[str, str] = {}
    counts: list[Counter[str]] = [Counter() for _ in subject.classes]
    table = isinstance(subject.train[0], Row)
    for shown, label in zip(subject.train, subject.labels, strict=True):
        parts = [part.lower() for part in shown.labels]
        terms.update(zip(parts, shown.terms if table else parts, strict=True))
        counts[label].update(set(parts))
    count = min(count, -(-len(set(terms.values())) // 3)) if table else count
    seen = pd.DataFrame(counts).fillna(0).T.sort_index()
    seen = seen.loc[[p for p in seen.index if p not in ENGLISH_STOP_WORDS and _has_letters(p)]]
    sizes = np.bincount(subject.labels, minlength=len(counts))
    rows = []
    for i, name in enumerate(subject.classes):
        z = _log_odds_z(seen[i], sizes[i], seen.sum(axis=1) - seen[i], sizes.sum() - sizes[i])
        best = z[z >= LEAST_Z].sort_values(ascending=False, kind="stable").index
        rows += [(name, term, SOURCE) for term in [*dict.fromkeys(map(terms.get, best))][:count]]
    if not rows:
        raise StudyError("No word or feature clearly goes with a class. Ask an expert for a list.")
    return pd.DataFrame(rows, columns=["class", "keyword", "source"])


def _log_odds_z(
    inside: "pd.Series[float]", size: int, outside: "pd.Series[float]", rest: int
) -> "pd.Series[float]":
    """The log odds ratio of holding a part, over its standard error."""
    a, b, c, d = (n + SMOOTHING for n in (inside, size - inside, outside, rest - outside))
    return pd.Series(np.log(a * d / (b * c)) / np.sqrt(1 / a + 1 / b + 1 / c + 1 / d))


def _has_letters(part: str) -> bool:
    return any(map(str.isalpha, part))
