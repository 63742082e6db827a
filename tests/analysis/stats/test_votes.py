import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_1samp

from secondguess.analysis import stats
from tests.analysis.stats.studies import HOW

pytestmark = pytest.mark.filterwarnings("error")

# Each question's scores and votes. The last has two best options.
QUESTIONS = [
    ([0.9, 0.1], [8, 2]),
    ([0.2, 0.7, 0.1], [3, 6, 1]),
    ([0.1, 0.2, 0.3, 0.4], [4, 3, 1, 2]),
    ([0.5, 0.5, 0.0], [5, 4, 1]),
]
VOTES = pd.DataFrame(
    {"study": "s", "question": question, "option": option, "score_k": score, "votes": votes}
    for question, options in enumerate(QUESTIONS)
    for option, (score, votes) in enumerate(zip(*options, strict=True))
)


def test_a_table_of_counts_worked_by_hand():
    [row] = stats.preferences(VOTES, HOW).itertuples()
    shares, chances = np.array([0.8, 0.6, 0.2, 0.9]), np.array([1 / 2, 1 / 3, 1 / 4, 2 / 3])
    over_questions = ttest_1samp(100 * (shares - chances), 0)
    assert (row.questions, row.votes, row.top, row.share) == (4, 40, 25, 62.5)
    assert row.chance == pytest.approx(43.75)
    assert row.p_binomial == pytest.approx(binomtest(25, 40, 0.4375).pvalue)
    assert row.p == pytest.approx(over_questions.pvalue)
    assert (row.low - 43.75, row.high - 43.75) == pytest.approx(
        over_questions.confidence_interval()
    )
    assert list(stats.option_shares(VOTES)["votes"]) == [20, 15, 3, 2]


def test_groups_split_the_questions_and_small_ones_get_no_interval():
    table = stats.preferences(VOTES.assign(has_keywords=VOTES["question"] < 3), HOW)
    assert list(table["group"]) == ["all", "with keywords", "without keywords"]
    assert list(table["top"]) == [25, 16, 9]
    assert list(table["low"].isna()) == [False, False, True]


def test_a_score_that_ties_everywhere_is_not_estimable():
    [row] = stats.preferences(VOTES.assign(score_k=1), HOW).itertuples()
    assert np.isnan(row.p)
    assert row.note.startswith("Not estimable")


def test_named_participants_with_fixed_tastes_widen_the_interval():
    votes = pd.DataFrame(
        {"study": "s", "participant": who, "question": question, "option": option}
        | {"score_k": option, "votes": int(option == ((who < 7) != (who == question)))}
        for who in range(10)
        for question in range(16)
        for option in (0, 1)
    )
    named, unnamed = (
        stats.preferences(v, HOW).iloc[0] for v in (votes, votes.drop(columns="participant"))
    )
    assert named.share == unnamed.share
    assert unnamed.p < 0.05 < named.p
