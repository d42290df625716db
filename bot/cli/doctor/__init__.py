"""`sayso doctor`: finding out why a setup does not work."""

import typer

from bot.cli.options import DEFAULT_CONFIG, ConfigOption


def doctor(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Check the config, database, Slack tokens, scopes, channels and models, and say how to fix each problem."""
    import logging

    from bot.cli.doctor.checks import examine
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
