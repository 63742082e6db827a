from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--example", type=click.Choice(["movies", "income"]), help="A built-in data set.")
@click.option("--data", type=click.Path(path_type=Path), help="Your own table or texts.")
@click.option("--label", metavar="COLUMN", help="Its column of true classes.")
@click.option("--text", metavar="COLUMN", help="Its column of texts; leave out for a table.")
def command(
    folder: Path, example: str | None, data: Path | None, label: str | None, text: str | None
) -> None:
    """Start a study: write a commented study.toml."""
    if example and not (data or label or text):
        from secondguess.study_design.starter import from_example

        path = from_example(folder, example)
    elif data and label and not example:
        from secondguess.study_design.tailor import from_data

        path = from_data(folder, data, label, text)
    else:
        raise click.UsageError("Give either --example, or --data and --label.")
    click.echo(f"Wrote {path}. Next: secondguess build {folder}")
