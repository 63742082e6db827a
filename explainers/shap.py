"""SHAP (Lundberg and Lee 2017): each part's Shapley value.

The library sees an input as a vector of ones and switches parts off; the space turns those masks
into texts or rows. So its tokeniser and its trouble with text columns never reach the model.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from secondguess.explainers.base import (
    Method,
    Views,
    batches,
    new_seed,
    rounded,
    seeded,
    some_donors,
)
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import Item
from secondguess.study_design.spaces.base import Floats, Ints, Mask
from secondguess.study_design.subject import Subject
from secondguess.study_design.views import Weights

SAMPLES = 700
# Training rows that absent features come from. The other explainers try every mask on FEW of them.
# Permutations share theirs out, so they can afford as many as fit in ROWS rows for the model.
FEW, ROWS = 100, 20_000
FEWEST_PERMUTATIONS = 4
TOLERANCE = 1e-3
ROW: dict[str, Any] = {
    "main_effects": False,
    "error_bounds": False,
    "outputs": None,
    "silent": True,
}


class Shap(Method):
    options = ("algorithm", "samples")
    library = "shap"

    def prepare(self) -> None:
        self.donors = some_donors(self.subject, self.context.seed, ROWS)

    def describe(self) -> str:
        return (
            "Shapley values of the output's probability (Lundberg and Lee 2017) were estimated "
            f"with the {self.settings.algorithm} explainer of {self.version()}."
        )

    def explain(self, item: Item, rng: Generator) -> Views:
        game = Game(self.subject, item, self.donors)
        estimate = ALGORITHMS[self.settings.algorithm] if game.size > 1 else _alone
        baseline, weights = estimate(game, self.settings.samples or SAMPLES, new_seed(rng))
        output = self.subject.predict([item.input])[0, item.output]
        if not abs(baseline + weights.sum() - output) < TOLERANCE:
            raise StudyError(
                f"The SHAP values of item {item.id} add up to {baseline + weights.sum():.4f}, but "
                f"the model gives {output:.4f}. Make sure that its answer for an input is always "
                "the same, whatever else is in the batch."
            )
        return (Weights(weights=rounded(weights), baseline=rounded([baseline])[0]),)


@dataclass(frozen=True)
class Game:
    """The output's probability when only some of an item's parts are present."""

    subject: Subject
    item: Item
    donors: Ints

    @property
    def size(self) -> int:
        return len(self.item.input.parts)

    def __call__(self, keep: Mask | Floats) -> Floats:
        masks, position = np.unique(keep.astype(bool), axis=0, return_inverse=True)
        return self.mean(masks, np.tile(self.donors[:FEW], (len(masks), 1)))[position]

    def mean(self, keep: Mask, donors: Ints) -> Floats:
        """Each mask's worth, averaged over its own row of donors."""
        shown, means = self.item.input, []
        for b in batches(len(keep), donors.shape[1] * self.size):
            masks = keep[b].repeat(donors.shape[1], axis=0)
            outputs = self.subject.predict_masked(shown, masks, donors[b].ravel())
            means.append(outputs[:, self.item.output].reshape(donors[b].shape).mean(axis=1))
        return np.concatenate(means)


@dataclass
class Masker:
    """Hands shap's masks to the model as they are."""

    shape: tuple[int, int]
    clustering: Floats | None = None
    supports_delta_masking = immutable_outputs = True

    def __call__(self, mask: Any, row: Floats) -> Any:
        if mask.dtype == bool:
            return (mask[None],)
        # A whole permutation, as the positions to toggle in turn; the first toggles nothing.
        keep = np.logical_xor.accumulate(mask[:, None] == np.arange(len(row)))
        return (keep,), np.ones((len(keep), 1), bool)


def _alone(game: Game, samples: int, seed: int) -> tuple[float, Floats]:
    """A single part gets all of the credit. The library cannot take this case."""
    worth = game(np.array([[False], [True]]))
    return worth[0], np.diff(worth)


def _permutation(game: Game, samples: int, seed: int) -> tuple[float, Floats]:
    """The library calls the model once a permutation, and small calls are slow.

    Its masks do not depend on the answers, so a dry run collects them for one large call.
    """
    from shap import PermutationExplainer

    steps = 2 * game.size + 1
    count = max(samples // steps, FEWEST_PERMUTATIONS)

    def run(model: Any) -> Any:
        with seeded(seed):
            explainer = PermutationExplainer(model, Masker((1, game.size)), seed=seed)
            row = np.ones(game.size)
            return explainer.explain_row(row, max_evals=count * steps, batch_size=steps, **ROW)

    asked: list[Mask] = []

    def record(keep: Mask) -> Floats:
        asked.append(keep)
        return np.zeros(len(keep))

    run(record)
    # Shapley values are linear in the background, so each permutation can take its own share.
    background = game.donors[: max(FEW, ROWS // steps)]
    shares = np.resize(background, (count, -(-len(background) // count)))
    worth = game.mean(np.concatenate(asked), shares.repeat(steps, axis=0)).reshape(count, steps)
    answers = iter(worth)
    return worth[:, 0].mean(), run(lambda keep: next(answers))["values"]


def _partition(game: Game, samples: int, seed: int) -> tuple[float, Floats]:
    from shap import PartitionExplainer, maskers

    # The library's own grouping of neighbouring words into phrases, given our parts.
    words = " ".join("_".join(label.split()) for label in game.item.input.labels)
    masker = Masker((1, game.size), maskers.Text(r"\s+").clustering(words))
    with seeded(seed):
        result = PartitionExplainer(game, masker).explain_row(
            np.ones(game.size), max_evals=max(samples, 4 * game.size), batch_size=100, **ROW
        )
    return result["expected_values"], result["values"]


def _sampling(game: Game, samples: int, seed: int) -> tuple[float, Floats]:
    from shap import SamplingExplainer

    with seeded(seed):
        explainer = SamplingExplainer(game, np.zeros((1, game.size)))
        # It spends its samples on one part at a time, so it needs some for each.
        count = max(samples, game.size * samples // 10)
        weights = explainer.shap_values(np.ones(game.size), nsamples=count, silent=True)
    return explainer.expected_value, weights


ALGORITHMS = {"permutation": _permutation, "partition": _partition, "sampling": _sampling}
