"""`sayso manifest`: the settings from which Slack creates the app."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import DEFAULT_CONFIG, ConfigOption


def manifest(
    url: Annotated[
        str | None, typer.Option(help="Your server's public address, for HTTP and OAuth. [default: Socket Mode]")
    ] = None,
    command: Annotated[str, typer.Option(help="The slash command's name.")] = "/agent",
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Print the Slack app's manifest, and a link that creates the app from it."""
    from bot.slack import manifest

    app = manifest.manifest(url, command, reads_threads=_reads_threads(config))
    typer.echo(manifest.as_yaml(app), nl=False)
    typer.echo(f"\nTo create the app from this manifest, open:\n{manifest.creation_link(app)}", err=True)


def _reads_threads(config: Path) -> bool:
    """Ask the config, if there is one yet. The manifest comes early in a setup, so a broken one does not stop it."""
    from bot.config import ConfigError
    from bot.config.loader import reads_threads

    try:
        return (config != DEFAULT_CONFIG or config.exists()) and reads_threads(config)
    except ConfigError as error:
        if config != DEFAULT_CONFIG:
            raise
        typer.echo(f"{error}\nSo this manifest has no scopes for reading threads.\n", err=True)
        return False
