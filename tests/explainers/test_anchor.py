from dataclasses import replace

import numpy as np
import pytest

from secondguess.study_design.subject import generator
from tests.explainers.worlds import confident, explain, item, real, table, texts


def precision(subject, found, positions, count=4000):
    rng = generator("fresh")
    keep = rng.random((count, len(found.input.parts))) >= subject.space.absence
    keep[:, list(positions)] = True
    outputs = subject.predict_masked(
        found.input, keep, rng.integers(subject.space.donors, size=count)
    )
    return np.mean(outputs.argmax(axis=1) == found.output)


@pytest.mark.parametrize("name", ["movies", "income"])
@pytest.mark.parametrize("output", [0, 1])
def test_the_displayed_precision_holds_on_fresh_samples(name, output):
    subject, items = real(name)
    for found in [found for found in items if found.output == output][:6]:
        rule = explain("anchor", subject, found)
        fresh = precision(subject, found, rule.positions)
        assert rule.precision >= 0.95
        assert fresh >= 0.94
        assert fresh == pytest.approx(rule.precision, abs=0.025)


def test_a_rule_can_need_more_parts_than_one_search_chooses_among():
    needed = ["one", "two", "three", "four", "five", "six", "seven"]
    subject = replace(
        texts(), model=lambda batch: confident([all(w in t for w in needed) for t in batch], 2)
    )
    found = item(subject, "a " + " b ".join(needed))
    rule = explain("anchor", subject, found)
    assert [found.input.parts[i] for i in rule.positions] == needed
    assert rule.precision == 1


def test_a_conjunction_in_a_wide_table_is_found_with_nothing_else():
    def model(rows):
        return confident((rows["x3"] == 1) & (rows["x17"] == 2) & (rows["colour"] == "red"), 2)

    subject = replace(table(extra=20), model=model)
    found = item(subject, subject.train[subject.predict(subject.train)[:, 1].argmax()])
    rule = explain("anchor", subject, found)
    assert [found.input.labels[i] for i in rule.positions] == ["colour: red", "x3: 1", "x17: 2"]


def test_the_threshold_is_a_setting():
    subject, items = real("income")
    rules = [[explain("anchor", subject, i, precision=p) for i in items[:4]] for p in (0.6, 0.99)]
    assert min(rule.precision for rule in rules[1]) >= 0.99
    assert sum(len(r.positions) for r in rules[0]) < sum(len(r.positions) for r in rules[1])
