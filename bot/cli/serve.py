"""`sayso serve`: running the Slack app until it is told to stop."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from bot.cli.options import DEFAULT_CONFIG, ConfigOption
from bot.cli.signals import noting_hangups, stopping_on_signal


def serve(
    config: ConfigOption = DEFAULT_CONFIG,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 3000,
    metrics_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve Prometheus /metrics on this port. [default: off]")
    ] = None,
    metrics_host: Annotated[str, typer.Option(help="The address for /metrics.")] = "127.0.0.1",
) -> None:
    """Run the Slack app. SIGHUP reloads the rules, groups, default approvers and admins."""
    with noting_hangups() as hung_up:  # From the start, since the signal would otherwise end the process.
        with _without_collecting():
            from bot.config import load, load_environment
            from bot.telemetry import logs
            from bot.web.memory import give_back_large_blocks
            from bot.web.server import Server

            give_back_large_blocks()
            logs.configure()
            loaded = load(config)
        metrics = None if metrics_port is None else (metrics_host, metrics_port)
        server = Server(loaded, load_environment(loaded.directory), address=(host, port), metrics=metrics)

        def reload_if_asked() -> None:
            if hung_up():
                server.reload(config)

        with stopping_on_signal(reload_if_asked) as wait, server:
            wait()


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Keep the garbage collector off what the block makes, then and later: imports leave little garbage."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
