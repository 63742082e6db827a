"""A finished report: its tables as attributes, and each way to show or save it."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from secondguess import __version__
from secondguess.analysis import stats
from secondguess.analysis.report import drawing, latex, pool, terminal
from secondguess.analysis.report.blocks import Document, Figure, Table
from secondguess.analysis.report.findings import TABLES, Findings
from secondguess.analysis.report.sections import compose, methods
from secondguess.analysis.source import Source
from secondguess.study_design.columns import inert
from secondguess.study_design.errors import StudyError
from secondguess.study_design.materials import CONTROL


class Result(Findings):
    @cached_property
    def document(self) -> Document:
        return compose(self)

    @property
    def methods(self) -> str:
        """A methods paragraph, written from what was done."""
        return methods.paragraph(self)

    def __str__(self) -> str:
        return terminal.render(self.document)

    __repr__ = __str__

    def html(self, links: Mapping[str, str] | None = None) -> str:
        """One self-contained page. `links`, by their text, are put above the title."""
        from secondguess.analysis.report import html

        return html.render(self.document, links=links)

    def _repr_html_(self) -> str:
        from secondguess.analysis.report import html

        return html.render(self.document, page=False)

    def json(self) -> str:
        opening = next(iter(self.document.sections.values()))
        content = {
            "summary": [str(block) for block in opening],
            "simulated": self.simulated,
            "interim": self.interim,
            "method": self.how.method,
            "replicates": self.how.replicates,
            "seed": self.how.seed,
            "version": __version__,
            "materials": self.materials,
            "changes": [
                dict(zip(("study", "key", "at_launch", "now"), change, strict=True))
                for change in self.changes
            ],
            **{name: _records(getattr(self, name)) for name in TABLES},
            "methods": self.methods,
        }
        return json.dumps(content, indent=1, allow_nan=False) + "\n"

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Everything, by file name: the report, its tables and its figures."""
        yield "report.html", self.html().encode()
        yield "report.txt", str(self).encode()
        yield "results.json", self.json().encode()
        yield "methods.txt", f"{self.methods}\n".encode()
        for name in TABLES:
            if len(data := getattr(self, name)):
                data = data.assign(simulated=True) if self.simulated else data
                yield f"tables/{name}.csv", inert(data).to_csv(index=False).encode("utf-8-sig")
        for table in self.document.every(Table):
            yield f"tables/{table.name}.tex", latex.render(table, simulated=self.simulated).encode()
        for figure in self.document.every(Figure):
            for form in ("svg", "pdf"):
                content = drawing.render(figure, form, simulated=self.simulated)
                yield f"figures/{figure.name}.{form}", content

    def archive(self) -> bytes:
        """`files` as a zip file."""
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in self.files():
                archive.writestr(name, content)
        return out.getvalue()

    def save(self, path: str | Path) -> None:
        """Write a .html, .json, .txt or .zip file, or else a folder of `files`."""
        path = Path(path)
        forms = {
            ".html": lambda: self.html().encode(),
            ".json": lambda: self.json().encode(),
            ".txt": lambda: str(self).encode(),
            ".zip": self.archive,
        }
        if not path.suffix or path.is_dir():
            files = {path / name: content for name, content in self.files()}
            _check_folder(path, files)
        elif (form := forms.get(path.suffix.lower())) is not None:
            files = {path: form()}
        else:
            raise StudyError(
                f"A report cannot be saved as {path.suffix}. Name a {', '.join(forms)} file, "
                "or a folder to get the tables as CSV and LaTeX and the figures as SVG and PDF."
            )
        for target, content in files.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)


def _check_folder(folder: Path, files: Mapping[Path, bytes]) -> None:
    """An earlier report's leftover table or figure could be published as this one's."""
    if (folder / "results.json").exists():
        for old in sorted([*folder.glob("tables/*"), *folder.glob("figures/*")]):
            if old not in files and old.suffix in (".csv", ".tex", ".svg", ".pdf"):
                raise StudyError(
                    f"{old} is no part of this report. Move it away, or name a new folder."
                )


def _records(table: pd.DataFrame) -> object:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def analyse(
    sources: Sequence[Source],
    *,
    method: str = "calibrated",
    replicates: int = 10_000,
    seed: int = 0,
    simulated: bool = False,
    control: str = CONTROL,
) -> Result:
    """Pool sources into one report. `simulated` picks the kind of row where a file has both."""
    if not sources:
        raise StudyError(
            "There is nothing to report on. Give a study's folder or a responses file."
        )
    how = stats.Resampling(method=method, replicates=replicates, seed=seed)
    return Result(pool.studies(sources, simulated=simulated, control=control), how)
