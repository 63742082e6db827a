import sys
from pathlib import Path

import click

from secondguess.app.codebook import CODEBOOK


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--table",
    type=click.Choice([*CODEBOOK, "codebook"]),
    default="responses",
    show_default=True,
)
@click.option("--out", type=click.Path(dir_okay=False), help="Write to this .csv file.")
@click.option("--simulated", is_flag=True, help="A rehearsal's data, in place of people's.")
@click.option("--study", help="Another study in the folder's database, by name.")
def command(folder: Path, table: str, out: str | None, simulated: bool, study: str | None) -> None:
    """Write a study's answers as CSV."""
    from secondguess.app.export import export, write_csv

    frame = export(folder, table, simulated=simulated, study=study, out=out)
    if out is None:
        write_csv(frame, sys.stdout.buffer)
