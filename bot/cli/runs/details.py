"""A run with its calls and Requests, as `sayso runs` prints them.

Whatever a person, a model or a tool wrote is masked, since it may quote a secret.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from bot.agent import history
from bot.cli.table import cell
from bot.text.literal import show
from storage.db.transaction import Tx
from storage.redaction.secrets import conceal
from storage.tables import calls, requests
from storage.tables.calls import CallRow
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def summary(tx: Tx, run: RunRow) -> dict[str, Any]:
    """A run as `sayso runs list --json` gives it."""
    return {
        "id": run.id,
        "status": run.state,
        "workspace": run.workspace,
        "agent": run.agent,
        "requester": run.requester,
        "task": conceal(run.task, history.secrets(tx, run)),
        "created_at": run.created_at,
        "ended_at": run.ended_at,
        "input_tokens": run.input_tokens,
        "output_tokens": run.output_tokens,
    }


def details(tx: Tx, run: RunRow) -> dict[str, Any]:
    """A run as `sayso runs show --json` gives it, without its timeline and its transcript."""
    secrets = history.secrets(tx, run)
    asked = requests.of_run(tx, run.id)
    return {
        **summary(tx, run),
        "turns": run.turns,
        "follows": run.previous,
        "text": conceal(run.text, secrets),
        "error": conceal(run.error, secrets),
        "cancelled_by": run.cancelled_by,
        "limit": run.limit_reached,
        "transcript_removed_at": run.removed_at,
        "calls": [_of_call(call, asked, secrets) for call in calls.of_run(tx, run.id)],
    }


def _of_call(call: CallRow, asked: list[RequestRow], secrets: list[str]) -> dict[str, Any]:
    return {
        "tool": conceal(call.tool, secrets),
        "args": call.shown,
        "id": call.id,
        "path": call.path,
        "state": call.state,
        "outcome": call.outcome,
        "output": conceal(call.output, secrets),
        "requests": [_of_request(request, secrets) for request in asked if request.call_id == call.id],
    }


def _of_request(request: RequestRow, secrets: list[str]) -> dict[str, Any]:
    return {
        "id": request.key,
        "kind": request.body["kind"],
        "prompt": conceal(request.body["prompt"], secrets),
        "state": request.state,
        "expires_at": request.expires_at,
        "decided_by": request.decided_by,
        "decided_at": request.decided_at,
    }


def outline(item: dict[str, Any], indent: str = "") -> Iterator[str]:
    """What `details` gave, as indented lines. A value's further lines stand behind a bar."""
    for name, value in item.items():
        if name in ("calls", "requests"):
            for each in value:
                yield f"{indent}{name.removesuffix('s')}:"
                yield from outline(each, indent + "  ")
        elif value is not None:
            text = cell(value) if isinstance(value, datetime) else show(value)
            yield f"{indent}{name}: " + text.replace("\n", f"\n{indent}  | ")
