"""`sayso runs`: looking at runs and cancelling them from a shell."""

import json
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.common import DEFAULT_CONFIG, OPERATOR, ConfigOption, JsonOption, table
from bot.cli.database import configured_url, existing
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
        found = [_summary(run, _secrets(tx, run)) for run in runs.newest(tx, limit, status and status.lower())]
    if as_json:
        return _print_json(found)
    columns = ("id", "status", "agent", "requester", "created_at", "task")
    rows = [[_cell(run[name]) for name in columns] for run in found]
    return typer.echo(table(columns, rows) if rows else "No runs.")


@app.command()
def show(run_id: RunArgument, as_json: JsonOption = False, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Show a run with its calls and Requests. Secret arguments are masked."""
    with existing(configured_url(config)) as database, database.transaction(write=False) as tx:
        run = _details(tx, _find_run(tx, run_id))
    if as_json:
        _print_json(run)
    else:
        typer.echo("\n".join(_outline(run)))


@app.command()
def cancel(run_id: RunArgument, as_json: JsonOption = False, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Cancel a run and close its cards. A tool that has started finishes."""
    from bot.agent import ending
    from storage.tables import runs

    with existing(configured_url(config)) as database, database.transaction() as tx:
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
        **_pick(run, "created_at", "ended_at"),
    }


def _details(tx: "Tx", run: "RunRow") -> dict[str, Any]:
    from storage.redaction.tokens import mask_tokens
    from storage.tables import calls, requests

    asked, secrets = requests.of_run(tx, run.id), _secrets(tx, run)
    return {
        **_summary(run, secrets),
        **_pick(run, "turns", "input_tokens", "output_tokens"),
        **_pick_masked(run, secrets, "text", "error"),
        "cancelled_by": run.cancelled_by,
        "limit": run.limit_reached,
        "transcript_removed_at": run.removed_at,
        "calls": [
            {
                "tool": call.tool,
                "args": call.shown,
                **_pick(call, "id", "path", "state", "outcome"),
                **_pick_masked(call, secrets, "output"),
                "requests": [
                    {
                        "id": row.key,
                        "kind": row.body["kind"],
                        "prompt": mask_tokens(row.body["prompt"]),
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
