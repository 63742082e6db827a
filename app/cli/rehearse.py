import shlex
from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--participants", default=20, show_default=True, help="For each arm of each test.")
@click.option("--seed", default=0, show_default=True, help="The same seed, the same answers.")
def command(folder: Path, participants: int, seed: int) -> None:
    """Run simulated participants, kept apart from real ones."""
    from secondguess.app.rehearsal import rehearse

    count = rehearse(folder, participants, seed=seed)
    click.echo(
        f"{count:,} simulated participants finished, {participants:,} in each arm of each test.\n"
        f"For their report: secondguess report {shlex.quote(str(folder))} --simulated"
    )
