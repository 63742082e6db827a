"""Gains and effects from a DataFrame, beside `scipy.stats.bootstrap` on the gains alone."""

import time
import tracemalloc

import numpy as np
from scipy.stats import bootstrap

from secondguess.analysis import stats
from secondguess.analysis.simulate import Design, World, simulate


def cpu(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def scipy_gains(grids):
    """Participants' rows of each arm's ready-made matrix of gains, resampled in batches."""
    for grid in grids:
        bootstrap(
            (grid,),
            lambda sample, axis: sample.mean(axis=axis).mean(axis=0),
            n_resamples=10_000,
            batch=50,
            vectorized=True,
            method="percentile",
            rng=0,
        )


def main():
    rng = np.random.default_rng(0)
    responses = simulate(World(), Design(1000, items=128, pool=128, cells=8), rng)
    correct = responses["correct"].to_numpy(float).reshape(2, 2, 1000, 128)
    peer = cpu(scipy_gains, correct[:, 1] - correct[:, 0])
    print("| Job | Ours | SciPy | Ratio | Target |\n|---|---|---|---|---|")
    for method in ("calibrated", "paper"):
        ours = cpu(stats.compare, responses, stats.Resampling(method))
        met = "met" if peer / ours >= 10 else "not met"
        print(
            f"| 512,000 answers, `{method}`, CPU | {ours:.2f} s | {peer:.1f} s "
            f"| {peer / ours:.0f}× | 10×: {met} |"
        )
    responses = simulate(World(), Design(39_063, pool=65_536), rng)
    for method in ("calibrated", "paper"):
        tracemalloc.start()
        stats.compare(responses, stats.Resampling(method, 200))
        peak = (tracemalloc.get_traced_memory()[1] + responses.memory_usage().sum()) / 1e9
        tracemalloc.stop()
        met = "met" if peak < 2 else "not met"
        print(
            f"| 5,000,000 answers to 65,536 items, `{method}`, 200 replicates, arrays' peak "
            f"| {peak:.2f} GB | | | 2 GB: {met} |"
        )


if __name__ == "__main__":
    main()
