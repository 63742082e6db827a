"""An input as a participant sees it: a text or a table row, made of parts."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from secondguess.study_design.records import Record

# Marks that belong to the character before them: accents, Indic vowel signs, emoji modifiers.
_MARK = (
    r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
    r"\ufe0f\U0001f3fb-\U0001f3ff"
)
IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff"  # written without spaces, so each is a part
_LETTERS = rf"(?:[^\W{IDEOGRAPH}]|[{_MARK}])+"
# The one tokenisation: a word with its inner apostrophes and hyphens, a run of dots, or a symbol.
PART = re.compile(
    rf"{_LETTERS}(?:(?:['’-]|(?<=\d)[.,](?=\d)){_LETTERS})*|\.{{2,}}|-{{2,}}"
    rf"|\S(?:[{_MARK}]|\u200d\S)*"
)


class _Parts(Record):
    parts: tuple[str, ...] = Field(min_length=1)

    def swap(self, changes: Mapping[int, str]) -> Self:
        """This input with the parts at some positions replaced."""
        return self.replace(parts=tuple(changes.get(i, p) for i, p in enumerate(self.parts)))

    def changed(self, other: "_Parts") -> list[int]:
        """The positions of this input's parts that `other` does not share."""
        if len(self.parts) == len(other.parts):
            return [i for i, part in enumerate(self.parts) if part != other.parts[i]]
        blocks = SequenceMatcher(a=self.parts, b=other.parts, autojunk=False).get_matching_blocks()
        shared = {i for block in blocks for i in range(block.a, block.a + block.size)}
        return [i for i in range(len(self.parts)) if i not in shared]


class Text(_Parts):
    """Words and punctuation, with the white space around them, so that the text is kept exactly."""

    kind: Literal["text"] = "text"
    gaps: tuple[str, ...]

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if len(self.gaps) != len(self.parts) + 1:
            raise ValueError("a text needs one more gap than it has parts")
        return self

    @classmethod
    def split(cls, text: str) -> Self:
        return cls(parts=tuple(PART.findall(text)), gaps=tuple(PART.split(text)))

    @property
    def labels(self) -> tuple[str, ...]:
        """How an explanation names each part."""
        return self.parts

    @property
    def terms(self) -> tuple[str, ...]:
        """What a keyword list is matched against, for each part."""
        return self.parts

    @property
    def plain(self) -> str:
        return "".join(g + p for g, p in zip(self.gaps, (*self.parts, ""), strict=True))


class Row(_Parts):
    """The shown value of each feature."""

    kind: Literal["table"] = "table"
    names: tuple[str, ...]

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if len(self.names) != len(self.parts):
            raise ValueError("a row needs one name for each part")
        return self

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(f"{n}: {p}" for n, p in zip(self.names, self.parts, strict=True))

    @property
    def terms(self) -> tuple[str, ...]:
        return self.names

    @property
    def plain(self) -> str:
        return "; ".join(self.labels)


Input = Annotated[Text | Row, Field(discriminator="kind")]
