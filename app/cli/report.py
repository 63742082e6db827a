"""`secondguess report`."""

import re
import sys
from pathlib import Path
from typing import Any

import click


def _pairs(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    """Only a comma before the next `ours=` separates, so that their names may hold commas."""
    columns = {}
    for pair in (pair for text in given for pair in re.split(r",(?=\s*\w+\s*=)", text)):
        ours, _, theirs = (side.strip() for side in pair.partition("="))
        if not (ours and theirs):
            raise click.BadParameter(f"'{pair}' should read ours=theirs, as in participant=worker.")
        columns[ours.lower()] = theirs
    return columns


@click.command()
@click.argument("sources", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the tables as JSON.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="Save as .html, .json, .txt or .zip, or to a folder with every table and figure.",
)
@click.option(
    "--method",
    type=click.Choice(["calibrated", "paper"]),
    default="calibrated",
    show_default=True,
    help="The bootstrap; paper is Hase and Bansal's, with wider intervals.",
)
@click.option(
    "--columns",
    multiple=True,
    callback=_pairs,
    metavar="OURS=THEIRS,...",
    help="A file's own column names, as in participant=worker,arm=condition.",
)
@click.option("--control", default="control", metavar="ARM", help="A file's name for control.")
@click.option("--encoding", help="A text file's encoding, unless it is Unicode or Windows-1252.")
@click.option("--simulated", is_flag=True, help="Report on simulated participants, not on people.")
@click.option("--replicates", default=10_000, show_default=True, help="Bootstrap replicates.")
@click.option("--seed", default=0, show_default=True, help="The bootstrap's seed.")
def command(sources: tuple[Path, ...], as_json: bool, out: Path | None, **options: Any) -> None:
    """Report on study folders or responses files, pooled."""
    from secondguess.app.report import report

    if out and any(out.resolve() == source.resolve() and source.is_file() for source in sources):
        raise click.BadParameter("that would overwrite the responses.", param_hint="--out")
    result = report(sources, **options)
    if result.answers.empty and not result.simulated and any(s.is_dir() for s in sources):
        click.echo("No person's answers count yet. For a rehearsal's, add --simulated.", err=True)
    if out:
        result.save(out)
        click.echo(f"Saved {out}", err=True)
    if as_json or not out:
        text, encoding = result.json() if as_json else str(result), sys.stdout.encoding
        click.echo(text.encode(encoding, "replace").decode(encoding), nl=False)
