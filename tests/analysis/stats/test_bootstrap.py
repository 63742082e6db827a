import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import t

from benchmarks import coverage, power
from secondguess import StudyError
from secondguess.analysis import stats
from secondguess.analysis.simulate import Design, World
from secondguess.analysis.stats.arms import split
from secondguess.analysis.stats.bootstrap import rescaled
from secondguess.analysis.stats.series import Series
from secondguess.analysis.stats.variance import Factor, Variances, combine
from tests.analysis.stats.studies import grids, study


@pytest.mark.parametrize("design", [{"missing": 0.1}, {"per_arm": 100, "items": 8, "pool": 256}])
def test_paper_matches_a_plain_loop_that_copies_rows(design):
    responses = study(world=World(effect=0.3), **design)
    wide = responses.pivot(
        index=["arm", "participant"], columns=["phase", "item"], values="correct"
    )
    gain = 100 * (wide["post"] - wide["pre"])
    arms = [gain.loc[arm].to_numpy() for arm in ("control", "treated")]
    rng, copies = np.random.default_rng(1), []
    for _ in range(4000):
        items = rng.integers(gain.shape[1], size=gain.shape[1])
        copies.append([np.nanmean(a[rng.integers(len(a), size=len(a))][:, items]) for a in arms])
    gains, effects = np.array(copies)[:, 1], np.diff(copies).ravel()
    result = stats.compare(responses, stats.Resampling("paper", 20_000))
    for row, value, loop in [
        (result.gains.iloc[1], np.nanmean(arms[1]), gains),
        (result.effects.iloc[0], np.nanmean(arms[1]) - np.nanmean(arms[0]), effects),
    ]:
        expected = np.percentile(loop, [2.5, 97.5])
        assert [row.low, row.high] == pytest.approx(expected, abs=0.15 * loop.std())
        assert row.p == pytest.approx(np.mean(abs(loop - loop.mean()) >= abs(value)), abs=0.03)


def test_the_variance_is_that_of_a_two_way_analysis_of_variance():
    responses = study()
    pre, post = grids(responses, "treated")
    gain = post - pre
    residual = gain - gain.mean(0) - gain.mean(1, keepdims=True) + gain.mean()
    noise = np.square(residual).sum() / (11 * 31) / gain.size
    arm = split(responses)[0][1]
    [people], [items], _ = Variances().factors({Series(arm.at, arm.post - arm.pre): 1})
    assert people.excess == pytest.approx(gain.mean(1).var(ddof=1) / 12)
    assert items.excess == pytest.approx(gain.mean(0).var(ddof=1) / 32 - noise)


def test_a_small_difference_of_large_terms_keeps_three_degrees_of_freedom():
    assert combine([Factor(1, 1, 29)], [Factor(40, 2, 30)]) == (3, 3)


def test_normal_replicates_give_the_t_interval():
    found = rescaled(5, np.random.default_rng(0).normal(9, 9, 200_000), variance=4, df=7)
    assert (found.low, found.high) == pytest.approx(t.interval(0.95, 7, 5, 2), abs=0.05)
    assert found.p == pytest.approx(2 * t.sf(2.5, 7), abs=0.002)


@given(st.floats(1.7, 2.6), st.integers(100, 1000), st.integers(3, 99), st.sampled_from([-1, 1]))
def test_p_agrees_with_the_interval(value, replicates, df, sign):
    found = rescaled(sign * value, np.random.default_rng(df).gamma(9, size=replicates), 1, df)
    assert (found.p < 0.05) == (found.low > 0 or found.high < 0)


@pytest.mark.parametrize(
    "world", ["Effect varies a lot, 8", "30% of answers missing, 20", "By learning example, 48"]
)
def test_intervals_cover_the_truth(world):
    # The bounds are 93% and 97.5%, widened for the luck of so few studies.
    covered = coverage.coverage(*coverage.WORLDS[world], studies=400)
    assert covered.min() >= 92
    assert covered.max() <= 98


def test_the_default_has_far_more_power_than_the_paper():
    assert power.power(World(), Design(50), 250) > 75
    assert power.power(World(), Design(50), 100, "paper") < 50


@pytest.mark.parametrize("bad", [{"method": "papr"}, {"replicates": 5}, {"seed": -1}])
def test_bad_settings_are_named(bad):
    with pytest.raises(StudyError, match=next(iter(bad))):
        stats.Resampling(**bad)
