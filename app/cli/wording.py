import click


@click.command()
def command() -> None:
    """Print the participants' wording, to replace in study.toml."""
    from importlib.resources import files

    text = files("secondguess.study_design.settings").joinpath("wording.toml").read_bytes()
    click.echo(b"[participants.wording]\n" + text, nl=False)
