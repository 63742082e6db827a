"""Whether automatic metrics predict gains, ratings and votes."""

import re
from functools import partial

import pandas as pd

from secondguess.analysis import stats
from secondguess.analysis.report.blocks import Block, Figure, Paragraph
from secondguess.analysis.report.findings import Findings
from secondguess.analysis.report.plots import Estimate, forest, scatter
from secondguess.analysis.report.pool import tables
from secondguess.analysis.report.sections.arms import FILLED
from secondguess.analysis.report.wording import (
    ALPHA,
    ARM,
    HOLM,
    Cell,
    P,
    Row,
    grouped,
    number,
    p_value,
    place,
    signed,
    span,
    tabulate,
)
from secondguess.analysis.source import Source

KEYWORD = "keyword"
METRIC: dict[str, Cell] = {"Metric": lambda row: row.metric}
R: dict[str, Cell] = {
    "r": lambda row: "not estimable" if pd.isna(row.r) else signed(row.r, 2),
    "95% interval": lambda row: span(row.low, row.high, 2),
    **P,
    **HOLM,
}


def _pooled(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["arm"] == stats.POOLED]


def _why_not_computed(study: Source) -> str | None:
    if study.materials is None:
        if any(f"score_{KEYWORD}" in table for table in tables(study).values()):
            return None
        return (
            "there is no column score_keyword. `secondguess score` computes it from the "
            "explanations and a keyword list. Any score_NAME column is tested here."
        )
    items = [item for pool in study.materials.pools.values() for item in pool]
    if any(KEYWORD in e.scores for item in items for e in item.explanations.values()):
        return None
    if any(item.has_keywords is not None for item in items):
        return "no explanation names a word or a feature."
    return (
        "the study has no keyword list. `secondguess keywords FOLDER --suggest` drafts one for an "
        "expert to edit. Name it under [keywords] in study.toml and build again, before launch."
    )


def correlations(found: Findings) -> list[Block]:
    where = partial(place, pooled=len(found.studies) > 1)
    blocks: list[Block] = [
        Paragraph(
            f"The keyword metric was not computed: {why}",
            lead=study.name if len(found.studies) > 1 else "",
        )
        for study in found.studies
        if (why := _why_not_computed(study))
    ]
    if len(gains := _pooled(found.correlations)):
        blocks.append(
            Paragraph(
                "Did explanations that score higher help more? Each r compares a score's rank with "
                "the gain within an arm, allowing for how much room there was to gain. Measured "
                "gains are noisy: even a perfect metric would reach only about the ceiling."
            )
        )
        blocks += _figures(found, gains, where)
    reach: dict[str, Cell] = {
        "Reliability": lambda row: number(row.reliability, 2),
        "Ceiling": lambda row: number(row.ceiling, 2),
        "Detectable": lambda row: number(row.detectable, 2),
    }
    for outcome, table in (("gain", found.correlations), ("rating", found.rating_correlations)):
        blocks += tabulate(
            f"metrics-against-{outcome}",
            f"Metrics ranked by their correlation with {outcome}s, pooled over arms. Reliability "
            f"is the {outcome}s' split-half reliability, and the ceiling its square root. "
            "Detectable is the smallest r that this study would find with 80% power.",
            _pooled(table),
            METRIC | R | reach,
            where,
        )
        blocks += tabulate(
            f"metrics-against-{outcome}-by-arm",
            f"Correlations with {outcome}s within each arm.",
            table[table["arm"] != stats.POOLED].drop(columns="note"),
            METRIC | ARM | R,
            where,
            words=2,
            folded=f"Correlations with {outcome}s in each arm",
        )
    return blocks + tabulate(
        "metric-means",
        "Each arm's mean score and gain. This is description only: across arms, a metric is "
        "confounded with the method.",
        found.metric_means,
        METRIC
        | ARM
        | {"Mean score": lambda r: number(r.score, 2), "Mean gain": lambda r: signed(r.outcome)},
        where,
        words=2,
        folded="Mean scores by arm",
    )


def _figures(found: Findings, pooled: pd.DataFrame, where: Cell) -> list[Figure]:
    """For each test, the ranking, and a scatter plot of the keyword metric and of the best."""
    figures, scatters = [], []
    groups = grouped(pooled.dropna(subset="r"), where)
    for i, (heading, rows) in enumerate(groups.items(), 1):
        slug = f"{i}-" + re.sub(r"[^a-z0-9]+", "-", f"{rows[0].study} {rows[0].test}".lower())[:60]
        figures += forest(
            f"metrics-{slug}",
            "Metric against gain",
            FILLED,
            "Correlation within arms (r)",
            {heading: [Estimate(r.metric, r.r, r.low, r.high, r.p_holm < ALPHA) for r in rows]},
        )
        keyword = [row for row in rows if row.metric == KEYWORD]
        for j, row in enumerate([*keyword, *(r for r in rows if r.metric != KEYWORD)][:2], 1):
            points = found.metric_gains.points
            same = (points[["study", "test", "metric"]] == [row.study, row.test, row.metric]).all(
                axis=1
            )
            unit = "a participant" if row.test == "forward" else "an item in one arm"
            caption = (
                f"Each point is {unit}, before any adjustment. Within arms, "
                f"r = {signed(row.r, 2)} (95% interval {span(row.low, row.high, 2)})."
            )
            title = (
                f"{heading}: gain against {row.metric}" if heading else f"Gain against {row.metric}"
            )
            scatters.append(
                scatter(f"scatter-{slug}-{j}", title, caption, points[same], f"Score: {row.metric}")
            )
    return figures + scatters


VOTES: dict[str, Cell] = {
    **METRIC,
    "Share": lambda row: number(row.share),
    "95% interval": lambda row: span(row.low, row.high, sign=""),
    "Chance": lambda row: number(row.chance),
    **P,
    **HOLM,
}


def vote_group(row: Row, *, pooled: bool) -> str:
    group = "all questions" if row.group == "all" else f"texts {row.group}"
    return f"{row.study}, {group}" if pooled else group.capitalize()


def preferences(found: Findings) -> list[Block]:
    pooled = len(found.studies) > 1
    table = found.preferences.sort_values(["study", "group"], kind="stable")
    where = partial(vote_group, pooled=pooled)
    above_chance = {
        heading: [
            Estimate(
                r.metric, r.share - r.chance, r.low - r.chance, r.high - r.chance, r.p_holm < ALPHA
            )
            for r in rows
        ]
        for heading, rows in grouped(table[table["group"] == "all"], where).items()
    }
    return [
        *forest(
            "preferences",
            "Votes for a metric's top explanation",
            FILLED,
            "Share above chance (points)",
            above_chance,
        ),
        *tabulate(
            "preferences",
            "The share of votes (%) for the explanation that a metric scores highest. Votes on one "
            "question are not independent, so the interval and p are over questions (and people, "
            "where known); the binomial p ignores that, and is there to compare with other work.",
            table,
            VOTES
            | {
                "Votes": lambda row: f"{row.top:,.0f} of {row.votes:,.0f}",
                "Questions": lambda row: f"{row.questions:,}",
                "Binomial p": lambda row: p_value(row.p_binomial),
            },
            where,
        ),
        *tabulate(
            "options",
            "Votes for each option.",
            found.options,
            {
                "Option": lambda row: row.option,
                "Votes": lambda row: f"{row.votes:,.0f}",
                "Share (%)": lambda row: number(row.share),
            },
            lambda row: row.study if pooled else "",
        ),
    ]
