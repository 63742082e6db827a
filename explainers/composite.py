"""Composite (Hase and Bansal 2020): four methods at once."""

from collections.abc import Mapping

from numpy.random import Generator

from secondguess.explainers.anchor import Anchor
from secondguess.explainers.base import Method, Views
from secondguess.explainers.boundary import Boundary
from secondguess.explainers.lime import Lime
from secondguess.explainers.prototype import Prototype
from secondguess.study_design.materials import Item


class Composite(Method):
    made_of = (Lime, Anchor, Prototype, Boundary)

    def describe(self) -> str:
        return (
            "The composite (Hase and Bansal 2020) showed LIME, Anchor, the prototype and the last "
            "step of the decision-boundary path together."
        )

    def combine(self, item: Item, views: Mapping[str, Views], rng: Generator) -> Views:
        return tuple(
            view.replace(folded=max(len(view.steps) - 1, 0)) if view.kind == "boundary" else view
            for part in self.members
            for view in views[part]
        )
