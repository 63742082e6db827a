from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from secondguess.study_design.audit import audit, best_threshold, defuse, length, outcome
from secondguess.study_design.inputs import Text
from secondguess.study_design.materials import Edit, Item
from secondguess.study_design.sequences import sequences

CLASSES = ("no", "yes")


def item(number, words=6):
    text = Text.split(" ".join([f"w{number}"] * words))
    return Item(id=str(number), input=text, output=number % 2, label=number // 2 % 2)


def test_the_best_threshold_by_hand():
    rule = best_threshold(np.array([1.0, 2, 2, 3, 4]), np.array([1, 1, 0, 0, 0]))
    assert (rule.cut, rule.below, rule.above, rule.accuracy) == (1, 1, 0, 0.8)


def test_the_audit_catches_edits_whose_size_gives_the_answer_away():
    pool = []
    for number in range(32):
        base, flips = item(number), number // 4 % 2
        edited = base.input.swap(dict.fromkeys(range(1 + flips), "other"))
        pool.append(base.replace(edit=Edit(input=edited, output=base.output ^ flips)))
    orders = sequences(tuple(pool), 32, (), 0, CLASSES, np.random.default_rng(0))
    rows = {row.strategy: row for row in audit("counterfactual", pool, orders, CLASSES, {})}
    failed = rows.pop("flips when it has 2 or more edits")
    assert (failed.accuracy, failed.within_chance) == (100, False)
    assert [(row.accuracy, row.within_chance) for row in rows.values()] == [(50, True)] * 4


def test_a_cue_that_goes_with_the_output_is_traded_away():
    rng = np.random.default_rng(0)
    items = [item(n, int(rng.integers(5, 25)) + 10 * (n % 2)) for n in range(1200)]
    cells, first = np.arange(1200) % 4, np.arange(1200) < 128
    chosen = defuse(items, cells, first, {"length": length})
    before, after = (best_threshold(length(items)[m], outcome(items)[m]) for m in (first, chosen))
    assert before.accuracy > 0.7
    assert after.accuracy < 0.58
    assert list(np.bincount(cells[chosen])) == [32] * 4


@given(st.integers(1, 4), st.integers(0, 9), st.integers(1, 40))
def test_sequences_are_balanced_and_exposure_stays_even(each, spare, places):
    pool = tuple(item(number) for number in range(4 * (each + spare)))
    orders = sequences(pool, 4 * each, pool, 4 * each, CLASSES, np.random.default_rng(0))[:places]
    for order in orders:
        assert sorted(order.pre) == sorted(order.post) == sorted(set(order.pre))
        for subset in (order.pre, order.learning):
            assert list(Counter(pool[i].cell(CLASSES) for i in subset).values()) == [each] * 4
    for phase in ("pre", "learning"):
        shown = np.bincount([i for o in orders for i in getattr(o, phase)], minlength=len(pool))
        assert np.ptp(shown) <= 1
