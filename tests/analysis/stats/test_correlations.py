import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import correlations
from secondguess.analysis import stats
from secondguess.analysis.simulate import World
from tests.analysis.stats.studies import HOW, grids, study

pytestmark = pytest.mark.filterwarnings("error")
ARMS = ("control", "lime", "shap")


def test_r_is_between_the_rank_and_the_gain_without_headroom():
    responses = study(scores=True)
    pre, post = grids(responses, "treated")
    up, down = (post > pre).mean(axis=0), (post < pre).mean(axis=0)
    outcome = up - up.sum() / (up + down).sum() * (up + down)
    rank = responses.groupby("item")["score_planted"].max().rank()
    table = stats.gain_correlations(responses, HOW).table.query("metric == 'planted'")
    assert list(table["arm"]) == [stats.POOLED, "treated"]
    assert np.allclose(table["r"], np.corrcoef(rank, outcome)[0, 1])


def test_the_planted_metric_ranks_first_and_its_points_give_its_r():
    world = World(link=0.9, effect_item_sd=1)
    found = stats.gain_correlations(study(60, world=world, arms=ARMS, scores=True), HOW)
    best, points = found.table.iloc[0], found.points.query("metric == 'planted'")
    assert (best.metric, best.arm, best.units) == ("planted", stats.POOLED, 64)
    assert best.p_holm == pytest.approx(5 * best.p)
    assert 0 < best.low < best.r < best.high
    assert best.r == pytest.approx(points["x"].corr(points["y"]))
    assert best.detectable == pytest.approx(0.35, abs=0.02)


def test_reliability_is_the_correlation_between_two_like_samples():
    responses = study(80, world=World(effect_item_sd=0.7), items=400, pool=400, scores=True)
    second = responses["participant"].str[1:].astype(int) % 2 == 1
    halves = [stats.gain_correlations(responses[own], HOW) for own in (second, ~second)]
    observed = halves[0].points["y"].corr(halves[1].points["y"])
    assert np.mean([h.table["reliability"] for h in halves]) == pytest.approx(observed, abs=0.08)


@pytest.mark.parametrize(
    "score",
    [
        0.1,
        lambda r: (r["arm"] == "lime") / 3,
        lambda r: r["cell"] == "c0",
        lambda r: r.has_keywords,
    ],
    ids=["constant", "method", "cell", "keywords"],
)
def test_a_score_that_does_not_vary_within_kinds_is_not_estimable(score):
    responses = study(arms=ARMS, cells=4, missing=0.2)
    responses = responses.assign(has_keywords=responses["item"] < "i2").assign(score_s=score)
    table = stats.gain_correlations(responses, HOW).table
    assert table["r"].isna().all()
    assert table["note"].str.startswith("Not estimable: the score does not vary").all()


def test_post_only_has_no_gains_to_correlate():
    table = stats.gain_correlations(study(post_only=True, scores=True), HOW).table
    assert table["note"].str.contains("no Pre answers").all()


def test_ratings_are_read_against_each_participants_own_mean():
    ratings = study(arms=("lime",), pool=64, post_only=True, scores=True)
    noise = np.random.default_rng(0).normal(size=len(ratings))
    ratings["rating"] = ratings["score_planted"] + noise
    generous = ratings.assign(rating=ratings["rating"] + 9 * (ratings["participant"] == "p1"))
    plain, shifted = (stats.rating_correlations(r, HOW).table for r in (ratings, generous))
    assert plain["metric"][0] == "planted"
    assert plain["low"][0] > 0.6
    assert np.allclose(plain["r"], shifted["r"])


@pytest.mark.parametrize(
    "name", ["Counterfactual, 32 items, 48 an arm", "Forward, 8 learning sets, 48"]
)
def test_a_planted_link_is_found_and_missing_ones_are_not(name):
    rates = correlations.reported(*correlations.WORLDS[name], studies=100)
    assert rates.loc["pooled", "planted"] > 60
    assert rates[correlations.ABSENT].mean(axis=None) <= 7


@settings(max_examples=20)
@given(st.integers(0, 1000), st.floats(0, 0.95), st.sampled_from([0, 128]))
def test_any_gaps_give_sound_numbers_in_any_order(seed, missing, learning_pool):
    design = {"arms": ARMS, "cells": 4, "learning_pool": learning_pool, "missing": missing}
    responses = study(9, seed=seed, scores=True, **design)
    table = stats.gain_correlations(responses, HOW).table
    shuffled = stats.gain_correlations(responses.sample(frac=1, random_state=seed), HOW).table
    pd.testing.assert_frame_equal(table, shuffled)
    assert ((table["low"] < table["high"]) | (table["low"].isna() & (table["note"] != ""))).all()
