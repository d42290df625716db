"""`sayso manifest` and `sayso doctor`: setting the Slack app up, and finding out why it does not work."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.common import DEFAULT_CONFIG, ConfigOption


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


def doctor(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Check the config, database, Slack tokens, scopes, channels and models, and say how to fix each problem."""
    import logging

    from bot.cli.doctor import examine
    from bot.telemetry import logs
    from bot.text.literal import visible

    logs.configure(logging.ERROR)
    failures = 0
    for finding in examine(config):
        failures += finding.level == "FAIL"
        typer.echo(visible(f"{finding.level:<5} {finding.subject}: {finding.text}"))
    noun = "problem" if failures == 1 else "problems"
    typer.echo(f"{failures} {noun} to fix." if failures else "No problem found.")
    raise typer.Exit(1 if failures else 0)
