"""The `sayso` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from bot.cli import audit, check, database, doctor, gate, hook, keys, manifest, mcp, rules, runs, serve
from bot.cli.browser import open_in_browser
from bot.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption
from bot.cli.signals import stopping_on_signal
from bot.errors import SaysoError

app = typer.Typer(
    help="Run LLM agents from Slack, and hold each risky step until the right people say so.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(runs.app, name="runs")
app.add_typer(keys.app, name="keys")
app.add_typer(rules.app, name="rules")
app.add_typer(audit.app, name="audit")
app.add_typer(database.app, name="db")
app.add_typer(mcp.app, name="mcp")
app.add_typer(hook.app, name="hook")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"sayso {version('sayso')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    config: Annotated[
        Path | None, typer.Option(help="Run your own agents and model instead of the example shop.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The page's port. [default: 3000, or any free one]")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    install: Annotated[bool, typer.Option("--install", help="Begin by installing the app, as an admin would.")] = False,
) -> None:
    """Try Sayso in a local workspace in your browser, without Slack."""
    import logging

    from bot.sandbox.demo import serving
    from bot.telemetry import logs

    logs.configure(logging.WARNING)
    with stopping_on_signal() as wait, serving(config, port, install) as started:
        typer.echo(f"The sandbox is at {started.url}\n{started.about}\nPress Ctrl-C to stop.")
        if browser:
            open_in_browser(started.url)
        wait()


@app.command()
def init(directory: Annotated[Path, typer.Argument(help="Where to write them.")] = Path()) -> None:
    """Write a starter sayso.yml, tools.py and .env."""
    from bot.config import write_starter

    written = write_starter(directory)
    for path in written:
        typer.echo(f"Wrote {path}")
    elsewhere = "" if directory == Path() else f" --config {shlex.quote(str(directory / DEFAULT_CONFIG))}"
    typer.echo(
        f"Next: put your model's key in {directory / '.env'}, then run `sayso check{elsewhere}`."
        if written
        else "The files exist already. Nothing was changed."
    )


app.command()(check.check)


@app.command()
def explain(
    tool: Annotated[str, typer.Argument(help="The tool's name.")],
    arguments: Annotated[str, typer.Argument(help="Its arguments, as a JSON object.")] = "{}",
    agent: Annotated[str | None, typer.Option(help="Who calls it. [default: the first agent that has it]")] = None,
    requester: Annotated[
        str, typer.Option(help="Who started the run: a user id, and any email and @groups, with commas.")
    ] = "",
    channel: Annotated[str, typer.Option(help="The id of the channel where they started it.")] = "",
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="When, such as 2030-01-31T14:00+01:00. [default: now]")
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Say which rule decides a call, why the earlier ones do not, and who must approve. Nothing is run."""
    from bot.cli.rules.explain import explanation

    loaded = rules.load_for_rules(config, connect=True)
    result = explanation(loaded, tool, arguments, agent=agent, requester=requester, channel=channel, at=at)
    rules.show(result, result["explanation"], as_json=as_json)


@app.command()
def run(
    task: Annotated[list[str], typer.Argument(help="What the agent should do.")],
    agent: Annotated[str | None, typer.Option(help="Which agent. [default: the first]")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Run an agent in this terminal, and answer its Requests here."""
    import logging

    from bot.cli.terminal.task import run_task
    from bot.telemetry import logs

    logs.configure(logging.ERROR)
    raise typer.Exit(run_task(config, agent, " ".join(task)))


app.command()(serve.serve)
app.command(cls=gate.GateCommand)(gate.gate)
app.command()(manifest.manifest)
app.command()(doctor.doctor)


def main() -> None:
    # Bytes that the terminal's encoding lacks must not end a run.
    for stream, errors in ((sys.stdin, "replace"), (sys.stdout, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=errors)
    try:
        app(prog_name="sayso")
    except SaysoError as error:
        typer.echo(str(error), err=True)
        sys.exit(1)
