"""What a report is made of. Sections define blocks once; each format renders them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeVar

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIMULATED = "Simulated participants, not people"
# In users' text, these would steer a terminal or break LaTeX and XML.
CONTROL_CODES = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Literal["plain", "answer", "caution", "note"] = "plain"
    # A few words that say what the text is about.
    lead: str = ""
    # The figures behind the text, each with its name.
    details: Sequence[tuple[str, str]] = ()

    @property
    def sentences(self) -> str:
        return f"{self.lead}. {self.text}" if self.lead else self.text

    def __str__(self) -> str:
        details = "; ".join(map(" ".join, self.details))
        return f"{self.sentences} [{details}]" if details else self.sentences


@dataclass(frozen=True)
class Table:
    """`rows` stand under the headings of their groups."""

    name: str
    caption: str
    header: Sequence[str]
    rows: dict[str, list[list[str]]]
    # The leading columns that hold words; the rest hold numbers.
    words: int = 1
    # The last columns, of running text, which are set under their row.
    prose: Sequence[int] = ()
    # Detail that a page shows on request, under this title.
    folded: str = ""

    def numeric(self, column: int) -> bool:
        return column >= self.words and column not in self.prose


@dataclass(frozen=True)
class Figure:
    """One column of a paper wide, which also fits a phone. Sizes are in inches."""

    name: str
    title: str
    caption: str
    draw: Callable[["Axes"], None]
    height: float
    left: float


Block = Paragraph | Table | Figure
Kind = TypeVar("Kind", Paragraph, Table, Figure)


@dataclass(frozen=True)
class Document:
    title: str
    sections: dict[str, list[Block]]
    stamp: str
    simulated: bool

    def every(self, kind: type[Kind]) -> Iterator[Kind]:
        for blocks in self.sections.values():
            yield from (block for block in blocks if isinstance(block, kind))
