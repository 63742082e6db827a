"""Tables: parts are features, and an absent feature takes a training row's value."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from secondguess.study_design.inputs import Input, Row
from secondguess.study_design.spaces.base import Batch, Floats, Ints, Mask, Swaps
from secondguess.study_design.spaces.features import Feature
from secondguess.study_design.spaces.network import fit_network


class TableSpace:
    """Rows are held as codes: each feature's position in its list of shown values."""

    absence = 1.0

    def __init__(self, features: Sequence[Feature], train: pd.DataFrame) -> None:
        self.features = tuple(features)
        self.names = tuple(feature.name for feature in features)
        self.train = self.encode(train)
        self.donors = len(self.train)

    @cached_property
    def swaps(self) -> Swaps:
        from secondguess.study_design.swaps.rows import RowSwaps

        return RowSwaps(self.features, self.train)

    def encode(self, rows: pd.DataFrame) -> Ints:
        return np.column_stack([feature.encode(rows[feature.column]) for feature in self.features])

    def _codes(self, inputs: Sequence[Row]) -> Ints:
        codes = [f.code[p] for row in inputs for f, p in zip(self.features, row.parts, strict=True)]
        return np.array(codes, dtype=np.intp).reshape(len(inputs), len(self.features))

    def _frame(self, codes: Ints) -> pd.DataFrame:
        columns = zip(self.features, codes.T, strict=True)
        return pd.DataFrame({f.column: f.values.array.take(c) for f, c in columns}, copy=False)

    def show(self, rows: pd.DataFrame) -> list[Input]:
        columns = zip(self.features, self.encode(rows).T, strict=True)
        shown = zip(*([f.shown[code] for code in codes] for f, codes in columns), strict=True)
        return [Row(names=self.names, parts=parts) for parts in shown]

    def raw(self, inputs: Sequence[Row]) -> pd.DataFrame:
        return self._frame(self._codes(inputs))

    def original(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[[feature.column for feature in self.features]].reset_index(drop=True)

    def masked(self, shown: Row, keep: Mask, donors: Ints) -> pd.DataFrame:
        return self._frame(np.where(keep, self._codes([shown]), self.train[donors]))

    @cached_property
    def _sorted(self) -> Any:
        """In small numbers, column by column, since it is read at random."""
        return np.asfortranarray(np.sort(self.train, axis=0), np.int16)

    def neighbours(self, shown: Row, draws: Floats) -> tuple[pd.DataFrame, Mask, Floats]:
        codes = np.take_along_axis(self._sorted, (draws[:, 1:] * self.donors).astype(np.intp), 0)
        same = codes == self._codes([shown])
        return self._frame(codes), same, np.sqrt(1 - same.mean(axis=1)) / 0.75

    def vectors(self, batch: Batch) -> Any:
        return self._one_hot(self.encode(pd.DataFrame(batch)))

    def _one_hot(self, codes: Ints) -> Any:
        starts = np.cumsum([0, *(len(feature.shown) for feature in self.features)])
        count, width = codes.shape
        places = ((codes + starts[:-1]).ravel(), np.arange(count + 1) * width)
        return sparse.csr_matrix((np.full(codes.size, width**-0.5), *places), (count, starts[-1]))

    def network(self, labels: Ints, seed: int) -> Any:
        fitted = fit_network(self._one_hot(self.train), labels, seed, steps=2000)
        return make_pipeline(FunctionTransformer(self.vectors), fitted)
