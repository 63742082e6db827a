"""An explanation as a researcher gives it, and the views that it becomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from secondguess.explainers.base import Context, Views, rounded
from secondguess.explainers.own import alignment
from secondguess.study_design.columns import key
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.inputs import Input, Text
from secondguess.study_design.materials import Item
from secondguess.study_design.views import Prose, Rule, View, Weights

MOST_CHARACTERS = 5000


def find_class(name: str | None, classes: Sequence[str]) -> int | None:
    """None stands for whichever class the model gives."""
    keys = [key(known) for known in classes]
    if name is not None and key(name) in keys:
        return keys.index(key(name))
    if name is None or key(name) == "output":
        return None
    raise StudyError(f"The study has no class '{name}'. {suggest(name, classes)}")


@dataclass(frozen=True)
class Given:
    """`weights` are numbers (for `words`, or else for each part), pairs, or a mapping."""

    weights: Any = None
    words: Any = None
    position: Any = None
    baseline: float | None = None
    rule: Any = None
    precision: float | None = None
    explanation: str | None = None

    def views(self, item: Item, context: Context, towards: int | None) -> Views:
        """Errors are clauses, for the caller to say where they arose."""
        views: list[View] = []
        if self.weights is not None:
            views.append(self._weights(item, context, towards))
        if self.rule is not None:
            views.append(self._rule(item.input, context))
        if text := str(self.explanation or "").strip():
            if len(text) > MOST_CHARACTERS:
                raise StudyError(f"it has over {MOST_CHARACTERS:,} characters. Shorten it.")
            views.append(Prose(text=text))
        if not views:
            raise StudyError("it is empty. Give weights, a rule or an explanation in words.")
        return tuple(views)

    def _weights(self, item: Item, context: Context, towards: int | None) -> Weights:
        names, values = self._named_weights()
        shown, size = item.input, len(item.input.parts)
        if names is None and len(values) != size and isinstance(shown, Text):
            names = shown.plain.split() if self.words is None else None
        if names is None:
            places = [[i] for i in range(size)]
        else:
            places = _places(shown, names, context, self.position)
        if len(places) != len(values):
            raise StudyError(
                f"it has {len(values)} weights for {len(places)} words or features. "
                "Give one for each, or give each weight with its name."
            )
        weights = np.zeros(size)
        for positions, value in zip(places, values, strict=True):
            np.add.at(weights, positions, value / max(len(positions), 1))
        if towards in (None, item.output):
            baseline = None if self.baseline is None else rounded(_numbers([self.baseline]))[0]
            return Weights(weights=_visible(weights), baseline=baseline)
        if len(context.classes) > 2:
            raise StudyError(
                "its weights are for another class than the model's output, and only with two "
                "classes can they be turned round. Give the weights for the output."
            )
        # The other class's baseline cannot be told without knowing the weights' scale.
        return Weights(weights=_visible(-weights))

    def _named_weights(self) -> tuple[list[str] | None, Any]:
        weights = self.weights
        weights = list(weights.items() if hasattr(weights, "items") else _listed(weights))
        if weights and all(map(_is_pair, weights)):
            return [name for name, _ in weights], _numbers([value for _, value in weights])
        names = None if self.words is None else [str(word) for word in _listed(self.words)]
        return names, _numbers(weights)

    def _rule(self, shown: Input, context: Context) -> Rule:
        names = _listed(self.rule)
        if all(isinstance(name, Integral) for name in names):
            positions = {int(name) for name in names}
        else:
            places = _places(shown, [str(name) for name in names], context)
            positions = {i for found in places for i in found}
        if not positions <= set(range(len(shown.parts))):
            raise StudyError(f"a rule's positions must be from 0 to {len(shown.parts) - 1}.")
        precision = None if self.precision is None else rounded(_numbers([self.precision]))[0]
        if not 0 <= (precision or 0) <= 1:
            raise StudyError(f"its precision is {precision}. Give a share from 0 to 1.")
        return Rule(positions=tuple(sorted(positions)), precision=precision)


def _places(
    shown: Input, names: Sequence[str], context: Context, positions: Any = None
) -> alignment.Places:
    if isinstance(shown, Text):
        exact = np.iterable(positions) and alignment.at(shown, names, list(positions))
        return exact or alignment.words(shown, names)
    columns = list(context.subject.space.raw([shown])) if context.subject else []
    return alignment.features(shown, names, [str(column) for column in columns])


def _listed(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        raise StudyError("a rule, or the words, must be a list.")
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]


def _is_pair(value: Any) -> bool:
    return (
        isinstance(value, tuple | list | np.ndarray)
        and len(value) == 2
        and isinstance(value[0], str)
    )


def _numbers(values: Sequence[Any]) -> Any:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise StudyError(f"it holds something that is not a number ({error}).") from error
    if numbers.ndim != 1 or not np.isfinite(numbers).all():
        raise StudyError("each weight must be one finite number, for one input and one class.")
    return numbers


def _visible(weights: Any) -> tuple[float, ...]:
    """Rounded to 4 decimals, or to more where a small scale, such as gradients', would vanish."""
    largest = np.abs(weights).max()
    if not 0 < largest < 0.01:
        return rounded(weights)
    return tuple((weights.round(3 - int(np.floor(np.log10(largest)))) + 0.0).tolist())
