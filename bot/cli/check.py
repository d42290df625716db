"""`sayso check`: validating a config, and saying what it means."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from bot.cli.options import DEFAULT_CONFIG, ConfigOption
from bot.errors import SaysoError

if TYPE_CHECKING:
    from bot.config import Config


def check(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Validate the config, say what each agent's tools need, and warn of doubtful rules."""
    from bot.cli.summary import summary, trigger_summary
    from bot.config import load_environment
    from bot.config.checks.warnings import warnings
    from bot.text.literal import visible
    from storage.db.database import utc_now

    loaded = _load_connected(config)
    load_environment(loaded.directory)
    for line in (*summary(loaded), *trigger_summary(loaded, utc_now())):
        typer.echo(visible(line))
    for warning in warnings(loaded):
        typer.echo(visible(f"Warning: {warning}"), err=True)
    if any(server.problem for server in loaded.servers):
        raise SaysoError("The rules for a server that is not connected cannot be checked. Fix it, or disable it.")
    typer.echo(f"{config} is valid.")


def _load_connected(path: Path) -> "Config":
    import logging

    from bot.config import load
    from bot.telemetry import logs
    from bot.text.literal import visible

    logs.configure(logging.CRITICAL)
    config = load(path, connect=True)
    for server in config.servers:
        if server.problem:
            typer.echo(visible(server.down), err=True)
    return config
