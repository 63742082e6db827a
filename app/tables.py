"""One version's stored answers as the tables that `Source` describes."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any
from urllib.parse import quote

import pandas as pd
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from secondguess.app import flags, places
from secondguess.app.models import Answer, Arm, Participant
from secondguess.app.participant.steps import sequence_of
from secondguess.study_design.materials import LEARNING, Item, Materials

WHO = ["study", "materials", "test", "arm", "participant", "status", "simulated"]
COUNTS = ["quiz_attempts", "lesson_attempts", "failed_checks"]
BATCH = 50_000


def _scores(item: Item, method: str) -> dict[str, float | None]:
    scores = item.explanations[method].scores if method in item.explanations else {}
    keywords = None if item.has_keywords is None else float(item.has_keywords)
    return {"has_keywords": keywords} | {f"score_{name}": s for name, s in scores.items()}


def _spaced(ids: Iterable[str]) -> str:
    """Spaces part the ids, so those inside one are written as in a URL."""
    return " ".join(re.sub(r"[\s%]", lambda found: quote(found[0]), name) for name in ids)


class Tables:
    def __init__(self, session: Session, digest: str, materials: Materials, simulated: bool):
        self.session, self.digest = session, digest
        self.materials, self.simulated = materials, simulated
        self._ours = (Arm.digest == digest, Participant.simulated == simulated)

    def _read(self, query: "Select[*tuple[Any, ...]]") -> pd.DataFrame:
        """In batches, as a million rows of Python objects would take gigabytes."""
        query = query.where(*self._ours)
        result = self.session.connection().execute(query.execution_options(yield_per=BATCH))
        columns = list(result.keys())
        batches = [pd.DataFrame(rows, columns=columns) for rows in result.partitions()]
        frame = pd.concat(batches or [pd.DataFrame(columns=columns)], ignore_index=True)
        for name in (name for name in columns if name.endswith("_at")):
            frame[name] = pd.to_datetime(frame[name], utc=True).dt.floor("ms")
        return frame

    @cached_property
    def people(self) -> pd.DataFrame:
        query = select(
            Arm.test,
            Arm.name.label("arm"),
            Participant.id.label("participant"),
            places.standing(self.materials).label("status"),
            Participant.simulated,
            Participant.started_at,
            Participant.finished_at,
            Participant.reached,
            Participant.exclusion_reason,
            (Participant.status == "withdrawn").label("withdrew"),
            Participant.sequence,
            Participant.offered,
        ).join_from(Participant, Arm)
        people = self._read(query.order_by(Participant.started_at, Participant.id))
        return people.assign(study=self.materials.name, materials=self.digest)

    def _answers(self, condition: Any, *columns: Any) -> pd.DataFrame:
        """Answers in the order given, each with its participant's columns."""
        query = (
            select(Answer.participant_id.label("participant"), Answer.item, *columns)
            .select_from(Answer)
            .join(Participant)
            .join(Arm)
            .where(condition)
            .order_by(Answer.participant_id, Answer.turn)
        )
        return self.people[WHO].merge(self._read(query), on="participant")

    @cached_property
    def _items(self) -> pd.DataFrame:
        """What the materials say of each item of each pool, as each arm sees it."""
        classes = self.materials.classes
        arms = dict.fromkeys(arm for arms in self.materials.arms.values() for arm in arms)
        rows = [
            {"pool": pool, "arm": arm, "item": item.id, "cell": item.cell(classes)}
            | {"model_output": classes[item.target], "label": classes[item.label]}
            | _scores(item, arm)
            for pool, items in self.materials.pools.items()
            for item in items
            for arm in arms
        ]
        return pd.DataFrame(rows).astype({"has_keywords": float})

    @property
    def _score_columns(self) -> list[str]:
        return [name for name in self._items if str(name).startswith("score_")]  # type: ignore[misc]

    def _studied(self) -> pd.DataFrame:
        """By participant: their learning examples, and those examples' mean scores."""
        examples = self.materials.pools.get(LEARNING, ())
        seen = pd.DataFrame(
            [
                (participant, arm, examples[position].id)
                for participant, test, arm, number in self.people[
                    ["participant", "test", "arm", "sequence"]
                ].to_numpy()
                for position in sequence_of(self.materials, test, number).learning
            ],
            columns=["participant", "arm", "item"],
            dtype=str,
        ).merge(self._items[self._items.pool == LEARNING], on=["arm", "item"])
        groups = seen.groupby("participant")
        means = groups[["has_keywords", *self._score_columns]].mean()
        return means.assign(studied=groups["item"].agg(_spaced))

    def responses(self) -> pd.DataFrame:
        frame = self._answers(
            Answer.step == "predict",
            *(Answer.phase, Answer.correct, Answer.value.label("answer")),
            *(Answer.rating, Answer.seconds, Answer.answered_at),
        ).merge(self._items.rename(columns={"pool": "test"}), on=["test", "arm", "item"])
        # Where examples were studied, theirs are the explanations behind an answer.
        studied = self._studied().reindex(frame["participant"]).set_axis(frame.index)
        frame["studied"] = studied.pop("studied")
        frame[studied.columns] = studied.where(frame["studied"].notna(), frame[studied.columns])
        columns = [
            *("item", "phase", "correct", "cell", "answer", "model_output", "label", "rating"),
            *("seconds", "answered_at", "has_keywords", "studied", *self._score_columns),
        ]
        return frame[WHO + columns].astype({"correct": int, "rating": float, "seconds": float})

    def participants(self) -> pd.DataFrame:
        frame = self.people.drop(columns="offered")
        frame = frame[WHO + [name for name in frame if name not in WHO]]
        known = flags.tallies(self.session, *self._ours)
        tallies = [known.get(participant) for participant in frame["participant"]]
        for name in COUNTS:
            frame[name] = [getattr(tally, name, 0) for tally in tallies]
        frame["flags"] = ["; ".join(flags.flags(tally)) or None for tally in tallies]
        replies = self._answers(Answer.step == "question", Answer.value).set_index("participant")
        for question in self.materials.participants.questions:
            given = replies.loc[replies["item"] == question.name, "value"]
            frame[f"question_{question.name}"] = frame["participant"].map(given)
        return frame

    def ratings(self) -> pd.DataFrame:
        frame = self._answers(Answer.rating.is_not(None), Answer.step, Answer.rating)
        frame["pool"] = frame["test"].mask(frame["step"] == "learn", LEARNING)
        frame = frame.merge(self._items, on=["pool", "arm", "item"])
        return frame[[*WHO, "item", "rating", *self._score_columns]]

    def votes(self) -> pd.DataFrame:
        frame = self._answers(Answer.step == "vote", Answer.value, Answer.options, Answer.seconds)
        frame = frame.explode("options").rename(columns={"item": "question", "options": "option"})
        frame["position"] = frame.groupby(level=0).cumcount() + 1
        frame["votes"] = (frame["option"] == frame["value"]).astype(int)
        options = [
            {"question": item.id, "option": method} | _scores(item, method)
            for item in self.materials.pools.get("preference", ())
            for method in item.explanations
        ]
        frame = frame[[*WHO, "question", "option", "position", "votes", "seconds"]]
        if not options:
            return frame
        scores = pd.DataFrame(options).astype({"has_keywords": float})
        return frame.astype({"option": str}).merge(scores, on=["question", "option"])

    def concurrent(self) -> bool:
        """Whether everyone could have landed in any arm of their test that has participants."""
        used = self.people.groupby("test")["arm"].agg(set)
        pairs = zip(self.people["test"], self.people["offered"], strict=True)
        return all(used[test] <= set(offered) for test, offered in pairs)
