"""A researcher's own explainer: `explain(input, predict, output)`."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.random import Generator

from secondguess.explainers.base import Method, Views, new_seed, seeded
from secondguess.explainers.own.given import Given, find_class
from secondguess.study_design import functions
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import Item

FIELDS = {field.name for field in fields(Given)}


class Function(Method):
    options = ("function", "towards")

    def prepare(self) -> None:
        self.function = functions.Function.find(self.context.folder, str(self.settings.function))
        self.towards = find_class(self.settings.towards, self.context.classes)

    def describe(self) -> str:
        return f"Explanations came from the researchers' function {self.settings.function}."

    def version(self) -> str:
        return self.function.version

    def explain(self, item: Item, rng: Generator) -> Views:
        batch = self.subject.space.raw([item.input])
        with seeded(new_seed(rng)):
            result = self.function(
                batch[0] if isinstance(batch, list) else batch, self._predict, item.output
            )
        try:
            return _given(result).views(item, self.context, self.towards)
        except StudyError as error:
            raise StudyError(
                f"{self.settings.function}, explaining “{item.input.plain[:80]}”: {error}"
            ) from error

    def _predict(self, batch: Any) -> Any:
        # shap hands over an array of texts, where a model expects a list.
        texts = isinstance(batch, np.ndarray) and batch.ndim == 1
        return self.subject.model(batch.tolist() if texts else batch)


def _given(result: Any) -> Given:
    """Text is plain language, names alone are a rule, and numbers, named or not, are weights."""
    if result is None or isinstance(result, str):
        return Given(explanation=result)
    # Words can be called 'rule' or 'weights' too, but then every value is a number.
    if isinstance(result, Mapping) and not all(map(_is_number, result.values())):
        if unknown := result.keys() - FIELDS:
            raise StudyError(
                f"'{min(map(str, unknown))}' is none of {', '.join(sorted(FIELDS))}, and a "
                "mapping of weights must hold only numbers."
            )
        return Given(**result)
    if not np.iterable(result):
        raise StudyError(
            f"it returned a {type(result).__name__}. Return weights, a rule or a string."
        )
    if hasattr(result, "items"):
        return Given(weights=result)
    listed = list(result)
    return Given(rule=listed) if all(isinstance(x, str) for x in listed) else Given(weights=listed)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number)
