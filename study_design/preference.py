"""The preference test's questions: inputs whose explanations the keyword metric tells apart."""

from collections.abc import Sequence

import numpy as np

from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import Item

MOST_OPTIONS = 4
# Inputs explained for each question that is kept.
TRIED = 3


def halves(items: Sequence[Item], count: int) -> list[Item]:
    """The first `count` items, half with keywords and half without, as far as there are any."""
    groups = [[i for i in items if bool(i.has_keywords) == flag] for flag in (True, False)]
    ranked = sorted(
        ((rank, item) for group in groups for rank, item in enumerate(group)), key=lambda x: x[0]
    )
    return [item for _, item in ranked[:count]]


def questions(items: Sequence[Item], count: int, rng: np.random.Generator) -> tuple[Item, ...]:
    """Each keeps up to four different explanations, which are its options."""
    usable = []
    for item in items:
        arms = rng.permutation(sorted(item.explanations)).tolist()
        different = {item.explanations[arm].views: arm for arm in arms}
        if len(kept := sorted(list(different.values())[:MOST_OPTIONS])) > 1:
            usable.append(item.replace(explanations={a: item.explanations[a] for a in kept}))
    if len(usable) < count:
        raise StudyError(
            f"The preference test needs {count} inputs whose explanations differ, but there are "
            f"{len(usable)}. Add rows or methods, or lower `preference` under [items]."
        )
    return tuple(halves(sorted(usable, key=_spread, reverse=True), count))


def _spread(item: Item) -> float:
    scores = [e.scores["keyword"] for e in item.explanations.values() if "keyword" in e.scores]
    return max(scores, default=0) - min(scores, default=0)
