"""An expert's keyword lists, from a file or from Python."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from secondguess.analysis.metrics.matching import Matcher, fold, pieces
from secondguess.study_design.columns import key, refuse, texts
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.files import read_table, read_text

EVERY = "*"  # in place of a class: a keyword of all of them
MOST = 100_000
KEYWORD = ("keyword", "keywords", "word", "words", "phrase", "term", "feature", "features")
CLASS = ("class", "output", "model_output", "prediction", "predicted", "predicted_class")


@dataclass
class Lists:
    """Keywords by class, in any letter case. `source` says who made them."""

    keywords: dict[str, list[str]]
    source: str | None = None
    similar: bool = True
    _matchers: dict[tuple[str | None, bool], Matcher | None] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Mapping[Any, Any] | Iterable[str], source: str | None = None) -> Self:
        """From a list for each class, or one list for all."""
        keywords: dict[str, list[str]] = {}
        for name, words in (given if isinstance(given, Mapping) else {EVERY: given}).items():
            if isinstance(words, str | Mapping) or not isinstance(words, Iterable):
                raise StudyError(f"Give the keywords of '{name}' as a list, such as ['superb'].")
            if kept := [str(word).strip() for word in words if pieces(str(word))]:
                keywords.setdefault(class_key(name), []).extend(kept)
        if not 0 < sum(map(len, keywords.values())) <= MOST:
            raise StudyError(f"A keyword list needs from 1 to {MOST:,} words. Check the list.")
        return cls(keywords, source)

    @classmethod
    def read(cls, path: Path, classes: Sequence[str] = ()) -> Self:
        if path.suffix.lower() == ".txt":
            return cls.of(_lines(read_text(path)))
        if path.suffix.lower() == ".json":
            return cls.of(_json(path))
        return cls.of(*_table(path, classes))

    def words(self, name: str | None) -> list[str]:
        found = [*self.keywords.get(class_key(name), ()), *self.keywords.get(EVERY, ())]
        return sorted({pieces(word): word for word in found}.values())

    def matcher(self, name: str | None, table: bool) -> Matcher | None:
        if (name, table) not in self._matchers:
            words = self.words(name)
            found = Matcher(words, similar=self.similar, table=table) if words else None
            self._matchers[name, table] = found
        return self._matchers[name, table]

    def others(self, classes: Sequence[str]) -> list[str]:
        """The classes that have keywords and are not among these."""
        return sorted(self.keywords.keys() - {EVERY, *map(class_key, classes)})

    def check(self, classes: Sequence[str]) -> None:
        for name in self.others(classes):
            raise StudyError(
                f"The keyword list names a class '{name}' that the study lacks. "
                + suggest(name, classes)
            )


def class_key(name: object) -> str:
    return " ".join(fold(str(name)).split())


def _split(cell: str) -> list[str]:
    return re.split(r"[;\t\n]|,(?!\d{3})", cell)


def _lines(text: str) -> dict[str, list[str]]:
    """Keywords by line or between commas. 'positive:' starts a class, and '# ' a comment."""
    found: dict[str, list[str]] = {}
    name = EVERY
    for line in text.splitlines():
        if not re.match(r"\s*#(\s|$)", line):
            if heading := re.match(r"(.+?):(\s|$)", line):
                name, line = heading[1], line[heading.end() :]
            found.setdefault(name, []).extend(_split(line))
    return found


def _json(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise StudyError(f"{path.name} is not JSON ({error}). Correct it, or use CSV.") from error
    lists = found if isinstance(found, dict) else {EVERY: found}
    if not all(isinstance(v, list) and all(isinstance(w, str) for w in v) for v in lists.values()):
        raise StudyError(f'Write {path.name} as in {{"positive": ["superb", "moving"]}}.')
    return lists


def _table(path: Path, classes: Sequence[str]) -> tuple[dict[str, list[str]], str | None]:
    """A row for each keyword, or else a column for each class."""
    table = read_table(path, expect=[*KEYWORD, *CLASS, "label", "source", *classes])
    table = table.apply(texts)
    word, group, source = (
        column(table, names) for names in (KEYWORD, [*CLASS, "label"], ["source"])
    )
    if word is None and group is not None:
        raise StudyError(f"{path.name} has no column 'keyword'. Name the column of keywords so.")
    if word is None:
        found = {str(name): table[name].dropna().tolist() for name in table}
        [first, *others] = found
        if not others and class_key(first) not in map(
            class_key, classes
        ):  # a bare list has no header
            return {EVERY: [first, *found[first]]}, None
        return found, None
    table = table.dropna(subset=word)
    if group is None:
        if others := [str(name) for name in table if name != word and key(name) != "source"]:
            raise StudyError(
                f"{path.name} has a column '{others[0]}' but none called 'class'. Rename the "
                "column of classes, or keep only the keywords if they serve every class."
            )
    elif table[group].isna().any():
        table.attrs["file"] = path.name
        problem = f"names no class. Write one, or {EVERY} for every class."
        refuse(table[group], table[group].isna(), problem)
    found = {}
    for name, cell in zip(
        table[group] if group else [EVERY] * len(table), table[word], strict=True
    ):
        found.setdefault(name, []).extend(_split(cell))
    return found, "; ".join(sorted(set(table[source].dropna()))) or None if source else None


def column(names: Iterable[Any], options: Iterable[str]) -> Any:
    """The first of `options` that is among `names`, as it is spelt there, or None."""
    spelt = {key(name): name for name in names}
    return next((spelt[key(option)] for option in options if key(option) in spelt), None)
