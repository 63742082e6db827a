"""Ratings, and the items that gained most and least."""

from functools import partial

import pandas as pd

from secondguess.analysis.report.blocks import Block, Paragraph
from secondguess.analysis.report.findings import Findings
from secondguess.analysis.report.wording import (
    ARM,
    INTERVAL,
    Cell,
    P,
    number,
    place,
    signed,
    tabulate,
)
from secondguess.study_design.materials import CONTROL

SHOWN = 3  # items at each end
STEPS = {"raw": "4\u00a0to\u00a05", "standardised": "+1\u00a0SD"}


def ratings(found: Findings) -> list[Block]:
    where = partial(place, pooled=len(found.studies) > 1)
    caption = "Mean ratings."
    if all(study.materials for study in found.studies):
        caption = "Mean ratings, from 1 to 7."
        if found.mean_ratings["arm"].eq(CONTROL).any():
            caption += " Control saw no explanation, and rated its own grasp."
    return [
        *tabulate(
            "mean-ratings",
            caption,
            found.mean_ratings,
            ARM | {"Ratings": lambda r: f"{r.ratings:,}", "Mean": lambda r: number(r.mean, 2)},
            where,
        ),
        *tabulate(
            "ratings",
            "Were people right more often when they rated an explanation higher? The change in "
            "Post accuracy (points) as the rating rises from 4 to 5, or by one standard deviation "
            "from the participant's own mean.",
            found.ratings,
            ARM
            | {"Rise": lambda r: STEPS[r.scale], "Change": lambda r: signed(r.change)}
            | INTERVAL
            | P,
            where,
            words=2,
        ),
    ]


def _extremes(items: pd.DataFrame) -> pd.DataFrame:
    """Each test's ends, among items with at least half the usual number of answers."""
    items = items[items["arm"] != CONTROL].dropna(subset="gain")
    test = ["study", "test"]
    items = items[2 * items["answers"] >= items.groupby(test)["answers"].transform("median")]
    items = items.round({"gain": 6, "effect": 6}).sort_values(
        [*test, "gain", "effect", "arm", "item"], ascending=[True, True, False, False, True, True]
    )
    rank, size = items.groupby(test).cumcount(), items.groupby(test)["gain"].transform("size")
    ends = (size // 2).clip(upper=SHOWN)
    items = items.assign(end=(rank < ends).map({True: "most", False: "least"}))
    return items[(rank < ends) | (rank >= size - ends)]


def items(found: Findings) -> list[Block]:
    where = partial(place, pooled=len(found.studies) > 1)
    ends = _extremes(found.items)
    columns: dict[str, Cell] = {
        "Item": lambda row: row.item,
        **ARM,
        "Pre": lambda row: f"{row.pre_right:g}/{row.answers:g}",
        "Post": lambda row: f"{row.post_right:g}/{row.answers:g}",
        "Gain": lambda row: signed(row.gain, 0),
        "Control's gain": lambda row: signed(row.gain - row.effect, 0),
    }
    prose: dict[str, Cell] = {
        "Input": lambda row: row.input,
        "Edited": lambda row: row.edited,
        "Explanation": lambda row: row.explanation,
    }
    prose = {name: cell for name, cell in prose.items() if ends[name.lower()].ne("").any()}
    blocks = tabulate(
        "items",
        "The items helped most and least: right answers in Pre and Post, and the gain beside "
        "control's on the same item (points).",
        ends,
        columns | prose,
        lambda row: f"{where(row) or 'Items'}: helped {row.end}",
        words=2,
        prose=range(len(columns), len(columns | prose)),
    )
    if blocks:
        note = (
            "These rest on few answers each and were picked for being extreme: take them as leads."
        )
        blocks.append(Paragraph(note, "note"))
    return blocks + tabulate(
        "cells",
        "Accuracy (%) by kind of item. A built study names a kind by the model's output, whether "
        "that was right, and whether the edit flips it.",
        found.cells.sort_values(["study", "test", "cell"], kind="stable"),
        {
            "Kind": lambda row: row.cell,
            **ARM,
            "Pre": lambda row: number(row.pre),
            "Post": lambda row: number(row.post),
            "Gain": lambda row: signed(row.gain),
            "Post answers": lambda row: f"{row.answers:,}",
        },
        where,
        words=2,
        folded="Accuracy by kind of item",
    )
