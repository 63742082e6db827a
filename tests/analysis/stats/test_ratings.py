import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from secondguess.analysis import stats
from tests.analysis.stats.studies import HOW, study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def rated(seed=0, slope=0.3):
    rng, responses = np.random.default_rng(seed), study(20, arms=("lime",), post_only=True)
    rating = rng.integers(1, 8, len(responses))
    correct = rng.random(len(rating)) < expit(0.5 + slope * (rating - 4))
    return responses.assign(rating=rating, correct=correct.astype(int))


def change(x, correct):
    model = LogisticRegression(C=1e12, tol=1e-9).fit(np.asarray(x)[:, None], correct)
    return 100 * np.diff(model.predict_proba([[0], [1]])[:, 1]).item()


def test_the_change_is_that_of_a_logistic_regression():
    responses = rated()
    own = responses.groupby("participant")["rating"]
    standardised = own.transform(lambda rating: (rating - rating.mean()) / rating.std(ddof=0))
    expected = [change(x, responses["correct"]) for x in (responses["rating"] - 4, standardised)]
    assert list(stats.rating_effects(responses, HOW)["change"]) == pytest.approx(expected, abs=1e-3)


def test_the_interval_is_as_wide_as_the_change_varies():
    rows = [stats.rating_effects(rated(seed), HOW).iloc[0] for seed in range(80)]
    half = np.mean([row.high - row.low for row in rows]) / 2
    assert half / np.std([row.change for row in rows]) == pytest.approx(2.2, abs=0.45)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"rating": 4}, "do not vary"),
        ({"correct": 1}, "all right"),
        ({"rating": lambda r: 1 + 6 * r["correct"]}, "separate"),
    ],
)
def test_a_fit_that_does_not_exist_is_named(columns, words):
    row = stats.rating_effects(rated().assign(**columns), HOW).iloc[0]
    assert np.isnan(row.change)
    assert words in row.note


def test_forward_ratings_are_not_about_the_items():
    assert stats.rating_effects(rated().assign(test="forward"), HOW).empty
