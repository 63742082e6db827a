"""The command line. Commands import their work when they run, so that `--help` is instant."""

import logging
import pkgutil
from importlib import import_module
from typing import Any

import click

from secondguess import __version__
from secondguess.study_design.errors import StudyError, suggest


class Commands(click.Group):
    """Each module of this package is one command, held in its `command`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in (names := self.list_commands(ctx)) and not ctx.resilient_parsing:
            ctx.fail(f"There is no command '{args[0]}'. {suggest(args[0], names)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the output's reader has left
        except (StudyError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands)
@click.version_option(__version__, prog_name="secondguess")
def main() -> None:
    """Find out whether explanations help people predict a model."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("secondguess").setLevel(logging.INFO)
