from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def command(file: Path, folder: Path) -> None:
    """Fill a new or empty database from a backup."""
    from secondguess.app.backup import restore

    restore(file, folder)
