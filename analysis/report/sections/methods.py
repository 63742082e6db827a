"""A methods paragraph, written from the materials and from what this report did."""

from collections.abc import Iterator

import pandas as pd

from secondguess import __version__
from secondguess.analysis.report.blocks import Block, Paragraph
from secondguess.analysis.report.findings import Findings
from secondguess.analysis.report.pool import UNNAMED
from secondguess.analysis.report.wording import count, headed, listing
from secondguess.analysis.source import Source
from secondguess.study_design.materials import LEARNING, Materials, Test
from secondguess.study_design.settings.analysis import Analysis

LEFT_OUT = {
    "screened_out": "screened out",
    "left_early": "left before the end of Pre",
    "left_after_pre": "left after Pre",
    "withdrew": "withdrew",
    "under_way": "still under way",
    "excluded": "excluded",
}


def methods(found: Findings) -> list[Block]:
    return [Paragraph(text) for text in paragraph(found).split("\n\n") if text]


def paragraph(found: Findings) -> str:
    parts = [
        headed(study.name if len(found.studies) > 1 else "", " ".join(_study(found, study)))
        for study in found.studies
    ]
    return "\n\n".join(filter(None, [*parts, " ".join(_analysis(found))]))


def _study(found: Findings, study: Source) -> Iterator[str]:
    people = found.sample.roster[found.sample.roster["study"] == study.name]
    if found.simulated:
        yield "All participants were simulated; no person took part."
    if materials := study.materials:
        yield from (
            f"{text.strip().rstrip('.')}." for text in materials.provenance.values() if text
        )
        for test, built in materials.arms.items():
            taken = set(people.loc[people["test"] == test, "arm"])
            if taken:
                yield _design(materials, test, [arm for arm in built if arm in taken])
        if (people.groupby("test")["arm"].nunique() > 1).any() and not found.simulated:
            yield (
                "Each participant took one test, and was assigned at random to one of its arms."
                if study.concurrent
                else "Participants joined one arm of one test; not all arms were open together."
            )
        yield from _rules(materials.analysis)
    else:
        gains = found.gains[found.gains["study"] == study.name]
        for name, arms in gains.groupby("test"):
            yield (
                ("The responses" if name == UNNAMED else f"The {name} test's responses")
                + f" held {count(arms['answers'].sum(), 'answer')} that count, in "
                f"{count(len(arms), 'arm')} ({listing(arms['arm'])})."
            )
    if len(people):
        yield _flow(people, "" if study.participants is not None else " with rows in the data")
    if study.interim:
        yield "Data collection had not ended."


def _design(materials: Materials, test: Test, names: list[str]) -> str:
    first, pool = materials.sequences[test][0], materials.pools[test]
    items = count(len(first.post), "input") + _pool(len(first.post), len(pool))
    if test == "preference":
        return (
            f"In the preference test (Kapteijns, 2023), participants saw {items}, each with "
            f"unnamed explanations ({listing(pool[0].explanations)}) in random order, and voted."
        )
    arms = f"{count(len(names), 'arm')} ({listing(names)})"
    opening = f"The {test} simulation test (Hase and Bansal, 2020) had {arms}: participants"
    if test == "counterfactual":
        return (
            f"{opening} saw {items} with the model's output, and predicted its output on an edited "
            "copy, first without (Pre) and then with (Post) their arm's explanation, if any."
        )
    examples = count(len(first.learning), "example")
    examples += _pool(len(first.learning), len(materials.pools.get(LEARNING, ())))
    return (
        f"{opening} studied {examples} and predicted the model's output on {items} (Pre), then "
        "restudied the examples with their arm's explanations, if any, and predicted again (Post)."
    )


def _pool(size: int, pool: int) -> str:
    return f" from a pool of {pool}" if pool > size else ""


def _rules(rules: Analysis) -> Iterator[str]:
    left_out = ["did not finish"] * rules.require_finished
    if rules.min_seconds:
        left_out.append(f"took a median of under {rules.min_seconds:g} s for a Pre answer")
    if rules.max_same_answer:
        left_out.append(f"gave one answer in over {rules.max_same_answer:.0%} of Pre")
    if rules.max_failed_checks is not None:
        left_out.append(f"failed more than {count(rules.max_failed_checks, 'attention check')}")
    if left_out:
        yield f"Rules fixed before launch left out anyone who {listing(left_out, 'or')}."
    if rules.primary_arm:
        test = f" in the {rules.primary_test} test" if rules.primary_test else ""
        yield (
            f"The primary comparison, fixed before launch and tested without correction, was "
            f"{rules.primary_arm} against {rules.primary_against}{test}."
        )


def _flow(people: pd.DataFrame, known: str) -> str:
    outcomes = people["outcome"].value_counts()
    others = [f"{outcomes[o]:,} {words}" for o, words in LEFT_OUT.items() if o in outcomes]
    if by_admin := (people["status"] == "excluded").sum():
        others[-1] += f", {by_admin:,} of them by a researcher's decision"
    analysed = people.loc[people["outcome"] == "counted", "participant"].nunique()
    return (
        f"Of {count(people['participant'].nunique(), 'participant')}{known}, {analysed:,} "
        f"{'was' if analysed == 1 else 'were'} analysed"
        + (f" ({'; '.join(others)})." if others else ".")
    )


def _analysis(found: Findings) -> Iterator[str]:
    how, pairs = found.how, pd.concat([found.effects, found.contrasts])
    if len(found.gains):
        yield "An answer was correct when it matched the model's output."
    if found.gains[["low", "post_low"]].notna().any(axis=None):
        yield (
            f"We took 95% intervals and two-sided p values from a block bootstrap over "
            f"participants and items ({how.replicates:,} replicates, seed {how.seed})"
            + (
                ", with percentile intervals, as in Hase and Bansal (2020)."
                if how.method == "paper"
                else ", with the replicates rescaled so that answer-level noise counts once, and "
                "widened by a t quantile with Satterthwaite's degrees of freedom."
            )
        )
    if pairs["adjusted"].any():
        yield "Effects are differences in Post accuracy, adjusted for Pre answers."
    if not pairs["adjusted"].all():
        yield (
            f"{'Other effects' if pairs['adjusted'].any() else 'Effects'} are plain differences in "
            + (
                "gain."
                if found.gains["pre"].notna().all()
                else "gain, or in Post for all of a test's arms if any lacks Pre."
            )
        )
    if pairs["p"].count() > 1:
        yield "Holm's method corrected each study's effects, and separately its other contrasts."
    if found.pooled_tests:
        yield (
            "Pooled effects average each study's effect against its own control, weighted by its "
            "answers, and were corrected among themselves."
        )
    if found.correlations["r"].notna().any():
        yield (
            "Automatic scores' ranks were correlated with gains within arms, after removing the "
            "headroom of easy items, and pooled."
        )
    if found.ratings["change"].notna().any():
        yield "Post correctness was regressed on ratings (logistic, block-bootstrapped)."
    if len(found.preferences):
        yield (
            "The share of votes for a top-scoring explanation was compared with chance, with "
            "all tied top options counting, and intervals over questions and any known voters."
        )
    if found.changes:
        yield "The analysis settings were changed after launch; these results use the earlier ones."
    hashes = f" (materials {listing(found.materials.values())})" if found.materials else ""
    yield f"The analysis used secondguess {__version__}{hashes}."
