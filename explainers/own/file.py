"""Precomputed explanations: a table with a row for each item, or for each of its words."""

import hashlib
import logging
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from secondguess.explainers.base import Method, Views
from secondguess.explainers.own.given import find_class
from secondguess.explainers.own.table import Table
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import Item
from secondguess.study_design.spaces.base import Ints, Mask

# Enough items to tell a pattern from an accident.
MANY = 8
STRAIGHT = str.maketrans("‘’“”", "''\"\"")

log = logging.getLogger(__name__)


class File(Method):
    options = ("file", "towards", "encoding")
    needs_model = False

    def prepare(self) -> None:
        path = self.context.folder / str(self.settings.file)
        space = self.context.subject and self.context.subject.space
        self.table = Table(path, self.settings.encoding, getattr(space, "column", "text"))
        self.digest = hashlib.sha256(path.read_bytes()).hexdigest()
        self.towards = find_class(self.settings.towards, self.context.classes)
        # For each id or text, and each class that is explained, the rows' positions.
        self.entries: dict[str, dict[int | None, Ints]] = {}
        self.needs_ids = "text" not in self.table.columns
        for (name, explained), rows in self.table.groups().items():
            classes = self.entries.setdefault(self._spelt(name), {})
            classes.setdefault(find_class(explained or None, self.context.classes), rows)

    def describe(self) -> str:
        return f"Explanations were precomputed by the researchers ({self.table.name})."

    def version(self) -> str:
        return self.digest

    def accepts(self, items: Sequence[Item]) -> Mask:
        covered = np.array([self._find(item) is not None for item in items], bool)
        if len(items) >= MANY and not covered.any():
            log.warning(
                "%s explains none of %d items tried, such as id %s, “%s”.",
                *(self.table.name, len(items), items[0].id, items[0].input.plain[:60]),
            )
        # Reading them all now finds a faulty row before any long work.
        self._check_direction([item for item, ok in zip(items, covered, strict=True) if ok])
        return covered

    def explain(self, item: Item, rng: Generator | None = None) -> Views:
        if (found := self._find(item)) is None:
            raise StudyError(
                f"{self.table.name} does not explain item {item.id}. Add a row for it."
            )
        rows, towards = found
        try:
            return self.table.given(rows).views(item, self.context, towards)
        except StudyError as error:
            raise StudyError(
                f"{self.table.place(rows)}, explaining “{item.input.plain[:80]}”: {error}"
            ) from error

    def scores(self, item: Item) -> dict[str, float]:
        found = self._find(item)
        return self.table.scores(found[0]) if found else {}

    def _find(self, item: Item) -> tuple[Ints, int | None] | None:
        """The item's rows, and the class that their weights speak for."""
        entries = self.entries.get(self._spelt(item.id if self.needs_ids else item.input.plain), {})
        if item.output in entries:
            return entries[item.output], self.towards if len(entries) == 1 else None
        if None in entries:
            return entries[None], self.towards
        # Weights for the other of two classes can be turned round; a rule or a sentence cannot.
        if entries and len(self.context.classes) == 2 and self.table.only_weights:
            return entries[1 - item.output], 1 - item.output
        return None

    def _spelt(self, name: str) -> str:
        """An id or a text, whatever a spreadsheet or a tokeniser did to it."""
        if self.needs_ids:
            return re.sub(r"^(\d+)\.0+$", r"\1", name)
        return "".join(unicodedata.normalize("NFC", name).translate(STRAIGHT).split())

    def _check_direction(self, items: Sequence[Item]) -> None:
        """Most tools give weights for one fixed class, which would mislead on half of the items."""
        views = [(item.output, self.explain(item)[0]) for item in items]
        totals = [(output, sum(view.weights)) for output, view in views if view.kind == "weights"]
        classes = self.context.classes
        if self.settings.towards or len(classes) > 2:
            return
        first, second = ([total for output, total in totals if output == c] for c in (0, 1))
        if min(len(first), len(second)) < MANY:
            return
        signs = np.sign(first).mean(), np.sign(second).mean()
        if min(signs) < -0.5 and max(signs) > 0:
            favoured = classes[np.argmax(signs)]
            raise StudyError(
                f"The weights in {self.table.name} seem to speak for '{favoured}', whatever the "
                f'model\'s output. If so, add towards = "{favoured}" beside `file`; if they do '
                'speak for the output, add towards = "output".'
            )
