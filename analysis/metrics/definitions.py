"""The automatic metrics, after Kapteijns (2023). A new one is one function under `@metric`.

A metric takes a `Case`, and returns a number, or None where it does not apply.
"""

import math
import string
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from operator import mul
from statistics import correlation, fmean

import numpy as np
import pandas as pd

from secondguess.analysis.metrics.keyword import quality, selected
from secondguess.analysis.metrics.matching import Matches
from secondguess.analysis.metrics.probe import Probe
from secondguess.study_design.errors import StudyError


@dataclass(slots=True)
class Case:
    """One explanation: a relevance for each word or feature, positive towards the output."""

    words: Sequence[str]
    relevance: Sequence[float]
    output: str | None = None
    table: bool = False
    matches: Matches | None = None  # None without a keyword list
    probe: Probe | None = None  # None without a model

    def weighted(self, values: Sequence[float]) -> float | None:
        """Σ r × value, where r is the relevance over the sum of absolute relevances."""
        total = sum(map(abs, self.relevance))
        return sum(map(mul, self.relevance, values)) / total if total else None


Metric = Callable[[Case], float | None]
FREE: dict[str, Metric] = {}
# These cost model calls, so they are computed on request.
COSTLY: dict[str, Metric] = {}


def metric(group: dict[str, Metric]) -> Callable[[Metric], Metric]:
    return lambda function: group.setdefault(function.__name__, function)


def evaluate(case: Case, metrics: Mapping[str, Metric]) -> dict[str, float]:
    scores = {}
    for name, function in metrics.items():
        value: object = function(case)
        if value is None:
            continue
        if not isinstance(value, float | Real | np.bool_) or math.isinf(value):
            raise StudyError(f"The metric {name} gave {value!r:.60}. Return a number, or None.")
        if not math.isnan(value):
            scores[name] = float(value)
    return scores


@metric(FREE)
def keyword(case: Case) -> float | None:
    return quality(case.relevance, case.matches.keyword) if case.matches else None


@metric(FREE)
def keyword_listed(case: Case) -> float | None:
    return quality(case.relevance, case.matches.listed) if case.matches else None


@metric(FREE)
def punctuation(case: Case) -> float | None:
    """The share of all weight, of either sign, that lies on punctuation."""
    sizes = list(map(abs, case.relevance))
    if case.table or not any(sizes):
        return None
    return float(sum(map(mul, sizes, map(_is_punctuation, case.words))) / sum(sizes))


@metric(FREE)
def realism(case: Case) -> float | None:
    return case.weighted(case.matches.similarity) if case.matches else None


@metric(FREE)
def compactness(case: Case) -> float | None:
    count = len(selected(case.relevance))
    return max(0.0, 1.25 - 0.25 * count) if count else 0.0


@metric(FREE)
def distinctiveness(case: Case) -> float | None:
    if case.probe is None or not case.probe.training.inputs:
        return None
    rarity, labels = case.probe.training.rarity, case.probe.item.input.labels
    return case.weighted([rarity.get(label.casefold(), 1.0) for label in labels])


@metric(COSTLY)
def fidelity(case: Case) -> float | None:
    if case.probe is None:
        return None
    shares = case.probe.replaced([i for i, r in enumerate(case.relevance) if r])
    return case.weighted([shares.get(i, 0.0) for i in range(len(case.words))])


@metric(COSTLY)
def contrast(case: Case) -> float | None:
    return case.weighted(case.probe.removed()) if case.probe else None


@metric(COSTLY)
def stability_weights(case: Case) -> float | None:
    return _stability(case, _pearson)


@metric(COSTLY)
def stability_ranks(case: Case) -> float | None:
    return _stability(case, lambda *pair: _pearson(*(pd.Series(r).rank().tolist() for r in pair)))


@metric(COSTLY)
def stability_selected(case: Case) -> float | None:
    return _stability(case, _tanimoto)


def _stability(
    case: Case, agreement: Callable[[Sequence[float], Sequence[float]], float]
) -> float | None:
    if case.probe is None or not selected(case.relevance):
        return None
    found = [agreement(case.relevance, other) for other in case.probe.neighbours]
    return fmean(found) if found else None


def _pearson(ours: Sequence[float], theirs: Sequence[float]) -> float:
    # A neighbour that singles out nothing agrees with nothing.
    return correlation(ours, theirs) if min(theirs) < max(theirs) else 0.0


def _tanimoto(ours: Sequence[float], theirs: Sequence[float]) -> float:
    a, b = set(selected(ours)), set(selected(theirs))
    return len(a & b) / len(a | b)


@lru_cache(maxsize=200_000)
def _is_punctuation(word: str) -> bool:
    return all(c in string.punctuation or unicodedata.category(c)[0] == "P" for c in word)
