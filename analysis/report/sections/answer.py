"""The answer in plain words, and what a reader must know before trusting it."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from secondguess.analysis import stats
from secondguess.analysis.report.blocks import Block, Paragraph
from secondguess.analysis.report.findings import ALL_STUDIES, Findings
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

# Marks an effect that is significant only before Holm's correction.
ALONE = "*"


def answer(found: Findings) -> list[Block]:
    others = [Paragraph(text, "answer", lead) for lead, text in (*_metrics(found), *_votes(found))]
    blocks = [*_with_key(list(_arms(found))), *others]
    simulated = "These participants are simulated: the report says nothing of how people would do."
    nothing = "There are too few answers: none counts yet, so this study cannot tell."
    return [
        *[Paragraph(simulated, "caution")] * found.simulated,
        *(blocks or [Paragraph(nothing, "answer")]),
        *(Paragraph(text, "caution") for text in _cautions(found)),
    ]


def _arms(found: Findings) -> Iterator[Paragraph]:
    where = partial(place, pooled=len(found.studies) > 1)
    for row in records(found.primary):
        yield Paragraph(primary_verdict(row), "answer", f"{where(row)}, primary comparison")
    by_test = [row for row in records(found.pooled_effects) if row.by == "test"]
    for test in found.pooled_tests:
        if rows := [row for row in by_test if row.group == test]:
            yield Paragraph(_verdict(rows), "answer", f"{ALL_STUDIES}, {test} test", _sizes(rows))
    effects, contrasts = grouped(found.effects, where), grouped(found.contrasts, where)
    told = {(where(row), row.arm) for row in records(found.primary) if row.against == CONTROL}
    for heading, gains in grouped(found.gains, where).items():
        if not any(row.answers for row in gains):
            text = "There are too few answers: with none in Post, this study cannot tell."
            yield Paragraph(text, "answer", heading)
        elif heading not in effects:
            built = any(s.materials for s in found.studies if s.name == gains[0].study)
            text = _uncontrolled(gains, contrasts.get(heading, []), built=built)
            yield Paragraph(text, "answer", heading)
        elif rest := [row for row in effects[heading] if (heading, row.arm) not in told]:
            if gains[0].test in found.pooled_tests:
                yield Paragraph(_verdict(rest), "plain", heading)
            else:
                yield Paragraph(_verdict(rest), "answer", heading, _sizes(rest))


def _size(row: Row) -> str:
    return f"{signed(row.effect)} points (95% interval {span(row.low, row.high)})"


def _ranked(rows: list[Row]) -> list[Row]:
    return sorted((row for row in rows if pd.notna(row.p)), key=lambda row: -row.effect)


def _sizes(rows: list[Row]) -> list[tuple[str, str]]:
    return [
        (
            row.arm,
            f"{signed(row.effect)} ({span(row.low, row.high)})"
            + ALONE * bool(row.p < ALPHA <= row.p_holm),
        )
        for row in _ranked(rows)
    ]


def _with_key(answers: list[Paragraph]) -> list[Paragraph]:
    """What the figures mean, said once, after the last of them."""
    if not (sizes := [size for answer in answers for _, size in answer.details]):
        return answers
    key = "Points of accuracy at predicting the model, against control, with 95% intervals."
    if any(size.endswith(ALONE) for size in sizes):
        key += f" {ALONE}\u00a0Clear alone, but not once the number of comparisons is allowed for."
    end = max(i for i, answer in enumerate(answers, 1) if answer.details)
    return [*answers[:end], Paragraph(key, "note"), *answers[end:]]


def _verdict(rows: list[Row]) -> str:
    clear = [row for row in _ranked(rows) if row.p_holm < ALPHA]
    sentences = []
    if helped := [row.arm for row in clear if row.effect > 0]:
        sentences.append(f"The {listing(helped)} explanations helped.")
    if harmed := [row.arm for row in clear if row.effect <= 0]:
        sentences.append(f"The {listing(harmed)} explanations made predictions worse.")
    if unclear := [row.arm for row in rows if row.arm not in helped + harmed]:
        sentences.append(f"This study cannot tell whether {listing(unclear, 'or')} helps.")
    notes = (row.note for row in rows if row.note and (pd.isna(row.p) or row.p_holm < ALPHA))
    return " ".join([*sentences, *dict.fromkeys(notes)])


def _uncontrolled(gains: list[Row], contrasts: list[Row], *, built: bool) -> str:
    if all(row.arm == CONTROL for row in gains):
        return "Only control has answers that count: too few for this study to tell anything yet."
    sentences = [
        "With no answers from an arm called control, this study cannot tell the effect of "
        "explanations from that of practice.",
        "" if built else "If a file calls it otherwise, use --control.",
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
