"""LIME (Ribeiro et al. 2016): a linear model fitted to the model's behaviour near the input.

The library fits it, on a neighbourhood that the space makes from our own parts.
"""

from math import ceil, log2

import numpy as np
from numpy.random import Generator

from secondguess.explainers.base import Method, Views, batches, rounded
from secondguess.study_design.materials import Item
from secondguess.study_design.views import Weights

SAMPLES = 2048
# Sobol points lose their edge over random ones as parts are added, so long inputs get more.
SAMPLES_A_PART = 40


class Lime(Method):
    options = ("samples",)
    library = "lime"

    def describe(self) -> str:
        return (
            "LIME weights (Ribeiro et al. 2016) for the output's probability were fitted with "
            f"{self.version()}, on at least {self.settings.samples or SAMPLES:,} quasi-random "
            "variants of each input."
        )

    def explain(self, item: Item, rng: Generator) -> Views:
        from lime.lime_base import LimeBase
        from scipy.stats.qmc import Sobol
        from sklearn.linear_model import Ridge

        shown, size = item.input, len(item.input.parts)
        count = self.settings.samples or min(max(SAMPLES, SAMPLES_A_PART * size), 4 * SAMPLES)
        draws = Sobol(1 + size, rng=rng).random_base2(ceil(log2(count)))
        pieces = []
        for b in batches(len(draws), size):
            variants, kept, distances = self.subject.space.neighbours(shown, draws[b])
            pieces.append((kept.astype(float), self.subject.model(variants), distances))
        # The library's penalty would crush a lone word's weight, as its only variant is so remote.
        ridge = Ridge(alpha=1 if size > 1 else 1e-6)
        # The library also scores its fit, which nobody sees and which takes as long as fitting.
        ridge.score = ridge.predict = lambda *_, **__: None
        baseline, pairs, *_ = LimeBase(lambda d: np.exp(-(d**2) / 2)).explain_instance_with_data(
            *map(np.concatenate, zip(*pieces, strict=True)),
            label=item.output,
            num_features=size,
            feature_selection="none",
            model_regressor=ridge,
        )
        weights = rounded(weight for _, weight in sorted(pairs))
        return (Weights(weights=weights, baseline=rounded([baseline])[0]),)
