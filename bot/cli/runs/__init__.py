"""`sayso runs`: looking at runs and cancelling them from a shell."""

import json
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.database import configured_url, existing, traced
from bot.cli.options import DEFAULT_CONFIG, OPERATOR, ConfigOption, JsonOption
from bot.cli.table import cell, table
from bot.errors import SaysoError
from bot.text.literal import visible

if TYPE_CHECKING:
    from storage.db.transaction import Tx
    from storage.tables.runs import RunRow

app = typer.Typer(help="List, show and cancel runs.", no_args_is_help=True)

RunArgument = Annotated[str, typer.Argument(help="The run's id, as its message in Slack shows it.")]


@app.command("list")
def list_(
    status: Annotated[str | None, typer.Option(help="Only runs in this state, such as pending.")] = None,
    agent: Annotated[
        str | None, typer.Option(help="Only the runs of this agent, or of the key with this name.")
    ] = None,
    requester: Annotated[str | None, typer.Option(help="Only the runs of this user id, or of service:NAME.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many, at most.")] = 50,
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """List runs, newest first."""
    from bot.cli.runs.details import summary
    from storage import states
    from storage.tables import runs

    if status and status.lower() not in states.RUN:
        raise SaysoError(f"There is no status {status!r}. Use one of: {', '.join(states.names(states.RUN))}.")
    if requester and "@" in requester:  # The config takes emails and groups, so "No runs." would be believed.
        raise SaysoError(
            "Runs are stored by user id, not by email or name. Give one such as U012AB3CD, or service:NAME."
        )
    with existing(configured_url(config)) as database, database.transaction(write=False) as tx:
        newest = runs.newest(
            tx, limit, status and status.lower(), agent=agent, requester=requester and visible(requester)
        )
        found = [summary(tx, run) for run in newest]
    if as_json:
        _print_json(found)
        return
    columns = ("id", "status", "agent", "requester", "created_at", "tokens", "task")
    with_totals = [{**run, "tokens": run["input_tokens"] + run["output_tokens"]} for run in found]
    rows = [[cell(run[name]) for name in columns] for run in with_totals]
    typer.echo(table(columns, rows) if rows else "No runs.")


@app.command()
def show(
    run_id: RunArgument,
    with_transcript: Annotated[
        bool, typer.Option("--transcript", help="Add the prompt, and everything that the model read and said.")
    ] = False,
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Show a run with its calls, its Requests and a timeline. Secrets are masked."""
    from bot.cli.runs import timeline, transcript
    from bot.cli.runs.details import details, outline

    with existing(configured_url(config)) as database, database.transaction(write=False) as tx:
        run = _find_run(tx, run_id)
        found = details(tx, run)
        parts = {"timeline": timeline.entries(tx, run)}
        if with_transcript:
            parts["transcript"] = transcript.entries(tx, run)
    if as_json:
        _print_json(found | parts)
        return
    typer.echo("\n".join(outline(found)))
    if parts["timeline"]:
        typer.echo(f"\n{timeline.as_text(parts['timeline'])}")
    if with_transcript:
        typer.echo(f"\n{transcript.as_text(run, parts['transcript'])}")


@app.command()
def cancel(run_id: RunArgument, as_json: JsonOption = False, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Cancel a run and close its cards. A tool that has started finishes."""
    from bot.agent import ending
    from bot.cli.runs.details import summary
    from storage.tables import runs

    with traced(config) as database, database.transaction() as tx:
        run = _find_run(tx, run_id)
        if not run.live:
            raise SaysoError(f"Run {run.id} has already ended: it is {run.state}.")
        ending.cancel(tx, run, OPERATOR)
        cancelled = summary(tx, runs.get(tx, run.id))
    if as_json:
        _print_json(cancelled)
    else:
        typer.echo(f"Cancelled run {run.id}.")


def _find_run(tx: "Tx", run_id: str) -> "RunRow":
    from storage.tables import runs

    if run := runs.lock(tx, run_id.strip().lower()):  # A sub-agent's calls are its top run's, so that is shown.
        return run
    raise SaysoError(f"There is no run {run_id!r}. `sayso runs list` shows the ids.")


def _print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2, default=datetime.isoformat))
