"""The interface of a method, and what methods share."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from threading import RLock
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import Item
from secondguess.study_design.settings.explainers import Explainer
from secondguess.study_design.spaces.base import Ints, Mask
from secondguess.study_design.subject import Subject, generator
from secondguess.study_design.views import View

Views = tuple[View, ...]
# The most parts (variants × their length) in one call to the model, which bounds memory.
CELLS = 1_000_000

_global_state = RLock()


@dataclass(frozen=True)
class Context:
    """What a study gives each of its methods. There is no subject when there is no model."""

    subject: Subject | None
    classes: tuple[str, ...]
    folder: Path
    seed: int


class Method:
    """A subclass defines `explain` and `describe`, and does any fitting in `prepare`."""

    # The keys of [explainers.NAME] that it reads.
    options: ClassVar[tuple[str, ...]] = ()
    # The installed package that does its work.
    library: ClassVar[str | None] = None
    needs_model: ClassVar[bool] = True
    # Whether it finds items by their ids, which must then be the researcher's own.
    needs_ids = False
    # The methods that it is made of, whose views `combine` gets.
    made_of: ClassVar[tuple[type["Method"], ...]] = ()

    def __init__(self, settings: Explainer, context: Context) -> None:
        self.settings, self.context = settings, context
        if context.subject:
            self.subject = context.subject
        elif self.needs_model:
            raise StudyError(
                f"{type(self).__name__} explanations need a model. Give the study a [model] or "
                "[data] to train one on, or give the arm a file of explanations."
            )
        self.members = {kind.__name__.lower(): kind(Explainer(), context) for kind in self.made_of}
        self.prepare()
        self.description = settings.description or self.describe()
        chosen = [getattr(settings, option) for option in self.options]
        inner = [member.key for member in self.members.values()]
        facts = (type(self).__name__, chosen, context.seed, self.version(), inner)
        self.key: str = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def prepare(self) -> None:
        """Whatever is done once for all items."""

    def describe(self) -> str:
        """One sentence for a paper's methods section."""
        raise NotImplementedError

    def version(self) -> str:
        """Changes when something outside this package changes the results."""
        return f"{self.library} {version(self.library)}" if self.library else ""

    def explain(self, item: Item, rng: Generator) -> Views:
        """Why the model gave `item.output` for `item.input`."""
        views = {name: member.explain(item, rng) for name, member in self.members.items()}
        return self.combine(item, views, rng)

    def combine(self, item: Item, views: Mapping[str, Views], rng: Generator) -> Views:
        raise NotImplementedError

    def accepts(self, items: Sequence[Item]) -> Mask:
        """Which of these it can explain."""
        accepted = np.ones(len(items), bool)
        for member in self.members.values():
            accepted &= member.accepts(items)
        return accepted

    def scores(self, item: Item) -> dict[str, float]:
        """Metrics that came with the explanation."""
        return {}


def rounded(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(round(float(value), 4) + 0.0 for value in values)  # + 0.0 turns -0.0 into 0.0


def batches(count: int, parts: int) -> list[slice]:
    """How to split `count` variants, each of so many parts, among calls to the model."""
    size = max(1, CELLS // parts)
    return [slice(start, start + size) for start in range(0, count, size)]


def some_donors(subject: Subject, seed: int, count: int) -> Ints:
    """The same for every item, so that their explanations have one baseline."""
    return generator(seed, "donors").permutation(subject.space.donors)[:count]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Lend NumPy's global random state, which shap and anchor draw from, to one thread."""
    with _global_state:
        state = np.random.get_state()
        np.random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(state)


def new_seed(rng: Generator) -> int:
    return int(rng.integers(2**32))
