"""A placebo: it looks like LIME, and says nothing about which parts matter."""

from collections.abc import Mapping

from numpy.random import Generator

from secondguess.explainers.base import Method, Views
from secondguess.explainers.lime import Lime
from secondguess.study_design.materials import Item
from secondguess.study_design.views import Weights


class Random(Method):
    made_of = (Lime,)

    def describe(self) -> str:
        return "The placebo showed LIME's weights, shuffled at random among each input's parts."

    def combine(self, item: Item, views: Mapping[str, Views], rng: Generator) -> Views:
        (lime,) = views["lime"]
        assert isinstance(lime, Weights)
        # A weight may stay where it was: forbidding that would tell people where it was not.
        return (lime.replace(weights=tuple(rng.permutation(lime.weights).tolist())),)
