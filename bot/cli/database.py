"""`sayso db`, and opening the database for the commands that only look after it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from bot.cli.options import DEFAULT_CONFIG, ConfigOption
from bot.errors import SaysoError

if TYPE_CHECKING:
    from storage.db.database import Database

app = typer.Typer(help="Upgrade the database, or move it to PostgreSQL.", no_args_is_help=True)


def configured_url(config: Path) -> str:
    """Give the database's URL. The config is not loaded, so this needs no model key and imports no tools."""
    from bot.config import load_environment

    # Without a config, DATABASE_URL alone will do. But a mistyped path must not lead to some other database.
    if config != DEFAULT_CONFIG and not config.is_file():
        raise SaysoError(f"There is no file {config}. Give --config the path of your sayso.yml.")
    return load_environment(config.parent.resolve()).database_url


def existing(url: str) -> "closing[Database]":
    """Open a database for a `with` block, without creating it."""
    from storage.db.database import Database

    return closing(Database(url, create=False))


def for_its_audit_log(url: str) -> "closing[Database]":
    """Open a database for a `with` block, without creating or migrating it. Any release's audit log can be read."""
    from storage.db.database import Database

    return closing(Database(url, upgrade=False))


@contextmanager
def traced(config: Path) -> Iterator["Database"]:
    """Open the configured database for a command that may end runs, and so must end their traces."""
    from bot.config.reading.variables import read_variables
    from bot.runs.tracing import tracing

    with existing(configured_url(config)) as database:
        read_variables(config.parent.resolve()).export()
        with tracing(database):
            yield database


@app.command()
def upgrade(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Create the tables or bring them up to date. `serve` also does this when it starts."""
    from storage.db.database import Database
    from storage.migrations import REVISIONS

    with closing(Database(configured_url(config))) as database:
        typer.echo(f"The database {database.name} is up to date (schema {REVISIONS[-1]}).")


@app.command()
def copy(
    target: Annotated[
        str | None, typer.Argument(help="An empty PostgreSQL database's URL. [default: DATABASE_URL]", metavar="[URL]")
    ] = None,
    source: Annotated[
        str | None, typer.Option("--from", help="The SQLite file. [default: the one that `serve` uses, or sayso.db]")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Copy an SQLite installation to PostgreSQL, with its parked runs and open cards. Stop the server first."""
    from storage.db import transfer
    from storage.db.database import Database

    configured = configured_url(config)
    target = target or configured
    source = source or (configured if configured.startswith("sqlite") else str(config.with_name("sayso.db")))
    source = source if "://" in source else f"sqlite:///{quote(source)}"
    if not (source.startswith("sqlite") and target.startswith("postgres")):
        raise SaysoError("This copies from SQLite to PostgreSQL. Write: sayso db copy postgresql://user@host/name")
    with existing(source) as old, closing(Database(target)) as new:
        counts = transfer.copy(old, new)
    typer.echo(
        f"Copied to {new.name} (runs: {counts['runs']}, audit events: {counts['audit']}).\n"
        "Set DATABASE_URL to it and start `sayso serve`, which will refuse the SQLite file from now on."
    )
