"""How often a metric's link with gains is reported, when there is one and when there is none.

python -m benchmarks.correlations [STUDIES A WORLD]
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from secondguess.analysis import stats
from secondguess.analysis.simulate import Design, World, simulate

ARMS = ("lime", "shap")
ABSENT = ["random", "method", "easiness", "length"]
ITEMS = World(link=0.8, effect_item_sd=0.6, cell_gap=0.5)
EXAMPLES = World(link=0.8, effect_example_sd=3)

WORLDS = {
    "Counterfactual, 32 items, 48 an arm": (ITEMS, Design(48, ARMS, cells=8)),
    "Counterfactual, 32 items, 200": (ITEMS, Design(200, ARMS, cells=8)),
    "Counterfactual, pool of 128, 48": (ITEMS, Design(48, ARMS, pool=128, cells=8)),
    "Forward, 8 learning sets, 48": (EXAMPLES, Design(48, ARMS, cells=4, learning_pool=128)),
    "Forward, 8 learning sets, 200": (EXAMPLES, Design(200, ARMS, cells=4, learning_pool=128)),
    "Forward, overlapping sets, 200": (EXAMPLES, Design(200, ARMS, learning_pool=128, redeal=True)),
}


def reported(world, design, studies, seed=0):
    """The percentage of p-values below 0.05 for each metric, pooled and within one arm."""
    rng, tables = np.random.default_rng(seed), []
    for run in range(studies):
        responses = simulate(world, design, rng, scores=True)
        tables.append(
            stats.gain_correlations(responses, stats.Resampling("calibrated", 400, run)).table
        )
    rows = pd.concat(tables)
    where = np.where(rows["arm"] == stats.POOLED, "pooled", "within an arm")
    return 100 * (rows["p"] < 0.05).groupby([where, rows["metric"]]).mean().unstack()


def main(studies=1000):
    print(f"| Study | Row | Planted | {' | '.join(map(str.title, ABSENT))} | At most 7% |")
    print("|---|---|---|---|---|---|---|---|")
    jobs = (delayed(reported)(*case, studies, seed) for seed, case in enumerate(WORLDS.values()))
    for name, rates in zip(WORLDS, Parallel(-1, return_as="generator")(jobs), strict=True):
        for where, row in rates.iterrows():
            cells = " | ".join(f"{rate:.1f}%" for rate in row[["planted", *ABSENT]])
            met = "met" if row[ABSENT].max() <= 7 else "not met"
            print(f"| {name} | {where} | {cells} | {met} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
