"""Do people know a helpful explanation when they see one? Post correctness against its rating."""

import numpy as np
import pandas as pd
from scipy.special import expit

from secondguess.analysis.stats.arms import Arm, split
from secondguess.analysis.stats.bootstrap import Resampling, intervals
from secondguess.analysis.stats.series import Series
from secondguess.analysis.stats.tables import TINY, Floats, Row, centred, means, ratio, table


def rating_effects(responses: pd.DataFrame, how: Resampling) -> pd.DataFrame:
    """The change in accuracy from a rating of 4 to 5, and from one's mean rating to 1 SD above."""
    rows: list[Row] = []
    fitted: list[tuple[Row, Series]] = []
    for arm in _rated_arms(responses):
        rating, who = arm.columns["rating"], arm.at.participant
        deviation = centred(who, rating)
        standardised = np.nan_to_num(ratio(deviation, np.sqrt(means(who, deviation**2))[who]))
        for scale, x in (("raw", rating - 4), ("standardised", standardised)):
            row = arm.key | {"scale": scale, "ratings": arm.answers, "mean_rating": rating.mean()}
            rows.append(row)
            if problem := _no_fit(x, arm.post):
                row["note"] = f"Not estimable: {problem}."
            else:
                fitted.append((row, Series(arm.at, _pseudo_values(x, arm.post / 100))))
    found = intervals([{series: 1.0} for _, series in fitted], how)
    for (row, _), interval in zip(fitted, found, strict=True):
        row |= interval._asdict() | {"change": interval.estimate}
    return table(rows, "study test arm scale ratings mean_rating change low high p note")


def _rated_arms(responses: pd.DataFrame) -> list[Arm]:
    if "rating" not in responses:
        return []
    # In the forward test people rate learning examples, not the items that they answer.
    rated = responses["rating"].notna() & (responses["phase"] == "post")
    tests = split(responses[rated & (responses["test"] != "forward")], ["rating"])
    return [arm for arms in tests for arm in arms]


def _no_fit(x: Floats, percent: Floats) -> str:
    right, wrong = x[percent > 0], x[percent < 100]
    if x.var() < TINY:
        return "the ratings do not vary"
    if not (len(right) and len(wrong)):
        return "the answers are all right or all wrong"
    if right.min() >= wrong.max() or wrong.min() >= right.max():
        return "the ratings separate right answers from wrong ones completely"
    return ""


def _pseudo_values(x: Floats, correct: Floats) -> Floats:
    """The fitted change from x = 0 to 1, plus each answer's influence on it.

    Their mean under resampling is one Newton step of the refitted logistic regression, so the
    bootstraps that serve gains serve this too.
    """
    ends = np.column_stack([np.ones(2), (np.arange(2) - x.mean()) / x.std()])
    design = np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std()])
    slopes = np.zeros(2)
    for _ in range(100):
        p = expit(design @ slopes)
        inverse = np.linalg.pinv(design.T * (p * (1 - p)) @ design)
        step = inverse @ design.T @ (correct - p)
        if step @ step < TINY**2:
            break
        slopes += step / max(np.abs(step).max(), 1)  # a long step can overshoot
    at_ends = expit(ends @ slopes)
    gradient = (at_ends * (1 - at_ends) * [-1, 1]) @ ends
    influence = len(x) * (correct - p) * (design @ inverse @ gradient)
    return np.asarray(100 * (at_ends[1] - at_ends[0] + influence))
