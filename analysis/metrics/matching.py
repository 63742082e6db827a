"""Which words of a text are keywords."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from secondguess.study_design import wordnet
from secondguess.study_design.inputs import PART

SIMILAR = 0.75  # Kapteijns (2023)
_JOINT = re.compile(r"(?<!-)-(?!-)|[_'\u2010]")
_CLINGING = ' .,;:!?"“”()[]'

Pieces = tuple[str, ...]


def fold(word: str) -> str:
    """A word without its case, or the punctuation that splitting at spaces leaves on it."""
    plain = unicodedata.normalize("NFKC", word).casefold().replace("’", "'").strip()
    return plain.strip(_CLINGING) or plain


def pieces(word: str) -> Pieces:
    """The same for 'Well-made', 'well made' and 'well_made'. A lone hyphen has none."""
    return tuple(PART.findall(_JOINT.sub(" ", fold(word))))


@lru_cache(maxsize=200_000)
def _stems(word: str) -> frozenset[Pieces]:
    """What a word may be an inflection of."""
    plain = fold(word).removesuffix("'s")
    found = [base for pos in "nva" for base in wordnet.bases(plain, pos)]
    return frozenset(map(pieces, [plain, *(found or [plain.removesuffix("s")])]))


@dataclass(frozen=True, slots=True)
class Word:
    """How one word stands to a list."""

    pieces: Pieces
    forms: frozenset[Pieces]
    similarity: float
    nearest: str | None
    listed: bool
    opens_phrase: bool


@dataclass(frozen=True, slots=True)
class Matches:
    """For each word of a text: is it a keyword, is it listed, and how like a listed word is it?"""

    keyword: list[bool]
    listed: list[bool]
    similarity: list[float]


class Matcher:
    """One list. Each distinct word is looked up once. Features match by their names alone."""

    def __init__(self, keywords: Iterable[str], *, similar: bool = True, table: bool = False):
        self.keywords = [keyword for keyword in keywords if pieces(keyword)]
        self.similar, self.table = similar and not table, table
        self._listed = {pieces(keyword): keyword for keyword in self.keywords}
        self._openings = {p[:n] for p in self._listed for n in range(1, len(p)) if not table}
        self._words: dict[str, Word] = {}

    def match(self, words: Sequence[str]) -> Matches:
        known = self._words
        found = [known.get(word) or self.look_up(word) for word in words]
        listed, similarity = [w.listed for w in found], [w.similarity for w in found]
        for start in [i for i, word in enumerate(found) if word.opens_phrase]:
            for position in self._phrase(found, start):
                listed[position], similarity[position] = True, 1.0
        return Matches([s > SIMILAR for s in similarity], listed, similarity)

    def look_up(self, word: str) -> Word:
        if word not in self._words:
            own = pieces(word)
            forms = frozenset([own]) if self.table else _stems(word) | {own}
            bases = sorted(self._listed[form] for form in forms if form in self._listed)
            similarity, nearest = 0.0, None
            if own in self._listed or (bases and not self.similar):
                similarity, nearest = 1.0, self._listed.get(own, bases[0])
            elif self.similar and (sense := wordnet.first_sense(fold(word))):
                similarity, nearest = self._nearest(sense)
            opens = not forms.isdisjoint(self._openings)
            self._words[word] = Word(own, forms, similarity, nearest, bool(bases), opens)
        return self._words[word]

    def _phrase(self, found: Sequence[Word], start: int) -> list[int]:
        """The positions of the longest listed phrase that begins at `start`."""
        begun: set[Pieces] = {()}
        end = start
        for position in range(start, len(found)):
            grown = {opening + form for opening in begun for form in found[position].forms}
            if not grown.isdisjoint(self._listed):
                end = position + 1
            if not (begun := grown & self._openings):
                break
        return [i for i in range(start, end) if found[i].pieces] if end > start + 1 else []

    @cached_property
    def _nearest(self) -> wordnet.Nearest:
        senses = {keyword: wordnet.first_sense(fold(keyword)) for keyword in self.keywords}
        return wordnet.Nearest({keyword: sense for keyword, sense in senses.items() if sense})
