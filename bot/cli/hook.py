"""`sayso hook`: putting another program's tool calls to a Sayso server.

Claude Code carries on when a hook crashes or times out, so here every way of ending prints a decision.
"""

import hashlib
import json
import os
import sys
from typing import Annotated, Any

import typer

from bot.cli.stopping import Stopped, stopped_by_signals
from bot.errors import NotApproved, SaysoError

app = typer.Typer(help="Put another program's tool calls to a Sayso server.", no_args_is_help=True)

PATIENCE = 30


@app.command("claude-code", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def claude_code(
    context: typer.Context,
    deadline: Annotated[
        str, typer.Option(help="Deny after this long. Keep it 30 s or more below the hook's timeout.")
    ] = "9m",
) -> None:
    """Claude Code's PreToolUse hook. Needs SAYSO_URL and SAYSO_KEY, and denies on any error."""
    try:
        if context.args:
            raise SaysoError("The hook's command has an unknown argument. See `sayso hook claude-code --help`.")
        with stopped_by_signals("hook", deadline):
            decision = _ask()
    except NotApproved as error:
        decision = _decision("deny", str(error))
    except (SaysoError, Stopped) as error:
        decision = _decision("deny", f"Sayso did not approve this call. {error}")
    except BaseException as error:
        # Only an import's message is known to hold no secret.
        detail = f": {error}" if isinstance(error, ImportError) else ""
        decision = _decision(
            "deny", f"Sayso did not approve this call. Its hook failed: {type(error).__name__}{detail}"
        )
    typer.echo(json.dumps({"hookSpecificOutput": decision}))


def _ask() -> dict[str, Any]:
    event = _event()
    # Never from .env: the working directory is the one that the agent edits.
    if missing := [name for name in ("SAYSO_URL", "SAYSO_KEY") if not os.environ.get(name)]:
        raise SaysoError(f"Set {' and '.join(missing)} in the environment that starts Claude Code.")

    from bot.client import Client

    client = Client(os.environ["SAYSO_URL"], os.environ["SAYSO_KEY"], patience=PATIENCE)
    same_call = hashlib.sha256(json.dumps([event["session_id"], event["tool_use_id"]]).encode()).hexdigest()
    directory = _directory(event)
    args = client.gate(event["tool_name"], event["tool_input"] | directory, idempotency_key=same_call)
    for name, shown in directory.items():
        if args.pop(name, None) != shown:
            raise SaysoError(f"Its {name} was edited, and a hook cannot change where a call runs.")
    # As JSON, since to Python 1 and True are equal.
    if json.dumps(args, sort_keys=True) == json.dumps(event["tool_input"], sort_keys=True):
        return _decision("allow", "Approved through Sayso.")
    return _decision("allow", "Approved through Sayso, with edits.") | {"updatedInput": args}


def _directory(event: dict[str, Any]) -> dict[str, str]:
    """Where the call would run, as one more argument for the card and the rules. It hides none of the tool's own."""
    name = "cwd"
    while name in event["tool_input"]:
        name = f"session_{name}"
    return {name: event["cwd"]} if isinstance(event.get("cwd"), str) else {}


def _event() -> dict[str, Any]:
    try:
        event = json.loads(sys.stdin.buffer.read())
    except ValueError:
        event = None
    if not isinstance(event, dict) or event.get("hook_event_name") != "PreToolUse":
        raise SaysoError("The hook expects the JSON of a PreToolUse event on standard input.")
    for name, kind in (("session_id", str), ("tool_use_id", str), ("tool_name", str), ("tool_input", dict)):
        if not isinstance(event.get(name), kind) or event[name] == "":
            raise SaysoError(f"The PreToolUse event has no valid {name}.")
    return event


def _decision(decision: str, reason: str) -> dict[str, Any]:
    return {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
