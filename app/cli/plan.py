"""`secondguess plan`."""

from pathlib import Path
from typing import Any

import click

from secondguess.app.cli.report import _pairs


@click.command(context_settings={"show_default": True})
@click.option("--effect", type=float, help="The effect worth finding, in points.  [default: 5.5]")
@click.option("--correlation", type=float, help="Or a metric's correlation with true gains.")
@click.option("--arms", default=2, help="Arms in each test, control included.")
@click.option(
    "--test",
    "tests",
    type=click.Choice(["forward", "counterfactual"]),
    multiple=True,
    default=["counterfactual"],
    help="Give it twice for both.",
)
@click.option("--items", default=32, help="Items that each participant answers.")
@click.option("--pool", type=int, help="Items that they are drawn from.  [default: 128]")
@click.option("--learning", default=16, help="Examples that each studies in the forward test.")
@click.option("--learning-pool", default=128, help="Examples that they are drawn from.")
@click.option("--metrics", default=1, help="Metrics that will be correlated with gains.")
@click.option("--power", default=0.8, help="The wanted chance of a significant result.")
@click.option("--hourly-rate", default=12.0, help="Pay, in your currency.")
@click.option(
    "--fee", default=1 / 3, show_default="0.33", help="The recruiter's, as a share of the pay."
)
@click.option(
    "--pilot",
    type=click.Path(path_type=Path),
    help="A study folder or responses file that shows how much answers vary.",
)
@click.option(
    "--columns",
    multiple=True,
    callback=_pairs,
    metavar="OURS=THEIRS,...",
    help="The pilot file's own column names.",
)
@click.option("--curve", type=click.Path(path_type=Path), help="Save the power curve as .svg.")
def command(
    pilot: Path | None, columns: dict[str, str], curve: Path | None, **options: Any
) -> None:
    """Participants, time and cost needed to find an effect."""
    from secondguess.analysis.plan import plan
    from secondguess.app.report import report

    if curve and curve.suffix.lower() != ".svg":
        raise click.BadParameter("the name must end in .svg.", param_hint="--curve")
    result = plan(pilot=report(pilot, columns=columns) if pilot else None, **options)
    if curve:
        curve.write_text(result.svg(), encoding="utf-8")
        click.echo(f"Saved {curve}", err=True)
    click.echo(result)
