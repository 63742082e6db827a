"""LIME and SHAP, against the stock library and against exact values."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from lime.lime_tabular import LimeTabularExplainer
from lime.lime_text import LimeTextExplainer

from secondguess.study_design.errors import StudyError
from tests.explainers.worlds import explain, item, planted, real, table, texts

every_algorithm = pytest.mark.parametrize("algorithm", ["permutation", "partition", "sampling"])


def test_lime_on_text_estimates_what_the_stock_explainer_does():
    subject = real("movies")[0]
    found = item(subject, "a dull story but with warm funny and often moving performances")
    stock = LimeTextExplainer(random_state=0).explain_instance(
        found.input.plain, subject.model, labels=[found.output], num_features=99
    )
    expected = [weight for _, weight in sorted(stock.local_exp[found.output])]
    assert explain("lime", subject, found).weights == pytest.approx(expected, abs=0.03)


def test_lime_on_a_table_estimates_what_the_stock_explainer_does():
    subject, (found, *_) = real("income")
    space, width = subject.space, len(found.input.parts)
    explainer = LimeTabularExplainer(space.train, categorical_features=range(width), random_state=0)
    stock = explainer.explain_instance(
        space._codes([found.input])[0],
        lambda codes: subject.model(space._frame(codes.astype(int))),
        labels=[found.output],
        num_features=width,
        num_samples=30_000,
    )
    expected = [weight for _, weight in sorted(stock.local_exp[found.output])]
    assert explain("lime", subject, found).weights == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("name", ["lime", "shap"])
def test_an_ignored_feature_gets_no_weight_from_one_that_it_follows(name):
    found = planted(table(3), 1)[0]
    assert abs(explain(name, table(3), found).weights[2]) < 0.005


@every_algorithm
@pytest.mark.parametrize("name", ["movies", "income"])
def test_shap_adds_up_to_the_output_from_one_baseline_a_class(name, algorithm):
    subject, items = real(name)
    baselines = set()
    for found in items[:4]:
        view = explain("shap", subject, found, algorithm=algorithm)
        output = subject.predict([found.input])[0, found.output]
        assert view.baseline + sum(view.weights) == pytest.approx(output, abs=0.002)
        baselines.add((found.output, view.baseline))
    assert len(baselines) == len(dict(baselines))


@pytest.mark.parametrize("algorithm", ["permutation", "sampling"])
def test_shap_is_near_the_exact_shapley_values(algorithm):
    subject = real("movies")[0]
    found = item(subject, "dull but warm and funny")
    words, exact = found.input.parts, np.zeros(5)
    orders = list(permutations(range(5)))
    growing = [" ".join(words[i] for i in sorted(order[:k])) for order in orders for k in range(6)]
    gains = np.diff(subject.model(growing)[:, found.output].reshape(-1, 6))
    np.add.at(exact, np.array(orders), gains / len(orders))
    weights = explain("shap", subject, found, algorithm=algorithm, samples=5000).weights
    assert weights == pytest.approx(exact, abs=0.02)


def test_shap_values_that_do_not_add_up_are_refused():
    def model(batch):
        return np.tile([0.2, 0.8] if len(batch) == 1 else [0.4, 0.6], (len(batch), 1))

    subject = replace(texts(), model=model)
    with pytest.raises(StudyError, match=r"add up to 0\.6000, but the model gives 0\.8000"):
        explain("shap", subject, item(subject, "a good film"))
