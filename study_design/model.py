"""Any model as one checked function from inputs to class probabilities."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from secondguess.study_design.errors import StudyError
from secondguess.study_design.functions import Function
from secondguess.study_design.labels import Labels
from secondguess.study_design.settings.design import Model as ModelSettings
from secondguess.study_design.spaces.base import Batch, Floats, Ints

BATCH = 10_000
# Batched float32 arithmetic differs by less than this from one batch to another.
NOISE = 1e-3


@dataclass(frozen=True)
class HuggingFace:
    """Travels to workers as a name, and loads once in each."""

    name: str

    @cache  # noqa: B019 (the model is meant to stay loaded)
    def load(self) -> Any:
        try:
            from transformers import pipeline

            return pipeline("text-classification", self.name)
        except (ImportError, OSError, ValueError) as error:
            raise StudyError(
                f"The Hugging Face model '{self.name}' did not load ({error}). Check its name, "
                "and that `transformers` and `torch` are installed."
            ) from error


def named(folder: Path, settings: ModelSettings) -> Function | HuggingFace | None:
    """The model that `study.toml` names."""
    if settings.huggingface:
        local = folder / settings.huggingface
        return HuggingFace(str(local.resolve()) if local.is_dir() else settings.huggingface)
    return Function.find(folder, settings.predict) if settings.predict else None


@dataclass(frozen=True)
class Interface:
    """How to call a model, and what it says of its own classes and columns."""

    predict: Callable[[Batch], Any]
    classes: Sequence[object] | None = None
    columns: Sequence[str] | None = None
    estimator: Any = None

    def categories(self) -> dict[str, Sequence[Any]]:
        """The values that a scikit-learn pipeline's encoders know, by column."""
        return dict(_categories(self.estimator, self.columns or ()))


def _categories(step: Any, columns: Sequence[Any]) -> Iterator[tuple[str, Sequence[Any]]]:
    step = getattr(step, "best_estimator_", step)
    columns = getattr(step, "feature_names_in_", columns)
    if len(known := getattr(step, "categories_", ())) == len(columns):
        yield from zip(columns, known, strict=True)
    for _, inner in getattr(step, "steps", ()):
        yield from _categories(inner, columns)
        # Only an imputer is sure to hand on the columns as they came.
        if not hasattr(inner, "statistics_"):
            break
    for _, inner, _ in getattr(step, "transformers_", ()):
        yield from _categories(inner, ())


def interface(source: Any) -> Interface:
    model = source.load() if isinstance(source, Function | HuggingFace) else source
    if hasattr(model, "predict_proba"):
        classes, columns = (getattr(model, a, None) for a in ("classes_", "feature_names_in_"))
        columns = None if columns is None else list(columns)
        return Interface(model.predict_proba, classes, columns, model)
    if hasattr(model, "tokenizer") and hasattr(model, "task"):
        names = [name for _, name in sorted(model.model.config.id2label.items())]

        def predict(texts: Batch) -> list[list[float]]:
            # Each text once, and in order of length, so that batches need little padding.
            distinct = sorted(set(map(str, texts)), key=lambda text: (len(text), text))
            answers = model(distinct, top_k=None, truncation=True, batch_size=32)
            scores = ({one["label"]: one["score"] for one in answer} for answer in answers)
            found = dict(zip(distinct, scores, strict=True))
            return [[found[str(text)][name] for name in names] for text in texts]

        return Interface(predict, names)
    if not callable(model):
        raise StudyError(
            f"The model is a {type(model).__name__}, which gives no probabilities. "
            "Give a function, or a fitted estimator that has predict_proba."
        )
    return Interface(model)


@dataclass(frozen=True)
class Model:
    source: Any
    # For each of the study's classes, its column in the source's output.
    order: tuple[int, ...]

    def __call__(self, batch: Batch) -> Floats:
        parts = [self._ask(batch[i : i + BATCH]) for i in range(0, len(batch), BATCH)]
        return np.concatenate([np.empty((0, len(self.order))), *parts])[:, self.order]

    def _ask(self, batch: Batch) -> Floats:
        answer, _ = _call(self.source, batch)
        if answer.shape != (len(batch), len(self.order)):
            raise StudyError(
                f"For {len(batch)} inputs and {len(self.order)} classes the model returned the "
                f"shape {answer.shape}. Return a row for each input and a column for each class."
            )
        sound = (answer >= -NOISE).all(axis=1) & (abs(answer.sum(axis=1) - 1) < 10 * NOISE)
        if not sound.all():
            raise StudyError(
                f"The model returned {answer[~sound][0].round(3).tolist()}, which are not "
                "probabilities that add up to 1. If they are logits, apply a softmax."
            )
        return answer


def _call(source: Any, batch: Batch) -> tuple[Floats, list[Any]]:
    """The model's numbers, and the names of their columns if it gives any."""
    try:
        answer = interface(source).predict(batch.copy())
        numbers = np.asarray(answer)
    except Exception as error:
        given = "texts" if isinstance(batch, list) else f"rows of {', '.join(batch.columns)}"
        if isinstance(batch, list) and not all(text.strip() for text in batch):
            given += ", some of them emptied by leaving words out,"
        raise StudyError(
            f"The model failed on {len(batch)} {given} with {error!r}. It must take them as "
            f"a {type(batch).__name__}, and return class probabilities."
        ) from error
    try:
        names = [name for name in getattr(answer, "columns", ()) if isinstance(name, str)]
        return numbers.astype(float), names
    except (TypeError, ValueError) as error:
        raise StudyError(
            f"The model returned {numbers.ravel()[:3].tolist()!r:.100}, and not numbers. Return "
            "each class's probability, as `predict_proba` does, and not the predicted class."
        ) from error


def checked(
    source: Any, listed: Sequence[object] | None, labels: Labels, probe: Batch, truth: Ints
) -> Model:
    """The model, once its output's shape, class order and repeatability have been tried."""
    own = interface(source).classes
    if own is None and (headed := _call(source, probe)[1]):
        own = None if None in map(labels.find, headed) else headed
    names = listed or (labels.classes if own is None else list(own))
    found = [*range(len(names))] if names is labels.classes else [*map(labels.find, names)]
    if len(found) != len(labels.classes) or set(found) != set(range(len(found))):
        raise StudyError(
            f"The model's classes ({', '.join(map(str, names))}) are not the data's "
            f"({', '.join(labels.classes)}). List the data's in `classes` under [model], "
            "in the order of the model's columns."
        )
    model = Model(source, tuple(found.index(i) for i in range(len(found))))
    first, half = model(probe), len(probe) // 2
    again = np.concatenate([model(probe[:half]), model(probe[half:][::-1])[::-1]])
    if not np.allclose(first, again, atol=NOISE):
        raise StudyError(
            "The model gave other probabilities when asked again in another order. Turn off "
            "dropout and sampling, and make each answer independent of the rest of its batch."
        )
    _check_order(model, first.argmax(axis=1), truth, labels.classes)
    return model


def _check_order(model: Model, said: Ints, truth: Ints, classes: Sequence[str]) -> None:
    counts = np.zeros((len(classes),) * 2)
    np.add.at(counts, (said, truth), 1)
    recall = counts / np.maximum(counts.sum(axis=0), 1)
    _, best = linear_sum_assignment(recall, maximize=True)
    now, then = np.trace(counts), counts[range(len(classes)), best].sum()
    # Three standard errors, so that a weak model in the right order is let through.
    if then - now > 3 * np.sqrt(len(truth)):
        order = [classes[best[i]] for i in np.argsort(model.order)]
        raise StudyError(
            f"The model's classes seem to be in another order: it is right on {now:.0f} of "
            f"{len(truth)} rows, but on {then:.0f} with `classes = {order}` under [model]."
        )


def absent(batch: Batch) -> Floats:
    raise StudyError(
        "This needs the model, but the study has only its recorded outputs. Add [model] and "
        "remove `output`, or use explanations from a file and edits of your own."
    )


def outputs(probabilities: Floats) -> Ints:
    """The class with the highest probability; -1 for a tie, which nobody could predict."""
    ranked = np.sort(probabilities, axis=1)
    return np.where(ranked[:, -1] - ranked[:, -2] < NOISE, -1, probabilities.argmax(axis=1))
