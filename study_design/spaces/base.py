"""The interface that text and tables share."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from secondguess.study_design.inputs import Input

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
# What a model takes: a list of texts, or a DataFrame with the data's own columns.
Batch = list[str] | pd.DataFrame


class Swaps(Protocol):
    """Natural replacements for an input's parts."""

    description: str

    def options(self, shown: Any) -> list[tuple[str, ...]]:
        """For each part, what could stand in its place while the others stay."""

    def rough(self, shown: Any) -> list[tuple[str, ...]]:
        """More options, which may read badly. An empty one removes a word."""

    def sample(self, shown: Any, rng: np.random.Generator, count: int) -> list[Input]:
        """Up to `count` distinct natural edits, of every allowed size."""

    def possible(self, inputs: Sequence[Any]) -> Mask:
        """Which of these could occur."""


class Space(Protocol):
    # An absent word is dropped; an absent feature takes its value from a donor, a training row.
    # This is the number of donors, which is 1 where they make no difference.
    donors: int
    # The chance that a part is absent in an input "like this one", such as a rule is tried on.
    absence: float

    @property
    def swaps(self) -> Swaps: ...

    def show(self, rows: pd.DataFrame) -> list[Input]:
        """Rows of the data as participants see them."""

    def raw(self, inputs: Sequence[Any]) -> Batch:
        """Inputs as the model gets them."""

    def original(self, rows: pd.DataFrame) -> Batch:
        """Rows of the data as the model would get them outside the study."""

    def masked(self, shown: Any, keep: Mask, donors: Ints) -> Batch:
        """One variant for each row of `keep` (variants × parts), with the other parts absent."""

    def neighbours(self, shown: Any, draws: Floats) -> tuple[Batch, Mask, Floats]:
        """LIME's variants of an input, the parts that each keeps, and its distance in widths.

        `draws` are uniform, variants × (1 + parts). Sampling and kernel widths are lime's own.
        """

    def vectors(self, batch: Batch) -> Any:
        """A sparse matrix with rows of unit length (or 0), for distances and similarities."""

    def network(self, labels: Ints, seed: int) -> Any:
        """A small neural classifier, fitted to the training rows, with `predict_proba`."""
