"""The keyword metric of Kapteijns (2023), and the words that it is computed on."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

from secondguess.analysis.metrics.matching import Matcher
from secondguess.study_design.errors import StudyError
from secondguess.study_design.tokens import whole_words


def keyword_quality(
    words: Iterable[str],
    relevance: Iterable[float],
    keywords: Iterable[str],
    *,
    wordnet: bool = True,
) -> float:
    """From 0 to 1, how well an explanation picks out the keywords of the predicted class.

    `relevance` has one number for each word, positive towards that class. Without `wordnet`,
    only listed words and their inflections are keywords.
    """
    if isinstance(keywords, str | dict):
        raise StudyError("Give `keywords` as the predicted class's list, such as ['superb'].")
    kept, weights = clean(words, relevance)
    if not kept:
        raise StudyError("The explanation has no words apart from padding. Give at least one.")
    return quality(weights, _matcher(tuple(keywords), wordnet).match(kept).keyword)


def quality(relevance: Sequence[float], is_keyword: Sequence[bool]) -> float:
    if count := sum(is_keyword):
        chosen = selected(relevance)
        hits = sum(is_keyword[i] for i in chosen)
        return hits**2 / (count * len(chosen)) if chosen else 0.0
    low, high = min(relevance), max(relevance)
    if low == high:
        return 1.0
    scaled = [(r - low) / (high - low) for r in relevance]
    mean = sum(scaled) / len(scaled)
    deviation = math.dist(scaled, [mean] * len(scaled)) / math.sqrt(len(scaled))
    return max(0.0, 1 - 2 * deviation)


def selected(relevance: Sequence[float]) -> list[int]:
    """The positions whose relevance lies in the top 40% of its range."""
    high = max(relevance)
    threshold = high - 0.4 * (high - min(relevance))
    return [i for i, r in enumerate(relevance) if r > threshold]


def clean(words: Iterable[str], relevance: Iterable[float]) -> tuple[list[str], list[float]]:
    """Someone's tokens as words: padding is left out, and the pieces of a word are added up."""
    if isinstance(words, str):
        raise StudyError("Give the words as a list, with one for each relevance.")
    try:
        tokens, weights = [str(word).strip() for word in words], list(map(float, relevance))
    except (TypeError, ValueError) as error:
        raise StudyError(f"Give a list of words, and one number for each ({error}).") from error
    if len(tokens) != len(weights):
        raise StudyError(
            f"There are {len(tokens)} words but {len(weights)} relevances. Give one for each word."
        )
    tokens, weights = whole_words(tokens, weights)
    if not math.isfinite(sum(weights)):
        raise StudyError("A relevance is missing or infinite. Give a number for each word.")
    return tokens, weights


@lru_cache(maxsize=16)
def _matcher(keywords: tuple[str, ...], similar: bool) -> Matcher:
    matcher = Matcher(map(str, keywords), similar=similar)
    if not matcher.keywords:
        raise StudyError("The keyword list is empty. List at least one word.")
    return matcher
