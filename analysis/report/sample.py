"""Who counts, and why the others do not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from secondguess.analysis.report import pool
from secondguess.analysis.report.pool import PERSON, tables
from secondguess.analysis.source import Source
from secondguess.study_design.columns import stack
from secondguess.study_design.errors import StudyError
from secondguess.study_design.settings.analysis import Analysis

ARM = ["study", "test", "arm"]
OUTCOMES = [
    *("screened_out", "left_early", "left_after_pre", "withdrew", "under_way", "excluded"),
    "counted",
]
BY_ADMIN = "excluded by an admin"
EMPTY = {
    "responses": [*ARM, "participant", "item", "phase", "correct"],
    "ratings": [*ARM, "participant", "item", "rating"],
    "votes": ["study", "question", "option", "votes"],
}


def frozen_rules(study: Source) -> Analysis:
    return study.materials.analysis if study.materials else Analysis()


def current_rules(study: Source) -> Analysis:
    return study.rules_now or frozen_rules(study)


@dataclass(frozen=True)
class Sample:
    """The studies' tables, cut to those who count. `readmit` undoes the admins' exclusions."""

    studies: Sequence[Source]
    rules: Callable[[Source], Analysis] = frozen_rules
    readmit: bool = False

    @cached_property
    def _rosters(self) -> list[pd.DataFrame]:
        return [_roster(study, self.rules(study), self.readmit) for study in self.studies]

    @cached_property
    def roster(self) -> pd.DataFrame:
        """One row for each participant of each arm, with one of the OUTCOMES and a reason."""
        return pd.concat(self._rosters, ignore_index=True)

    @cached_property
    def answers(self) -> pd.DataFrame:
        return self._cut("responses", lambda people: people["outcome"] == "counted")

    @cached_property
    def leavers(self) -> pd.DataFrame:
        """The answers of those who left after Pre, and would otherwise have counted."""
        return self._cut(
            "responses", lambda p: (p["outcome"] == "left_after_pre") & (p["reason"] == "")
        )

    @cached_property
    def votes(self) -> pd.DataFrame:
        return self._cut("votes", lambda people: people["outcome"] == "counted")

    @property
    def ratings(self) -> pd.DataFrame:
        return self._cut("ratings", lambda people: people["outcome"] == "counted")

    def _cut(self, kind: str, chosen: Callable[[pd.DataFrame], Any]) -> pd.DataFrame:
        pieces = []
        for study, people in zip(self.studies, self._rosters, strict=True):
            if (table := _table(study, kind)) is None:
                continue
            if "participant" in table and not (wanted := chosen(people)).all():
                table = table[
                    _index(table).isin(_index(people[wanted])) if wanted.any() else slice(0)
                ]
            pieces.append(table)
        if not pieces:
            return pd.DataFrame(columns=EMPTY[kind])
        return stack(pieces).reset_index(drop=True)


def counted(sources: Sequence[Source]) -> Sample:
    """Those who count, for a caller that wants no report."""
    return Sample(pool.studies(sources))


def _index(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[PERSON])


def _table(study: Source, kind: str) -> pd.DataFrame | None:
    table = tables(study).get(kind)
    if kind == "responses" and table is not None and table["correct"].hasnans:
        return table[table["correct"].notna()]
    answers = study.responses
    if kind == "ratings" and table is None and answers is not None and "rating" in answers:
        rated = answers["rating"].notna() & (answers["phase"] == "post")
        return answers.drop(columns=["seconds", "correct"], errors="ignore")[rated]
    return table


def _people(study: Source) -> pd.DataFrame:
    """The participants table, or as much of it as a file's rows tell."""
    if "participants" in tables(study):
        return tables(study)["participants"].astype(dict.fromkeys([*ARM, *PERSON, "status"], "str"))
    listed = [
        table.filter([*PERSON, "status", "broken_rule"]).drop_duplicates().astype("str")
        for table in tables(study).values()
        if "participant" in table
    ]
    people = pd.concat([pd.DataFrame(columns=[*PERSON, "status"], dtype="str"), *listed])
    people = people.fillna({"status": "finished"}).drop_duplicates(ignore_index=True)
    if len(twice := people[people.duplicated(PERSON)]):
        raise StudyError(
            f"Participant {twice['participant'].iloc[0]} of {study.name} has more than one "
            "status. Give the participant's status on all of their rows."
        )
    return people.assign(study=study.name)


def _roster(study: Source, rules: Analysis, readmit: bool) -> pd.DataFrame:
    people = _people(study)
    status = people["status"]
    if readmit:
        done = people["finished_at"].notna() if "finished_at" in people else True
        status = status.mask(status == "excluded", np.where(done, "finished", "abandoned"))
    reason, given = broken_rule(study.responses, people, rules), _text(people, "exclusion_reason")
    reason = reason.mask(status == "excluded", (BY_ADMIN + ": " + given).str.removesuffix(": "))
    unfinished = status.isin(["started", "abandoned"])
    if not rules.require_finished and study.responses is not None:
        answered = study.responses[study.responses["phase"] == "post"]
        unfinished &= ~_index(people).isin(_index(answered))
    if not rules.require_finished and study.votes is not None:
        unfinished &= ~_index(people).isin(_index(study.votes))
    if study.participants is None:
        unfinished |= (status == "finished") & _without_post(study, people)
    outcomes = {
        "screened_out": status == "screened_out",
        "withdrew": unfinished & people.get("withdrew", False),
        "under_way": unfinished & (status == "started") & study.interim,
        "left_after_pre": unfinished & (bool(unfinished.any()) and _past_pre(study, people)),
        "left_early": unfinished,
        "excluded": reason != "",
    }
    outcome = np.select(list(outcomes.values()), list(outcomes), "counted")
    return people.assign(outcome=outcome, reason=reason)


def _text(people: pd.DataFrame, column: str) -> "pd.Series[str]":
    return people.reindex(columns=[column])[column].astype("str").fillna("")


def _without_post(study: Source, people: pd.DataFrame) -> Any:
    """Other tools' files seldom mark drop-outs, but whoever never answered in Post is one."""
    answers = study.responses
    if answers is None:
        return False
    post = (answers["phase"] == "post") & answers["correct"].notna()
    reached = post.groupby([answers[c] for c in PERSON]).any()
    # A test with no Post at all is told as such, not as everybody's leaving.
    left = ~reached & reached.groupby("test").transform("any")
    return _index(people).isin(left.index[left])


def _each(values: "pd.Series[Any]", people: pd.DataFrame) -> Any:
    """Values that are indexed by person, in the order of `people`."""
    return values.reindex(_index(people)).to_numpy()


def _past_pre(study: Source, people: pd.DataFrame) -> Any:
    if "reached" in people:
        return people["reached"].isin(["post", "end"]) & (people["test"] != "preference")
    if (answers := _table(study, "responses")) is None:
        return False
    counts = (answers["phase"] == "pre").groupby([answers[c] for c in PERSON]).agg(["sum", "size"])
    pre = counts["sum"]
    whole = (pre >= pre.groupby("test").transform("max")) | (counts["size"] > pre)
    return _each((whole & (pre > 0)).astype(float), people) == 1


def broken_rule(
    responses: pd.DataFrame | None, people: pd.DataFrame, rules: Analysis
) -> "pd.Series[str]":
    """The first rule that each person broke, or nothing. An export's rows bring theirs along."""
    reason = _text(people, "broken_rule")
    for broken, words in _breaches(responses, people, rules):
        reason = reason.mask(broken & (reason == ""), words)
    return reason


def _breaches(
    responses: pd.DataFrame | None, people: pd.DataFrame, rules: Analysis
) -> list[tuple[Any, str]]:
    """Speed and sameness are judged on Pre alone, where no arm differs from another."""
    broken: list[tuple[Any, str]] = []
    if rules.max_failed_checks is not None and "failed_checks" in people:
        failed = people["failed_checks"] > rules.max_failed_checks
        broken.append((failed, f"failed attention checks: over {rules.max_failed_checks}"))
    if responses is None or not (rules.min_seconds or rules.max_same_answer):
        return broken
    pre = responses[responses["phase"] == "pre"]
    if rules.min_seconds and "seconds" in pre:
        fast = _each(pre.groupby(PERSON)["seconds"].median(), people) < rules.min_seconds
        broken.append((fast, f"median time for a Pre answer under {rules.min_seconds:g} s"))
    if rules.max_same_answer and "answer" in pre:
        counts = pre.groupby([*PERSON, "answer"]).size().groupby(PERSON)
        same = _each(counts.max() / counts.sum(), people) > rules.max_same_answer
        broken.append((same, f"one answer in over {rules.max_same_answer:.0%} of Pre"))
    return broken
