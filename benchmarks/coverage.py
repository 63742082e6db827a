"""How often the default 95% intervals hold the truth, in simulated worlds.

python -m benchmarks.coverage [STUDIES A WORLD]
"""

import sys

import numpy as np
from joblib import Parallel, delayed

from secondguess.analysis import stats
from secondguess.analysis.simulate import Design, World, simulate, truth

STEADY = World(effect_participant_sd=0, effect_item_sd=0, practice_item_sd=0)
VARIED = World(effect_participant_sd=0.8, effect_item_sd=1)
CEILING = World(base=5)
EXAMPLES = World(effect_example_sd=2, effect_participant_sd=0.1)
CELLS = World(cell_gap=1, effect_cell_gap=0.6)

WORLDS = {
    "Default, 8 an arm": (World(), Design(8)),
    "Default, 20": (World(), Design(20)),
    "Default, 48": (World(), Design()),
    "Default, 500": (World(), Design(500)),
    "No effect, 48": (World(effect=0, effect_participant_sd=0, effect_item_sd=0), Design()),
    "Effect does not vary, 8": (STEADY, Design(8)),
    "Effect does not vary, 500": (STEADY, Design(500)),
    "Effect varies a lot, 8": (VARIED, Design(8)),
    "Effect varies a lot, 100": (VARIED, Design(100)),
    "By participant alone, 48": (World(effect_participant_sd=1.2, effect_item_sd=0), Design()),
    "By participant alone, 8": (World(effect_participant_sd=1.2, effect_item_sd=0), Design(8)),
    "By item alone, 48": (World(effect_participant_sd=0, effect_item_sd=1.5), Design()),
    "By cell, 8": (CELLS, Design(8, cells=8)),
    "By cell, 100": (CELLS, Design(100, cells=8)),
    "A quarter heed explanations, 20": (World(effect=2.5, heeding=0.25), Design(20)),
    "People lean to one answer, 48": (World(leaning_sd=1.5), Design(cells=4)),
    "People differ a lot, 8": (World(participant_sd=1.5), Design(8)),
    "Near the ceiling (97%), 8": (CEILING, Design(8)),
    "Near the ceiling, 48": (CEILING, Design()),
    "Near the ceiling, varying by item, 200": (World(base=4, effect_item_sd=1.5), Design(200)),
    "Pool of 128, 8": (World(), Design(8, pool=128, cells=8)),
    "Pool of 128, 48": (World(), Design(pool=128, cells=8)),
    "8 items each of 1,024, 100": (VARIED, Design(100, items=8, pool=1024)),
    "30% of answers missing, 20": (CELLS, Design(20, cells=8, missing=0.3)),
    "Unequal arms, 100 and 8": (VARIED, Design(100, controls=8)),
    "Unequal arms, 10 and 100": (VARIED, Design(10, controls=100)),
    "Within participants, 20": (World(participant_sd=1), Design(20, within=True)),
    "Post only, 20": (World(), Design(20, post_only=True)),
    "Forward, examples alike, 48": (World(), Design(pool=128, cells=4, learning_pool=128)),
    "By learning example, 8": (EXAMPLES, Design(8, pool=128, cells=4, learning_pool=128)),
    "By learning example, 48": (EXAMPLES, Design(pool=128, cells=4, learning_pool=128)),
    "By learning example, 500": (EXAMPLES, Design(500, pool=128, cells=4, learning_pool=128)),
    "By example, overlapping sets, 100": (EXAMPLES, Design(100, learning_pool=128, redeal=True)),
}


def study_intervals(world, design, studies, seed=0, method="calibrated"):
    """Studies × (gain, effect, plain difference) × (low, high), by the report's own functions."""
    rng, found = np.random.default_rng(seed), []
    for run in range(studies):
        result = stats.compare(simulate(world, design, rng), stats.Resampling(method, 400, run))
        gain, effect = result.gains.iloc[1], result.effects.iloc[0]
        own = (gain.post_low, gain.post_high) if design.post_only else (gain.low, gain.high)
        found.append(
            [own, (effect.low, effect.high), (effect.difference_low, effect.difference_high)]
        )
    return np.array(found)


def coverage(world, design, studies, seed=0):
    """Percentages for the gain, the effect and the plain difference. No interval is a miss."""
    found, true = study_intervals(world, design, studies, seed), truth(world, design)
    targets = [true.treated if design.post_only else true.gain, true.effect, true.effect]
    return 100 * ((found[..., 0] <= targets) & (targets <= found[..., 1])).mean(axis=0)


def main(studies=2000):
    print("| World, participants an arm | Gain | Effect | Plain difference | 93–97.5% |")
    print("|---|---|---|---|---|")
    jobs = (delayed(coverage)(*case, studies, seed) for seed, case in enumerate(WORLDS.values()))
    for name, covered in zip(WORLDS, Parallel(-1, return_as="generator")(jobs), strict=True):
        met = "met" if covered.min() >= 93 and covered.max() <= 97.5 else "not met"
        print(f"| {name} | {' | '.join(f'{c:.1f}%' for c in covered)} | {met} |", flush=True)
    print(f"\n{studies:,} studies a world: a standard error of {(5 * 95 / studies) ** 0.5:.1f}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
