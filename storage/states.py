"""Every state of a run, a call and a Request, and the event that causes each move from one to the next.

The schema turns these names into CHECK constraints, and `check_move` guards each write, so a state or a move
that is not on this page cannot be stored. Each table reads `from: {to: event}`, and `None` is "not stored yet".
"""

from collections.abc import Mapping
from typing import Literal

RunState = Literal["queued", "running", "pending", "done", "incomplete", "cancelled", "error"]
CallState = Literal["ready", "executing", "waiting", "done"]
RequestState = Literal["open", "answered", "declined", "expired", "cancelled"]

Moves = Mapping[str | None, Mapping[str, str]]

RUN: Moves = {
    None: {"queued": "a person, a program or a parent agent starts it"},
    "queued": {  # The model's turn is due.
        "running": "a worker claims the turn, or one of its calls can go ahead",
        "pending": "its calls wait for people before any turn, as an outside agent's does",
        "done": "the rules alone decide an outside agent's call",
        "incomplete": "it has reached a limit before the turn",
        "cancelled": "someone cancels it, or its top run stops",
        "error": "its turn cannot start, or its job has failed too often",
    },
    "running": {  # The model or a tool is at work.
        "queued": "the turn's last call gets its result",
        "running": "a worker claims a turn whose worker died, which costs only tokens",
        "pending": "every unfinished call waits for a person",
        "done": "the model answers without a call, or an outside agent gets its verdict",
        "incomplete": "it reaches a limit",
        "cancelled": "someone cancels it, or its top run stops",
        "error": "the model fails, or a job has failed too often",
    },
    "pending": {  # It is parked, as nothing but rows.
        "queued": "the last call ends without running, as when it is declined or expires",
        "running": "an Answer lets a call go ahead",
        "done": "an outside agent's Request or call is settled",
        "cancelled": "someone cancels it, or its top run stops",
        "error": "a job has failed too often",
    },
    "error": {"queued": "someone clicks Retry"},
    "done": {},
    "incomplete": {},
    "cancelled": {},
}
LIVE = ("queued", "running", "pending")
"""The states of a run that has not ended."""

CALL: Moves = {
    None: {
        "ready": "it is made, and needs no card yet",
        "waiting": "it is made, and a rule asks a person",
        "done": "it is made, and refused: by a rule, a limit or its arguments",
    },
    "ready": {  # Its job is due.
        "executing": "it passes the gate; this is committed before the tool starts",
        "waiting": "the gate asks a person, or it starts a sub-agent",
        "done": "the gate refuses it, its run stops, or an earlier attempt succeeds late",
    },
    "executing": {  # Its tool may be running.
        "done": "the tool returns or fails, or the attempt is lost with nothing to ask",
        "waiting": "the tool asks a question, or the attempt is lost and a person must say what happened",
        "ready": "the attempt is lost, and the tool is safe to repeat",
    },
    "waiting": {  # It has exactly one open Request, or one live sub-agent.
        "ready": "a person approves it, answers its question, or asks for a repeat",
        "done": "its Request ends in any other way, or its sub-agent ends",
    },
    "done": {},  # It has its one result.
}

REQUEST: Moves = {
    None: {"open": "a call needs a person"},
    "open": {
        "answered": "enough people approve, or someone answers the question",
        "declined": "someone who may answer declines",
        "expired": "its deadline passes",
        "cancelled": "it is withdrawn, as when its run stops or nobody can answer it",
    },
    "answered": {},
    "declined": {},
    "expired": {},
    "cancelled": {},
}


def names(moves: Moves) -> list[str]:
    """The states in a table."""
    return [state for state in moves if state is not None]


def check_move(moves: Moves, old: str | None, new: str) -> None:
    """Raise unless the table has this move."""
    if new not in moves[old]:
        raise RuntimeError(f"no move from {old} to {new}")
