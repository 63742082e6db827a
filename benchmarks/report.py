"""`secondguess report` as a whole process: a paper-sized study, and five million answers."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from secondguess.analysis.simulate import Design, World, simulate

SECONDS, BYTES = 3, 2e9
PAPER = Design(per_arm=6, arms=("control", "lime", "anchor", "prototype", "boundary"), cells=8)
EXPORT = Design(per_arm=39_063, pool=128, cells=8)
LARGE = {
    "a full export with drop-out": EXPORT,
    "32 of 20,000 items each": Design(per_arm=39_063, pool=20_000, cells=8),
}
# Linux's own count, since a child's `getrusage` starts from its parent's peak.
MEASURED = """
import re, sys, time
from secondguess.app.cli import main
main(sys.argv[1:], standalone_mode=False)
print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def exported(table: pd.DataFrame, rng: np.random.Generator) -> dict[str, object]:
    """The other columns of an export. One participant in twenty left."""
    left = (table["participant"].cat.codes % 20 == 0).astype(int)
    classes = pd.Categorical.from_codes(rng.integers(0, 2, len(table)), ["negative", "positive"])
    return {
        "status": pd.Categorical.from_codes(left, ["finished", "abandoned"]),
        "materials": "0123456789abcdef",
        "simulated": True,
        **dict.fromkeys(["answer", "model_output", "label"], classes),
        "answered_at": pd.date_range("2026", periods=len(table), freq="s", unit="s"),
        "has_keywords": table["item"].cat.codes % 2,
        **{f"score_power_{n}": table["score_random"] ** n for n in (2, 3, 4)},
    }


def write(design: Design, path: Path) -> int:
    """Simulated answers with ratings, times and five scores."""
    rng = np.random.default_rng(0)
    table = simulate(World(), design, rng, scores=True).round(4)
    table["seconds"] = rng.lognormal(2, 0.5, len(table)).round(3)
    table["rating"] = np.where(table["phase"] == "post", rng.integers(1, 8, len(table)), np.nan)
    if design is EXPORT:
        table = table.assign(**exported(table, rng))
    plain = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path, plain)
    return len(table)


def run(path: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak bytes for the HTML report, figures included."""
    command = [sys.executable, "-c", MEASURED, "report", path, "--out", path.with_suffix(".html")]
    # Cached bytecode, as after an install with pip.
    cache = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(path.parent / "bytecode")}
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | cache)
    cpu, kilobytes = done.stdout.split()
    return time.perf_counter() - start, float(cpu), 1024 * float(kilobytes)


def row(what: str, ours: str, target: str, met: bool) -> None:
    print(f"| {what} | {ours} | – | – | {target}: {'met' if met else 'NOT met'} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "responses.csv")
        count = write(PAPER, path)
        run(path)
        wall, cpu, _ = sorted(run(path) for _ in range(3))[1]
        ours = f"{wall:.1f} s ({cpu:.1f} s CPU)"
        row(f"Report on {count:,} answers", ours, f"under {SECONDS} s", wall < SECONDS)
        for name, design in LARGE.items():
            count = write(design, path)
            _, cpu, peak = run(path)
            ours = f"{peak / 1e9:.2f} GB ({cpu:.0f} s CPU)"
            row(f"Report on {count:,} answers, {name}", ours, "under 2 GB", peak < BYTES)


if __name__ == "__main__":
    main()
