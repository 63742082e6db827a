"""From the responses table to arrays, in an order that does not depend on the rows' order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from secondguess.analysis.stats.series import Crossings, Items, Learning, People
from secondguess.analysis.stats.tables import Codes, Floats, Row, means
from secondguess.study_design.materials import CONTROL

# Eight classes make 32 cells. Many more are not strata that items were drawn from.
MOST_CELLS = 64


@dataclass(frozen=True, eq=False)
class Arm:
    """One arm of one test of one study: accuracies in percent at each crossing, repeats averaged.

    `pre` is None when the arm has no Pre to pair with its Post.
    """

    study: str
    test: str
    name: str
    at: Crossings
    pre: Floats | None
    post: Floats
    columns: dict[str, Floats]
    participants: NDArray[np.object_]
    answers: int
    unused: int

    @property
    def key(self) -> Row:
        return {"study": self.study, "test": self.test, "arm": self.name}


@dataclass(frozen=True)
class Labels:
    """A column as positions in its sorted labels. A missing value has the label ''."""

    codes: NDArray[np.int32]
    names: NDArray[np.object_]

    @classmethod
    def of(cls, responses: pd.DataFrame, name: str) -> "Labels":
        if name not in responses:
            return cls(np.zeros(len(responses), np.int32), np.array([""], object))
        column = responses[name].array
        if not isinstance(column, pd.Categorical):
            column = pd.Categorical.from_codes(*pd.factorize(column))
        labels = np.array([*map(str, column.categories.tolist()), ""], object)
        names, position = np.unique(labels, return_inverse=True)
        return cls(position.astype(np.int32)[column.codes], names)


def split(responses: pd.DataFrame, columns: Sequence[str] = ()) -> list[list[Arm]]:
    """The arms of each test of each study, control first, with the means of `columns`."""
    if responses.empty:
        return []
    reader = _Reader(responses, columns)
    return [
        sorted(arms, key=lambda arm: arm.name != CONTROL)
        for rows in _groups(np.arange(len(responses)), reader.study.codes)
        for arms in reader.tests(rows)
    ]


class _Reader:
    def __init__(self, responses: pd.DataFrame, columns: Sequence[str]) -> None:
        self.study = Labels.of(responses, "study")
        self.test = Labels.of(responses, "test")
        self.arm = Labels.of(responses, "arm")
        self.participant = Labels.of(responses, "participant")
        self.item = Labels.of(responses, "item")
        self.cell = Labels.of(responses, "cell")
        self.studied = Labels.of(responses, "studied")
        self.is_post = np.asarray(responses["phase"].array == "post")
        self.correct = responses["correct"].to_numpy()
        self.columns = {name: responses[name].array for name in columns}

    def tests(self, study: Codes) -> Iterator[list[Arm]]:
        arms = [
            rows
            for test in _groups(study, self.test.codes)
            for rows in _groups(test, self.arm.codes)
        ]
        blocks = _blocks([_distinct(self.participant.codes[rows]) for rows in arms])
        for _, group in groupby(range(len(arms)), lambda a: self.test.codes[arms[a][0]]):
            members = list(group)
            rows = np.concatenate([arms[a] for a in members])
            items, learning = self._items(rows), self._learning(rows)
            yield [self._arm(arms[a], blocks[a], items, learning) for a in members]

    def _items(self, rows: Codes) -> tuple[Items, Codes]:
        codes = _distinct(self.item.codes[rows])
        cell = _highest(self.item.codes[rows], self.cell.codes[rows])[codes]
        _, cell, sizes = np.unique(cell, return_inverse=True, return_counts=True)
        # A cell's only item cannot show how items vary, so such cells are not used.
        usable = sizes.min() > 1 and len(sizes) <= MOST_CELLS
        return Items(self.item.names[codes], cell * usable), codes

    def _learning(self, rows: Codes) -> tuple[Learning | None, Codes]:
        """The distinct sets, and which of them each label of `studied` spells."""
        codes = _distinct(self.studied.codes[rows])
        spelt = [tuple(sorted(set(label.split()))) for label in self.studied.names[codes]]
        sets = {examples: row for row, examples in enumerate(sorted(set(spelt)))}
        position = np.zeros(len(self.studied.names), np.intp)
        position[codes] = [sets[examples] for examples in spelt]
        ids = {name: column for column, name in enumerate(sorted(set().union(*sets)))}
        member = np.zeros((len(sets), len(ids)))
        for examples, row in sets.items():
            member[row, [ids[name] for name in examples]] = max(len(examples), 1) ** -0.5
        return (Learning(member) if ids else None), position

    def _arm(
        self,
        rows: Codes,
        block: tuple[People, Codes],
        pool: tuple[Items, Codes],
        sets: tuple[Learning | None, Codes],
    ) -> Arm:
        (people, who), (items, what), (learning, spelt) = block, pool, sets
        person = _positions(self.participant.codes[rows], who)
        item = _positions(self.item.codes[rows], what)
        keys, crossing = _unique(person * items.size + item, people.size * items.size)
        slot = 2 * crossing + self.is_post[rows]
        counts = np.bincount(slot, minlength=2 * len(keys))
        percent = 100 * np.bincount(slot, self.correct[rows], len(counts)) / counts.clip(min=1)
        has_pre, has_post = counts[::2] > 0, counts[1::2] > 0
        # A few chance pairs among unpaired answers do not make a paired design.
        paired = 2 * (has_pre & has_post).sum() >= max(min(has_pre.sum(), has_post.sum()), 1)
        kept = np.flatnonzero(has_pre & has_post if paired else has_post)
        answers = int(counts[1::2][kept].sum() + paired * counts[::2][kept].sum())
        studied = _highest(person, spelt[self.studied.codes[rows]], people.size)
        study, test, arm = (of.names[of.codes[rows[0]]] for of in (self.study, self.test, self.arm))
        return Arm(
            study,
            test,
            arm,
            at=Crossings(people, items, *np.divmod(keys[kept], items.size), learning, studied),
            pre=percent[::2][kept] if paired else None,
            post=percent[1::2][kept],
            columns={
                name: means(crossing, values[rows].to_numpy(float, na_value=np.nan))[kept]
                for name, values in self.columns.items()
            },
            participants=self.participant.names[who],
            answers=answers,
            unused=len(rows) - answers,
        )


def _blocks(members: list[Codes]) -> list[tuple[People, Codes]]:
    """For each arm's participants, those of all the arms that are linked to it by a shared one."""
    block = np.arange(len(members))
    last_seen = np.full(max(who[-1] for who in members) + 1, -1)
    for arm, who in enumerate(members):
        for earlier in set(last_seen[who].tolist()) - {-1}:
            block[block == block[earlier]] = arm
        last_seen[who] = arm
    everyone = np.flatnonzero(last_seen >= 0)
    codes = {b: everyone[block[last_seen[everyone]] == b] for b in set(block)}
    people = {b: (People(len(who)), who) for b, who in codes.items()}
    return [people[b] for b in block]


def _groups(rows: Codes, codes: NDArray[np.int32]) -> list[Codes]:
    own = codes[rows]
    return [rows[own == code] for code in _distinct(own)]


def _distinct(codes: NDArray[np.integer]) -> Codes:
    return np.flatnonzero(np.bincount(codes))


def _positions(codes: NDArray[np.integer], distinct: Codes) -> Codes:
    position = np.zeros(distinct[-1] + 1, np.intp)
    position[distinct] = np.arange(len(distinct))
    return np.take(position, codes)


def _unique(keys: Codes, limit: int) -> tuple[Codes, Codes]:
    """Counting is faster than sorting while there are few possible keys."""
    if limit > 4 * len(keys):
        return np.unique(keys, return_inverse=True)
    distinct = _distinct(keys)
    return distinct, _positions(keys, distinct)


def _highest(owners: NDArray[np.integer], codes: NDArray[np.integer], size: int = 0) -> Codes:
    """One code for each owner, whichever row comes first."""
    highest = np.zeros(max(size, owners.max() + 1), codes.dtype)
    np.maximum.at(highest, owners, codes)
    return highest.astype(np.intp)
