from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--launch", is_flag=True, help="Open every arm that was never launched.")
@click.option("--public-url", help="The address that people use, if behind a proxy or tunnel.")
def command(folder: Path, host: str, port: int, launch: bool, public_url: str | None) -> None:
    """Serve a study to participants and admins."""
    from secondguess.app.serving import serve

    serve(folder, host=host, port=port, launch=launch, public_url=public_url)
