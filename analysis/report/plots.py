"""The two kinds of figure: a forest plot and a scatter plot."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from secondguess.analysis.report.blocks import CONTROL_CODES, Figure
from secondguess.analysis.report.drawing import GREY, INK, RULE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, each with a shape of its own.
MARKS = [
    *zip(
        ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"),
        "os^DvPX",
        strict=True,
    )
]
MAX_POINTS = 1_000


class Estimate(NamedTuple):
    label: str
    value: float
    low: float
    high: float
    # Drawn filled.
    clear: bool


def _short(label: str, width: int) -> str:
    label = " ".join(CONTROL_CODES.sub(" ", label).split())
    return label if len(label) <= width else f"{label[: width - 1]}…"


def forest(
    name: str, title: str, caption: str, axis: str, groups: Mapping[str, Sequence[Estimate]]
) -> list[Figure]:
    """Estimates with their intervals, under their groups' headings; nothing if none has one."""
    lines: list[str | Estimate] = []
    for heading, estimates in groups.items():
        if drawn := [estimate for estimate in estimates if pd.notna(estimate.low)]:
            lines += [heading, *drawn] if heading else drawn
    rows = {-i: line for i, line in enumerate(lines) if isinstance(line, Estimate)}
    if not rows:
        return []
    labels = [_short(estimate.label, 24) for estimate in rows.values()]
    left = max(0.6, 0.2 + 0.064 * max(map(len, labels)))

    def draw(axes: "Axes") -> None:
        from matplotlib.transforms import blended_transform_factory

        colour, y = MARKS[0][0], list(rows)
        _, values, lows, highs, clear = zip(*rows.values(), strict=True)
        axes.axvline(0, color=GREY, linewidth=0.6, linestyle=(0, (3, 2)))
        axes.hlines(y, lows, highs, color=colour, linewidth=1.3)
        faces = [colour if filled else "white" for filled in clear]
        axes.scatter(values, y, s=22, facecolors=faces, edgecolors=colour, zorder=3)
        margin = blended_transform_factory(axes.figure.transSubfigure, axes.transData)
        for at, label in zip(y, labels, strict=True):
            axes.text(0.03, at, label, transform=margin, va="center")
        for i, line in enumerate(lines):
            if isinstance(line, str):
                text = axes.text(0.005, -i, _short(line, 50), transform=margin, va="center")
                text.set(color=GREY, bbox={"color": "white", "pad": 0.5})  # over the zero line
        axes.set(xlabel=axis, ylim=(0.3 - len(lines), 0.6), yticks=[])
        axes.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
        axes.spines["left"].set_visible(False)

    return [Figure(name, title, caption, draw, 0.19 * len(lines) + 0.1, left)]


def scatter(name: str, title: str, caption: str, points: pd.DataFrame, axis: str) -> Figure:
    """Each unit's outcome against its score, marked by arm."""
    if len(points) > MAX_POINTS:
        caption += f" An even sample of {MAX_POINTS:,} of {len(points):,} points is drawn."
        points = points.iloc[np.linspace(0, len(points) - 1, MAX_POINTS).astype(int)]

    def draw(axes: "Axes") -> None:
        axes.axhline(0, color=RULE, linewidth=0.8, zorder=0)
        for i, (arm, rows) in enumerate(points.groupby("arm")):
            colour, shape = MARKS[i % len(MARKS)]
            look: Any = {"color": colour, "markersize": 3.2, "markeredgewidth": 0, "alpha": 0.65}
            # A label that starts with an underscore would be left out of the legend.
            axes.plot(
                rows["score"], rows["outcome"], shape, label=f" {_short(str(arm), 14)}", **look
            )
        axes.set(xlabel=textwrap.shorten(axis, 45), ylabel="Gain (points)")
        axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
        low, high = axes.get_ylim()
        lines = -(-points["arm"].nunique() // 3)
        axes.set_ylim(low, high + 0.17 * lines * (high - low))
        axes.legend(
            loc="upper left", ncols=3, edgecolor=RULE, labelcolor=INK, borderpad=0.25,
            borderaxespad=0.3, handletextpad=-0.4, columnspacing=0.5,
        )  # fmt: skip

    return Figure(name, title, caption, draw, 1.7, 0.55)
