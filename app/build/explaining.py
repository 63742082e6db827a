"""Giving items their explanations and scores, through the workers and their cache."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from secondguess import explainers
from secondguess.analysis.metrics.scorer import Scorer
from secondguess.app.build import tasks
from secondguess.app.build.workers import Workers
from secondguess.study_design.edits import Pair
from secondguess.study_design.errors import StudyError
from secondguess.study_design.examples import keyword_list
from secondguess.study_design.materials import Explanation, Item
from secondguess.study_design.prepare import Prepared
from secondguess.study_design.settings.design import Data
from secondguess.study_design.settings.study import Settings
from secondguess.study_design.spaces.base import Mask
from secondguess.study_design.subject import generator

CACHE = ".cache"


class Explaining:
    def __init__(self, folder: Path, settings: Settings, prepared: Prepared) -> None:
        subject = prepared.subject if prepared.has_model else None
        classes, self.seed = prepared.subject.classes, settings.seed
        self.arms = {
            arm: explainers.method(
                arm, settings.explainers.get(arm), subject, folder, self.seed, classes
            )
            for arm in settings.methods
        }
        for arm, method in self.arms.items():
            # Matching somebody's ids to row numbers would show people another item's explanation.
            if method.needs_ids and not (settings.data.id or settings.data.example):
                raise StudyError(
                    f"The file of the arm '{arm}' finds items by id. Set `id` under [data], "
                    "or give the file a `text` column."
                )
        keywords, example = settings.keywords, settings.data.example
        listed = keywords.path or keywords.lists
        if example and not listed and settings.data == Data(example=example):
            keywords = keywords.replace(path=str(keyword_list(example)))
        self.scorer = Scorer(keywords, settings.metrics, prepared.subject, folder)
        methods = {m.key: m for arm in self.arms.values() for m in (arm, *arm.members.values())}
        kit = tasks.Kit(prepared.subject, methods, self.scorer, self.seed)
        self.workers = Workers(kit, folder / CACHE, (prepared.fingerprint, self.seed))

    def describe(self, arm: str) -> str:
        """An arm of the researcher's is named, as a paper's reader could not tell it otherwise."""
        sentence = self.arms[arm].description
        return sentence if arm in explainers.built_in() else f"Arm {arm}: {sentence}"

    def accepts(self, items: Sequence[Item]) -> Mask:
        """Which items every arm can explain."""
        verdicts = [method.accepts(items) for method in self.arms.values()]
        return np.asarray(np.all([np.ones(len(items), dtype=bool), *verdicts], axis=0))

    def search(self, items: list[Item]) -> list[list[Pair]]:
        return self.workers.map("Edits", tasks.edit, [(item,) for item in items])

    def marked(self, items: Sequence[Item]) -> tuple[Item, ...]:
        return tuple(item.replace(has_keywords=self.scorer.has_keywords(item)) for item in items)

    def explained(self, items: Sequence[Item]) -> tuple[Item, ...]:
        """The items with every arm's explanation, scored."""
        basic = {m.key for arm in self.arms.values() for m in arm.members.values() or [arm]}
        wanted = [(item, key) for item in items for key in sorted(basic)]
        results = self.workers.map("Explanations", tasks.explain, wanted)
        made = {(item.id, key): result for (item, key), result in zip(wanted, results, strict=True)}

        def whole(item: Item, arm: explainers.Method) -> Explanation:
            if not arm.members:
                return made[item.id, arm.key]
            views = {name: made[item.id, member.key].views for name, member in arm.members.items()}
            rng = generator(self.seed, "combine", item.input.plain)
            return Explanation(views=arm.combine(item, views, rng))

        todo = [(item, arm.key, whole(item, arm)) for item in items for arm in self.arms.values()]
        scores = self.workers.map("Metrics", tasks.score, todo, self.scorer.key)
        scored = {
            (item.id, key): (explanation, found)
            for (item, key, explanation), found in zip(todo, scores, strict=True)
        }

        def final(item: Item, arm: explainers.Method) -> Explanation:
            explanation, found = scored[item.id, arm.key]
            return explanation.replace(scores=found | arm.scores(item))

        return tuple(
            item.replace(explanations={name: final(item, arm) for name, arm in self.arms.items()})
            for item in self.marked(items)
        )
