"""A report's numbers. Each table is computed when it is first asked for."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from secondguess.analysis import stats
from secondguess.analysis.report.pool import fact, is_simulated, version_mark
from secondguess.analysis.report.sample import ARM, OUTCOMES, Sample, current_rules
from secondguess.analysis.source import Source
from secondguess.study_design.inputs import Input, Row
from secondguess.study_design.materials import CONTROL, Item

TABLES = (
    *("gains", "effects", "contrasts", "primary", "pooled_gains", "pooled_effects", "sensitivity"),
    *("correlations", "rating_correlations", "metric_means", "preferences", "options"),
    *("ratings", "mean_ratings", "items", "cells", "times", "participants", "exclusions"),
)
PAIR = [*ARM, "against"]
DROP_OUT = "if those who left gained nothing"
READMITTED = "without the admins' exclusions"
RULES_NOW = "under today's rules"
ALL_STUDIES = "Pooled over studies"


def _ordered(table: pd.DataFrame) -> pd.DataFrame:
    """By study, test and arm, with control first."""
    table = table.astype(dict.fromkeys(ARM, "str"))
    return table.sort_values(
        ARM, key=lambda names: names.replace(CONTROL, ""), kind="stable", ignore_index=True
    )


def _pairs(comparison: stats.Comparison) -> pd.DataFrame:
    """Every comparison of two arms."""
    both = [comparison.effects.assign(against=CONTROL), comparison.contrasts]
    return pd.concat(both, ignore_index=True).astype(dict.fromkeys([*PAIR, "note"], "str"))


class Findings:
    def __init__(self, studies: Sequence[Source], how: stats.Resampling) -> None:
        self.studies = studies
        self.how = how
        self.sample = Sample(studies)
        self.simulated = any(map(is_simulated, studies))
        self.interim = any(study.interim for study in studies)
        self.materials = {s.name: h for s in studies if (h := fact(s, "materials"))}
        self.versions = any(name.endswith(version_mark(h)) for name, h in self.materials.items())

    @property
    def answers(self) -> pd.DataFrame:
        """The responses of those who count."""
        return self.sample.answers

    @cached_property
    def _comparison(self) -> stats.Comparison:
        return stats.compare(self.answers, self.how)

    @property
    def gains(self) -> pd.DataFrame:
        return self._comparison.gains

    @property
    def effects(self) -> pd.DataFrame:
        return self._comparison.effects

    @property
    def contrasts(self) -> pd.DataFrame:
        return self._comparison.contrasts

    @property
    def pooled_gains(self) -> pd.DataFrame:
        return self._poolable(self._comparison.pooled_gains)

    @property
    def pooled_effects(self) -> pd.DataFrame:
        return self._poolable(self._comparison.pooled_effects)

    def _poolable(self, table: pd.DataFrame) -> pd.DataFrame:
        """Versions of one study share items, so they are not pooled as if independent."""
        return table[table["by"] != "test"] if self.versions else table

    @cached_property
    def primary(self) -> pd.DataFrame:
        """Each study's primary comparison, as frozen at launch."""
        return _primary(self.sample, self._comparison)

    @cached_property
    def _now(self) -> tuple[Sample, stats.Comparison]:
        sample = Sample(self.studies, current_rules)
        same = sample.roster["outcome"].equals(self.sample.roster["outcome"])
        return sample, self._comparison if same else stats.compare(sample.answers, self.how)

    @property
    def primary_now(self) -> pd.DataFrame:
        return _primary(*self._now)

    @property
    def preferences_now(self) -> pd.DataFrame:
        return stats.preferences(self._now[0].votes, self.how)

    @cached_property
    def changes(self) -> list[tuple[str, str, Any, Any]]:
        """Each setting changed since launch: study, key, value then and value now."""
        return [
            (study.name, key, then, now)
            for study in self.studies
            for key, then in self.sample.rules(study)
            if (now := getattr(current_rules(study), key)) != then
        ]

    @cached_property
    def pooled_tests(self) -> list[str]:
        """The tests whose answer is pooled, as several studies have an arm in common."""
        studies = self.effects.groupby(["test", "arm"]).size().groupby("test").max()
        return [] if self.versions else list(studies.index[studies > 1])

    def _conclusions(self, comparison: stats.Comparison) -> pd.DataFrame:
        """Every comparison that the answer rests on."""
        pooled = comparison.pooled_effects.rename(columns={"group": "test"})
        pooled = pooled[(pooled["by"] == "test") & pooled["test"].isin(self.pooled_tests)]
        pooled = pooled.assign(study=ALL_STUDIES, against=CONTROL)
        return pd.concat([pooled, _pairs(comparison)]) if len(pooled) else _pairs(comparison)

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The comparisons again, for each `scenario` that changes who counts."""
        scenarios = {}
        if len(self.sample.leavers):
            leavers = self.sample.leavers
            scenarios[DROP_OUT] = stats.compare_with_leavers(self.answers, leavers, self.how)
        if (self.sample.roster["status"] == "excluded").any():
            answers = Sample(self.studies, readmit=True).answers
            scenarios[READMITTED] = stats.compare(answers, self.how)
        if self.changes:
            scenarios[RULES_NOW] = self._now[1]
        reported = self._conclusions(self._comparison)
        again = [self._conclusions(c).assign(scenario=name) for name, c in scenarios.items()]
        table = pd.concat(again or [reported[:0].assign(scenario="")], ignore_index=True)
        numbers = ["effect", "low", "high", "p", "p_holm"]
        return table[["scenario", *PAIR, *numbers, "note"]].merge(
            reported[[*PAIR, *numbers]], how="left", on=PAIR, suffixes=("", "_reported")
        )

    @cached_property
    def metric_gains(self) -> stats.Correlations:
        return stats.gain_correlations(self.answers, self.how)

    @property
    def correlations(self) -> pd.DataFrame:
        return self.metric_gains.table

    @property
    def metric_means(self) -> pd.DataFrame:
        return self.metric_gains.means

    @cached_property
    def rating_correlations(self) -> pd.DataFrame:
        return stats.rating_correlations(self.sample.ratings, self.how).table

    @cached_property
    def preferences(self) -> pd.DataFrame:
        return stats.preferences(self.sample.votes, self.how)

    @cached_property
    def options(self) -> pd.DataFrame:
        return stats.option_shares(self.sample.votes)

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """Ratings against correctness."""
        return stats.rating_effects(self.answers, self.how)

    @cached_property
    def mean_ratings(self) -> pd.DataFrame:
        ratings = self.sample.ratings.astype({"rating": float}).groupby(ARM)["rating"]
        return _ordered(ratings.agg(ratings="count", mean="mean").round(10).reset_index())

    @cached_property
    def items(self) -> pd.DataFrame:
        """Each item's gain in each arm, with what was shown where the materials are at hand."""
        table = stats.item_gains(self.answers)
        known = {
            (study.name, test, item.id): item
            for study in self.studies
            for test, pool in (study.materials.pools if study.materials else {}).items()
            for item in pool
        }
        if not known:
            return table.assign(input="", edited="", explanation="")
        shown = [
            _shown(known.get((study, test, item)), test, arm)
            for study, test, arm, item in table[[*ARM, "item"]].to_numpy()
        ]
        return table.join(pd.DataFrame(shown, table.index, ["input", "edited", "explanation"]))

    @cached_property
    def cells(self) -> pd.DataFrame:
        return stats.cell_gains(self.answers)

    @cached_property
    def times(self) -> pd.DataFrame:
        """Medians: seconds for an answer in each phase, and minutes for the whole study."""
        people, columns = self.sample.roster, {}
        if "seconds" in self.answers:
            medians = self.answers.groupby(["phase", *ARM])["seconds"].median().dropna()
            columns = {f"{p}_seconds": medians.loc[p] for p in medians.index.unique("phase")}
        if "finished_at" in people and not self.simulated:
            done = people[people["outcome"] == "counted"].dropna(subset="finished_at")
            start, end = (pd.to_datetime(done[c], utc=True) for c in ("started_at", "finished_at"))
            minutes = (end - start).dt.total_seconds() / 60
            columns["minutes"] = minutes.groupby([done[c] for c in ARM]).median()
        table = pd.concat(columns, axis="columns").reset_index() if columns else pd.DataFrame()
        return _ordered(table.reindex(columns=[*ARM, "pre_seconds", "post_seconds", "minutes"]))

    @cached_property
    def participants(self) -> pd.DataFrame:
        """How many started in each arm, and what became of them."""
        roster = self.sample.roster
        counts = roster[ARM].assign(started=1, **{o: roster["outcome"] == o for o in OUTCOMES})
        return _ordered(counts.groupby(ARM).sum().reset_index())

    @cached_property
    def exclusions(self) -> pd.DataFrame:
        excluded = self.sample.roster.query("outcome == 'excluded'")
        return _ordered(excluded.groupby([*ARM, "reason"]).size().reset_index(name="participants"))


def _shown(item: Item | None, test: str, arm: str) -> tuple[str, str, str]:
    if item is None:
        return "", "", ""
    explanation = item.explanations.get(arm) if test == "counterfactual" else None
    return (
        item.input.plain,
        _edited(item.input, item.edit.input) if item.edit else "",
        explanation.summary(item.input) if explanation else "",
    )


def _edited(original: Input, edited: Input) -> str:
    """A text is read whole; of a row, the changes are enough."""
    if isinstance(edited, Row):
        changed = edited.changed(original)
        return "; ".join(f"{original.labels[i]} → {edited.parts[i]}" for i in changed)
    return edited.plain


def _primary(sample: Sample, comparison: stats.Comparison) -> pd.DataFrame:
    pairs = _pairs(comparison)[[*PAIR, "effect", "low", "high", "p", "note"]]
    mirrored = pairs.assign(
        arm=pairs["against"],
        against=pairs["arm"],
        effect=-pairs["effect"],
        low=-pairs["high"],
        high=-pairs["low"],
    )
    wanted = [
        (study.name, test, rules.primary_arm, rules.primary_against)
        for study in sample.studies
        if study.materials and (rules := sample.rules(study)).primary_arm
        for test in study.materials.arms
        if test != "preference" and rules.primary_test in (None, test)
    ]
    found = pd.DataFrame(wanted, columns=PAIR, dtype="str").merge(
        pd.concat([pairs, mirrored]), how="left", on=PAIR
    )
    return found.fillna({"note": "One of the two arms has no answers that count."})
