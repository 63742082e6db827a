"""What a keyword list catches, for its author to check."""

from collections import Counter
from collections.abc import Iterable, Sequence

from secondguess.analysis.metrics.lists import Lists
from secondguess.analysis.metrics.matching import Matcher, fold, pieces
from secondguess.study_design.inputs import Input, Row

SHOWN = 4


def coverage(
    lists: Lists,
    classes: Sequence[str],
    examples: Iterable[tuple[Input, int]],
    most: int = SHOWN,
    unseen: bool = True,
) -> str:
    """For each class: the share of its inputs with a keyword, the words that WordNet added, and
    if `unseen`, the keywords that never occur."""
    groups: list[list[Input]] = [[] for _ in classes]
    for shown, output in examples:
        groups[output].append(shown)
    lines = []
    for name, inputs in zip(classes, groups, strict=True):
        matcher = lists.matcher(name, bool(inputs) and isinstance(inputs[0], Row))
        if matcher is None:
            lines.append(f"{name}: no keywords, so no keyword scores.")
        elif inputs:
            lines.append(f"{name}: " + "\n  ".join(_sentences(matcher, inputs, most, unseen)))
    return "\n".join(lines)


def _sentences(matcher: Matcher, inputs: Sequence[Input], most: int, unseen: bool) -> Iterable[str]:
    listed = caught = 0
    added: Counter[str] = Counter()
    seen: set[str] = set()
    for shown in inputs:
        found = matcher.match(shown.terms)
        listed += any(found.listed)
        caught += any(found.keyword)
        for term, is_keyword, is_listed in zip(
            shown.terms, found.keyword, found.listed, strict=True
        ):
            if is_listed:
                seen.update(piece for form in matcher.look_up(term).forms for piece in form)
            elif is_keyword:
                added[fold(term)] += 1
    if matcher.table:
        yield f"{len(matcher.keywords)} key features."
    else:
        yield (
            f"{len(matcher.keywords)} keywords. {listed / len(inputs):.0%} of {len(inputs):,} "
            "texts hold one" + (f", and {caught / len(inputs):.0%} with WordNet." if added else ".")
        )
    if added:
        words = [f"{w} (like {matcher.look_up(w).nearest}, ×{n})" for w, n in added.most_common()]
        yield f"WordNet added {_some(words, most)}."
    if unseen and (never := [w for w in matcher.keywords if not seen.issuperset(pieces(w))]):
        yield f"Never seen: {_some(never, most)}."


def _some(words: Sequence[str], most: int) -> str:
    return ", ".join(words[:most]) + (f" and {len(words) - most} more" if words[most:] else "")
