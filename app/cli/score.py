from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=FILE)
@click.option("--keywords", type=FILE, required=True, help="Each class's keywords.")
@click.option("--no-wordnet", is_flag=True, help="Match listed words and their inflections only.")
@click.option("--metric", multiple=True, metavar="FILE.py:NAME", help="Add a metric of your own.")
@click.option("--out", type=FILE, help="Write the scores to this CSV file.")
def command(
    file: Path, keywords: Path, no_wordnet: bool, metric: tuple[str, ...], out: Path | None
) -> None:
    """Score anyone's explanations, with no study.

    FILE has a row for each word (columns id, class, word and relevance), or a row for each
    explanation (class, and lists of words and relevance). The class is the predicted one, and
    relevance is positive towards it.
    """
    from secondguess.analysis.metrics.score import score
    from secondguess.study_design.columns import inert
    from secondguess.study_design.functions import Function

    if out and out.resolve() in (file.resolve(), keywords.resolve()):
        raise click.ClickException(f"--out would overwrite {out}. Choose another file.")
    own = {function.name: function for function in (Function.find(Path(), m) for m in metric)}
    scores = score(file, keywords, wordnet=not no_wordnet, metrics=own)
    with click.open_file(out or "-", "wb", atomic=True) as stream:
        stream.write(inert(scores).to_csv(index=False, float_format="%.6g").encode())
    means = scores.filter(regex="^score_").mean().items()
    click.echo(
        f"Scored {len(scores):,}, {scores['has_keywords'].mean():.0%} with keywords. Means: "
        + ", ".join(f"{str(name).removeprefix('score_')} {mean:.3f}" for name, mean in means),
        err=True,
    )
