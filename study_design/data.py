"""A study's rows: read, typed, and known by their content."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from secondguess.study_design.columns import find_column, refuse, texts
from secondguess.study_design.dtypes import as_learned, typed
from secondguess.study_design.errors import StudyError
from secondguess.study_design.examples import EXAMPLES
from secondguess.study_design.files import read_table
from secondguess.study_design.inputs import IDEOGRAPH
from secondguess.study_design.labels import Labels
from secondguess.study_design.model import Interface
from secondguess.study_design.settings.design import Data
from secondguess.study_design.spaces.base import Space
from secondguess.study_design.spaces.features import describe
from secondguess.study_design.spaces.table import TableSpace
from secondguess.study_design.spaces.text import TextSpace

MOST_FEATURES = 250
MOST_VALUES = 10_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    """Frames that share one index, which counts from 0.

    `facts` has id, label, content (equal for rows that look the same) and fits (short enough to
    show), and train, output, edited (the edit's content) and edit_output where the data has them.
    """

    settings: Data
    labels: Labels
    facts: pd.DataFrame
    inputs: pd.DataFrame
    edits: pd.DataFrame | None
    # Makes the space from the training rows of `inputs`.
    space: Callable[[pd.DataFrame], Space]


def read(folder: Path, data: Data, given: pd.DataFrame | None) -> tuple[pd.DataFrame, Data]:
    """The table, and the settings that describe it."""
    if given is not None:
        if not isinstance(given, pd.DataFrame):
            raise StudyError("`data` must be a DataFrame. Name a file as `path` under [data].")
        return given.rename(columns=str), data
    if data.example:
        table, defaults = EXAMPLES[data.example]()
        return table, defaults.replace(**data.model_dump(exclude_unset=True))
    if not data.path:
        raise StudyError("[data] needs a `path` or an `example`.")
    expect = [name for name in (data.label, data.text, data.id, data.output) if name]
    return read_table(folder / data.path, expect=expect, encoding=data.encoding), data


def dataset(table: pd.DataFrame, data: Data, model: Interface | None, exact: bool) -> Dataset:
    """`exact` keeps the table's own types, where a file of text would have them guessed."""

    def column(name: str) -> "pd.Series[Any]":
        return table[find_column(table, name)]

    labels = Labels(column(data.label), data.classes)
    ids = _ids(column(data.id)) if data.id else _row_names(table)
    facts = pd.DataFrame({"id": ids.to_numpy(), "label": labels.encode(column(data.label))})
    for role, name in (("output", data.output), ("edit_output", data.edit_output)):
        if name:
            facts[role] = labels.encode(column(name))
    if data.split:
        part = texts(column(data.split)).astype("str")
        facts["train"] = part.str.lower().str.startswith("train").to_numpy()
        if facts["train"].all() or not facts["train"].any():
            raise StudyError(f"The column '{data.split}' must say 'train' on some rows, not all.")

    names = [data.text] if data.text else _features(table, data, model.columns if model else None)
    cells = {name: column(name) for name in names}
    if data.edit_prefix:
        cells = _with_edits(table, cells, data.edit_prefix)
    if not data.text:
        known = model.categories() if model else {}
        cells = {n: _as_expected(c, known.get(n), exact) for n, c in cells.items()}
    inputs, content, fits, space = (_texts if data.text else _rows)(cells, data)
    facts["content"], facts["fits"] = content[: len(table)], fits[: len(table)]
    if data.edit_prefix:
        facts["edited"] = content[len(table) :]

    usable = (facts["label"] >= 0) & (facts["content"] >= 0)
    if not usable.all():
        log.warning(
            "Left out %s rows with no %s.",
            f"{(~usable).sum():,}",
            "label or no text" if data.text else "label",
        )
    if (long := ~facts["fits"]).mean() > 0.1:
        log.warning(
            "%s texts are too long to be items. To use them, raise `max_words` under [data].",
            f"{long.sum():,}",
        )
    at = np.flatnonzero(usable)
    edits = inputs.iloc[at + len(table)].reset_index(drop=True) if data.edit_prefix else None
    facts, inputs = (frame.iloc[at].reset_index(drop=True) for frame in (facts, inputs))
    return Dataset(data, labels, facts, inputs, edits, space)


def _ids(column: "pd.Series[Any]") -> "pd.Series[Any]":
    ids = texts(column).astype("str")
    if (bad := ids.isna() | ids.duplicated()).any():
        refuse(column, bad, "cannot be an id, which each row needs one of its own. Change `id`.")
    return ids


def _row_names(table: pd.DataFrame) -> "pd.Index[Any]":
    """A file's row numbers, or a DataFrame's index; its positions, if that has repeats."""
    index = table.index.to_flat_index()
    return index if index.is_unique else pd.RangeIndex(len(table))


def _features(table: pd.DataFrame, data: Data, learned: Sequence[str] | None) -> list[str]:
    """The features' columns, in the model's spelling where it has one."""
    roles = (data.label, data.id, data.split, data.output, data.edit_output, *data.ignore)
    taken: set[str | None] = {find_column(table, name) for name in roles if name}
    if data.edit_prefix:
        taken |= {find_column(table, data.edit_prefix + c, required=False) for c in table.columns}
    chosen = [find_column(table, name) for name in data.columns or learned or ()]
    if clash := taken.intersection(chosen):
        raise StudyError(
            f"The column '{clash.pop()}' cannot be a feature, since [data] ignores it or gives it "
            "another role. Participants must see all that the model gets, and never the label."
        )
    spelt = {find_column(table, name, required=False): name for name in learned or ()}
    return [spelt.get(c, c) for c in chosen] or [c for c in table.columns if c not in taken]


Cells = dict[str, "pd.Series[Any]"]
# The inputs, their content, which of them can be shown, and what makes their space.
Read = tuple[pd.DataFrame, Any, Any, Callable[[pd.DataFrame], Space]]


def _with_edits(table: pd.DataFrame, cells: Cells, prefix: str) -> Cells:
    """Each column with its edited cells below it, so that both are read in the same way."""
    edited = {name: find_column(table, prefix + name, required=False) for name in cells}
    if not any(edited.values()):
        raise StudyError(f"The data has no column of edits, such as '{prefix}{min(cells)}'.")
    return {
        name: pd.concat([old, _changed(old, table[new]) if (new := edited[name]) else old])
        for name, old in cells.items()
    }


def _changed(old: "pd.Series[Any]", new: "pd.Series[Any]") -> "pd.Series[Any]":
    """An empty cell is unchanged."""
    given = texts(new).notna().to_numpy()
    source = np.where(given, len(old) + given.cumsum() - 1, np.arange(len(old)))
    both: pd.Series[Any] = pd.concat([old, _like(old, new[given])])
    return both.take(source).set_axis(old.index)


def _like(old: "pd.Series[Any]", new: "pd.Series[Any]") -> "pd.Series[Any]":
    """Edited cells in their column's own type, if it can hold them."""
    if isinstance(old.dtype, pd.CategoricalDtype) and not new.isin(old.cat.categories).all():
        return new
    with suppress(TypeError, ValueError):
        if ((cast := new.astype(old.dtype)).astype(object) == new.astype(object)).all():
            return cast
    return new


def _as_expected(
    column: "pd.Series[Any]", known: Sequence[Any] | None, exact: bool
) -> "pd.Series[Any]":
    if known is not None:
        return as_learned(column, known)
    return column if exact else typed(column)


def _texts(cells: Cells, data: Data) -> Read:
    ((name, column),) = cells.items()
    written = column.astype("str").fillna("").reset_index(drop=True)
    # Case, spacing and ASCII punctuation do not make a text another one.
    bare = written.str.strip().str.lower().str.replace(r"[\s!-/:-@\[-`{-~]+", "", regex=True)
    content = pd.factorize(bare.mask(bare == ""), sort=True)[0]
    fits = written.str.count(f"[{IDEOGRAPH}]|[^\\s{IDEOGRAPH}]+") <= data.max_words
    return written.to_frame(name), content, fits.to_numpy(), partial(TextSpace, name)


def _rows(cells: Cells, data: Data) -> Read:
    if not 1 <= len(cells) <= MOST_FEATURES:
        raise StudyError(
            f"Participants see every feature, so a table needs 1 to {MOST_FEATURES}; this one has "
            f"{len(cells)}. Choose them with `columns` under [data] or, to study texts, name "
            "their column as `text` there (`--text` for `init`)."
        )
    inputs = pd.DataFrame({n: c.reset_index(drop=True) for n, c in cells.items()})
    names = {find_column(inputs, name): shown for name, shown in data.names.items()}
    bins = {find_column(inputs, name): edges for name, edges in data.bins.items()}
    # With no model to ask about a bin's typical value, only exact values are truthful.
    default = () if data.output else None
    features = [describe(inputs[n], names.get(n, n), bins.get(n, default)) for n in cells]
    if (called := pd.Index([feature.name for feature in features])).has_duplicates:
        twice = called[called.duplicated()][0]
        raise StudyError(f"Two features are called '{twice}'. Change `names` under [data].")
    content = np.zeros(len(inputs), dtype=np.intp)
    for feature in features:
        if len(feature.shown) > MOST_VALUES:
            raise StudyError(
                f"The column '{feature.column}' has {len(feature.shown):,} different values. "
                "If it is an id, list it in `ignore` under [data]; if it is text, set `text`."
            )
        codes = feature.encode(inputs[feature.column])
        content = pd.factorize(content * len(feature.shown) + codes, sort=True)[0]
    return inputs, content, np.ones(len(inputs), dtype=bool), partial(TableSpace, features)
