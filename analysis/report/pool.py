"""Sorting sources into studies, so that ids, versions and simulated answers never mix."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from secondguess.analysis.source import Source
from secondguess.study_design.columns import constant, stack, texts
from secondguess.study_design.errors import StudyError, suggest
from secondguess.study_design.materials import ALL_METHODS, CONTROL

TABLES = ("responses", "participants", "ratings", "votes")
PERSON = ["test", "arm", "participant"]
IDENTITY = ["study", "materials", "simulated"]
NAMES = (
    *PERSON,
    *("study", "materials", "status", "item", "phase", "cell", "answer", "studied"),
    *("question", "option"),
)
# The test of a file that names none.
UNNAMED = "prediction"

log = logging.getLogger(__name__)


def tables(source: Source) -> dict[str, pd.DataFrame]:
    found = {name: getattr(source, name) for name in TABLES}
    return {name: table for name, table in found.items() if table is not None and len(table)}


def _with(source: Source, changes: dict[str, Any]) -> Source:
    """The source with these tables and no others."""
    every: dict[str, Any] = dict.fromkeys(TABLES)
    return replace(source, **(every | changes))


def fact(source: Source, column: str) -> Any:
    """One of the IDENTITY columns, which a study's rows share."""
    return next((t[column].iloc[0] for t in tables(source).values() if column in t), None)


def is_simulated(source: Source) -> bool:
    return bool(fact(source, "simulated"))


def version_mark(digest: str) -> str:
    return f" ({digest[:8]})"


def studies(
    sources: Sequence[Source], *, simulated: bool = False, control: str = CONTROL
) -> list[Source]:
    """One source for each version of each study, under a name of its own."""
    versions: dict[tuple[str, str], list[Source]] = defaultdict(list)
    unnamed: Counter[str] = Counter()
    declared = set()
    for source in sources:
        for part in _one_kind(list(_split(_tidy(source))), simulated):
            if (name := fact(part, "study")) is not None:
                declared.add(name)
            else:
                unnamed[part.name] += 1
                name = part.name + (f" {unnamed[part.name]}" if unnamed[part.name] > 1 else "")
            versions[name, fact(part, "materials") or ""].append(part)
    kinds = {is_simulated(p): name for (name, _), ps in versions.items() for p in ps if tables(p)}
    if len(kinds) > 1:
        raise StudyError(
            f"{kinds[True]} has only simulated participants, and {kinds[False]} has people. "
            "They are never pooled: report them one at a time."
        )
    named = Counter(name for name, _ in versions)
    merged = [
        _merge(parts, name if named[name] == 1 or not digest else name + version_mark(digest))
        for (name, digest), parts in sorted(versions.items())
    ]
    _check_distinct(
        [study for study in merged if study.name not in declared and not fact(study, "materials")]
    )
    return merged if control == CONTROL else _rename_control(merged, control)


def _tidy(source: Source) -> Source:
    def tidy(name: str, table: pd.DataFrame) -> pd.DataFrame:
        defaults = {"test": "preference", "arm": ALL_METHODS} if name == "votes" else {}
        defaults = {"test": UNNAMED} | defaults
        return table.reset_index(drop=True).pipe(
            lambda t: t.assign(
                **{c: constant(value, len(t)) for c, value in defaults.items() if c not in t},
                **{c: texts(t[c]) for c in NAMES if c in t},
            )
        )

    return _with(source, {name: tidy(name, table) for name, table in tables(source).items()})


def _split(source: Source) -> Iterator[Source]:
    parts: dict[Any, dict[str, pd.DataFrame]] = defaultdict(dict)
    for name, table in tables(source).items():
        if not (keys := [c for c in IDENTITY if c in table and table[c].nunique() > 1]):
            parts[None][name] = table
            continue
        for identity, rows in table.groupby(keys):
            parts[identity][name] = rows
    yield from (_with(source, part) for part in parts.values() or [{}])


def _one_kind(parts: list[Source], simulated: bool) -> list[Source]:
    wanted = [part for part in parts if is_simulated(part) == simulated]
    if simulated and not wanted:
        raise StudyError(f"{parts[0].name} has no simulated participants. Rehearse it first.")
    if wanted and len(wanted) < len(parts):
        log.warning("%s: %s left out.", parts[0].name, "people" if simulated else "simulated rows")
    return wanted or parts


def _merge(parts: list[Source], name: str) -> Source:
    """Files that hold different parts of one study, such as its answers and its votes."""
    merged = {}
    for kind in TABLES:
        pieces = [tables(part)[kind] for part in parts if kind in tables(part)]
        if len(pieces) > 1 and all("participant" in piece for piece in pieces):
            keys = [*PERSON, "phase"] if kind == "responses" else PERSON
            people = pd.concat([piece[keys].drop_duplicates() for piece in pieces])
            if len(twice := people[people.duplicated()]):
                raise StudyError(
                    f"Participant {twice['participant'].iloc[0]} of {name} is in two sources. Give "
                    "each source once; if they are different studies, give them different names."
                )
        if pieces:
            table = stack(pieces).reset_index(drop=True)
            merged[kind] = table.assign(study=constant(name, len(table)))
    fullest = max(parts, key=lambda part: part.materials is not None)
    return replace(
        _with(fullest, merged),
        name=name,
        interim=any(part.interim or _under_way(part) for part in parts),
        concurrent=all(part.concurrent for part in parts),
    )


def _under_way(source: Source) -> bool:
    """In our own exports, `started` means still at work. Other tools use it for drop-outs too."""
    exported = source.materials is None and fact(source, "materials")
    statuses = (table["status"] for table in tables(source).values() if "status" in table)
    return bool(exported) and any(status.eq("started").any() for status in statuses)


def _check_distinct(sources: list[Source]) -> None:
    """A copy of a file under another name would pass for a second study."""
    answered = [(s.name, s.responses) for s in sources if s.responses is not None]
    seen: dict[int, str] = {}
    for name, table in answered if len(answered) > 1 else []:
        rows = table[[*PERSON, "item", "phase", "correct"]].astype({"correct": float})
        content = int(pd.util.hash_pandas_object(rows, index=False).sum())
        if (first := seen.setdefault(content, name)) != name:
            raise StudyError(f"{first} and {name} hold the same answers. Give them once.")


def _arms(source: Source) -> set[str]:
    return {arm for table in tables(source).values() for arm in table["arm"].unique()}


def _rename_control(sources: list[Source], control: str) -> list[Source]:
    arms = {arm for source in sources for arm in _arms(source)}
    if not (spellings := [arm for arm in arms if arm.casefold() == control.casefold()]):
        raise StudyError(f"There is no arm '{control}'. {suggest(control, sorted(arms))}")

    if any(s.materials and _arms(s) & {*spellings} - {CONTROL} for s in sources):
        raise StudyError(
            f"--control names a file's control arm, but '{control}' is an explanation method of a "
            "built study. Find its differences from the other arms among the comparisons."
        )

    def rename(table: pd.DataFrame) -> pd.DataFrame:
        if table["arm"].eq(CONTROL).any() and table["arm"].isin({*spellings} - {CONTROL}).any():
            raise StudyError(f"An arm is already called control, so '{control}' cannot be. "
                             "Find their difference among the comparisons.")  # fmt: skip
        return table.assign(arm=texts(table["arm"], lambda a: a.mask(a.isin(spellings), CONTROL)))

    return [_with(s, {name: rename(table) for name, table in tables(s).items()}) for s in sources]
