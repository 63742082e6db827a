from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(), help="A new file, or a folder. [default: FOLDER/backups]")
def command(folder: Path, out: str | None) -> None:
    """Copy the database to a new file, safely while serving."""
    from secondguess.app.backup import backup

    click.echo(backup(folder, out))
