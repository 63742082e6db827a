"""One word's place in a sentence, and what another word must have shown to stand there."""

from collections.abc import Sequence

from secondguess.study_design.swaps import english
from secondguess.study_design.swaps.english import FORMS, STOP
from secondguess.study_design.swaps.usage import GOVERNED, NOUNS, Usage, frames

# A stand-in must take each side's grammar at least this share as readily as the word does.
READILY = 0.3
# A run of words is a set phrase when it holds this share of a word's uses, and at least 3.
SET_PHRASE = 0.15
_GENDERED = frozenset(["he", "him", "his", "himself", "she", "her", "hers", "herself"])
_PERSON = 18  # WordNet's lexicographer file noun.person


class Place:
    """`words` are in lower case, with `EDGE` around them. `chance` is that of the word's role."""

    def __init__(
        self, usage: Usage, words: Sequence[str], roles: Sequence[str], at: int, chance: float
    ) -> None:
        self.usage, self.words, self.roles, self.at = usage, words, roles, at
        self.word, self.role, self.chance = words[at], roles[at], chance
        self.before, self.after = roles[at - 1], roles[at + 1]
        # Every run of two or three parts that holds the word.
        self.spans = [(a, a + size) for size in (2, 3) for a in range(at - size + 1, at + 1)]

    def is_open(self) -> bool:
        """Whether the word may be swapped: not if an idiom or a 'he' or 'she' depends on it."""
        senses = english.meanings(self.word, self.role)
        person = any(sense.topic == _PERSON for sense in senses)
        if not senses or (person and not _GENDERED.isdisjoint(self.words)):
            return False
        return not any(english.is_phrase(tuple(self.words[a:b])) for a, b in self.spans)

    def fitting(self, neighbours: dict[str, bool]) -> list[str]:
        """Those of the word's neighbours that fit here."""
        present = set(self.words)
        found = [other for other in neighbours if other not in present and self.fits_article(other)]
        for frame in frames(self.words, self.roles, self.at):
            found = self._taking(frame, found)
        for span in self._bonds():
            found = [other for other in found if self._seen(other, *span)]
        return [other for other in found if neighbours[other] or self._vouched_for(other)]

    def fits_article(self, other: str) -> bool:
        article = self.words[self.at - 1]
        if not article.isalpha():  # as in: a 'new' idea
            article = self.words[self.at - 2]
        return article not in ("a", "an") or english.takes_an(other) == (article == "an")

    def _taking(self, frame: str, others: list[str]) -> list[str]:
        """The words that take this grammar readily enough."""
        usage, role = self.usage, self.role
        usual = usage.frames[role, frame] / max(1, usage.role_counts[role])
        own = (usage.frames[self.word, role, frame] + 2 * usual) / (usage.uses[self.word, role] + 2)
        # Nearly any adjective fits where nothing depends on it, so there a rare one needs no proof.
        free = role == "adjective" and self.after in (*NOUNS, "adjective", "and", ",", STOP)
        return [
            other
            for other in others
            if usage.frames[other, role, frame] + free > READILY * own * usage.uses[other, role]
        ]

    def _bonds(self) -> list[tuple[int, int]]:
        """The spans in which any stand-in must itself have been seen."""
        enough = max(3, SET_PHRASE * self.usage.counts[self.word])
        bonds = [
            (a, b)
            for a, b in self.spans
            if self._seen(self.word, a, b) >= enough
            and STOP not in self.roles[a:b]
            and (b - a == 3 or all(role in FORMS for role in self.roles[a:b]))
        ]
        compound = self.role in NOUNS and self.before in NOUNS
        # "Better" and "best" may be adverbs, and "as far as" is not "as warm as".
        graded = self.role in ("comparative", "superlative") and self.before not in ("a", "the")
        if compound or graded or self.words[self.at - 1] == "as":
            bonds.append((self.at - 1, self.at + 1))
        if self.role.startswith("verb") or (self.role in NOUNS and self.after in NOUNS):
            bonds.append((self.at, self.at + 2))
        return bonds

    def _vouched_for(self, other: str) -> bool:
        """A word that is no kin must have been seen beside a part that it will stand by."""
        left = self._seen(other, self.at - 1, self.at + 1)
        right = self._seen(other, self.at, self.at + 2)
        if self.after in GOVERNED and self.words[self.at + 1] not in ("as", "than"):
            return False
        if self.role in NOUNS:
            return bool(left and right)
        if self.role == "adverb":
            return bool(right and (left or self.after in FORMS))
        return bool(left or right)

    def _seen(self, other: str, start: int, end: int) -> int:
        words, at = self.words, self.at
        return self.usage.phrases[*words[start:at], other, *words[at + 1 : end]]
