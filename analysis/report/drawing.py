"""A figure as SVG or PDF."""

import io
import textwrap
import threading
import warnings
from typing import Any, Literal

from secondguess.analysis.report.blocks import CONTROL_CODES, SIMULATED, Figure

WIDTH = 3.4  # inches
INK, GREY, RULE = "#1c2430", "#66717f", "#d5dae0"
STYLE: Any = {
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 7.5,
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a name stays a dollar sign
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
# Matplotlib's settings are global.
_LOCK = threading.Lock()


def render(figure: Figure, form: Literal["svg", "pdf"], *, simulated: bool) -> bytes:
    """The same figure gives the same bytes. Margins are fixed, as fitting them is slow."""
    import matplotlib
    import matplotlib.figure

    title = textwrap.wrap(figure.title, 50, max_lines=2, placeholder="…")
    top, bottom = 0.12 + 0.14 * (len(title) + simulated), 0.42
    height = top + figure.height + bottom
    out = io.BytesIO()
    with _LOCK, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE | {"svg.hashsalt": figure.name})
        if form == "svg":
            warnings.filterwarnings("ignore", "Glyph")  # the viewer supplies the fonts
        canvas = matplotlib.figure.Figure(figsize=(WIDTH, height))
        for i, line in enumerate(title, 1):
            canvas.text(0.005, 1 - 0.14 * i / height, line, weight="bold")
        if simulated:
            canvas.text(0.005, 1 - 0.14 * (len(title) + 1) / height, SIMULATED, color="#8a5200")
        left = figure.left / WIDTH
        figure.draw(canvas.add_axes((left, bottom / height, 0.96 - left, figure.height / height)))
        undated = {"Date": None} if form == "svg" else {"CreationDate": None}
        named = {"Title": SIMULATED if simulated else figure.name}
        canvas.savefig(out, format=form, metadata=undated | named)
    return (
        CONTROL_CODES.sub(" ", out.getvalue().decode()).encode()
        if form == "svg"
        else out.getvalue()
    )
