"""Which of our parts another tool's words or features stand for.

Each function gives, for each name, the positions that share its weight.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from secondguess.study_design.columns import key
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.inputs import Row, Text
from secondguess.study_design.tokens import unmarked

Places = list[list[int]]

COMPARISON = re.compile(r"[<>=≤≥:]+")


def features(row: Row, names: Sequence[str], columns: Sequence[str]) -> Places:
    """A name is a feature's, its column's in the data, or a condition such as '30 < age <= 45'."""
    known = {key(name): i for spelt in (columns, row.names) for i, name in enumerate(spelt)}
    places = []
    for name in names:
        pieces = COMPARISON.split(name)
        position = next((known[k] for k in map(key, (name, *pieces)) if k in known), None)
        if position is None:
            meant = pieces[len(pieces) > 2].strip()
            raise StudyError(f"there is no feature '{name}'. {suggest(meant, row.names)}")
        places.append([position])
    return places


def words(text: Text, names: Sequence[str]) -> Places:
    """Names are all of the text's tokens in order, however it was split, or some of its words."""
    return _in_order(text, names) or _anywhere(text, names)


def at(text: Text, names: Sequence[str], positions: Sequence[float]) -> Places | None:
    """Words at the positions given for them, from 0 or from 1, if they do stand there."""
    for first in (0, 1):
        parts: dict[float, str] = dict(enumerate(map(_bare, text.parts), first))
        if [parts.get(position) for position in positions] == list(map(_bare, names)):
            return [[int(position) - first] for position in positions]
    return None


def _bare(token: str) -> str:
    """Without case, accents and spaces, as tokenisers often leave a text."""
    letters = unicodedata.normalize("NFKD", token.casefold().replace("’", "'"))
    return "".join(c for c in letters if not (c.isspace() or unicodedata.combining(c)))


def _in_order(text: Text, tokens: Sequence[str]) -> Places | None:
    parts = [_bare(part) for part in text.parts]
    whole, owners = "".join(parts), [i for i, part in enumerate(parts) for _ in part]
    places, done = [], 0
    for token in (_bare(unmarked(token)) for token in tokens):
        start = whole.find(token, done)
        # Tokenisers drop punctuation, but one that skips a word is not listing them all.
        if start < 0 or _has_word(whole[done:start]):
            return None
        done = start + len(token)
        places.append(_bearers(text, owners[start:done]))
    return None if _has_word(whole[done:]) else places


def _anywhere(text: Text, names: Sequence[str]) -> Places:
    """A word named once stands for all of its occurrences; one named for each, for each in turn."""
    owners = [
        owner
        for i, (gap, part) in enumerate(zip(text.gaps, text.parts, strict=False))
        for owner in [-1] * len(gap) + [i] * len(part)
    ]
    times, seen, places = Counter(names), Counter[str](), []
    for name in names:
        found = [_bearers(text, owners[slice(*span)]) for span in _spans(text.plain, owners, name)]
        if not found:
            raise StudyError(
                f"'{name}' is not in the text. Name its words, or list all of its tokens in order."
            )
        if times[name] not in (1, len(found)):
            raise StudyError(
                f"'{name}' is named {times[name]} times, but the text has it {len(found)} times. "
                "Name it once, or once for each occurrence."
            )
        places.append(found[seen[name]] if times[name] > 1 else [i for one in found for i in one])
        seen[name] += 1
    return places


def _spans(text: str, owners: Sequence[int], name: str) -> list[tuple[int, int]]:
    """Where a word or phrase stands whole: in its own case first, as lime tells cases apart."""

    def is_edge(at: int) -> bool:
        return (
            at in (0, len(text))
            or owners[at - 1] != owners[at]
            or not text[at - 1 : at + 1].isalnum()
        )

    forms = {unicodedata.normalize(form, name).replace("’", "'") for form in ("NFC", "NFD")}
    phrase = "|".join(r"\s+".join(map(re.escape, form.split())) for form in sorted(forms))
    for flags in (re.NOFLAG, re.IGNORECASE) if phrase else ():
        matches = re.finditer(phrase, text.replace("’", "'"), flags)
        if spans := [match.span() for match in matches if all(map(is_edge, match.span()))]:
            return spans
    return []


def _bearers(text: Text, owners: Sequence[int]) -> list[int]:
    """The weight of a token such as 'film,' belongs to its word."""
    positions = sorted(set(owners) - {-1})
    return [i for i in positions if _has_word(text.parts[i])] or positions


def _has_word(text: str) -> bool:
    return any(character.isalnum() for character in text)
