"""Effects, gains, and the paper's tables by data set and by test."""

from functools import partial

import pandas as pd

from secondguess.analysis.report.blocks import Block, Paragraph
from secondguess.analysis.report.findings import Findings
from secondguess.analysis.report.plots import Estimate, forest
from secondguess.analysis.report.wording import (
    ALPHA,
    ARM,
    HOLM,
    INTERVAL,
    NONE,
    Cell,
    P,
    Row,
    grouped,
    number,
    place,
    signed,
    span,
    tabulate,
)

EFFECT: dict[str, Cell] = {"Effect": lambda row: signed(row.effect), **INTERVAL, **P, **HOLM}
PLAIN: dict[str, Cell] = {
    "Plain difference": lambda row: signed(row.difference),
    "Its interval": lambda row: span(row.difference_low, row.difference_high),
}
MANY = 10  # pairs of arms, past which a page folds their table
FILLED = "Lines are 95% intervals. A filled mark is significant after Holm's correction."


def _effect_columns(table: pd.DataFrame) -> dict[str, Cell]:
    return EFFECT | (PLAIN if table["adjusted"].any() else {})


def _effect_forest(name: str, title: str, table: pd.DataFrame, group: Cell) -> list[Block]:
    groups = {
        heading: [Estimate(r.arm, r.effect, r.low, r.high, r.p_holm < ALPHA) for r in rows]
        for heading, rows in grouped(table, group).items()
    }
    return [*forest(name, title, FILLED, "Effect on accuracy (points)", groups)]


def effects(found: Findings) -> list[Block]:
    if found.effects.empty and found.contrasts.empty:
        return []
    where = partial(place, pooled=len(found.studies) > 1)
    meaning = "An effect is how much more an arm gained than another, in points of accuracy."
    if found.gains["pre"].isna().all():
        meaning = "With no Pre phase, an effect is a difference in Post accuracy, in points."
    elif found.effects["adjusted"].any() or found.contrasts["adjusted"].any():
        meaning += (
            " It is adjusted for Pre, which narrows its interval; the plain difference in gains "
            "stands beside it."
        )
    gained = {
        heading: [Estimate(r.arm, r.gain, r.low, r.high, r.p < ALPHA) for r in rows]
        for heading, rows in grouped(found.gains, where).items()
    }
    return [
        Paragraph(meaning),
        *_effect_forest("effects", "Effect against control", found.effects, where),
        *forest(
            "gains",
            "Gain from Pre to Post",
            "Lines are 95% intervals. A filled mark differs from zero, if only through practice.",
            "Gain in accuracy (points)",
            gained,
        ),
        *tabulate(
            "effects",
            "Effects against control, in points. Holm's correction is over a study's effects.",
            found.effects,
            ARM | _effect_columns(found.effects),
            where,
        ),
        *tabulate(
            "contrasts",
            "Differences between the other arms, in points, with Holm's correction among them.",
            found.contrasts,
            {"Arms": lambda row: f"{row.arm}\u00a0− {row.against}"}
            | _effect_columns(found.contrasts),
            where,
            folded="Differences between the other arms" * (len(found.contrasts) > MANY),
        ),
    ]


def gains(found: Findings) -> list[Block]:
    table = found.gains
    columns: dict[str, Cell] = ARM | {"n": lambda row: f"{row.participants:,}"}
    caption = "Accuracy at predicting the model (%) and its gain (points); n counts participants."
    post: dict[str, Cell] = {"Post": lambda row: number(row.post)}
    if table["post_low"].notna().any():
        post["Post's 95% interval"] = lambda row: span(row.post_low, row.post_high, sign="")
    if table["pre"].isna().all():
        columns |= post
        caption = "Accuracy at predicting the model (%); n counts participants."
    else:
        columns |= {"Pre": lambda row: number(row.pre), **post}
        columns |= {"Gain": lambda row: signed(row.gain), **INTERVAL, **P}
    columns |= {"Items": lambda row: f"{row.items:,}", "Answers": lambda row: f"{row.answers:,}"}
    return tabulate("gains", caption, table, columns, partial(place, pooled=len(found.studies) > 1))


def _pool(row: Row) -> str:
    return str(row.group) if row.by == "study" else f"{row.group.capitalize()} test"


def pooled(found: Findings) -> list[Block]:
    """Hase and Bansal's two tables, each where it pools something."""
    columns: dict[str, Cell] = {
        **ARM,
        "n": lambda row: f"{row.participants:,}",
        "Pre": lambda row: number(row.pre),
        "Change": lambda row: signed(row.gain, 2),
        "CI": lambda row: NONE if pd.isna(row.low) else f"±{number((row.high - row.low) / 2, 2)}",
        **P,
    }
    blocks: list[Block] = []
    if len(found.gains[["study", "test"]].drop_duplicates()) < 2:
        return blocks
    for by, name, over in (("study", "data set", "tests"), ("test", "test", "studies")):
        if by == "test" and found.gains["study"].nunique() < 2:
            continue
        changes, versus = (t[t["by"] == by] for t in (found.pooled_gains, found.pooled_effects))
        blocks += tabulate(
            f"gains-by-{by}",
            f"Change in accuracy by {name}, pooled over {over}. CI is half of the 95% interval.",
            changes,
            columns,
            lambda row: f"{_pool(row)} (pooled Pre {number(row.pooled_pre)})",
        )
        blocks += tabulate(
            f"effects-by-{by}",
            f"Effects by {name}, pooled over {over}. Each arm is compared with its own study's "
            "control.",
            versus,
            ARM | _effect_columns(versus),
            _pool,
        )
    if found.gains["study"].nunique() > 1:
        blocks[:0] = [
            figure
            for by, name in (("study", "data set"), ("test", "test"))
            for figure in _effect_forest(
                f"effects-by-{by}",
                f"Effect against control, by {name}",
                found.pooled_effects[found.pooled_effects["by"] == by],
                _pool,
            )
        ]
    return blocks
