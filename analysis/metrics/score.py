"""The automatic metrics for anyone's explanations, with no study."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from secondguess.analysis.metrics.definitions import FREE, Case, Metric, evaluate
from secondguess.analysis.metrics.keyword import clean
from secondguess.analysis.metrics.libraries import Attribution, from_lime, from_shap
from secondguess.analysis.metrics.lists import Lists
from secondguess.analysis.metrics.tables import LAYOUTS, Named, from_file, from_table
from secondguess.study_design.errors import StudyError, suggest

log = logging.getLogger(__name__)


def score(
    explanations: Any,
    keywords: str | os.PathLike[str] | Mapping[Any, Iterable[str]] | Iterable[str],
    *,
    outputs: Any = None,
    classes: Iterable[Any] = (),
    wordnet: bool = True,
    metrics: Mapping[str, Metric] | None = None,
) -> pd.DataFrame:
    """A row for each explanation: id, class, has_keywords and a `score_NAME` for each metric.

    `explanations`: a file, a DataFrame, a list of records, or shap's or lime's objects.
    `keywords`: a file, a list for each class, or one list for all.
    `outputs`: the predicted class of each explanation, or of all, where they do not record it.
    `classes`: the classes' names, in the model's order, for shap's and lime's objects.
    `metrics`: your own, by name. Each takes a `Case`, with its `words` and `relevance`.
    """
    named = list(_explanations(explanations, outputs, list(map(str, classes))))
    if not named:
        raise StudyError("There are no explanations to score. Give at least one.")
    predicted = sorted({case.output or "" for _, case in named})
    if isinstance(keywords, str | os.PathLike):
        lists = Lists.read(Path(keywords), predicted)
    else:
        lists = Lists.of(keywords)
    lists.similar = wordnet
    if taken := FREE.keys() & (metrics or {}):
        raise StudyError(f"There is a metric called '{min(taken)}' already. Rename yours.")
    every = {**FREE, **(metrics or {})}
    about, scores = [], []
    for name, given in named:
        try:
            case = _matched(given, lists)
            scores.append(evaluate(case, every) if case.words else {})
        except StudyError as error:
            raise StudyError(f"Explanation {name['id']}: {error}") from error
        found = any(case.matches.keyword) if case.matches else False
        about.append({**name, "class": case.output, "has_keywords": found})
    if not any(scores):
        raise StudyError("The explanations have no words apart from padding. Give their words.")
    if unused := lists.others(predicted):
        log.warning("No explanation is of the class %s, which has keywords.", ", ".join(unused))
    table = pd.DataFrame(scores, columns=list(every), dtype=float).dropna(axis=1, how="all")
    return pd.DataFrame(about).join(table.add_prefix("score_"))


def _matched(case: Case, lists: Lists) -> Case:
    matcher = lists.matcher(case.output, case.table)
    if matcher is None and case.output is None:
        raise StudyError(
            "its predicted class is not given, but the keywords differ by class. Add a `class` "
            "column (in Python, `outputs=`), or give one list for all classes."
        )
    if matcher is None:
        raise StudyError(
            f"there are no keywords for its class, '{case.output}'. List some, or rename the class "
            f"(in Python, `classes=`). {suggest(str(case.output), lists.keywords)}"
        )
    words, relevance = clean(case.words, case.relevance)
    return Case(words, relevance, case.output, case.table, matcher.match(words))


def _explanations(given: Any, outputs: Any, classes: Sequence[str]) -> Iterator[Named]:
    if isinstance(given, str | os.PathLike):
        return _with_outputs(from_file(Path(given)), outputs)
    if isinstance(given, pd.DataFrame):
        return _with_outputs(from_table(given), outputs)
    single = hasattr(given, "base_values") or isinstance(given, Mapping) or not np.iterable(given)
    objects = [given] if single else list(given)
    if objects and all(isinstance(one, Mapping) for one in objects):
        return _with_outputs(from_table(pd.DataFrame(objects)), outputs)
    found = [attribution for one in objects for attribution in _attributions(one)]
    pairs = zip(found, _each(outputs, len(found)), strict=True)
    return (({"id": i}, one.case(output, classes)) for i, (one, output) in enumerate(pairs, 1))


def _attributions(explanation: Any) -> Iterable[Attribution]:
    if hasattr(explanation, "local_exp"):
        return [from_lime(explanation)]
    if hasattr(explanation, "base_values"):
        return from_shap(explanation)
    raise StudyError(
        f"A {type(explanation).__name__} is not a shap or lime Explanation, a file or a table. "
        + LAYOUTS
    )


def _with_outputs(named: Iterable[Named], outputs: Any) -> Iterator[Named]:
    named = list(named)
    for (name, case), output in zip(named, _each(outputs, len(named)), strict=True):
        if output is not None:
            case.output = str(output)
        yield name, case


def _each(outputs: Any, count: int) -> list[Any]:
    found = list(outputs) if np.ndim(outputs) else [outputs] * count
    if len(found) != count:
        raise StudyError(f"There are {count} explanations but {len(found)} outputs. Give one each.")
    return found
