"""`sayso runs`: looking at runs and cancelling them from a shell."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.database import configured_url, existing, traced
from bot.cli.options import DEFAULT_CONFIG, OPERATOR, ConfigOption, JsonOption
from bot.cli.table import table
from bot.errors import SaysoError
from bot.text.literal import show as literally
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
    from storage import states
    from storage.tables import runs

    if status and status.lower() not in states.RUN:
        raise SaysoError(f"There is no status {status!r}. Use one of: {', '.join(states.names(states.RUN))}.")
    with existing(configured_url(config)) as database, database.transaction(write=False) as tx:
        newest = runs.newest(
            tx, limit, status and status.lower(), agent=agent, requester=requester and visible(requester)
        )
        found = [_summary(run, _secrets(tx, run)) for run in newest]
    if as_json:
        return _print_json(found)
    columns = ("id", "status", "agent", "requester", "created_at", "tokens", "task")
    with_totals = [{**run, "tokens": run["input_tokens"] + run["output_tokens"]} for run in found]
    rows = [[_cell(run[name]) for name in columns] for run in with_totals]
    return typer.echo(table(columns, rows) if rows else "No runs.")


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

    with existing(configured_url(config)) as database, database.transaction(write=False) as tx:
        run = _find_run(tx, run_id)
        secrets = _secrets(tx, run)
        details = _details(tx, run, secrets)
        parts = {"timeline": timeline.entries(tx, run, secrets)}
        if with_transcript:
            parts["transcript"] = transcript.entries(tx, run, secrets)
    if as_json:
        return _print_json(details | parts)
    typer.echo("\n".join(_outline(details)))
    if parts["timeline"]:
        typer.echo(f"\n{timeline.as_text(parts['timeline'])}")
    if with_transcript:
        typer.echo(f"\n{transcript.as_text(run, parts['transcript'])}")
    return None


@app.command()
def cancel(run_id: RunArgument, as_json: JsonOption = False, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Cancel a run and close its cards. A tool that has started finishes."""
    from bot.agent import ending
    from storage.tables import runs

    with traced(config) as database, database.transaction() as tx:
        run = _find_run(tx, run_id)
        if not run.live:
            raise SaysoError(f"Run {run.id} has already ended: it is {run.state}.")
        ending.cancel(tx, run, OPERATOR)
        summary = _summary(runs.get(tx, run.id), _secrets(tx, run))
    if as_json:
        _print_json(summary)
    else:
        typer.echo(f"Cancelled run {run.id}.")


def _find_run(tx: "Tx", run_id: str) -> "RunRow":
    from storage.tables import runs

    if run := runs.lock(tx, run_id.strip().lower()):  # A sub-agent's calls are its top run's, so that is shown.
        return run
    raise SaysoError(f"There is no run {run_id!r}. `sayso runs list` shows the ids.")


def _summary(run: "RunRow", secrets: list[str]) -> dict[str, Any]:
    return {
        "id": run.id,
        "status": run.state,
        **_pick(run, "workspace", "agent", "requester"),
        **_pick_masked(run, secrets, "task"),
        **_pick(run, "created_at", "ended_at", "input_tokens", "output_tokens"),
    }


def _details(tx: "Tx", run: "RunRow", secrets: list[str]) -> dict[str, Any]:
    from storage.redaction.secrets import conceal
    from storage.tables import calls, requests

    asked = requests.of_run(tx, run.id)
    return {
        **_summary(run, secrets),
        **_pick(run, "turns"),
        "follows": run.previous,
        **_pick_masked(run, secrets, "text", "error"),
        "cancelled_by": run.cancelled_by,
        "limit": run.limit_reached,
        "transcript_removed_at": run.removed_at,
        "calls": [
            {
                **_pick_masked(call, secrets, "tool"),
                "args": call.shown,
                **_pick(call, "id", "path", "state", "outcome"),
                **_pick_masked(call, secrets, "output"),
                "requests": [
                    {
                        "id": row.key,
                        "kind": row.body["kind"],
                        "prompt": conceal(row.body["prompt"], secrets),
                        **_pick(row, "state", "expires_at", "decided_by", "decided_at"),
                    }
                    for row in asked
                    if row.call_id == call.id
                ],
            }
            for call in calls.of_run(tx, run.id)
        ],
    }


def _pick(record: object, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def _secrets(tx: "Tx", run: "RunRow") -> list[str]:
    from bot.agent import history

    return history.secrets(tx, run)


def _pick_masked(record: object, secrets: list[str], *names: str) -> dict[str, Any]:
    """Pick fields that a person, a model or a tool wrote, and mask the secrets that they quote."""
    from storage.redaction.secrets import conceal

    return {name: conceal(getattr(record, name), secrets) for name in names}


def _outline(item: dict[str, Any], indent: str = "") -> Iterable[str]:
    for name, value in item.items():
        if name in ("calls", "requests"):
            for each in value:
                yield f"{indent}{name[:-1]}:"
                yield from _outline(each, indent + "  ")
        elif value is not None:
            text = _cell(value) if isinstance(value, datetime) else literally(value)
            yield f"{indent}{name}: " + text.replace("\n", f"\n{indent}  | ")


def _cell(value: object) -> str:
    text = f"{value:%Y-%m-%d %H:%M:%S}Z" if isinstance(value, datetime) else " ".join(str(value or "-").split())
    return visible(text if len(text) <= 60 else text[:59] + "…")


def _print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2, default=datetime.isoformat))
