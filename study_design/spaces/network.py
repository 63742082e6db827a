"""The small neural classifier that a study gets when it brings no model."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from secondguess.study_design.spaces.base import Ints

HIDDEN = 16
BATCH = 200


def fit_network(features: Any, labels: Ints, seed: int, *, steps: int) -> Any:
    """Train for about `steps` batches, whatever the data's size: stopping early regularises."""
    batch = min(BATCH, len(labels))
    network = MLPClassifier(
        HIDDEN,
        alpha=0.001,
        batch_size=batch,
        learning_rate_init=0.005,
        max_iter=max(1, round(steps * batch / len(labels))),
        random_state=seed,
    )
    # Without more weight, a rare class might never be predicted.
    counts = np.bincount(labels)
    weights = np.maximum(1, 0.5 * counts.max() / counts[labels])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return network.fit(features, labels, sample_weight=weights)
