"""`secondguess.report`: results from study folders, files and DataFrames."""

from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from secondguess.analysis import responses
from secondguess.analysis.report.result import Result, analyse
from secondguess.analysis.source import Source
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import CONTROL, FILE, Materials

Given = str | PathLike[str] | pd.DataFrame | Source


def report(
    sources: Given | Sequence[Given],
    *,
    columns: Mapping[str, str] | None = None,
    method: str = "calibrated",
    replicates: int = 10_000,
    seed: int = 0,
    simulated: bool = False,
    control: str = CONTROL,
    encoding: str | None = None,
) -> Result:
    """Report on a study's folder, a file or DataFrame of responses or votes, or a list of them.

    `columns` maps our column names to those of files and DataFrames, and `control` names their
    comparison arm. A folder's people are reported, or its simulated participants if it has only
    those or `simulated` is set.
    """
    given = [sources] if isinstance(sources, str | PathLike | pd.DataFrame | Source) else sources
    paths = Counter(Path(one).resolve() for one in given if isinstance(one, str | PathLike))
    if twice := [path for path, times in paths.items() if times > 1]:
        raise StudyError(
            f"{twice[0]} is given twice, which would double its answers. Give it once."
        )
    loaded = [
        source
        for one in given
        for source in load(one, columns=columns, simulated=simulated, encoding=encoding)
    ]
    return analyse(
        loaded,
        method=method,
        replicates=replicates,
        seed=seed,
        simulated=simulated,
        control=control,
    )


def load(
    source: Given,
    *,
    columns: Mapping[str, str] | None = None,
    simulated: bool = False,
    encoding: str | None = None,
) -> list[Source]:
    if isinstance(source, Source):
        return [source]
    if isinstance(source, pd.DataFrame):
        return [responses.from_frame(source, columns)]
    path = Path(source)
    if path.is_dir():
        return _versions(path, simulated)
    if not path.exists():
        raise StudyError(f"There is no folder or file {path}. Check its name.")
    if path.name in (FILE, "study.toml") or path.suffix == ".db":
        raise StudyError(f"{path.name} is only part of a study. Name its folder: {path.parent}")
    return [responses.read(path, columns, encoding=encoding)]


def _versions(folder: Path, simulated: bool) -> list[Source]:
    """The versions of a folder's study that somebody took."""
    from secondguess.app import export  # files need no database

    for kind in [True] if simulated else [False, True]:
        if taken := export.sources(folder, simulated=kind):
            return taken
    if not (folder / FILE).exists():
        raise StudyError(
            f"{folder} holds no built study. Run `secondguess build` on it, or name a file."
        )
    materials = Materials.parse((folder / FILE).read_bytes())
    return [Source(materials.name, materials=materials)]
