from pathlib import Path

import click

SIMULATED = 32  # in each arm


@click.command()
@click.argument(
    "folder", type=click.Path(file_okay=False, path_type=Path), default="secondguess-demo"
)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
def command(folder: Path, host: str, port: int) -> None:
    """Build, rehearse and serve a study of movie reviews."""
    from secondguess.app.serving import serve
    from secondguess.study_design import materials, starter

    if not (folder / materials.FILE).exists():
        from secondguess.app.build import build
        from secondguess.app.rehearsal import rehearse
        from secondguess.study_design.settings import study
        from secondguess.study_design.summary import summary

        if not (folder / study.FILE).exists():
            starter.from_example(folder, "movies")
        click.echo(summary(build(folder)), err=True)
        click.echo("\nRehearsing with simulated participants", err=True)
        rehearse(folder, SIMULATED)
    click.echo(
        f"The study is in {folder}. The admin's Results tab has a simulated report.", err=True
    )
    serve(folder, host=host, port=port, launch=True)
