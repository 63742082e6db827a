"""shap's and lime's explanation objects, turned towards the class that the model predicted.

Neither library is imported: the objects are read by their attributes.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from secondguess.analysis.metrics.definitions import Case
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.inputs import PART


@dataclass(frozen=True)
class Attribution:
    """A library's weights for each class that it explained, keyed by the class's position."""

    words: list[str]
    weights: dict[int, Any]
    table: bool
    classes: list[str]
    predicted: int | None
    # The class that a lone set of weights is named for, where its position is not known.
    towards: str | None = None

    def case(self, output: Any, classes: Sequence[str]) -> Case:
        """`output` and `classes`, where given, override what the library recorded."""
        names = list(classes) or self.classes
        weights = self.weights
        if self.towards is not None:
            if not names and self.towards == str(output):
                names = [self.towards]
            weights = {names.index(self.towards) if self.towards in names else 1: weights[1]}
        position = self.predicted if output is None else _position(output, names)
        if position is None or not names:
            raise StudyError(
                "These shap values explain one output, so they do not say what was predicted. "
                "Pass `outputs=` with each predicted class and `classes=` with both classes, the "
                "explained one last; or explain the probabilities of all classes."
            )
        if len(names) <= max(position, *weights):
            raise StudyError("`classes` names too few classes. List all, in the model's order.")
        if position in weights:
            relevance = weights[position]
        elif len(names) == 2:
            relevance = -weights[1 - position]
        else:
            raise StudyError(
                f"The predicted class, '{names[position]}', was not explained. "
                "Explain it: with lime, pass `top_labels=1`."
            )
        return Case(self.words, relevance.tolist(), names[position], self.table)


def _position(output: Any, names: list[str]) -> int | None:
    if str(output) in names:
        return names.index(str(output))
    if not names:
        return None
    if isinstance(output, int | np.integer | np.bool_) and 0 <= output < len(names):
        return int(output)
    raise StudyError(f"The output '{output}' is not a class. {suggest(str(output), names)}")


def from_lime(explanation: Any) -> Attribution:
    """Words that lime left out of its short list have no weight."""
    if explanation.mode != "classification":
        raise StudyError("This lime explanation is of a regression. Explain a classifier.")
    mapper = explanation.domain_mapper
    table = not hasattr(mapper, "indexed_string")
    if table:  # lime writes a category as "name=value"
        words = [
            name.partition("=")[0] if i in mapper.categorical_features else name
            for i, name in enumerate(mapper.feature_names)
        ]
        features = list(range(len(words)))
    else:
        text = mapper.indexed_string
        places = sorted((p, i) for i, at in enumerate(text.positions) for p in np.ravel(at))
        words, features = [text.word(i) for _, i in places], [i for _, i in places]
    found = {int(label): dict(pairs) for label, pairs in explanation.local_exp.items()}
    weights = {label: np.array([w.get(i, 0.0) for i in features]) for label, w in found.items()}
    classes = list(map(str, explanation.class_names))
    return Attribution(words, weights, table, classes, int(np.argmax(explanation.predict_proba)))


def from_shap(explanation: Any) -> Iterator[Attribution]:
    """One explanation, or a batch. The arrays are read directly, as shap's slicing is slow."""
    values, data, base = explanation.values, explanation.data, explanation.base_values
    names, outputs = explanation.feature_names, explanation.output_names
    if data is None or hasattr(data, "toarray"):
        raise StudyError("Give the shap explanation its inputs as `data`, in a dense array.")
    data = data.to_numpy() if hasattr(data, "to_numpy") else data
    if len(data) and np.ndim(data[0]) == 0:
        values, data, base = [values], [data], [base]
    shared = names is not None and len(names) > 0 and np.ndim(names[0]) == 0
    for i, parts in enumerate(data):
        weights = np.array(values[i], dtype=float)
        # For a text, shap names each feature after its token.
        table = not all(isinstance(part, str) for part in parts) or (
            shared and [part.strip() for part in parts] != [str(name).strip() for name in names]
        )
        if table and not shared:
            raise StudyError("Give the shap explanation its `feature_names`.")
        start = base[i] if np.ndim(base) else base
        total = weights.sum(axis=0) + (0 if start is None else start)
        words, weights = (list(map(str, names)), weights) if table else _words(parts, weights)
        if weights.ndim == 1 or weights.shape[1] == 1:
            towards = str(np.ravel(outputs)[0]) if outputs is not None else ""
            yield Attribution(words, {1: weights.ravel()}, table, [], None, towards)
        else:
            given = range(len(total)) if outputs is None else outputs
            classes = [str(name).removeprefix("Output ") for name in given]
            yield Attribution(words, dict(enumerate(weights.T)), table, classes, total.argmax())


def _words(tokens: Sequence[str], weights: Any) -> tuple[list[str], Any]:
    """shap cuts a text into "isn'" and "t ", or into word pieces. Shapley values add up."""
    text = "".join(tokens)
    if " " not in text:
        return list(tokens), weights
    parts = list(PART.finditer(text))
    starts = [part.start() for part in parts]
    offsets = list(accumulate(map(len, tokens), initial=0))
    rows: dict[int, int] = {}  # the first token of each part that any token begins in
    for row, token in enumerate(tokens):
        if token.strip():
            rows.setdefault(bisect_right(starts, offsets[row] + _lead(token)) - 1, row)
        else:
            weights[row] = 0
    return [parts[part][0] for part in rows], np.add.reduceat(
        weights, np.array([*rows.values()], int)
    )


@lru_cache(maxsize=200_000)
def _lead(token: str) -> int:
    """Where a token's word starts, or else its first symbol."""
    return next((i for i, c in enumerate(token) if c.isalnum()), token.find(token.strip()))
