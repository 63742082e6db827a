"""The slow steps of a build, each for one item. They run in workers."""

from dataclasses import dataclass
from functools import partial

from secondguess.analysis.metrics.scorer import Scorer
from secondguess.explainers import Method
from secondguess.study_design.edits import Pair, find_pairs
from secondguess.study_design.materials import Explanation, Item
from secondguess.study_design.subject import Subject, generator


@dataclass(frozen=True)
class Kit:
    subject: Subject
    # By `Method.key`, so that arms which use the same method share its work.
    methods: dict[str, Method]
    scorer: Scorer
    seed: int


def edit(kit: Kit, item: Item) -> list[Pair]:
    return find_pairs(kit.subject, item, generator(kit.seed, "edit", item.input.plain))


def explain(kit: Kit, item: Item, key: str) -> Explanation:
    rng = generator(kit.seed, "explain", item.input.plain)
    return Explanation(views=kit.methods[key].explain(item, rng))


def score(kit: Kit, item: Item, key: str, explanation: Explanation) -> dict[str, float]:
    rng = generator(kit.seed, "score", item.input.plain)
    # A file has no explanation of an edited input, and so no stability.
    again = partial(explain, kit, key=key) if kit.methods[key].needs_model else None
    return kit.scorer.score(item, explanation, again, rng)
