from dataclasses import replace
from itertools import accumulate

import numpy as np
import pandas as pd
import pytest

from secondguess.study_design.inputs import Text
from secondguess.study_design.materials import Edit
from secondguess.study_design.spaces.features import describe
from secondguess.study_design.spaces.table import TableSpace
from secondguess.study_design.spaces.text import TextSpace
from tests.explainers.worlds import explain, item, planted, real, table, texts


def stops(found, view):
    swaps = ({step.position: step.value} for step in view.steps)
    return list(accumulate(swaps, lambda shown, swap: shown.swap(swap), initial=found.input))


@pytest.mark.parametrize("name", ["movies", "income"])
def test_a_path_really_crosses_at_its_last_step_with_the_margins_shown(name):
    subject, items = real(name)
    for found in items[:30]:
        view = explain("boundary", subject, found)
        path = stops(found, view)
        outputs = subject.predict(path)
        assert list(outputs.argmax(axis=1)) == [found.output] * len(view.steps) + [view.output]
        assert view.output != found.output
        margins = outputs[:, found.output] - outputs[:, view.output]
        assert [view.margin, *(s.margin for s in view.steps)] == pytest.approx(margins, abs=1e-4)
        possible = subject.space.swaps.possible(path)
        assert possible[-1] or not possible[0]


@pytest.mark.parametrize("name", ["movies", "income"])
def test_the_edit_that_is_asked_about_is_never_given_away(name):
    subject, items = real(name)
    crossed = 0
    for found in items[:15]:
        # The hardest case: the edit is the very path that would otherwise be shown.
        tempting = explain("boundary", subject, found)
        edit = stops(found, tempting)[-1]
        view = explain(
            "boundary", subject, found.replace(edit=Edit(input=edit, output=1 - found.output))
        )
        end = stops(found, view)[-1]
        brought = {edit.labels[step.position] for step in tempting.steps}
        assert not brought & {end.labels[step.position] for step in view.steps}
        crossed += bool(view.steps)
    assert crossed >= 14


def test_a_word_that_the_edit_removes_is_not_removed():
    found = item(texts(), "it is superbly")
    assert explain("boundary", texts(), found).steps[0].position == 2
    found = found.replace(edit=Edit(input=Text.split("it is"), output=0))
    assert all(step.value for step in explain("boundary", texts(), found).steps)


def test_the_fewest_edits_are_made_with_the_smallest_first():
    def model(rows):
        score = 0.3 * (rows["x0"] == 0) + 0.1 * (rows["x1"] == 0) + 0.2 * (rows["x2"] == 0)
        return np.column_stack([0.55 - 0.8 * score, 0.45 + 0.8 * score])

    subject = replace(table(extra=3), model=model)
    found = item(subject, subject.train[0].swap({4: "0", 5: "0", 6: "0"}))
    assert [step.position for step in explain("boundary", subject, found).steps] == [5, 6, 4]


def test_with_three_classes_the_margin_is_against_the_class_reached():
    found = planted(table(3), 2)[0]
    view = explain("boundary", table(3), found)
    assert item(table(3), stops(found, view)[-1]).output == view.output != 2
    assert (view.margin, view.steps[-1].margin) == (0.7, -0.7)


def test_texts_in_another_language_cross_by_losing_words():
    frame = pd.DataFrame({"review": ["elokuva oli todella superb", "tarina oli aika tylsä"] * 20})
    subject = replace(texts(), space=TextSpace("review", frame))
    (step,) = explain("boundary", subject, item(subject, "tarina oli superb")).steps
    assert (step.position, step.value) == (2, "")


def test_a_step_to_an_impossible_row_is_put_off():
    def model(rows):
        score = 0.1 * (rows["role"] == "boss") + 0.3 * (rows["office"] == "own")
        return np.column_stack([0.85 - score, 0.15 + score])

    # Changing the role moves the margin least, but every boss has an office of their own.
    kinds = [("clerk", "shared"), ("clerk", "own"), ("boss", "own")]
    frame = pd.DataFrame(kinds * 100, columns=["role", "office"])
    space = TableSpace([describe(frame[c], c, None) for c in frame], frame)
    subject = replace(table(), space=space, model=model, train=space.show(frame))
    view = explain("boundary", subject, item(subject, subject.train[0]))
    assert [step.value for step in view.steps] == ["own", "boss"]
