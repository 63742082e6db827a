"""LIME (Ribeiro et al. 2016): a linear model fitted to the model's behaviour near the input."""

import numpy as np
from numpy.random import Generator

from secondguess.explainers.base import Method, Views, predict_masked, rounded
from secondguess.study_design.materials import Item
from secondguess.study_design.views import Weights

SAMPLES = 2048


class Lime(Method):
    options = ("samples",)
    library = "lime"

    def describe(self) -> str:
        return f"LIME weights (Ribeiro et al. 2016) were fitted with {self.version()}."

    def explain(self, item: Item, rng: Generator) -> Views:
        from lime.lime_base import LimeBase

        size, count = len(item.input.parts), self.settings.samples or SAMPLES
        keep = rng.random((count, size)) < rng.random((count, 1))
        donors = rng.integers(self.subject.space.donors, size=count)
        outputs = predict_masked(self.subject, item.input, keep, donors)
        distances = (1 - np.sqrt(keep.mean(axis=1))) / 0.25
        baseline, pairs, *_ = LimeBase(lambda d: np.exp(-(d**2) / 2)).explain_instance_with_data(
            keep.astype(float), outputs, distances, item.output, size, feature_selection="none"
        )
        weights = rounded(weight for _, weight in sorted(pairs))
        return (Weights(weights=weights, baseline=rounded([baseline])[0]),)
