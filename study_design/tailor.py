"""Fitting a new study to a researcher's file: columns left out, and sizes that it can fill."""

import logging
import os
import re
from collections import Counter
from pathlib import Path

import pandas as pd

from secondguess.study_design import starter
from secondguess.study_design.columns import find_column
from secondguess.study_design.data import read
from secondguess.study_design.dtypes import typed
from secondguess.study_design.labels import Labels
from secondguess.study_design.prepare import prepare
from secondguess.study_design.screening import READABLE, most_telling, objection
from secondguess.study_design.settings.design import Data
from secondguess.study_design.settings.study import Settings
from secondguess.study_design.starter import toml

SCREENED = 20_000

log = logging.getLogger(__name__)


def from_data(folder: Path, file: Path, label: str, text: str | None) -> Path:
    starter.refuse_existing(folder)
    table, data = read(Path(), Data(path=str(file), label=label, text=text), None)
    label = find_column(table, label)
    labels = Labels(table[label], {})
    place = Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    lines = [f"path = {toml(place)}", f"label = {toml(label)}"]
    if text:
        lines.append(f"text = {toml(find_column(table, text))}")
    else:
        bad, columns = _screen(table.dropna(subset=label), label, labels)
        data = data.replace(ignore=tuple(bad), columns=columns)
        if columns:
            lines.append(f"columns = {toml(columns)}  # remove this line to use all")
        if bad:
            lines += ["ignore = [", *(f"  {toml(n)},  # {why}" for n, why in bad.items()), "]"]

    lines += _readable(label, labels.classes, table=not text)

    title = file.stem.replace("_", " ").capitalize()
    trial = Settings(title=title, name="trial", tests=("forward",), arms=("lime",), data=data)
    found = prepare(folder, trial, table=table).candidates(24)
    counts = Counter((item.output, item.output == item.label) for item in found)
    cells = 2 * len(labels.classes)
    return starter.write(
        folder,
        title,
        data="\n".join(lines),
        classes=toml(labels.classes),
        keywords=starter.NO_KEYWORDS,
        items=_items(min(counts.values()) if len(counts) == cells else 0, cells),
    )


def _readable(label: str, classes: tuple[str, ...], table: bool) -> list[str]:
    """Participants read these names, and 'yes' or '1' alone does not say of what."""
    bare = all(re.fullmatch(r"(?i)[-\d.]+|y(es)?|no?|t(rue)?|f(alse)?", name) for name in classes)
    subject = label.replace("_", " ").capitalize()
    names = (f"{toml(c)} = {toml(f'{subject}: {c}' if bare else c)}" for c in classes)
    lines = [f"{'' if bare else '# '}classes = {{ {', '.join(names)} }}  # what participants read"]
    return lines + ['# names = { a_column = "What participants read" }'] * table


def _screen(
    table: pd.DataFrame, label: str, labels: Labels
) -> tuple[dict[str, str], list[str] | None]:
    """The columns to ignore, with reasons, and for a wide table the ones to keep."""
    rows = table.sample(min(len(table), SCREENED), random_state=0)
    truth = labels.encode(rows[label])
    rows = pd.DataFrame({name: typed(rows[name]) for name in rows.columns if name != label})
    bad = {name: why for name in rows.columns if (why := objection(rows[name], truth))}
    for name, why in bad.items():
        log.warning("Left out the column '%s', which %s.", name, why)
    if rows.shape[1] - len(bad) <= READABLE:
        return bad, None
    log.warning("Kept the %d columns that say most about the label.", READABLE)
    return bad, most_telling(rows.drop(columns=list(bad)), truth)


def _items(scarcest: int, cells: int) -> str:
    """Sizes that the scarcest cell can fill, if half of its items have no usable edit."""
    if scarcest * cells >= 96:
        return starter.USUAL_ITEMS
    learning, test = max(1, scarcest // 5), max(2, scarcest // 5 * 2)
    if scarcest < learning + test:
        log.warning(
            "The built-in network leaves too few held-out mistakes to balance a test. "
            "Add rows, or name a model of your own under [model]."
        )
        return starter.USUAL_ITEMS
    log.warning("The data is small, so participants get only %d test items.", test * cells)
    return (
        "[items]  # fewer than usual: the data has few rows that the model gets wrong\n"
        f"learning = {learning * cells}\ntest = {test * cells}"
    )
