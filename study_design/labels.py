"""The classes of a data set, however its rows and its model spell them."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from secondguess.study_design.columns import refuse, texts
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.spaces.base import Ints

MOST_CLASSES = 8


def _key(value: object) -> str:
    text = " ".join(str(value).casefold().split()).removesuffix(".0")
    return {"false": "0", "true": "1"}.get(text, text)


def _written(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    return texts(cells, lambda values: values.mask(values == "?"))


def _in_order(keys: Collection[str]) -> list[str]:
    """As a model that was trained on them has them: -2 before -1, and 5 before 10."""
    try:
        return sorted(keys, key=float)
    except ValueError:
        return sorted(keys)


class Labels:
    """`classes` are the shown names, in the sorted order of the data's own values."""

    def __init__(self, cells: "pd.Series[Any]", names: Mapping[str, str]) -> None:
        counts = _written(cells).value_counts()
        counts = counts[counts > 0]  # a categorical column may list values that no row has
        # The commonest spelling of each class is the one that is shown.
        spelt = {_key(value): str(value) for value in counts.index[::-1]}
        for value in names:
            if _key(value) not in spelt:
                raise StudyError(
                    f"[data.classes] names '{value}', which is no class of the data. "
                    + suggest(value, spelt.values())
                )
        shown = {key: spelt[key] for key in _in_order(spelt)} | {
            _key(k): name for k, name in names.items()
        }
        self.classes = tuple(dict.fromkeys(shown.values()))
        if not 2 <= len(self.classes) <= MOST_CLASSES:
            raise StudyError(
                f"A study needs 2 to {MOST_CLASSES} classes, but the column '{cells.name}' has "
                f"{len(self.classes):,} ({', '.join(self.classes[:10])}). Choose another `label`, "
                "or merge classes by giving them one name under [data.classes]."
            )
        self._index = {_key(name): i for i, name in enumerate(self.classes)}
        self._index |= {key: self.classes.index(name) for key, name in shown.items()}

    def find(self, value: object) -> int | None:
        return self._index.get(_key(value))

    def encode(self, cells: "pd.Series[Any]") -> Ints:
        """Each cell's class, or -1 for an empty cell or a question mark."""
        written = _written(cells).cat.remove_unused_categories().cat
        found = [self.find(value) for value in written.categories]
        codes = np.array([*(-2 if i is None else i for i in found), -1])[written.codes]
        if (codes == -2).any():
            refuse(cells, codes == -2, f"is none of the classes ({', '.join(self.classes)}).")
        return np.asarray(codes)
