"""Our explanations beside the stock libraries at their defaults: CPU time, and quality.

Both sides explain the same items through the same model, after one warm-up call each.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from secondguess.explainers import method
from secondguess.study_design.prepare import example
from secondguess.study_design.spaces.text import TextSpace
from secondguess.study_design.subject import generator

METHODS = ("lime", "shap", "anchor")
TARGETS = {"movies": 0.25, "income": 0.5}
ITEMS = 30


class StockText:
    """Each method returns weights for our parts, or a rule's positions among them."""

    def __init__(self, subject):
        import shap
        import spacy
        from anchor.anchor_text import AnchorText
        from lime.lime_text import LimeTextExplainer

        self.predict = lambda texts: subject.model([str(text) for text in texts])
        self._lime = LimeTextExplainer()
        self._shap = shap.Explainer(self.predict, shap.maskers.Text())
        self._anchor = AnchorText(spacy.blank("en"), subject.classes)

    @staticmethod
    def _part(item, offset):
        pieces = zip(item.input.gaps, item.input.parts, strict=False)
        ends = np.cumsum([len(gap + part) for gap, part in pieces])
        return min(np.searchsorted(ends, offset, "right"), len(ends) - 1)

    def lime(self, item):
        found = self._lime.explain_instance(item.input.plain, self.predict, labels=[item.output])
        weights = np.zeros(len(item.input.parts))
        for word, weight in found.local_exp[item.output]:
            offsets = found.domain_mapper.indexed_string.string_position(word)
            for offset in offsets:
                weights[self._part(item, offset)] += weight / len(offsets)
        return weights

    def shap(self, item):
        found = self._shap([item.input.plain], silent=True)[0]
        weights, offset = np.zeros(len(item.input.parts)), 0
        for token, weight in zip(found.data, found.values[:, item.output], strict=True):
            weights[self._part(item, offset)] += weight
            offset += len(token)
        return weights

    def anchor(self, item):
        found = self._anchor.explain_instance(
            item.input.plain, lambda texts: self.predict(texts).argmax(axis=1)
        )
        return sorted({self._part(item, offset) for offset in found.exp_map["positions"]})


class StockTable:
    """The libraries take no DataFrames, so they get each feature's codes, as categories."""

    def __init__(self, subject):
        import shap
        from anchor.anchor_tabular import AnchorTabularExplainer
        from lime.lime_tabular import LimeTabularExplainer

        self.subject, self.features = subject, subject.space.features
        train = subject.space.train.astype(float)
        names = {i: list(feature.shown) for i, feature in enumerate(self.features)}
        self._lime = LimeTabularExplainer(
            train, categorical_features=list(names), categorical_names=names
        )
        self._shap = shap.Explainer(self.predict, train)
        self._anchor = AnchorTabularExplainer(subject.classes, subject.space.names, train, names)

    def predict(self, codes):
        columns = zip(self.features, codes.astype(int).T, strict=True)
        frame = {feature.column: feature.values.array.take(c) for feature, c in columns}
        return self.subject.model(pd.DataFrame(frame, copy=False))

    def _row(self, item):
        parts = zip(self.features, item.input.parts, strict=True)
        return np.array([feature.code[part] for feature, part in parts], float)

    def lime(self, item):
        found = self._lime.explain_instance(self._row(item), self.predict, labels=[item.output])
        weights = dict(found.local_exp[item.output])
        return np.array([weights.get(i, 0.0) for i in range(len(self.features))])

    def shap(self, item):
        return self._shap(self._row(item)[None], silent=True).values[0, :, item.output]

    def anchor(self, item):
        found = self._anchor.explain_instance(
            self._row(item), lambda codes: self.predict(codes).argmax(axis=1)
        )
        return sorted(found.features())


def stock(subject):
    return (StockText if isinstance(subject.space, TextSpace) else StockTable)(subject)


def stock_loop(subject, items, methods=METHODS):
    """What a researcher would write: each stock explainer on each item, in turn."""
    explainers = stock(subject)
    return {name: [getattr(explainers, name)(item) for item in items] for name in methods}


def ours(subject, name):
    explainer, rng = method(name, None, subject, Path(), 0), generator(name)

    def explain(item):
        (view,) = explainer.explain(item, rng)
        return list(view.positions) if view.kind == "rule" else np.array(view.weights)

    return explain


def timed(explain, items):
    explain(items[0])
    start = time.process_time()
    results = [explain(item) for item in items]
    return (time.process_time() - start) / len(items), results


def deletion(subject, item, weights):
    """The fall in the output's probability without the 1 to 5 parts that most speak for it."""
    ranks = np.argsort(np.argsort(-weights, kind="stable"))
    donors = generator("deletion").permutation(subject.space.donors)[:300]
    keep = (ranks >= np.arange(6)[:, None]).repeat(len(donors), axis=0)
    outputs = subject.predict_masked(item.input, keep, np.tile(donors, 6))[:, item.output]
    means = outputs.reshape(6, -1).mean(axis=1)
    return means[0] - means[1:].mean()


def precision(subject, item, rule, count=4000):
    rng = generator("precision", item.id)
    keep = rng.random((count, len(item.input.parts))) >= subject.space.absence
    keep[:, rule] = True
    donors = rng.integers(subject.space.donors, size=count)
    return np.mean(subject.predict_masked(item.input, keep, donors).argmax(axis=1) == item.output)


def shapley(subject, item, count=3000):
    """Reference values, from many random orders of the parts, each with a donor of its own."""
    rng, size = generator("shapley", item.id), len(item.input.parts)
    count = count if subject.space.donors > 1 else count // 6
    ranks = rng.permuted(np.tile(np.arange(size), (count // 2, 1)), axis=1)
    ranks = np.vstack([ranks, size - 1 - ranks])
    keep = (ranks[:, None] < np.arange(size + 1)[:, None]).reshape(-1, size)
    donors = rng.integers(subject.space.donors, size=count).repeat(size + 1)
    worth = subject.predict_masked(item.input, keep, donors)[:, item.output].reshape(count, -1)
    return np.take_along_axis(np.diff(worth), ranks, axis=1).mean(axis=0)


def weight_quality(subject, items, results, error, references):
    """Name, value, and the sign that makes higher better."""
    falls = [deletion(subject, *pair) for pair in zip(items, results, strict=True)]
    pairs = zip(results, references, strict=True)
    errors = [np.linalg.norm(found - other) / np.linalg.norm(other) for found, other in pairs]
    return [("fall in probability on deletion", np.mean(falls), 1), (error, np.mean(errors), -1)]


def lime_quality(subject, items, results, explain):
    return weight_quality(subject, items, results, "difference between runs", map(explain, items))


def shap_quality(subject, items, results, explain):
    references = (shapley(subject, item) for item in items)
    return weight_quality(subject, items, results, "error against Shapley values", references)


def rule_quality(subject, items, results, explain):
    precisions = np.array([precision(subject, *pair) for pair in zip(items, results, strict=True)])
    return [
        ("precision on fresh samples", precisions.mean(), 1),
        ("share of rules with 95% precision", np.mean(precisions >= 0.95), 1),
        ("parts in a rule", np.mean([len(rule) for rule in results]), 0),
    ]


def row(name, mine, theirs, met, unit=""):
    ratio = f"{mine / theirs:.2f}" if theirs else "–"
    verdict = "–" if met is None else "met" if met else "NOT met"
    print(f"| {name} | {mine:.3f}{unit} | {theirs:.3f}{unit} | {ratio} | {verdict} |", flush=True)


def compare(name, count):
    subject, items = example(name)
    items, peers, totals = items[:count], stock(subject), np.zeros(2)
    for kind in METHODS:
        sides = ours(subject, kind), getattr(peers, kind)
        seconds, results = zip(*(timed(explain, items) for explain in sides), strict=True)
        totals += seconds
        row(
            f"{kind}, {name}: CPU an item", *seconds, seconds[0] <= TARGETS[name] * seconds[1], " s"
        )
        quality = {"lime": lime_quality, "shap": shap_quality, "anchor": rule_quality}[kind]
        scores = (quality(subject, items, *side) for side in zip(results, sides, strict=True))
        for (measure, mine, sign), (_, theirs, _) in zip(*scores, strict=True):
            # Within half a hundredth is no loss: both sides are sampled.
            met = sign * (mine - theirs) > -0.005 if sign else None
            row(f"{kind}, {name}: {measure}", mine, theirs, met)
    row(f"all three, {name}: CPU an item", *totals, totals[0] <= TARGETS[name] * totals[1], " s")


def main(count=ITEMS):
    np.random.seed(0)
    with threadpool_limits(1):
        for name in TARGETS:
            compare(name, count)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
