"""Whole builds: beside a plain loop over the stock explainers, and from half a million rows."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from secondguess.study_design.examples import income, movies

ROWS = 500_000
EIGHTY = """
title = "Eighty items"
tests = ["forward", "counterfactual"]
arms = ["control", "lime", "shap", "anchor"]
data.example = "movies"
items = { learning_pool = 16, pool = 64 }
"""
STOCK = """
import sys
from pathlib import Path
from benchmarks.explainers import stock_loop
from secondguess.study_design.materials import Materials
from secondguess.study_design.prepare import example

pools = Materials.parse(Path(sys.argv[1]).read_bytes()).pools
stock_loop(example("movies")[0], [*pools["learning"], *pools["counterfactual"]])
"""


def measure(*words):
    """Wall seconds of a Python process, and the peak gigabytes of it and its workers together."""
    begun, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen([sys.executable, *map(str, words)], stdout=output, stderr=output)
        while True:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                code = process.wait(0.02)
                break
        if code:
            output.seek(0)
            raise subprocess.SubprocessError(output.read().decode()[-2000:])
    return time.perf_counter() - begun, peak / 1e9


def secondguess(*words):
    return measure("-m", "secondguess", *words)


def start(folder, kind, count):
    """`init` on an example's rows, with numbers jittered or sentences joined in pairs."""
    rng = np.random.default_rng(0)
    if kind == "table":
        rows = income()[0].sample(count, replace=True, random_state=0)
        rows["Age"] += rng.integers(-3, 4, count)
        rows["Hours a week"] += rng.integers(0, 5, count)
    else:
        first, second = (movies()[0].sample(count, replace=True, random_state=s) for s in (0, 1))
        joined = first["text"].to_numpy() + " " + second["text"].to_numpy()
        rows = pd.DataFrame({"text": joined, "label": first["label"].to_numpy()})
    rows.to_csv(file := folder.with_suffix(".csv"), index=False)
    text = ["--text", "text"] * (kind == "text")
    return secondguess("init", folder, "--data", file, "--label", "label", *text)


def main():
    print("| Build | secondguess | Plain loop | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "study.toml").write_text(EIGHTY)
        ours, _ = secondguess("build", folder)
        stock, _ = measure("-c", STOCK, folder / "materials.json")
        met = "met" if stock >= 3 * ours else "missed"
        print(
            f"| LIME, SHAP and Anchor on 80 texts | {ours:.1f} s | {stock:.1f} s "
            f"| {stock / ours:.1f}× | 3×: {met} |"
        )
        print(f"| The same again, from the cache | {secondguess('build', folder)[0]:.1f} s | | | |")
        for name in ("table", "text"):
            start(folder / name, name, ROWS)
            seconds, peak = secondguess("build", folder / name)
            met = "met" if peak < 2 else "missed"
            print(f"| {ROWS:,} rows, {name} | {seconds:.0f} s, {peak:.2f} GB | | | 2 GB: {met} |")
