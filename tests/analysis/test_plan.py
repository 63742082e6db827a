from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

import secondguess
from benchmarks.power import PILOTED, delivered
from secondguess import StudyError, plan
from secondguess.analysis.simulate import Design, World, simulate, truth
from secondguess.app.cli import main
from tests.analysis.stats.studies import study


def test_simulated_answers_have_the_stated_truth():
    world = World(cell_gap=1, effect_cell_gap=0.5, heeding=0.5, leaning_sd=1, effect=1)
    design = Design(8000, pool=32_000, cells=4)
    accuracy = simulate(world, design, np.random.default_rng(0)).groupby(["arm", "phase"])[
        "correct"
    ]
    true = truth(world, design)
    expected = [true.pre, true.control, true.pre, true.treated]
    assert list(100 * accuracy.mean()) == pytest.approx(expected, abs=0.7)


@pytest.mark.parametrize("options", [{"effect": 8}, {"correlation": 0.7, "pool": 64}])
def test_the_promised_power_is_delivered(options):
    planned = plan(**options)
    assert delivered(planned, 300) == pytest.approx(100 * planned.power, abs=6)


def test_the_size_is_the_smallest_that_reaches_the_power():
    planned = plan()
    assert list(planned.curve["power"] >= 0.8) == list(planned.curve["per_arm"] >= planned.per_arm)


def test_more_arms_and_fewer_items_need_more_people():
    assert plan(arms=5).per_arm > plan(pool=32).per_arm > plan().per_arm


def test_cost_is_pay_and_fee_for_everyone():
    planned = plan(arms=3, hourly_rate=6, fee=0.5)
    assert planned.participants == 3 * planned.per_arm
    assert planned.cost == pytest.approx(planned.participants * planned.minutes * 0.15)


def test_an_aim_out_of_reach_says_what_to_change():
    planned = plan(correlation=0.2, pool=32)
    assert planned.per_arm is planned.cost is None
    assert "larger pool" in str(planned)


def test_a_pilot_sets_the_noise_and_the_time():
    pilot = study(40, world=PILOTED).assign(seconds=5.0)
    planned = plan(pilot=pilot)
    assert planned.per_arm > 1.5 * plan().per_arm
    assert planned.minutes == pytest.approx((300 + 64 * 5) / 60)
    assert plan(pilot=secondguess.report(pilot)).per_arm == planned.per_arm


def test_a_simulated_pilot_is_marked_in_the_text_and_the_figure():
    planned = plan(pilot=study().assign(simulated=True))
    assert "simulated" in str(planned)
    assert "simulated" in planned.svg()
    assert "simulated" not in plan(pilot=study().assign(simulated=False)).html()


@pytest.mark.parametrize("arms", [("control", "lime"), ("lime",), ("control",)])
def test_a_pilot_from_the_assumed_world_gives_about_the_default_plan(arms):
    assert plan(pilot=study(100, arms=arms)).per_arm == pytest.approx(plan().per_arm, rel=0.25)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"effect": 0}, "effect"),
        ({"effect": float("nan")}, "effect"),
        ({"power": 80}, "power"),
        ({"tests": []}, "tests"),
        ({"effect": 5, "correlation": 0.5}, "not for both"),
        ({"pool": 16}, "pool"),
        ({"pilot": study(2)}, "at least 3"),
        ({"pilot": study()[:0]}, "at least 3"),
        ({"pilot": study().assign(correct=1)}, "not all alike"),
    ],
)
def test_bad_requests_name_the_cause(options, words):
    with pytest.raises(StudyError, match=words):
        plan(**options)


def test_the_page_fragment_needs_no_inline_style():
    planned = plan()
    assert f"{planned.per_arm} participants an arm" in planned._repr_html_()
    assert planned.svg() in planned.html()
    assert "style" not in planned.html()


def test_the_command_reads_a_pilot_and_saves_the_curve(tmp_path):
    pilot, curve = study(20), tmp_path / "power.svg"
    pilot.rename(columns={"participant": "who"}).to_csv(tmp_path / "pilot.csv", index=False)
    options = ["--pilot", tmp_path / "pilot.csv", "--columns", "participant=who", "--curve", curve]
    result = CliRunner().invoke(main, ["plan", "--effect", "6", *map(str, options)])
    assert result.stdout == f"{plan(effect=6, pilot=pilot)}\n"
    assert ElementTree.parse(curve).find("{*}polyline") is not None
