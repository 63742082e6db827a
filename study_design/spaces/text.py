"""Texts: parts are words, and an absent word is dropped."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from secondguess.study_design.inputs import PART, Input, Text
from secondguess.study_design.spaces.base import Batch, Floats, Ints, Mask, Swaps
from secondguess.study_design.spaces.network import fit_network


def _terms(**options: Any) -> Any:
    return TfidfVectorizer(token_pattern=PART.pattern, max_features=50_000, **options)


class TextSpace:
    donors = 1
    absence = 0.5

    def __init__(self, column: str, train: pd.DataFrame) -> None:
        self.column = column
        self.train = self.original(train)

    @cached_property
    def swaps(self) -> Swaps:
        from secondguess.study_design.swaps.words import WordSwaps

        return WordSwaps(self.train)

    @cached_property
    def _words(self) -> Any:
        return _terms().fit(self.train)

    def show(self, rows: pd.DataFrame) -> list[Input]:
        return [Text.split(text) for text in self.original(rows)]

    def raw(self, inputs: Sequence[Text]) -> list[str]:
        return [shown.plain for shown in inputs]

    def original(self, rows: pd.DataFrame) -> list[str]:
        return [str(text) for text in rows[self.column]]

    def masked(self, shown: Text, keep: Mask, donors: Ints) -> list[str]:
        present = [gap + part for gap, part in zip(shown.gaps, shown.parts, strict=False)]
        # Without the slash, "good/bad" must stay two words.
        absent = ["" if gap else " " for gap in shown.gaps[1:-1]] + [""]
        pieces = np.where(keep, np.array(present, dtype=object), np.array(absent, dtype=object))
        return ["".join(row) + shown.gaps[-1] for row in pieces.tolist()]

    def neighbours(self, shown: Text, draws: Floats) -> tuple[list[str], Mask, Floats]:
        keep = draws[:, 1:] < draws[:, :1]
        cosine = np.sqrt(keep.mean(axis=1))
        return self.masked(shown, keep, np.zeros(len(keep), np.intp)), keep, (1 - cosine) / 0.25

    def vectors(self, batch: Batch) -> Any:
        return self._words.transform(batch)

    def network(self, labels: Ints, seed: int) -> Any:
        terms = _terms(binary=True)
        fitted = fit_network(terms.fit_transform(self.train), labels, seed, steps=100)
        return make_pipeline(terms, fitted)
