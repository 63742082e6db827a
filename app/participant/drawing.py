"""The little arithmetic that the views' templates need."""

from collections.abc import Iterable, Sequence
from math import ceil, floor

from secondguess.app.participant.wording import Wording
from secondguess.study_design.inputs import Row, Text
from secondguess.study_design.views import strongest

SHADES = 4
# A weight below this share of the largest is left unshaded, to keep the picture readable.
FAINT = 0.05


def example(kind: str, say: Wording, variant: str = "") -> Text | Row:
    """The lessons' made-up input, which tells nothing about the study's model."""
    parts = say.list(f"example_{kind}_{variant}".rstrip("_"))
    if kind == "text":
        return Text(parts=parts, gaps=("", " ", " ", ""))
    return Row(parts=parts, names=say.list("example_table_names"))


def marked(positions: Iterable[int], mark: str) -> dict[int, str]:
    return dict.fromkeys(positions, mark)


def swaps(original: Text, edited: Text) -> list[tuple[str, str]]:
    """Each word that was replaced, with its replacement; one pair if they do not line up."""
    old = [original.parts[i] for i in original.changed(edited)]
    new = [edited.parts[i] for i in edited.changed(original)]
    if len(original.parts) == len(edited.parts):
        return list(zip(old, new, strict=True))
    return [(" ".join(old) or "…", " ".join(new) or "…")]


def percent(share: float) -> str:
    """Never rounded up to a certainty."""
    return f"{min(round(100 * share), 99 if share < 1 else 100)}%"


def shares(values: Sequence[float]) -> list[float]:
    """Each value over the largest in size."""
    largest = max(map(abs, values), default=0) or 1
    return [value / largest for value in values]


def shades(weights: Sequence[float]) -> dict[int, str]:
    """The stylesheet's class for each part that is shaded."""
    return {
        position: f"{'for' if share > 0 else 'against'}{ceil(abs(share) * SHADES)}"
        for position, share in enumerate(shares(weights))
        if abs(share) >= FAINT
    }


def _figure(value: float, digits: int, sign: str = "+") -> str:
    return f"{value:{sign},.{digits}f}".replace("-", "−") if round(value, digits) else "0"


def lead(margin: float) -> str:
    """A margin in points, with its sign kept even when it is tiny: the sign is the answer."""
    return _figure(100 * margin, next((d for d in range(4) if round(100 * margin, d)), 0))


def _adding_up(terms: Sequence[float], digits: int) -> list[float]:
    """Each term rounded up or down, by largest remainder, to add up to their rounded sum."""
    units = [term * 10**digits for term in terms]
    whole = [floor(unit) for unit in units]
    nearest = sorted(range(len(units)), key=lambda i: whole[i] - units[i])
    for i in nearest[: round(sum(units)) - sum(whole)]:
        whole[i] += 1
    return [unit / 10**digits for unit in whole]


def ledger(weights: Sequence[float], baseline: float | None) -> dict[str, object]:
    """The listed weights and the sums, rounded so that the figures shown add up."""
    largest = max(map(abs, weights)) or 1
    # Probabilities are shown as points. A researcher's own weights may be on any scale.
    scale = 100 if largest < 10 else 1
    digits = next((d for d in range(4) if round(scale * largest, d) >= 10 ** (1 - d)), 4)
    listed = strongest(weights)
    rest = sum(weight for i, weight in enumerate(weights) if i not in listed)
    terms = [scale * term for term in (*(weights[i] for i in listed), rest, baseline or 0)]
    shown = [round(t, digits) for t in terms] if baseline is None else _adding_up(terms, digits)
    return {
        "rows": [
            (i, _figure(shown[n], digits), weights[i] / largest) for n, i in enumerate(listed)
        ],
        "rest": _figure(shown[-2], digits),
        "baseline": _figure(shown[-1], digits, sign=""),
        "total": _figure(sum(shown), digits, sign=""),
    }
