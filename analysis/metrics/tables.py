"""Anyone's explanations from a table: a row for each word, or a row for each explanation."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from secondguess.analysis.metrics.definitions import Case
from secondguess.analysis.metrics.lists import CLASS, class_key, column
from secondguess.study_design.cells import as_list, is_list
from secondguess.study_design.columns import key, numbers, refuse, texts
from secondguess.study_design.errors import StudyError
from secondguess.study_design.files import read_table
from secondguess.study_design.inputs import PART

FEATURES = ("feature", "features")
# Each column's names, ours first.
COLUMNS = {
    "id": ("id", "item", "explanation", "explanation_id", "text_id"),
    "arm": ("arm", "method"),
    "class": CLASS,
    "word": ("word", "words", "token", "tokens", *FEATURES, "text"),
    "relevance": ("relevance", "relevances", "weight", "weights", "attribution", "attributions"),
    "position": ("position",),
    "text": ("text",),
}
NAMES = [name for names in COLUMNS.values() for name in names]
LAYOUTS = (
    "Give a row for each word (columns id, class, word and relevance), or a row for each "
    "explanation (class, and lists of words and relevance)."
)

# What names an explanation in the results, and the explanation.
Named = tuple[dict[str, Any], Case]


def from_file(path: Path) -> Iterator[Named]:
    return from_table(read_table(path, expect=NAMES))


def from_table(table: pd.DataFrame) -> Iterator[Named]:
    file = table.attrs.get("file", "The table")
    found = {ours: column(table, names) for ours, names in COLUMNS.items()}
    for name in ("word", "relevance"):
        if found[name] is None:
            raise StudyError(f"{file} has no column '{name}'. {LAYOUTS}")
    if found["word"] == found["text"]:
        del found["text"]
    columns = {ours: table[theirs] for ours, theirs in found.items() if theirs is not None}
    columns |= {name: texts(columns[name]) for name in ("id", "arm", "class") if name in columns}
    for name in ("id", "class", "relevance"):
        if name in columns and (empty := columns[name].isna()).any():
            refuse(columns[name], empty, f"is not allowed. Give the {name} on every row.")
    features = key(found["word"]) in FEATURES
    if any(map(is_list, columns["relevance"].iloc[:100])):
        return _wide(columns, features)
    if "id" not in columns:
        raise StudyError(f"{file} has no column 'id' to tell its explanations apart. {LAYOUTS}")
    return _long(columns, features)


def _long(columns: dict[str, "pd.Series[Any]"], features: bool) -> Iterator[Named]:
    names = pd.DataFrame({name: columns[name] for name in ("id", "arm") if name in columns})
    group = names.groupby(list(names), sort=False, dropna=False).ngroup().to_numpy()
    position = numbers(columns["position"]) if "position" in columns else np.arange(len(group))
    order = np.lexsort((position, group))
    edges = np.append(np.flatnonzero(np.diff(group[order], prepend=-1)), len(group))
    first = order[edges[:-1]]
    if "position" in columns and (again := names.assign(at=position).duplicated()).any():
        refuse(columns["position"], again, "is repeated. Give each explanation its own id or arm.")
    outputs = [None] * len(first)
    if (classes := columns.get("class")) is not None:
        codes = texts(classes, lambda s: s.map(class_key)).cat.codes.to_numpy()
        if (mixed := codes != codes[first][group]).any():
            refuse(classes, mixed, "differs from this id's other rows. Give the predicted class.")
        outputs = classes.iloc[first].tolist()
    spelt = texts(columns["word"]).cat
    words = np.array([*spelt.categories, ""], dtype=object)[spelt.codes.to_numpy()[order]]
    relevance = numbers(columns["relevance"]).to_numpy()[order]
    wholes = columns["text"].iloc[first].tolist() if "text" in columns else [None] * len(first)
    rows = zip(_records(names.iloc[first]), outputs, wholes, edges, edges[1:], strict=False)
    for name, output, text, start, end in rows:
        weighted = _within(text, words[start:end].tolist(), relevance[start:end].tolist())
        yield name, Case(*weighted, output, features)


def _wide(columns: dict[str, "pd.Series[Any]"], features: bool) -> Iterator[Named]:
    names = pd.DataFrame({name: columns[name] for name in ("id", "arm") if name in columns})
    if "id" not in names:
        names = names.reindex(columns["word"].index)
        names.insert(0, "id", np.arange(1, len(names) + 1))
    outputs = columns["class"].tolist() if "class" in columns else [None] * len(names)
    cells = (columns[name].tolist() for name in ("word", "relevance"))
    wholes = columns["text"].tolist() if "text" in columns else [None] * len(names)
    rows = zip(_records(names), outputs, wholes, *cells, strict=True)
    for name, output, text, words, weights in rows:
        relevance = as_list(weights, r"[\s;|]+(?:,\s*)?|,\s*")
        split = as_list(words, r"\s*[;|,]\s*" if features else r"\s+")
        if relevance and isinstance(relevance[0], list | tuple):  # pairs, as lime lists them
            text = words if text is None else text
            split, relevance = [pair[0] for pair in relevance], [pair[-1] for pair in relevance]
        elif isinstance(words, str) and len(split) != len(relevance):
            split = min(split, PART.findall(words), key=lambda s: len(s) != len(relevance))
        yield name, Case(*_within(text, split, relevance), output, features)


def _within(text: Any, words: list[Any], weights: list[Any]) -> tuple[list[Any], list[Any]]:
    """Where only a text's strongest words are given, as lime lists them, the rest have none."""
    if not isinstance(text, str) or not len(set(words)) == len(words) == len(weights):
        return words, weights
    given = dict(zip(words, weights, strict=True))
    for parts in (text.split(), PART.findall(text), re.findall(r"\w+", text)):
        if given.keys() <= set(parts):
            return parts, [given.get(part, 0.0) for part in parts]
    return words, weights


def _records(names: pd.DataFrame) -> Iterator[dict[str, Any]]:
    columns = {str(name): names[name].tolist() for name in names}
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
