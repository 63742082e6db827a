"""The preference test: how often the vote went to the explanation that a metric scores highest."""

import numpy as np
import pandas as pd
from scipy.special import gammaln, stdtr, stdtrit

from secondguess.analysis.stats.arms import split
from secondguess.analysis.stats.bootstrap import ALPHA, FEWEST, Interval, Resampling, intervals
from secondguess.analysis.stats.series import Series
from secondguess.analysis.stats.tables import TINY, Row, sentences, table, with_holm
from secondguess.analysis.stats.units import SCORE, score_columns

COLUMNS = "study metric group questions votes top share chance low high p p_holm p_binomial note"


def preferences(votes: pd.DataFrame, how: Resampling) -> pd.DataFrame:
    """A row for each study, metric and group of questions, with percentages."""
    rows = []
    for study, own in _studies(votes):
        for column in score_columns(own):
            ballots = _ballots(own, column)
            groups = {"all": ballots}
            if ballots["has_keywords"].nunique() > 1:
                groups["with keywords"] = ballots[ballots["has_keywords"] == 1]
                groups["without keywords"] = ballots[ballots["has_keywords"] == 0]
            key = {"study": study, "metric": column.removeprefix(SCORE)}
            found = [key | {"group": name} | _against_chance(b, how) for name, b in groups.items()]
            if unscored := own["votes"].sum() - found[0]["votes"]:
                left_out = f"Votes for an option with no score were left out: {unscored:,}."
                found[0]["note"] = sentences([found[0]["note"], left_out])
            rows += found
    return table(with_holm(rows, "study", "group"), COLUMNS)


def option_shares(votes: pd.DataFrame) -> pd.DataFrame:
    """Each option's share of all votes, in percent."""
    rows = [
        {"study": study, "option": option, "votes": count, "share": 100 * count / total}
        for study, own in _studies(votes)
        if (total := own["votes"].sum())
        for option, count in own["votes"].groupby(own["option"].astype(str)).sum().items()
    ]
    return table(rows, "study option votes share")


def _studies(votes: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    if votes.empty:
        return []
    return [(str(study), own) for study, own in votes.groupby(votes["study"].astype(str))]


def _ballots(votes: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each question, or for each participant's, on which some options have a score."""
    named = "participant" in votes and votes["participant"].notna().all()
    options = pd.DataFrame(
        {
            "participant": votes["participant"].astype(str) if named else "",
            "item": votes["question"].astype(str),
            "votes": votes["votes"].astype(float),
            "score": votes[column].astype(float),
            "has_keywords": votes["has_keywords"].astype(float) if "has_keywords" in votes else 0,
        }
    ).dropna(subset="score")
    keys = ["participant", "item"]
    # Every option that ties for the best score counts, in the votes and in chance alike.
    best = options["score"] == options.groupby(keys)["score"].transform("max")
    options = options.assign(top=options["votes"] * best, chance=best)
    sums = {"votes": "sum", "top": "sum", "chance": "mean", "has_keywords": "max"}
    ballots = options.groupby(keys, as_index=False).agg(sums)
    return ballots[ballots["votes"] > 0]


def _against_chance(ballots: pd.DataFrame, how: Resampling) -> Row:
    votes, top = int(ballots["votes"].sum()), int(ballots["top"].sum())
    row: Row = {"questions": ballots["item"].nunique(), "votes": votes, "top": top, "p": np.nan}
    if (ballots["chance"] == 1).all():
        return row | {"note": "Not estimable: the score does not vary between the options."}
    chance = float(np.average(ballots["chance"], weights=ballots["votes"]))
    ballots = ballots.assign(excess=ballots["top"] - ballots["chance"] * ballots["votes"])
    crossed = ballots["participant"].nunique() >= FEWEST and (ballots["votes"] == 1).all()
    excess = _over_people_and_questions(ballots, how) if crossed else _over_questions(ballots)
    low, high = np.clip(100 * chance + np.array([excess.low, excess.high]), 0, 100)
    row |= {"share": 100 * top / votes, "chance": 100 * chance, "low": low, "high": high}
    return row | {"p": excess.p, "p_binomial": _binomial(top, votes, chance), "note": excess.note}


def _over_people_and_questions(ballots: pd.DataFrame, how: Resampling) -> Interval:
    [[arm]] = split(ballots.assign(phase="post", correct=ballots["excess"]))
    calibrated = Resampling("calibrated", how.replicates, how.seed)
    return intervals([{Series(arm.at, arm.post): 1.0}], calibrated)[0]


def _over_questions(ballots: pd.DataFrame) -> Interval:
    """A t test with questions as clusters, for votes that do not say who cast them."""
    excess, votes = ballots.groupby("item")[["excess", "votes"]].sum().to_numpy().T
    n, mean = len(votes), 100 * excess.sum() / votes.sum()
    if n < FEWEST:
        return Interval(mean, note=f"Too few questions for an interval: it needs {FEWEST}.")
    variance = n / (n - 1) * np.square(100 * excess - mean * votes).sum() / votes.sum() ** 2
    if variance < TINY:
        return Interval(mean, note="No interval: the result does not vary between questions.")
    half = stdtrit(n - 1, 1 - ALPHA / 2) * np.sqrt(variance)
    return Interval(mean, mean - half, mean + half, 2 * stdtr(n - 1, -abs(mean) / variance**0.5))


def _binomial(hits: int, trials: int, chance: float) -> float:
    """The exact two-sided p: the chance of any count that is no likelier than this one."""
    k = np.arange(trials + 1)
    log = gammaln(trials + 1) - gammaln(k + 1) - gammaln(trials - k + 1)
    log += k * np.log(chance) + (trials - k) * np.log1p(-chance)
    return min(float(np.exp(log[log <= log[hits] + 1e-7]).sum()), 1)
