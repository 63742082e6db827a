"""Prototypes (after Hase and Bansal 2020): the training example that an input is most like.

A prototype model stands beside the studied one. A class's score is the highest similarity between
the input's vector and one of the class's prototypes. The vector is learned from the studied model,
and has two halves: the evidence that it sees for its output, and the input's content, weighted by
how much each word or value sways it. The first makes the two models agree; the second picks, within
a class, the example that shares what matters.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse

from secondguess.explainers.base import Method, Views, batches, rounded, some_donors
from secondguess.study_design import views
from secondguess.study_design.errors import StudyError
from secondguess.study_design.inputs import Input
from secondguess.study_design.materials import Item
from secondguess.study_design.spaces.base import Batch, Floats, Ints, Mask

EXAMPLES = 4000
CANDIDATES = 1000
DONORS = 32
# The squared length of the content half. Unrelated content then scores 5 of 10 at best.
CONTENT = 0.35
# In points of similarity.
SMALLEST_SHOWN = 0.25


class Prototype(Method):
    options = ("prototypes",)
    library = "scikit-learn"

    def prepare(self) -> None:
        subject = self.subject
        train, labels = subject.train[:EXAMPLES], subject.labels[:EXAMPLES]
        batch = subject.space.raw(train)
        probabilities, content = subject.model(batch), subject.space.vectors(batch)
        outputs, leads = probabilities.argmax(axis=1), _leads(probabilities)
        self.sway = _sway(content, probabilities)
        self.faint = np.sqrt(_squares(content @ self.sway).mean()) / 4 or 1.0
        self.typical = np.ones(len(subject.classes))
        chosen: list[int] = []
        for output in np.unique(outputs):
            right = (outputs == output) & (labels == output)
            pool = np.flatnonzero(right if right.any() else outputs == output)
            typical = np.median(leads[pool])
            self.typical[output] = typical or 1.0
            pool = pool[leads[pool] >= typical][:CANDIDATES]
            vectors = self._vectors(probabilities[pool], content[pool])
            chosen.extend(pool[_cover(_similarity(vectors, vectors), self.settings.prototypes)])
        self.examples, self.outputs = [train[i] for i in chosen], outputs[chosen]
        self.vectors = self._vectors(probabilities[chosen], content[chosen])
        self.donors = some_donors(subject, self.context.seed, DONORS)

    def describe(self) -> str:
        return (
            "Prototype explanations (after Hase and Bansal 2020) showed the most similar of up to "
            f"{self.settings.prototypes} training examples a class, by a similarity learned from "
            "the model's outputs; only items on which the two models agree were used."
        )

    def accepts(self, items: Sequence[Item]) -> Mask:
        edited = [item.edit or item for item in items]
        inputs = list(dict.fromkeys(case.input for case in [*items, *edited]))
        ours = dict(zip(inputs, self.classify(inputs), strict=True))
        pairs = zip(items, edited, strict=True)
        return np.array([all(ours[c.input] == c.output for c in pair) for pair in pairs], bool)

    def classify(self, inputs: Sequence[Input]) -> list[int]:
        """The prototype model's outputs."""
        return [
            self.outputs[nearest]
            for start in range(0, len(inputs), EXAMPLES)
            for nearest in self._compare(
                self.subject.space.raw(inputs[start : start + EXAMPLES])
            ).argmax(axis=1)
        ]

    def explain(self, item: Item, rng: Generator) -> Views:
        shown, space = item.input, self.subject.space
        own = np.flatnonzero(self.outputs == item.output)
        if not len(own):
            raise StudyError(
                f"Item {item.id} has no prototype, as the model gives no training example the "
                f"output '{self.subject.classes[item.output]}'. Add examples of that class."
            )
        similarities = self._compare(space.raw([shown]))[0, own]
        keep = ~np.eye(len(shown.parts), dtype=bool).repeat(len(self.donors), axis=0)
        donors = np.resize(self.donors, len(keep))
        left_out = np.concatenate(
            [
                self._compare(space.masked(shown, keep[b], donors[b]))[:, own].max(axis=1)
                for b in batches(*keep.shape)
            ]
        )
        weights = similarities.max() - left_out.reshape(len(shown.parts), -1).mean(axis=1)
        listed = np.isin(np.arange(len(weights)), views.strongest(weights))
        return (
            views.Prototype(
                example=self.examples[own[similarities.argmax()]],
                similarity=rounded([similarities.max()])[0],
                weights=rounded(weights * (listed & (np.abs(weights) >= SMALLEST_SHOWN))),
            ),
        )

    def _compare(self, batch: Batch) -> Floats:
        vectors = self._vectors(self.subject.model(batch), self.subject.space.vectors(batch))
        return _similarity(vectors, self.vectors)

    def _vectors(self, probabilities: Floats, content: Any) -> Any:
        # Evidence is 0 on the boundary and 1 at every prototype, so no class starts out nearer.
        # The root makes it rise quickly enough to outweigh content close to the boundary.
        outputs = probabilities.argmax(axis=1)
        strength = np.sqrt(np.minimum(_leads(probabilities) / self.typical[outputs], 1))
        evidence = np.eye(len(self.typical))[outputs] * strength[:, None]
        content = content @ self.sway
        # Content that hardly sways the model is noise, and is not stretched to full length.
        scale = np.sqrt(CONTENT) / np.maximum(np.sqrt(_squares(content)), self.faint)
        return sparse.hstack([sparse.csr_matrix(evidence), sparse.diags(scale) @ content], "csr")


def _leads(probabilities: Floats) -> Floats:
    second, first = np.sort(probabilities, axis=1)[:, -2:].T
    return np.asarray(first - second)


def _sway(content: Any, probabilities: Floats) -> Any:
    """A diagonal matrix of each word's or value's effect in a linear copy of the model."""
    from sklearn.linear_model import Ridge

    effects = Ridge(alpha=0.3).fit(content, probabilities).coef_.round(9)
    return sparse.diags(np.linalg.norm(effects, axis=0))


def _squares(vectors: Any) -> Floats:
    return np.asarray(vectors.multiply(vectors).sum(axis=1)).ravel()


def _similarity(a: Any, b: Any) -> Floats:
    """A Gaussian kernel, out of 10."""
    distances = _squares(a)[:, None] + _squares(b) - 2 * (a @ b.T).toarray()
    return np.asarray(10 * np.exp(-distances.clip(0)))


def _cover(similarities: Floats, count: int) -> Ints:
    """Examples picked in turn, each the one that most raises the others' best similarity."""
    best, gains = np.zeros(len(similarities)), similarities.sum(axis=1)
    chosen: list[int] = []
    while len(chosen) < count and gains.max() > 1e-6:
        chosen.append(gains.argmax())
        raised = np.flatnonzero(similarities[chosen[-1]] > best)
        old, new = best[raised], similarities[chosen[-1], raised]
        gains -= (similarities[:, raised].clip(old, new) - old).sum(axis=1)
        best[raised] = new
    return np.array(chosen)
