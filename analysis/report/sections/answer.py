"""The answer in plain words, and what a reader must know before trusting it."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from secondguess.analysis import stats
from secondguess.analysis.report.blocks import Block, Paragraph
from secondguess.analysis.report.findings import Findings
from secondguess.analysis.report.sections.people import overturned
from secondguess.analysis.report.wording import (
    ALPHA,
    Row,
    grouped,
    headed,
    listing,
    number,
    place,
    primary_verdict,
    records,
    signed,
    span,
)
from secondguess.study_design.materials import CONTROL, LEARNING


def answer(found: Findings) -> list[Block]:
    answers = [*_arms(found), *_metrics(found), *_votes(found)]
    if not answers:
        answers = [("", "There are too few answers: none counts yet, so this study cannot tell.")]
    return [
        *(Paragraph(text, "answer", lead) for lead, text in answers),
        *(Paragraph(text, "caution") for text in _cautions(found)),
    ]


def _arms(found: Findings) -> Iterator[tuple[str, str]]:
    pooled = len(found.studies) > 1
    where = partial(place, pooled=pooled)
    for row in records(found.primary):
        yield (f"{where(row)}, primary comparison", primary_verdict(row))
    if pooled:
        by_test = found.pooled_effects.query("by == 'test'")
        shared = found.effects.groupby("test")["study"].nunique()
        for test, rows in grouped(by_test, lambda row: row.group).items():
            if shared[test] > 1:
                yield (f"Pooled over studies, {test} test", _against_control(rows))
    effects, contrasts = grouped(found.effects, where), grouped(found.contrasts, where)
    told = {(where(row), row.arm) for row in records(found.primary) if row.against == CONTROL}
    for heading, gains in grouped(found.gains, where).items():
        if not any(row.answers for row in gains):
            yield heading, "There are too few answers: with none in Post, this study cannot tell."
        elif heading in effects:
            if rest := [row for row in effects[heading] if (heading, row.arm) not in told]:
                yield (heading, _against_control(rest))
        else:
            yield (heading, _uncontrolled(gains, contrasts.get(heading, [])))


def _size(row: Row) -> str:
    return f"{signed(row.effect)} points (95% interval {span(row.low, row.high)})"


def _against_control(rows: list[Row]) -> str:
    sentences = [
        f"The {row.arm} explanations "
        + (
            "helped people predict the model"
            if row.effect > 0
            else "made people's predictions worse"
        )
        + f": {_size(row)} against control."
        for row in sorted(rows, key=lambda row: -row.effect)
        if row.p_holm < ALPHA
    ]
    if unclear := [row for row in rows if row.p_holm >= ALPHA]:
        arms = listing((row.arm for row in unclear), "or")
        sizes = "; ".join(f"{row.arm} {_size(row)}" for row in unclear)
        sentences.append(f"This study cannot tell whether {arms} helps. Against control: {sizes}.")
    if alone := [row.arm for row in unclear if row.p < ALPHA]:
        sentences.append(
            f"Taken alone, {listing(alone)} would differ from control, but not once the number of "
            "comparisons is allowed for."
        )
    if lacking := [row for row in rows if pd.isna(row.p)]:
        arms = listing((row.arm for row in lacking), "or")
        sentences.append(f"This study cannot tell whether {arms} helps.")
        sentences += dict.fromkeys(row.note for row in lacking)
    return " ".join(sentences)


def _uncontrolled(gains: list[Row], contrasts: list[Row]) -> str:
    if all(row.arm == CONTROL for row in gains):
        return "Only control has answers that count: too few for this study to tell anything yet."
    sentences = [
        "With no answers from an arm called control, this study cannot tell the effect of "
        "explanations from that of practice. If a file calls it otherwise, use --control."
    ]
    for row in gains:
        if pd.notna(row.low):
            size = f"{signed(row.gain)} points (95% interval {span(row.low, row.high)})"
            sentences.append(f"Accuracy with {row.arm} changed by {size}.")
        elif pd.isna(row.pre) and pd.notna(row.post):
            sentences.append(f"Accuracy with {row.arm} was {number(row.post)}%.")
    sentences += dict.fromkeys(row.note for row in gains if pd.isna(row.low))
    sentences += [
        f"The {row.arm} arm did {'better' if row.effect > 0 else 'worse'} than {row.against}: "
        f"{_size(row)}."
        for row in contrasts
        if row.p_holm < ALPHA
    ]
    return " ".join(filter(None, sentences))


def _metrics(found: Findings) -> Iterator[tuple[str, str]]:
    pooled = found.correlations[found.correlations["arm"] == stats.POOLED].dropna(subset="p")
    if pooled.empty:
        return
    clear = [
        f"{row.metric} (r = {signed(row.r, 2)}, 95% interval {span(row.low, row.high, 2)}"
        + (
            f"; {where})"
            if (where := place(row, pooled=len(found.studies) > 1, inline=True))
            else ")"
        )
        for row in records(pooled[pooled["p_holm"] < ALPHA])
    ]
    yield (
        "Automatic metrics",
        (
            f"Within arms, gains were correlated with {listing(clear)}."
            if clear
            else "This study cannot tell whether any of them predicts what helps people."
        ),
    )


def _votes(found: Findings) -> Iterator[tuple[str, str]]:
    overall = found.preferences[found.preferences["group"] == "all"]
    for study in found.options["study"].unique():
        heading = f"{study}, preference test" if len(found.studies) > 1 else "Preference test"
        rows = [row for row in records(overall) if row.study == study and pd.notna(row.share)]
        if not rows:
            yield heading, "No score tells the options apart, so only their votes are counted."
            continue
        # The keyword metric is what the test was designed for; others are named when clear.
        lead = next((row for row in rows if row.metric == "keyword"), rows[0])
        shown = [lead, *(row for row in rows if row is not lead and row.p_holm < ALPHA)]
        yield heading, " ".join(map(_preferred, shown))


def _preferred(row: Row) -> str:
    what = f"the explanation with the highest {row.metric} score"
    interval = "" if pd.isna(row.low) else f" (95% interval {span(row.low, row.high, sign='')})"
    size = f"{number(row.share)}% of votes{interval}, where chance is {number(row.chance)}%."
    if row.p_holm < ALPHA:
        return f"People {'preferred' if row.share > row.chance else 'avoided'} {what}: {size}"
    return f"This study cannot tell whether people prefer {what}: {size}"


def _cautions(found: Findings) -> Iterator[str]:
    if found.simulated:
        yield "These participants are simulated: the report says nothing of how people would do."
    if found.interim:
        yield (
            "This report is interim: an arm is still open, or somebody is still under way. "
            "Stopping because a result looks good makes false findings more likely."
        )
    if found.changes:
        yield (
            "The analysis settings have changed since launch. The results follow those frozen at "
            "launch; see “Changes since launch” for both."
        )
    if found.versions:
        yield "A study has several versions. Each is reported apart, and studies are not pooled."
    yield from overturned(found)
    for study in found.studies:
        name = study.name if len(found.studies) > 1 else ""
        if not study.concurrent:
            yield headed(
                name,
                "The arms were not all open at the same time, so assignment was not fully random. "
                "Effects adjusted for Pre rest on that: read the plain differences too.",
            )
        if study.responses is not None and (gaps := study.responses["correct"].isna().sum()):
            yield headed(name, f"Empty or NA answers were taken as not given: {gaps:,} of them.")
        if (materials := study.materials) is None:
            people = found.sample.roster[found.sample.roster["study"] == study.name]
            if people.duplicated(["test", "participant"]).any():
                yield headed(
                    name,
                    "Some ids are in several arms, and each was taken as one person. If ids only "
                    "restart in each arm, make them distinct.",
                )
            continue
        if forward := materials.sequences.get("forward"):
            size = len(forward[0].learning)
            if size == len(materials.pools.get(LEARNING, ())):
                yield headed(
                    name,
                    f"Everyone in the forward test studied the same {size} examples, so its "
                    f"result speaks only of those {size} explanations.",
                )
        for shortcut in (s for s in materials.audit if not s.within_chance):
            yield headed(
                name,
                f"The {shortcut.test} items have a shortcut: “{shortcut.strategy}” scores "
                f"{shortcut.accuracy:.0f}%, where chance is {shortcut.chance:.0f}%.",
            )
