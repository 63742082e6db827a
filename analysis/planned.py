"""What a plan is asked for, and its answer as text, as HTML and as a power curve."""

from dataclasses import dataclass
from textwrap import fill
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from secondguess.study_design.records import Record

# The largest arm that a plan considers.
MOST = 2000
OTHERS = "Participants an arm, by the size of the pool"


class Request(Record):
    effect: float = Field(gt=0, le=30)
    correlation: float | None = Field(gt=0, lt=1)
    arms: int = Field(ge=2, le=50)
    tests: tuple[Literal["forward", "counterfactual"], ...] = Field(min_length=1)
    items: int = Field(ge=8, le=1000)
    pool: int = Field(ge=8, le=100_000)
    learning: int = Field(ge=1, le=100)
    learning_pool: int = Field(ge=1, le=100_000)
    metrics: int = Field(ge=1, le=100)
    power: float = Field(ge=0.5, le=0.99)
    hourly_rate: float = Field(ge=0)
    fee: float = Field(ge=0, le=1)


@dataclass(frozen=True, repr=False)
class Plan:
    """`per_arm`, `participants` and `cost` are None when no size reaches the wanted power."""

    per_arm: int | None
    participants: int | None
    power: float
    # For one participant.
    minutes: float
    cost: float | None
    curve: pd.DataFrame
    # Participants an arm, by the size of the pool of items.
    pools: dict[int, int | None]
    with_more_examples: int | None
    request: Request
    piloted: bool
    simulated: bool

    def __repr__(self) -> str:
        def lines(rows: list[tuple[str, str]]) -> str:
            width = max(len(name) for name, _ in rows) + 2
            return "\n".join(f"{name:<{width}}{value}" for name, value in rows)

        rows = self.curve.iloc[:: max(len(self.curve) // 10, 1)]
        bars = "\n".join(
            f"{n:>6,}  {power:>4.0%}  {'#' * round(40 * power)}".rstrip()
            for n, power in rows.itertuples(index=False)
        )
        parts = [fill(self._answer(), 88), lines(self._facts())]
        parts += [f"Power, by participants an arm\n{bars}", f"{OTHERS}\n{lines(self._others())}"]
        return "\n\n".join([*parts, *(fill(note, 88) for note in self._notes())])

    def html(self) -> str:
        """A fragment with no styles or scripts."""

        def table(rows: list[tuple[str, str]]) -> str:
            cells = (
                f'<tr><th scope="row">{name}</th><td>{value}</td></tr>' for name, value in rows
            )
            return f'<table class="figures"><tbody>{"".join(cells)}</tbody></table>'

        # Every word here is ours, and every value a validated number or test name.
        return (
            f"<p><strong>{self._answer()}</strong></p>{table(self._facts())}<p>{self.svg()}</p>"
            f"<p>{OTHERS}</p>{table(self._others())}"
            + "".join(f"<p>{note}</p>" for note in self._notes())
        )

    _repr_html_ = html

    def svg(self) -> str:
        """The power curve, in attributes alone, as the admin's pages forbid inline styles."""
        sizes, power = self.curve["per_arm"].to_numpy(), self.curve["power"].to_numpy()

        def at(n: float, share: float) -> tuple[float, float]:
            return round(54 + 366 * n / sizes[-1], 1), round(214 - 200 * share, 1)

        def text(x: float, y: float, anchor: str, words: str) -> str:
            return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{words}</text>'

        label = "Participants an arm" + " (from a simulated pilot)" * self.simulated
        parts = [text(237, 258, "middle", label)]
        parts.append(f'<g transform="rotate(-90)">{text(-114, 11, "middle", "Power")}</g>')
        for share in np.linspace(0, 1, 6):
            x, y = at(0, share)
            parts.append(f'<path d="M{x} {y}H420" stroke="#d5dbe1"/>')
            parts.append(text(x - 5, y + 4, "end", f"{share:.0%}"))
        step = next(s for s in (5, 10, 20, 50, 100, 200, 500, 1000) if sizes[-1] <= 6 * s)
        parts += [text(at(n, 0)[0], 234, "middle", f"{n:,}") for n in range(0, sizes[-1] + 1, step)]
        line = " ".join("{},{}".format(*at(*point)) for point in zip(sizes, power, strict=True))
        parts.append(f'<polyline points="{line}" fill="none" stroke="#1f5a96" stroke-width="2.5"/>')
        if self.per_arm:
            x, y = at(self.per_arm, self.power)
            parts.append(f'<path d="M{x} 214V{y}" stroke="#b85500" stroke-dasharray="4 3"/>')
            parts.append(f'<circle cx="{x}" cy="{y}" r="4.5" fill="#b85500"/>')
            parts.append(text(x + 8, y + 22, "start", f"{self.per_arm:,} an arm: {self.power:.0%}"))
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" width="440" height="268" viewBox="0 0 440 268"'
            ' role="img" font-family="system-ui, sans-serif" font-size="13" fill="#1d2630">'
            '<title>Power, by participants an arm</title><path d="M0 0H440V268H0z" fill="#fff"/>'
            f"{''.join(parts)}</svg>"
        )

    def _answer(self) -> str:
        asked = self.request
        aim = f"an effect of {asked.effect:g} points"
        if asked.correlation is not None:
            aim = f"a correlation of {asked.correlation:g} in the {min(asked.tests)} test"
        if self.simulated:
            aim += ", if people vary as the simulated pilot did"
        if self.per_arm:
            return (
                f"{self.per_arm:,} participants an arm give {self.power:.0%} power to find {aim}."
            )
        remedy = "Use a larger pool of items"
        if "forward" in asked.tests:
            remedy += " and of learning examples"
        return (
            f"This design cannot reach {asked.power:.0%} power to find {aim}: even {MOST:,} "
            f"participants an arm give {self.power:.0%}. {remedy}, or plan for a stronger result."
        )

    def _facts(self) -> list[tuple[str, str]]:
        asked = self.request
        tests = " and ".join(asked.tests) + (" tests" if len(asked.tests) > 1 else " test")
        facts = [
            ("Arms", f"{asked.arms}, control included, in the {tests}"),
            ("Items", f"{asked.items:,} each, from a pool of {asked.pool:,}"),
        ]
        if "forward" in asked.tests:
            facts.append(("Examples", f"{asked.learning} each, from {asked.learning_pool:,}"))
        facts.append(("Time", f"about {self.minutes:.0f} minutes each"))
        if self.per_arm:
            pay = f"{asked.hourly_rate:g} an hour plus a {asked.fee:.0%} fee"
            facts += [
                ("Participants", f"{self.participants:,} in all, who finish"),
                ("Cost", f"{self.cost:,.0f} in your currency, at {pay}"),
            ]
        return facts

    def _others(self) -> list[tuple[str, str]]:
        needs = {f"{pool:,} items": n for pool, n in self.pools.items()}
        if "forward" in self.request.tests:
            needs[f"{2 * self.request.learning_pool:,} examples"] = self.with_more_examples
        return [(name, f"{n:,}" if n else "out of reach") for name, n in needs.items()]

    def _notes(self) -> list[str]:
        asked, notes = self.request, []
        results = asked.metrics if asked.correlation else (asked.arms - 1) * len(asked.tests)
        if results > 1:
            notes.append(
                f"This allows for Holm's correction of {results} results, one of them real."
            )
        if asked.correlation:
            notes.append(
                "The correlation is with true gains; noise makes the measured one smaller."
            )
        notes.append(
            "How much answers vary is taken from the pilot; a small one leaves that uncertain."
            if self.piloted
            else "Times, and how much answers vary, are assumed. A pilot's responses replace them."
        )
        return notes
