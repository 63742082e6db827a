from pathlib import Path

import click


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--suggest", is_flag=True, help="Draft a list from the training data, as CSV.")
@click.option("--out", type=click.Path(path_type=Path), help="Write the draft to this new file.")
@click.option(
    "--count",
    type=click.IntRange(min=1),
    default=40,
    show_default=True,
    help="Words to suggest, or to show, for each class.",
)
@click.option("--no-wordnet", is_flag=True, help="Match listed words and their inflections only.")
def command(folder: Path, suggest: bool, out: Path | None, count: int, no_wordnet: bool) -> None:
    """Show what a study's keyword list catches, or draft a list."""
    import numpy as np

    from secondguess.analysis.metrics.coverage import coverage
    from secondguess.analysis.metrics.scorer import HOW, NO_LIST, read_lists
    from secondguess.analysis.metrics.suggest import suggest_keywords
    from secondguess.study_design.columns import inert
    from secondguess.study_design.prepare import prepare
    from secondguess.study_design.settings.study import load

    if out and out.exists():
        raise click.ClickException(f"{out} exists, and may hold edits. Choose another file.")
    settings = load(folder)
    prepared = prepare(folder, settings)
    subject = prepared.subject
    if suggest or out:
        draft = suggest_keywords(subject, count)
        with click.open_file(out or "-", "wb") as stream:
            stream.write(inert(draft).to_csv(index=False).encode())
        click.echo(
            "This list is only a suggestion. Have an expert edit it and its `source` column, "
            "then name it as `path` under [keywords] in study.toml.",
            err=True,
        )
        return
    keywords = settings.keywords.replace(wordnet=False) if no_wordnet else settings.keywords
    lists = read_lists(keywords, folder, subject.classes)
    if lists is None:
        raise click.ClickException(f"{NO_LIST} {HOW}")
    # Items stay unseen where there are training examples, so that no list is tuned to them.
    examples = list(zip(subject.train, subject.labels, strict=True))
    click.echo(f"In the {'training examples' if examples else 'held-out rows'}:")
    examples = examples or [
        (item.input, item.output)
        for item in prepared.candidates(10_000, lambda items: np.ones(len(items), dtype=bool))
    ]
    click.echo(coverage(lists, subject.classes, examples, count))
    if keywords.wordnet:
        click.echo("To keep WordNet from adding words, set `wordnet = false` under [keywords].")
