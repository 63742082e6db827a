from dataclasses import replace

import numpy as np
import pytest

from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import Edit
from secondguess.study_design.subject import generator
from tests.explainers.worlds import constant, explain, item, make, planted, real, table, texts


@pytest.mark.parametrize("name", ["movies", "income"])
def test_agrees_with_the_model_on_its_errors_and_near_the_boundary(name):
    subject, items = real(name)
    prototype = make("prototype", subject)
    leads = np.ptp(subject.predict([found.input for found in items]), axis=1)
    accepted = prototype.accepts(items)
    assert accepted[[found.label != found.output for found in items]].mean() > 0.95
    assert accepted[leads < 0.1].mean() > 0.85


@pytest.mark.parametrize("name", ["movies", "income"])
def test_the_prototype_is_a_training_example_of_the_output_class(name):
    subject, items = real(name)
    prototype = make("prototype", subject, prototypes=5)
    shown = set()
    for found in items[:30]:
        (view,) = prototype.explain(found, generator(0))
        assert subject.labels[subject.train.index(view.example)] == found.output
        assert item(subject, view.example).output == found.output
        assert np.count_nonzero(view.weights) <= 5
        shown.add(view.example)
    assert 2 < len(shown) <= 10


def test_a_prototype_is_most_like_itself_and_a_weight_is_the_loss_without_a_word():
    subject = real("movies")[0]
    prototype = make("prototype", subject)

    def view(shown):
        return prototype.explain(item(subject, shown).replace(output=0), generator(0))[0]

    whole, rest = view("a dull and boring mess"), view("a and boring mess")
    assert whole.weights[1] == pytest.approx(whole.similarity - rest.similarity, abs=0.001)
    assert (view(whole.example).example, view(whole.example).similarity) == (whole.example, 10)


def test_an_item_is_refused_when_the_models_differ_on_its_edit():
    subject = table()
    found, other = planted(subject, 0)[0], planted(subject, 1)[0]
    edited = [found.replace(edit=Edit(input=other.input, output=output)) for output in (0, 1)]
    prototype = make("prototype", subject)
    assert list(prototype.accepts(edited)) == [False, True]
    assert len(prototype.accepts([])) == 0


def test_a_model_that_is_never_confident_is_still_matched():
    subject = replace(texts(), model=lambda batch: 0.49 + texts().model(batch) / 50)
    assert make("prototype", subject).accepts([item(subject, t) for t in subject.train]).all()


def test_a_class_that_the_model_never_gives_has_no_prototype():
    subject = constant(texts())
    with pytest.raises(StudyError, match="no training example the output 'first'"):
        explain("prototype", subject, item(subject, "a film").replace(output=0))
