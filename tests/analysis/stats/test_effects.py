import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from secondguess.analysis import stats
from secondguess.analysis.simulate import World
from tests.analysis.stats.studies import HOW, grids, same, study

pytestmark = pytest.mark.filterwarnings("error")
THREE = ("shap", "control", "anchor")


def test_accuracies_are_those_counted_from_the_rows():
    responses = study(arms=THREE)
    gains = stats.compare(responses, HOW).gains.set_index("arm")
    counted = 100 * responses.pivot_table("correct", "arm", "phase")
    assert list(gains.index) == ["control", "anchor", "shap"]
    assert np.allclose(gains.loc[counted.index, ["pre", "post"]], counted[["pre", "post"]])
    assert np.allclose(gains["gain"], gains["post"] - gains["pre"])
    assert (gains[["participants", "items", "answers"]] == [12, 32, 768]).all(axis=None)


def test_the_effect_is_adjusted_by_a_regression_within_item_and_arm():
    responses = study()
    arms = [grids(responses, arm) for arm in ("control", "treated")]
    pre, post = (np.stack(phase) for phase in zip(*arms, strict=True))
    mean = np.broadcast_to(pre.mean(axis=2, keepdims=True), pre.shape)
    item_and_arm = np.broadcast_to(np.arange(64).reshape(2, 1, 32), pre.shape).ravel()
    design = np.column_stack([pre.ravel(), mean.ravel(), np.eye(64)[item_and_arm]])
    levels = np.linalg.lstsq(design, post.ravel())[0][2:].reshape(2, 32).mean(axis=1)
    effect = stats.compare(responses, HOW).effects.iloc[0]
    assert effect.adjusted
    assert effect.effect == pytest.approx(levels[1] - levels[0])
    assert effect.difference == pytest.approx(np.diff((post - pre).mean(axis=(1, 2))).item())


def test_a_contrast_is_the_difference_of_two_effects_and_holm_spans_the_effects():
    result = stats.compare(study(arms=THREE), HOW)
    [contrast] = result.contrasts.itertuples()
    assert (contrast.arm, contrast.against) == ("shap", "anchor")
    assert contrast.effect == pytest.approx(result.effects["effect"].diff().iloc[1])
    assert result.effects["p_holm"].min() == min(2 * result.effects["p"].min(), 1)


def test_holm_steps_down_and_skips_what_was_not_tested():
    corrected = stats.holm([0.04, np.nan, 0.01, 0.03, 0.9])
    np.testing.assert_allclose(corrected, [0.09, np.nan, 0.04, 0.09, 0.9])


def test_pooled_arms_meet_their_own_control_and_ids_belong_to_their_study():
    easy = study(world=World(practice=2, effect=0)).assign(study="easy")
    hard = study(seed=1, arms=("control", "treated", "other")).assign(study="hard")
    result = stats.compare(pd.concat([easy, hard]), HOW)
    pooled = result.pooled_effects.query("by == 'test'").set_index("arm")
    own = result.effects.groupby("arm")["effect"].mean()
    assert np.allclose(pooled["effect"], own[pooled.index])
    gains = result.pooled_gains.query("by == 'test'")
    assert list(gains["participants"]) == [24, 12, 24]
    everyone = pd.concat([easy, hard]).query("phase == 'pre'")["correct"].mean()
    assert np.allclose(gains["pooled_pre"], 100 * everyone)


def test_pooling_two_like_studies_narrows_the_interval():
    result = stats.compare(pd.concat([study(40), study(40).assign(study="again")]), HOW)
    one, both = result.effects.iloc[0], result.pooled_effects.iloc[-1]
    assert (both.high - both.low) / (one.high - one.low) == pytest.approx(0.5**0.5, abs=0.08)


def test_gaps_leave_only_pairs_and_say_so():
    responses = study()
    gains = stats.compare(responses.drop(index=[0, 1, 2]), HOW).gains
    assert list(gains["answers"]) == [762, 768]
    assert gains["note"][0].endswith("pair: 3.")


def test_repeats_add_no_certainty():
    responses = study()
    once, twice = (stats.compare(r, HOW) for r in (responses, pd.concat([responses] * 2)))
    same(once.effects, twice.effects)


def test_post_only_gives_accuracy_and_an_effect_but_no_gain():
    result = stats.compare(study(post_only=True), HOW)
    gains, effect = result.gains, result.effects.iloc[0]
    assert gains[["pre", "gain", "low", "p"]].isna().all(axis=None)
    assert ((gains["post_low"] < gains["post"]) & (gains["post"] < gains["post_high"])).all()
    assert effect.effect == pytest.approx(gains["post"].diff()[1])
    assert not effect.adjusted
    assert "Post alone" in effect.note


def test_a_participant_in_two_arms_is_one_block():
    within = study(30, world=World(participant_sd=3), within=True, post_only=True)
    apart = within.assign(participant=within["arm"] + within["participant"])
    paired, unpaired = (stats.compare(r, HOW).effects.iloc[0] for r in (within, apart))
    assert paired.high - paired.low < (unpaired.high - unpaired.low) / 2


def test_cells_are_fixed_strata():
    responses = study(100, world=World(effect_cell_gap=1.5), cells=4)
    known, hidden = (
        stats.compare(r, HOW).effects.iloc[0] for r in (responses, responses.drop(columns="cell"))
    )
    assert known.high - known.low < (hidden.high - hidden.low) / 1.5


def test_learning_examples_widen_the_interval_unless_all_studied_the_same():
    responses = study(200, world=World(effect_example_sd=4), learning_pool=128)
    varied, fixed = (
        stats.compare(r, HOW).effects.iloc[0] for r in (responses, responses.assign(studied="a b"))
    )
    assert varied.high - varied.low > 1.5 * (fixed.high - fixed.low)
    assert "only of the examples that were studied" in fixed.note
    assert not varied.note


def test_leavers_who_gained_nothing_dilute_the_effect():
    responses = study(20, world=World(effect=2))
    left = responses["participant"].isin([f"p{i}" for i in range(20, 30)])
    found = stats.compare(responses[~left], HOW).gains["gain"]
    diluted = stats.compare_with_leavers(responses[~left], responses[left], HOW).effects.iloc[0]
    assert diluted.difference == pytest.approx(found[1] / 2 - found[0])


@pytest.mark.parametrize("method", ["calibrated", "paper"])
@pytest.mark.parametrize(
    ("responses", "words"),
    [
        (study(2), "Too few participants"),
        (study(items=2, pool=2), "Too few items"),
        (study().assign(correct=1), "does not vary"),
        (study().assign(correct=lambda r: r["phase"] == "post"), "does not vary"),
        (study().assign(correct=lambda r: r["item"] < "i2"), "does not vary"),
    ],
)
def test_degenerate_data_gets_a_statement_and_no_interval(responses, words, method):
    result = stats.compare(responses, stats.Resampling(method, 400))
    for table in (result.gains, result.effects):
        assert table[["low", "high", "p"]].isna().all(axis=None)
        assert table["note"].str.contains(words).all()


def test_no_answers_give_empty_tables_with_their_columns():
    empty, full = (vars(stats.compare(r, HOW)) for r in (study()[:0], study()))
    for name, table in empty.items():
        assert table.empty
        assert list(table) == list(full[name])


def test_item_and_cell_tables_hold_the_counts():
    responses = study(cells=4)
    right = responses.pivot_table("correct", ["arm", "item"], "phase", aggfunc="sum")
    items = stats.item_gains(responses).set_index(["arm", "item"])
    assert np.array_equal(items[["pre_right", "post_right"]], right[["pre", "post"]])
    gain = items["gain"].unstack(0)
    assert np.allclose(items.loc["treated", "effect"], gain["treated"] - gain["control"])
    accuracy = 100 * responses.pivot_table("correct", ["arm", "cell"], "phase")
    assert np.allclose(stats.cell_gains(responses)[["pre", "post"]], accuracy[["pre", "post"]])


@given(st.integers(0, 10**6), st.integers(1, 700), st.sampled_from(["calibrated", "paper"]))
def test_any_rows_give_sound_numbers_in_any_order(seed, rows, method):
    rng, how = np.random.default_rng(seed), stats.Resampling(method, 100)
    choices = {"study": 1 + seed % 2, "test": 2, "participant": 9, "item": 5, "cell": 2}
    responses = pd.DataFrame({name: rng.integers(n, size=rows) for name, n in choices.items()})
    responses["arm"] = rng.choice(["control", "a", "b"], rows)
    responses["phase"] = rng.choice(["pre", "post"], rows)
    responses["studied"] = [f"{i} {i + 1}" for i in responses["participant"] % 6]
    responses["correct"] = rng.integers(2, size=rows)
    shuffled = vars(stats.compare(responses.sample(frac=1, random_state=seed), how))
    for name, table in vars(stats.compare(responses, how)).items():
        same(table, shuffled[name])
        assert (
            (table["low"] < table["high"]) | (table["low"].isna() & (table["note"] != ""))
        ).all()
