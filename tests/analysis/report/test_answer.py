"""What the report says, and whom it counts."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import secondguess
from secondguess import StudyError
from secondguess.study_design.settings.analysis import Analysis
from tests.analysis.report.samples import answers, change, leave, plain, study, votes


def report(sources, **options):
    return secondguess.report(sources, replicates=400, **options)


def opening(result):
    return " ".join(str(block) for block in result.document.sections["The answer"])


def words(result):
    return " ".join(str(result).split())


def test_it_opens_with_the_answer():
    table = plain(per_arm=30)
    assert "The lime and shap explanations helped." in opening(report(table))
    swapped = table.replace({"arm": {"control": "lime", "lime": "control"}})
    said = opening(report(swapped))
    assert "The lime explanations made predictions worse" in said
    assert "cannot tell whether shap" in said


def test_the_answer_gives_each_effect_once_with_its_interval():
    result = report(plain(per_arm=30))
    lime = result.effects.set_index("arm").loc["lime"]
    size = f"{lime.effect:+.1f} ({lime.low:+.1f} to {lime.high:+.1f})"
    assert f"\n  lime  {size}\n" in str(result)
    assert f"<dt>lime</dt><dd>{size}</dd>" in result.html()
    assert f"lime {size}" in json.loads(result.json())["summary"][0]


def test_an_effect_that_holm_overturns_is_marked_and_not_called_helpful():
    result = report(plain(per_arm=30))
    assert "*" not in opening(result)
    result = report(plain(per_arm=30))
    result.effects[["p", "p_holm"]] = 0.03, 0.06
    assert "helped" not in opening(result)
    assert opening(result).count(")*") == 2
    assert opening(result).count("number of comparisons") == 1


def test_a_simulated_answer_says_so_first():
    assert opening(report(study(simulated=True))).startswith("These participants are simulated")


def test_too_few_answers_give_a_statement_and_no_interval():
    result = report(plain(per_arm=1))
    assert "cannot tell" in opening(result)
    assert "too few" in opening(result).lower()
    assert result.effects["low"].isna().all()
    assert "none in Post" in opening(report(plain().query("phase == 'pre'")))


def test_a_finding_from_a_handful_of_people_is_called_rough():
    rough = "With fewer than 8 participants in an arm, the interval is rough."
    result = report(study(per_arm=7, effect=4, rules=Analysis(primary_arm="lime")))
    primary, rest = (block.text for block in result.document.sections["The answer"][:2])
    assert primary.startswith("People predicted the model better")
    assert primary.endswith(rough)
    assert rest == f"The shap explanations helped. {rough}"


def test_accuracies_equal_those_counted_from_the_table():
    table = plain()
    counted = 100 * table.groupby(["arm", "phase"])["correct"].mean().unstack()
    gains = report(table).gains.set_index("arm")
    assert gains[["pre", "post"]].to_numpy() == pytest.approx(counted[["pre", "post"]].to_numpy())


def test_the_order_of_rows_and_sources_changes_nothing():
    one, two = (study(name, scores=True, per_arm=6).responses for name in ("films", "income"))
    shuffled = [table.sample(frac=1, random_state=0) for table in (two, one)]
    assert report([one, two]).json() == report(shuffled).json()


def test_post_only_and_within_participant_designs():
    table = plain(per_arm=20, post_only=True, within=True).drop(columns="phase")
    result = report(table)
    assert result.gains["gain"].isna().all()
    assert (result.effects["low"] > 0).all()
    assert "With no Pre phase" in words(result)
    assert "each was taken as one person" in opening(result)
    assert "Of 20 participants who started" in words(result)


def test_without_control_it_says_so_and_another_arm_can_be_named():
    table = plain().replace({"arm": {"control": "Baseline"}})
    assert "no answers from an arm called control" in opening(report(table))
    assert report(table, control="baseline").effects.equals(report(plain()).effects)
    with pytest.raises(StudyError, match="Did you mean 'Baseline'"):
        report(table, control="basline")


def test_only_those_who_finished_count_and_the_rest_are_shown():
    source = study(interim=True)
    source = leave(source, ["p12", "p13"])
    source = leave(source, ["p14"], reached="pre")
    source = leave(source, ["p15"], status="started")
    source = leave(source, ["p16"], reached="intro", status="screened_out")
    change(source, ["p17"], status="excluded", exclusion_reason="a bot")
    result = report(source)
    lime = result.participants.set_index("arm").loc["lime"]
    assert lime.iloc[2:].to_dict() == {
        **{"started": 12, "screened_out": 1, "left_early": 1, "left_after_pre": 2},
        **{"withdrew": 0, "under_way": 1, "excluded": 1, "counted": 6},
    }
    assert result.gains["participants"].tolist() == [12, 6, 12]
    assert result.exclusions["reason"].tolist() == ["excluded by an admin: a bot"]
    assert "interim" in opening(result)
    again = result.sensitivity.query("arm == 'lime'").set_index("scenario")
    assert len(again) == 2
    left = again.loc["if those who left gained nothing"]
    assert left["effect"] < left["effect_reported"]
    assert "Of 36 participants, 30 were analysed" in result.methods


def test_drop_out_is_found_in_a_file_too():
    source = study()
    source = leave(source, ["p12", "p13"])
    table = source.responses
    table = table.drop(table.index[table["participant"] == "p13"][:3])
    lime = report(table).participants.set_index("arm").loc["lime"]
    assert (lime["left_early"], lime["left_after_pre"], lime["counted"]) == (1, 1, 10)


@pytest.mark.parametrize("wide", [False, True])
def test_a_file_that_marks_no_drop_outs_still_shows_them(wide):
    table = plain()
    table = table[~(table["participant"].isin(["p12", "p13"]) & (table["phase"] == "post"))]
    if wide:
        table = table.pivot(index=["participant", "arm", "item"], columns="phase", values="correct")
    result = report(table)
    assert result.participants["counted"].tolist() == result.gains["participants"].tolist()
    assert "34 were analysed (2 left after Pre)" in result.methods
    assert set(result.sensitivity["scenario"]) == {"if those who left gained nothing"}


def test_drop_out_is_checked_against_a_primary_comparison_of_two_methods():
    source = study(per_arm=30, rules=Analysis(primary_arm="lime", primary_against="shap"))
    result = report(leave(source, [f"p{n}" for n in range(30, 52)]))
    assert result.primary["p"].item() > 0.05
    assert "shap − lime (counterfactual test) changes if those who left" in opening(result)


def test_drop_out_is_checked_against_the_pooled_answer():
    result = report([leave(study(), ["p12", "p13"]), study("income", seed=1)])
    pooled = result.sensitivity.query("study == 'Pooled over studies'")
    reported = result.pooled_effects.query("by == 'test'")["effect"].tolist()
    assert pooled["effect_reported"].tolist() == reported
    assert pooled["effect"].iloc[0] < reported[0]


def test_an_explanation_method_cannot_pass_for_control():
    source = study(arms=("lime", "shap"))
    assert "--control" not in opening(report(source))
    assert "Control saw" not in words(report(source))
    with pytest.raises(StudyError, match="explanation method of a built study"):
        report(source, control="shap")


@pytest.mark.parametrize(
    ("rules", "behaviour", "reason"),
    [
        ({"min_seconds": 2}, {"seconds": 0.5}, "under 2 s"),
        ({"max_same_answer": 0.95}, {"answer": "positive"}, "over 95% of Pre"),
        ({"max_failed_checks": 0}, {"failed_checks": 1}, "attention checks"),
    ],
)
def test_each_rule_excludes_only_when_set(rules, behaviour, reason):
    lax, strict = study(), study(rules=Analysis(**rules))
    for source in (lax, strict):
        change(source, ["p0"], **behaviour)
    assert report(lax).exclusions.empty
    result = report(strict)
    assert reason in result.exclusions["reason"].item()
    assert result.gains["participants"].tolist() == [11, 12, 12]


def test_unfinished_people_can_be_counted():
    source = study(rules=Analysis(require_finished=False))
    change(source, ["p0"], status="abandoned", reached="post")
    assert report(source).participants["counted"].tolist() == [12, 12, 12]


def test_later_rules_are_listed_with_the_result_both_ways():
    source = study(
        rules=Analysis(primary_arm="lime"),
        rules_now=Analysis(min_seconds=2, primary_arm="lime", primary_against="shap"),
    )
    change(source, ["p12", "p13"], seconds=0.5)
    result = report(source)
    assert result.effects.equals(report(study()).effects)
    assert [key for _, key, *_ in result.changes] == ["min_seconds", "primary_against"]
    by_hand = report(source.responses.query("participant not in ['p12', 'p13']"))
    both = result.sensitivity.query("against == 'control'")
    assert both["effect"].tolist() == pytest.approx(by_hand.effects["effect"].tolist())
    assert both["effect_reported"].tolist() == result.effects["effect"].tolist()
    assert opening(result).startswith("Counterfactual test, primary comparison.")
    assert "with lime than with control" in opening(result)
    assert "with lime than with shap" in words(result)


def test_a_primary_comparison_runs_either_way():
    one, other = (
        report(study(rules=Analysis(primary_arm=a, primary_against=b))).primary.iloc[0]
        for a, b in (("lime", "shap"), ("shap", "lime"))
    )
    assert (one.effect, one.low, one.p) == (-other.effect, -other.high, other.p)


def test_the_primary_comparison_must_be_one_that_the_study_makes():
    with pytest.raises(ValueError, match="Did you mean 'lime'"):
        Analysis(primary_arm="lim").check(["forward"], ["control", "lime"])
    with pytest.raises(ValueError, match="primary_test"):
        Analysis(primary_arm="lime").check(["forward", "counterfactual"], ["control", "lime"])


def test_studies_are_pooled_and_keep_their_own_ids():
    result = report([plain(seed=1), plain(seed=2)])
    assert result.gains["participants"].tolist() == [12] * 6
    assert result.pooled_gains.query("by == 'test'")["participants"].tolist() == [24] * 3
    pooled, _key, *each = result.document.sections["The answer"][:4]
    assert pooled.lead.startswith("Pooled over studies")
    assert [len(answer.details) for answer in (pooled, *each)] == [2, 0, 0]


def test_studies_that_share_no_method_have_no_pooled_answer():
    one, two = study(arms=("control", "lime")), study("b", seed=1, arms=("control", "shap"))
    assert "Pooled" not in opening(report([one, two]))


def test_an_arm_that_never_reached_post_is_not_analysed():
    result = report(plain().query("arm != 'control' or phase == 'pre'"))
    assert "24 were analysed (12 left after Pre)" in result.methods


def test_characters_that_xml_forbids_do_not_stop_the_page():
    assert "<svg" in report(plain().replace({"arm": {"lime": "li\uffff\x07me"}})).html()


def test_versions_of_a_study_are_never_pooled():
    result = report([study(), study(digest="1111111122222222", seed=1)])
    assert set(result.gains["study"]) == {"films (abcdef01)", "films (11111111)"}
    assert "test" not in set(result.pooled_effects["by"])


def test_the_same_people_cannot_be_given_twice():
    source = study()
    with pytest.raises(StudyError, match="is in two sources"):
        report([source, source.responses])
    with pytest.raises(StudyError, match="same answers"):
        report([plain(), plain()])


def test_simulated_participants_never_mix_with_people():
    people, robots = study(), study(simulated=True, per_arm=5)
    both = pd.concat([people.responses, robots.responses])
    for simulated, size in ((False, 12), (True, 5)):
        result = report(both, simulated=simulated)
        assert (result.simulated, set(result.gains["participants"])) == (simulated, {size})
    with pytest.raises(StudyError, match="never pooled"):
        report([people, study("other", simulated=True)])


def test_a_study_without_keywords_says_how_to_get_the_metric():
    assert "not computed: the study has no keyword list. `secondguess keywords" in words(
        report(study())
    )
    scored = report(study(scores=True))
    assert "not computed" not in words(scored)
    assert scored.correlations["arm"].iloc[0] == "pooled"


def test_a_score_that_does_not_vary_is_not_estimable():
    assert "flat not estimable" in words(report(plain().assign(score_flat=0.5)))


def test_items_are_shown_with_their_explanations():
    said = words(report(study()))
    assert "Edited: a dull but slow film Explanation: a +0.40, superb +0.28" in said


def test_outside_votes():
    result = report(votes())
    overall = json.loads(result.json())["preferences"][0]
    assert (overall["top"], overall["votes"], overall["share"]) == (90, 120, 75)
    assert "People preferred the explanation with the highest keyword score: 75.0%" in opening(
        result
    )


def test_votes_for_an_option_with_no_score_are_not_dropped_in_silence():
    table = votes()
    table.loc[0, "score_keyword"] = None
    assert "Votes for an option with no score were left out: 8." in words(report(table))


def test_the_methods_paragraph_tells_what_was_done():
    source = study(rules=Analysis(min_seconds=2))
    default, paper = report(source).methods, report(source, method="paper", seed=7).methods
    for fact in ("planted rule", "16 inputs", "under 2 s for", "at random", "abcdef0123456789"):
        assert fact in default
    assert "adjusted for Pre" in default
    assert "adjusted for Pre" not in paper
    assert "400 replicates, seed 7" in paper
    late = report(replace(source, concurrent=False))
    assert "assigned at random" not in late.methods
    assert "not all open at the same time" in opening(late)


FULL = study(per_arm=4, scores=True).responses.drop(columns=["score_method", "score_length"])


@settings(max_examples=15)
@given(
    st.sampled_from([0.005, 0.05, 0.5, 1]),
    st.sets(st.sampled_from(["control", "lime", "pre", "post", "finished"]), max_size=2),
    st.integers(0, 9),
)
def test_any_part_of_a_study_gives_a_whole_report(share, without, seed):
    table = FULL.sample(frac=share, random_state=seed)
    table = table.assign(status="abandoned") if "finished" in without else table
    table = table[~table["arm"].isin(without) & ~table["phase"].isin(without)]
    result = report(table)
    assert opening(result)
    assert not {"nan", "+nan", "None"} & set(words(result).split())
    assert sum(row["answers"] for row in json.loads(result.json())["gains"]) <= len(table)


def test_the_forward_test_is_reported_by_participant():
    result = report(answers(learning_pool=64, redeal=True, per_arm=24, scores=True))
    assert "Each point is a participant" in result.html()
