"""Natural replacements for the words of a text and the values of a row."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice, zip_longest

from secondguess.study_design.inputs import Input


def in_turn(shown: Input, edits: Iterable[Iterable[tuple[int, str]]], count: int) -> list[Input]:
    """Apply up to `count` distinct edits, each a set of (position, new part), a size at a time."""
    by_size = defaultdict(list)
    for edit in dict.fromkeys(map(frozenset, edits)):
        by_size[len(edit)].append(edit)
    turns = filter(None, chain.from_iterable(zip_longest(*by_size.values())))
    return [shown.swap(dict(edit)) for edit in islice(turns, count)]
