import sys
from pathlib import Path

import click

FOLDER = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))


@click.group()
def command() -> None:
    """Manage the accounts of admins and analysts."""


@command.command()
@FOLDER
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["admin", "analyst"]),
    required=True,
    help="An analyst reads results, but changes nothing and sees no recruiter's ids.",
)
def add(folder: Path, name: str, role: str) -> None:
    """Make an account, or replace its password. The password is asked for, or piped in."""
    from secondguess.app import accounts, database

    if sys.stdin.isatty():
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    with database.Database(database.locate(folder)).session() as session:
        accounts.save(session, name, password, role)
    click.echo(f"Saved the {role} account {name}.", err=True)


@command.command()
@FOLDER
@click.argument("name")
def remove(folder: Path, name: str) -> None:
    """Remove an account, and sign it out."""
    from secondguess.app import accounts, database

    with database.Database(database.locate(folder)).session() as session:
        accounts.remove(session, name)


@command.command("list")
@FOLDER
def show(folder: Path) -> None:
    """Print each account's name and role."""
    from secondguess.app import database, models

    with database.Database(database.locate(folder)).session() as session:
        for account in session.query(models.Account).order_by("name"):
            click.echo(f"{account.name}\t{account.role}")
