"""Scores a study's explanations as its settings ask."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from secondguess.analysis.metrics.coverage import coverage
from secondguess.analysis.metrics.definitions import COSTLY, FREE, Case, Metric, evaluate
from secondguess.analysis.metrics.lists import Lists
from secondguess.analysis.metrics.matching import SIMILAR, Matches, pieces
from secondguess.analysis.metrics.probe import Probe, Training
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.functions import Function
from secondguess.study_design.materials import Explanation, Item
from secondguess.study_design.model import absent
from secondguess.study_design.settings.metrics import Keywords, Metrics
from secondguess.study_design.spaces.table import TableSpace
from secondguess.study_design.subject import Subject

NO_LIST = "The keyword metric was not computed, as the study has no keyword list."
HOW = (
    "To get it, draft one with `secondguess keywords DIR --suggest`, have an expert edit it, "
    "and name it as `path` under [keywords] in study.toml."
)


class Scorer:
    def __init__(
        self, keywords: Keywords, metrics: Metrics, subject: Subject, folder: Path
    ) -> None:
        self.settings, self.subject, self.classes = metrics, subject, subject.classes
        self.training = Training(subject.train)
        self.table = isinstance(subject.space, TableSpace)
        self.lists = read_lists(keywords, folder, self.classes)
        if self.lists and isinstance(subject.space, TableSpace):
            _check_features(self.lists, subject.space.names)
        if metrics.extra and subject.model is absent:
            raise StudyError(
                "[metrics] `extra` needs a model to call. Give one, or remove `extra`."
            )
        if taken := metrics.custom.keys() & {*FREE, *COSTLY}:
            raise StudyError(f"There is a metric called '{min(taken)}' already. Rename yours.")
        custom = {name: Function.find(folder, place) for name, place in metrics.custom.items()}
        self.metrics: dict[str, Metric] = FREE | _requested(metrics.extra) | custom
        listed = self.lists and [self.lists.words(name) for name in self.classes]
        versions = [function.version for function in custom.values()]
        parts = (listed, keywords.wordnet, list(self.metrics), metrics, versions)
        self.key = hashlib.sha256(repr(parts).encode()).hexdigest()

    def score(
        self,
        item: Item,
        explanation: Explanation,
        explain: Callable[[Item], Explanation] | None,
        rng: np.random.Generator,
    ) -> dict[str, float]:
        """Every metric that applies. Scores that came with the explanation stand.

        `explain` is the explanation's method, or None if that cannot explain a new input.
        """
        relevance = explanation.relevance(item.input)
        if relevance is None:
            return dict(explanation.scores)
        seed = int(rng.integers(2**32))
        probe = Probe(item, self.subject, self.training, explain, self.settings, seed)
        name = self.classes[item.output]
        case = Case(item.input.terms, relevance, name, self.table, self._matches(item), probe)
        return evaluate(case, self.metrics) | explanation.scores

    def has_keywords(self, item: Item) -> bool | None:
        matches = self._matches(item)
        return any(matches.keyword) if matches else None

    def coverage(self, items: Iterable[Item]) -> str:
        if self.lists is None:
            return f"{NO_LIST} {HOW}"
        examples = ((item.input, item.output) for item in items)
        return coverage(self.lists, self.classes, examples, unseen=False)

    @property
    def description(self) -> str:
        if self.lists is None:
            return NO_LIST
        counts = ", ".join(f"{len(self.lists.words(name))} for {name}" for name in self.classes)
        source = self.lists.source or "supplied by the researchers"
        if self.table:
            return (
                "The keyword metric of Kapteijns (2023) was extended to tables, with lists of key "
                f"features ({counts}; {source})."
            )
        matching = (
            f"words whose first WordNet 3.0 sense has a Wu-Palmer similarity above {SIMILAR} to a "
            "listed word's also counted as keywords"
            if self.lists.similar
            else "only listed words and their inflections counted as keywords"
        )
        return (
            f"The keyword metric of Kapteijns (2023) used keyword lists ({counts}; {source}); "
            f"{matching}. Its use on methods other than SHAP is an extension."
        )

    def _matches(self, item: Item) -> Matches | None:
        matcher = self.lists and self.lists.matcher(self.classes[item.output], self.table)
        return matcher.match(item.input.terms) if matcher else None


def read_lists(settings: Keywords, folder: Path, classes: Sequence[str]) -> Lists | None:
    if not (settings.path or settings.lists):
        return None
    lists = (
        Lists.read(folder / settings.path, classes) if settings.path else Lists.of(settings.lists)
    )
    lists.source, lists.similar = settings.source or lists.source, settings.wordnet
    lists.check(classes)
    return lists


def _check_features(lists: Lists, features: Sequence[str]) -> None:
    known = set(map(pieces, features))
    for name in (word for words in lists.keywords.values() for word in words):
        if pieces(name) not in known:
            raise StudyError(
                f"The keyword list names '{name}', which is not a feature as participants see "
                f"them. {suggest(name, features)}"
            )


def _requested(names: Iterable[str]) -> dict[str, Metric]:
    """The costly metrics among `names`, where 'stability' stands for all three."""
    known = {name: {name, name.partition("_")[0]} for name in COSTLY}
    options = sorted(set().union(*known.values()))
    for name in sorted(set(names) - {*options, *FREE}):
        raise StudyError(f"[metrics] `extra` names no metric '{name}'. {suggest(name, options)}")
    return {name: COSTLY[name] for name in COSTLY if not known[name].isdisjoint(names)}
