"""How many participants a study needs, and what they cost."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from secondguess.analysis import responses
from secondguess.analysis.planned import MOST, Plan, Request
from secondguess.analysis.report.findings import Findings
from secondguess.analysis.report.sample import counted
from secondguess.analysis.simulate import Design, World, simulate, truth
from secondguess.analysis.stats.bootstrap import ALPHA
from secondguess.analysis.stats.effects import FEW
from secondguess.analysis.stats.power import (
    Layout,
    Spread,
    correlation_power,
    effect_power,
    spread_of,
)
from secondguess.study_design.errors import StudyError
from secondguess.study_design.records import problems

POOLS = (32, 64, 128, 256, 512)
CELLS = {"forward": 4, "counterfactual": 8}
# Assumed times: consent and lessons; a learning example, seen twice and rated; one answer.
OVERHEAD_SECONDS, EXAMPLE_SECONDS = 300, 30
ANSWER_SECONDS = {"forward": 10, "counterfactual": 20}

Pilot = pd.DataFrame | Findings | str | PathLike[str]


def plan(
    *,
    effect: float | None = None,
    correlation: float | None = None,
    arms: int = 2,
    tests: str | Sequence[str] = ("counterfactual",),
    items: int = 32,
    pool: int | None = None,
    learning: int = 16,
    learning_pool: int = 128,
    metrics: int = 1,
    power: float = 0.8,
    hourly_rate: float = 12,
    fee: float = 1 / 3,
    pilot: Pilot | None = None,
) -> Plan:
    """Plan for an `effect` in points (5.5 by default), or a metric's `correlation` with true gains.

    `arms` includes control. Each participant answers `items` of a `pool` (128 by default).
    `fee` is the recruiter's, as a share of the pay. `pilot` is a DataFrame or file of responses,
    or a report.
    """
    if effect is not None and correlation is not None:
        raise StudyError("Plan for an effect or for a correlation, not for both at once.")
    try:
        request = Request.model_validate(
            {
                "effect": 5.5 if effect is None else effect,
                "correlation": correlation,
                "arms": arms,
                "tests": [tests] if isinstance(tests, str) else list(dict.fromkeys(tests)),
                "items": items,
                "pool": max(128, items) if pool is None else pool,
                "learning": learning,
                "learning_pool": learning_pool,
                "metrics": metrics,
                "power": power,
                "hourly_rate": hourly_rate,
                "fee": fee,
            }
        )
    except ValidationError as error:
        raise problems("These plan settings", error) from error
    if request.pool < request.items or request.learning_pool < request.learning:
        raise StudyError("A pool cannot be smaller than what each participant sees. Raise it.")
    return _plan(request, None if pilot is None else _answers(pilot))


def assumed_world(effect: float, test: str, learning: int = 16) -> World:
    """The default world, with an effect of this many points."""
    world = World()
    if test == "forward":
        # Half of the variance between participants' effects is put down to their examples.
        half = world.effect_participant_sd / 2**0.5
        world = replace(world, effect_participant_sd=half, effect_example_sd=half * learning**0.5)
    design = Design(learning=learning, learning_pool=learning * (test == "forward"))
    logits = np.linspace(-0.5, 7, 150)
    points = [truth(replace(world, effect=logit), design).effect for logit in logits]
    return replace(world, effect=float(np.interp(effect, points, logits)))


def _plan(request: Request, pilot: pd.DataFrame | None) -> Plan:
    # Items, of which there are many, tell far more about a metric than learning sets do.
    tests = request.tests if request.correlation is None else (min(request.tests),)
    spreads = {test: _spread(request, test, pilot) for test in tests}

    def power_with(**changes: int) -> Callable[[int], float]:
        wider = request.replace(**changes)
        return lambda n: min(_power(wider, test, spread, n) for test, spread in spreads.items())

    pools = sorted({request.pool, *(pool for pool in POOLS if pool >= request.items)})
    needed = {pool: _smallest(power_with(pool=pool), request.power) for pool in pools}
    per_arm, power_at = needed[request.pool], power_with()
    sizes = np.unique(np.linspace(FEW, 2 * per_arm if per_arm else MOST, 30).round().astype(int))
    minutes = {test: _minutes(request, test, pilot) for test in request.tests}
    rate = request.hourly_rate / 60 * (1 + request.fee)
    return Plan(
        per_arm=per_arm,
        participants=per_arm and per_arm * request.arms * len(request.tests),
        power=power_at(per_arm or MOST),
        minutes=sum(minutes.values()) / len(minutes),
        cost=per_arm and per_arm * request.arms * sum(minutes.values()) * rate,
        curve=pd.DataFrame({"per_arm": sizes, "power": [power_at(n) for n in sizes]}),
        pools=needed,
        with_more_examples=_smallest(
            power_with(learning_pool=2 * request.learning_pool), request.power
        ),
        request=request,
        piloted=pilot is not None,
        simulated=pilot is not None and "simulated" in pilot and bool(pilot["simulated"].any()),
    )


def _power(request: Request, test: str, spread: Spread, n: int) -> float:
    sets = request.learning_pool // request.learning if test == "forward" else 0
    cells = CELLS[test] if request.pool >= 2 * CELLS[test] else 1
    layout, methods = Layout(request.items, request.pool, cells, sets), request.arms - 1
    # Holm's correction is strictest when only one of the results is real.
    if request.correlation is None:
        alpha = ALPHA / (methods * len(request.tests))
        return effect_power(spread, layout, n, request.effect, alpha)
    return correlation_power(
        spread, layout, n, request.correlation, ALPHA / request.metrics, methods
    )


def _smallest(power_at: Callable[[int], float], wanted: float) -> int | None:
    n = FEW + bisect_left(range(FEW, MOST + 1), wanted, key=power_at)
    return n if n <= MOST else None


def _spread(request: Request, test: str, pilot: pd.DataFrame | None) -> Spread:
    gains = request.correlation is not None
    assumed = _assumed_spread(request.effect, test, request.learning, gains)
    if pilot is None:
        return assumed
    if (spread := spread_of(_of_test(pilot, test), assumed, gains=gains)) is None:
        raise StudyError(
            "The pilot cannot show how answers vary. It needs an arm in which at least 3 "
            "participants finished the same 3 or more items, and not all alike"
            + ", with explanations and in both phases" * gains
            + ". Collect more, or plan without it."
        )
    return spread


@lru_cache(maxsize=16)
def _assumed_spread(effect: float, test: str, learning: int, gains: bool) -> Spread:
    """Measured on one very large simulated study, as it would be on a pilot."""
    design = Design(8000, pool=1024, learning=learning, learning_pool=100 * learning)
    if test != "forward":
        design = replace(design, learning_pool=0)
    study = simulate(assumed_world(effect, test, learning), design, np.random.default_rng(0))
    spread = spread_of(study, None, gains=gains)
    assert spread
    return spread


def _answers(pilot: Pilot) -> pd.DataFrame:
    if isinstance(pilot, Findings):
        return pilot.answers
    if isinstance(pilot, pd.DataFrame):
        return pilot if pilot.empty else counted([responses.from_frame(pilot)]).answers
    if Path(pilot).is_dir():
        raise StudyError(f"To plan from a study's folder, pass secondguess.report('{pilot}').")
    return counted([responses.read(Path(pilot))]).answers


def _of_test(pilot: pd.DataFrame, test: str) -> pd.DataFrame:
    """The pilot's answers to this test or, if it has none, all of them."""
    own = pilot[pilot["test"] == test] if len(pilot) else pilot
    return own if len(own) else pilot


def _minutes(request: Request, test: str, pilot: pd.DataFrame | None) -> float:
    answer: float = ANSWER_SECONDS[test]
    if pilot is not None and "seconds" in pilot:
        seconds = _of_test(pilot, test)["seconds"].dropna()
        if len(seconds):
            # The slowest answers are breaks.
            answer = seconds.clip(upper=float(seconds.quantile(0.99))).mean()
    examples = request.learning * EXAMPLE_SECONDS if test == "forward" else 0
    return (OVERHEAD_SECONDS + examples + 2 * request.items * answer) / 60
