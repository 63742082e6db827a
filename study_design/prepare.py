"""From settings to the subject, and to the held-out rows that can become items."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa

from secondguess.study_design import model as models
from secondguess.study_design.data import Dataset, dataset, read
from secondguess.study_design.errors import StudyError
from secondguess.study_design.files import JSON, PARQUET
from secondguess.study_design.materials import Edit, Item
from secondguess.study_design.settings.design import Data
from secondguess.study_design.settings.study import Settings
from secondguess.study_design.spaces.base import Batch, Floats, Ints, Mask, Space
from secondguess.study_design.spaces.network import HIDDEN
from secondguess.study_design.subject import Subject, generator

MOST_TRAINING = 50_000
MOST_EXAMPLES = 10_000
PROBE = 400
CHUNK = 2000

Accepts = Callable[[Sequence[Item]], Mask]


@dataclass(frozen=True)
class Prepared:
    subject: Subject
    data: Dataset
    # The positions of the held-out rows, in random order.
    held: Ints
    provenance: dict[str, str]
    # A hash of the data and of how the model behaves, which a live model has too.
    fingerprint: str

    @property
    def has_model(self) -> bool:
        return self.subject.model is not models.absent

    def candidates(self, enough: int, accepts: Accepts | None = None) -> list[Item]:
        """Distinct held-out items in random order, until each cell has `enough`."""
        facts = self.data.facts.iloc[self.held]
        return self._gather(facts[facts["fits"]].drop_duplicates("content"), enough, accepts)

    def edited(self, accepts: Accepts, besides: Sequence[Item]) -> list[Item]:
        """The items that came with an edit. One input may come with several."""
        facts = self.data.facts.iloc[self.held]
        taken = facts["content"][facts["id"].map(str).isin([item.id for item in besides])]
        facts = facts[facts["fits"] & ~facts["content"].isin(taken)]
        facts = facts[facts["content"] != facts["edited"]].drop_duplicates(["content", "edited"])
        return [item for item in self._gather(_unseen(facts), MOST_EXAMPLES, accepts) if item.edit]

    def _gather(self, facts: pd.DataFrame, enough: int, accepts: Accepts | None) -> list[Item]:
        cells: defaultdict[tuple[int, bool], list[Item]] = defaultdict(list)
        for start in range(0, len(facts), CHUNK):
            rows = facts.iloc[start : start + CHUNK]
            if self.has_model:
                batch = self.subject.space.original(self.data.inputs.loc[rows.index])
                rows = rows.assign(output=models.outputs(self.subject.model(batch)))
            rows = rows[rows["output"] >= 0]
            cell = zip(rows["output"], rows["output"] == rows["label"], strict=True)
            items = self._items(rows.loc[[len(cells[key]) < enough for key in cell]])
            for item in compress(items, accepts(items)) if accepts and items else items:
                cells[item.output, item.output == item.label].append(item)
            full = sum(len(found) >= enough for found in cells.values())
            if full == 2 * len(self.subject.classes):
                break
        return [item for key in sorted(cells) for item in cells[key][:enough]]

    def _items(self, rows: pd.DataFrame) -> list[Item]:
        subject = self.subject
        shown = subject.space.show(self.data.inputs.loc[rows.index])
        facts = zip(rows["id"], shown, rows["label"], rows["output"], strict=True)
        items = [Item(id=str(i), input=s, label=y, output=o) for i, s, y, o in facts]
        if self.data.edits is not None:
            edited = subject.space.show(self.data.edits.loc[rows.index])
            said = models.outputs(subject.predict(edited)) if self.has_model else rows.edit_output
            items = [
                item.replace(edit=Edit(input=edit, output=output))
                if edit != item.input and output >= 0
                else item
                for item, edit, output in zip(items, edited, said, strict=True)
            ]
        if not self.has_model:
            return items
        # Keep a row only if what is shown of it, bins and all, gives the output that it got.
        return list(compress(items, models.outputs(subject.predict(shown)) == rows["output"]))


def _unseen(facts: pd.DataFrame) -> pd.DataFrame:
    """Rows whose edits are not another row's input, which would be on show beside its output."""
    shown, asked, kept = set(), set(), []
    for content, edited in zip(facts["content"], facts["edited"], strict=True):
        kept.append(content not in asked and edited not in shown)
        if kept[-1]:
            shown.add(content)
            asked.add(edited)
    return facts.loc[kept]


def prepare(
    folder: Path, settings: Settings, model: Any = None, table: pd.DataFrame | None = None
) -> Prepared:
    """`model` and `table` stand in for those that the settings name."""
    source = models.named(folder, settings.model) if model is None else model
    if source is not None and settings.data.output:
        raise StudyError("Give a model, or its recorded outputs (`output` under [data]), not both.")
    interface = None if source is None else models.interface(source)
    has_types = table is not None or Path(settings.data.path or "").suffix.lower() in JSON | PARQUET
    data = dataset(*read(folder, settings.data, table), interface, has_types and source is not None)
    train, held = _split(data, settings, trains=source is None and not settings.data.output)
    space = data.space(data.inputs.iloc[train])
    predict, about = _model(source, settings, data, space, train, held)

    truth, examples, tried = data.facts["label"].to_numpy(), train[:MOST_EXAMPLES], held[:CHUNK]
    shown = space.show(data.inputs.iloc[examples])
    subject = Subject(data.labels.classes, space, predict, shown, truth[examples])
    if predict is models.absent:
        behaviour = said = data.facts["output"].to_numpy()[tried]
    else:
        behaviour = predict(space.original(data.inputs.iloc[tried])).round(5)
        said = behaviour.argmax(axis=1)
    about += (
        f" It was right on {np.mean(said == truth[tried]):.1%} of {len(tried):,} held-out rows."
    )

    # In pieces, as hashing copies every text.
    pieces = (data.inputs[i : i + MOST_TRAINING] for i in range(0, len(truth), MOST_TRAINING))
    rows = [pd.util.hash_pandas_object(piece).to_numpy() for piece in pieces]
    made_from = (data.settings.model_dump(), subject.classes, getattr(source, "version", None))
    fingerprint = joblib.hash((made_from, rows, train, truth, behaviour, _on_variants(subject)))
    pa.default_memory_pool().release_unused()  # before the workers need the room
    return Prepared(subject, data, held, {"data": _describe(data), "model": about}, fingerprint)


def _on_variants(subject: Subject) -> list[Floats]:
    """Two models can agree on real rows, and differ on those that explainers make up."""
    rng, space = generator("variants"), subject.space
    draws = ((shown, rng.random((20, 1 + len(shown.parts)))) for shown in subject.train[:20])
    try:
        return [subject.model(space.neighbours(*pair)[0]).round(5) for pair in draws]
    except StudyError:
        return []  # an absent or fussy model may never be asked about such inputs


def _model(
    source: Any, settings: Settings, data: Dataset, space: Space, train: Ints, held: Ints
) -> tuple[Callable[[Batch], Floats], str]:
    """The model, and a sentence about it."""
    truth, classes = data.facts["label"].to_numpy(), data.labels.classes
    if settings.data.output:
        return models.absent, "The model's outputs were supplied with the data."
    if source is not None:
        probe = space.original(data.inputs.iloc[held[:PROBE]])
        return (
            models.checked(source, settings.model.classes, data.labels, probe, truth[held[:PROBE]]),
            f"The model was {settings.model.huggingface or 'supplied by the researchers'}.",
        )
    if len(rare := np.setdiff1d(range(len(classes)), truth[train])):
        raise StudyError(f"The class '{classes[rare[0]]}' has too few rows to train on. Add some.")
    return (
        models.Model(space.network(truth[train], settings.seed), tuple(range(len(classes)))),
        f"The model was a neural network with one hidden layer of {HIDDEN} units, "
        f"trained on {len(train):,} rows.",
    )


def _split(data: Dataset, settings: Settings, trains: bool) -> tuple[Ints, Ints]:
    """Training and held-out rows, each in random order. Equal content never lands in both."""
    facts = data.facts
    content = facts["content"].to_numpy()
    rank = generator(settings.seed, "split").random(content.max() + 1)[content]
    if "train" in facts:
        held = ~np.isin(content, content[facts["train"]])
    elif trains:
        held = rank < (settings.model.holdout or np.clip(1700 / len(facts), 0.2, 0.5))
    elif "output" in facts:
        held = np.ones(len(facts), dtype=bool)
    else:
        # The model has seen none of these rows; some must stand in for its training examples.
        held = rank < 1 - min(0.25, MOST_EXAMPLES / len(facts))
    order = generator(settings.seed, "order").permutation(np.lexsort((facts["label"], content)))
    train = order[facts["train"].to_numpy()[order]] if "train" in facts else order[~held[order]]
    if not held.any() or not (len(train) or "output" in facts):
        raise StudyError(
            f"The data's {len(facts)} rows are too few, or too alike, to hold any out."
        )
    return train[:MOST_TRAINING], order[held[order]]


def _describe(data: Dataset) -> str:
    source = f" from {data.settings.credit}" if data.settings.credit else ""
    return (
        f"The data were {len(data.facts):,} rows{source}, "
        f"in the classes {', '.join(data.labels.classes)}."
    )


def example(name: Any) -> tuple[Subject, list[Item]]:
    """A built-in example's model and held-out items, for benchmarks and tests."""
    settings = Settings(
        title=name, name=name, tests=("forward",), arms=("lime",), data=Data(example=name)
    )
    prepared = prepare(Path(), settings)
    items = prepared.candidates(CHUNK)
    return prepared.subject, [items[i] for i in generator(name).permutation(len(items))]
