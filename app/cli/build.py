from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--jobs", type=click.IntRange(min=1), help="Processes to use.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
def command(folder: Path, jobs: int | None, scheduler: str | None) -> None:
    """Write a study's materials.json, and audit it."""
    from secondguess.app.build import build
    from secondguess.study_design.materials import FILE, digest
    from secondguess.study_design.summary import summary

    click.echo(summary(build(folder, jobs=jobs, scheduler=scheduler)))
    click.echo(f"\nWrote {folder / FILE} ({digest((folder / FILE).read_bytes())})")
