"""What is being explained: a model, with the inputs that it can get."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from secondguess.study_design.inputs import Input
from secondguess.study_design.spaces.base import Batch, Floats, Ints, Mask, Space


@dataclass(frozen=True)
class Subject:
    """`train` is a random sample of the training examples. No item is among them."""

    classes: tuple[str, ...]
    space: Space
    model: Callable[[Batch], Floats]
    train: Sequence[Input]
    labels: Ints

    def predict(self, inputs: Sequence[Input]) -> Floats:
        """Class probabilities: inputs × classes."""
        return self.model(self.space.raw(inputs))

    def predict_masked(self, shown: Input, keep: Mask, donors: Ints) -> Floats:
        """Class probabilities for the variants of `Space.masked`."""
        return self.model(self.space.masked(shown, keep, donors))


def generator(*key: object) -> np.random.Generator:
    """Random numbers that depend on `key` alone, and so on neither order nor worker count."""
    return np.random.default_rng(list(hashlib.sha256(repr(key).encode()).digest()))
