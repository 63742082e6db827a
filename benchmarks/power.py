"""Power in simulation: of both bootstraps, and of the studies that `plan` proposes.

python -m benchmarks.power [STUDIES A ROW]
"""

import sys
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from secondguess.analysis import stats
from secondguess.analysis.plan import CELLS, assumed_world, plan
from secondguess.analysis.simulate import Design, World, simulate, truth

PLANS = [
    {"effect": 5.5},
    {"effect": 10, "power": 0.9},
    {"effect": 4, "items": 16, "pool": 64},
    {"effect": 5.5, "arms": 5},
    {"effect": 5.5, "tests": "forward"},
    {"correlation": 0.5, "pool": 64},
    {"correlation": 0.6, "pool": 32, "arms": 3},
    {"correlation": 0.9, "tests": "forward", "learning_pool": 512, "arms": 3},
]
PILOTED = World(base=0.3, effect=0.6, pair_sd=0.5, effect_participant_sd=0.6, effect_item_sd=0.6)


def power(world, design, studies, method="calibrated", results=1):
    """The percentage of studies with a significant effect, after correcting for `results`."""
    rng, replicates = np.random.default_rng(design.per_arm), 2000 if method == "calibrated" else 400
    p = [
        stats.compare(simulate(world, design, rng), stats.Resampling(method, replicates, run))
        .effects["p"]
        .item()
        for run in range(studies)
    ]
    return 100 * np.mean(np.array(p) * results < 0.05)


def delivered(planned, studies, world=None):
    """The power of a planned study in the world that the plan assumed, or in another."""
    asked, [test] = planned.request, planned.request.tests
    world = world or assumed_world(asked.effect, test)
    design = Design(planned.per_arm, items=asked.items, pool=asked.pool, cells=CELLS[test])
    design = replace(design, learning_pool=asked.learning_pool * (test == "forward"))
    if asked.correlation is None:
        return power(world, design, studies, results=asked.arms - 1)
    world = replace(world, link=asked.correlation)
    design = replace(design, arms=tuple(f"method {i}" for i in range(1, asked.arms)))
    rng, p = np.random.default_rng(0), []
    for run in range(studies):
        responses = simulate(world, design, rng, scores=True)
        responses = responses.filter(regex="^(?!score_)|^score_planted")
        found = stats.gain_correlations(responses, stats.Resampling("calibrated", 400, run))
        p.append(found.table["p"].iloc[0])
    return 100 * np.mean(np.array(p) < 0.05)


def method_row(method, per_arm, studies):
    found = power(World(), Design(per_arm), studies, method)
    met = "" if method == "paper" else "met" if found >= 80 else "not met"
    return f"| `{method}`, {per_arm} an arm, default world | {found:.1f}% | | {met} |"


def plan_row(options, studies, world=None):
    name = ", ".join(f"{key} {value}" for key, value in options.items())
    if world:
        pilot = simulate(world, Design(100, pool=128, cells=8), np.random.default_rng(0))
        options = {"pilot": pilot, "effect": truth(world, Design()).effect}
        name = "a pilot of 100 an arm in a noisier world"
    planned = plan(**options)
    found, promised = delivered(planned, studies, world), 100 * planned.power
    met = "met" if abs(found - promised) <= 5 else "not met"
    return f"| Plan for {name}: {planned.per_arm} an arm | {found:.1f}% | {promised:.1f}% | {met} |"


def main(studies=600):
    print("| Study | Power | Promised | At least 80%, or within 5 points |\n|---|---|---|---|")
    jobs = [
        # The target lies close, so this row needs more studies to tell.
        delayed(method_row)("calibrated", 50, 10 * studies),
        *(delayed(method_row)("paper", per_arm, studies) for per_arm in (50, 140)),
        *(delayed(plan_row)(options, studies) for options in PLANS),
        delayed(plan_row)({}, studies, PILOTED),
    ]
    for row in Parallel(-1, return_as="generator")(jobs):
        print(row, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
