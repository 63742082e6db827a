"""What a build tells the researcher: the model, the balance and the shortcut audit."""

from collections import Counter
from collections.abc import Iterator
from textwrap import fill

from secondguess.study_design.materials import Materials


def summary(materials: Materials) -> str:
    return "\n".join(_lines(materials))


def _lines(materials: Materials) -> Iterator[str]:
    for topic in ("data", "model"):
        yield fill(materials.provenance.get(topic, ""), 100)
    yield "\nBalance (a cell is the model's output, whether it is right, and what an edit does)"
    for name, pool in materials.pools.items():
        counts = Counter(item.cell(materials.classes) for item in pool).values()
        each = " to ".join(map(str, sorted({min(counts), max(counts)})))
        yield f"  {name}: {len(pool)} items, {each} in each of {len(counts)} cells"
    if materials.audit:
        yield f"\n{'Shortcut audit':60}  score  chance"
    for row in materials.audit:
        verdict = "" if row.within_chance else "  BEATS CHANCE"
        name = f"{row.test}: {row.strategy}"
        yield f"  {name:58} {row.accuracy:5.1f}%  {row.chance:5.1f}%{verdict}"
    if not all(row.within_chance for row in materials.audit):
        yield "Participants could score without understanding the model. Add rows, or other edits."
