"""Who took part, who counts, and whether the conclusions depend on that."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from secondguess.analysis.report.blocks import Block, Paragraph
from secondguess.analysis.report.findings import DROP_OUT, READMITTED, RULES_NOW, Findings
from secondguess.analysis.report.sections.metrics import VOTES, vote_group
from secondguess.analysis.report.wording import (
    ALPHA,
    ARM,
    HOLM,
    INTERVAL,
    Cell,
    Row,
    count,
    headed,
    listing,
    number,
    p_value,
    place,
    primary_verdict,
    records,
    signed,
    tabulate,
)
from secondguess.study_design.materials import CONTROL

FLOW = {
    "started": "Started",
    "screened_out": "Screened out",
    "left_early": "Left earlier",
    "left_after_pre": "Left after Pre",
    "withdrew": "Withdrew",
    "under_way": "Under way",
    "excluded": "Excluded",
    "counted": "Counted",
}


def _count(column: str, row: Row) -> str:
    return f"{getattr(row, column):,}"


def _pair(row: Row) -> str:
    return str(row.arm) if row.against == CONTROL else f"{row.arm} − {row.against}"


def _differing(found: Findings, scenario: str) -> list[str]:
    """The comparisons whose verdict a scenario changes."""
    pooled = len(found.studies) > 1
    primary = {
        (row.study, row.test, frozenset([row.arm, row.against])) for row in records(found.primary)
    }

    def verdict(row: Row, suffix: str) -> int:
        alone = (row.study, row.test, frozenset([row.arm, row.against])) in primary
        p = getattr(row, ("p" if alone else "p_holm") + suffix)
        return int(np.sign(getattr(row, "effect" + suffix))) if p < ALPHA else 0

    return [
        _pair(row) + (f" ({where})" if (where := place(row, pooled=pooled, inline=True)) else "")
        for row in records(found.sensitivity)
        if row.scenario == scenario and verdict(row, "") != verdict(row, "_reported")
    ]


def overturned(found: Findings) -> Iterator[str]:
    for scenario in (DROP_OUT, READMITTED):
        if pairs := _differing(found, scenario):
            yield f"The conclusion for {listing(pairs)} changes {scenario}."


def _scenario(found: Findings, name: str, scenario: str) -> list[Block]:
    table = found.sensitivity[found.sensitivity["scenario"] == scenario]
    if table[["p", "p_reported"]].isna().all(axis=None):
        return []
    pairs = _differing(found, scenario)
    holds = "Every comparison of arms keeps its conclusion"
    verdict = f"The conclusion for {listing(pairs)} changes" if pairs else holds
    columns: dict[str, Cell] = {
        "Arm": _pair,
        "Effect": lambda row: signed(row.effect),
        **INTERVAL,
        **HOLM,
        "As reported": lambda row: signed(row.effect_reported),
        "Its Holm p": lambda row: p_value(row.p_holm_reported),
    }
    where = partial(place, pooled=len(found.studies) > 1)
    return [
        Paragraph(f"{verdict} {scenario}."),
        *tabulate(name, f"Effects (points) {scenario}.", table, columns, where),
    ]


def participants(found: Findings) -> list[Block]:
    flow, where = found.participants, partial(place, pooled=len(found.studies) > 1)
    if flow.empty:
        return []
    shown = [c for c in FLOW if c in ("started", "counted") or flow[c].any()]
    people = found.sample.roster.assign(counted=lambda roster: roster["outcome"] == "counted")
    counted = people.groupby(["study", "participant"])["counted"].any()
    times = {
        "pre_seconds": "Pre answer (s)",
        "post_seconds": "Post answer (s)",
        "minutes": "Whole study (min)",
    }
    return [
        Paragraph(
            f"Of {count(len(counted), 'participant')} who started, {counted.sum():,} "
            f"{'counts' if counted.sum() == 1 else 'count'}."
        ),
        *tabulate(
            "participants",
            "Who started, dropped out and was excluded, by arm.",
            flow,
            ARM | {FLOW[column]: partial(_count, column) for column in shown},
            where,
        ),
        *tabulate(
            "exclusions",
            "Why people were excluded.",
            found.exclusions,
            ARM | {"Reason": lambda row: row.reason, "People": partial(_count, "participants")},
            where,
            words=2,
        ),
        *_scenario(found, "drop-out", DROP_OUT),
        *_scenario(found, "without-exclusions", READMITTED),
        *tabulate(
            "times",
            "Median time taken by those who count.",
            found.times,
            ARM | {name: partial(_time, c) for c, name in times.items() if found.times[c].any()},
            where,
        ),
    ]


def _time(column: str, row: Row) -> str:
    return number(getattr(row, column))


def _setting(value: object) -> str:
    return (
        "not set"
        if value is None
        else str(value).lower()
        if value is True or value is False
        else str(value)
    )


def changes(found: Findings) -> list[Block]:
    if not found.changes:
        return []
    pooled = len(found.studies) > 1
    blocks = tabulate(
        "changes",
        "Settings under [analysis] in study.toml that differ from those frozen at launch.",
        pd.DataFrame(found.changes, columns=["study", "key", "then", "now"], dtype=object),
        {
            "Setting": lambda row: row.key,
            "At launch": lambda row: _setting(row.then),
            "Today": lambda row: _setting(row.now),
        },
        lambda row: row.study if pooled else "",
        words=3,
    )
    for when, table in (("at launch", found.primary), (RULES_NOW, found.primary_now)):
        blocks += [
            Paragraph(
                headed(f"{place(r, pooled=pooled)}, primary comparison {when}", primary_verdict(r))
            )
            for r in records(table)
        ]
    votes = found.preferences_now
    return [
        *blocks,
        *_scenario(found, "todays-rules", RULES_NOW),
        *tabulate(
            "preferences-todays-rules",
            f"The share of votes (%) for a metric's top explanation {RULES_NOW}.",
            votes[votes["group"] == "all"],
            VOTES,
            partial(vote_group, pooled=pooled),
        ),
    ]
