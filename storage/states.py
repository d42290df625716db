"""Every state of a run, a call and a Request, and every way from one to the next.

The schema turns these names into CHECK constraints, and `check_move` guards each write, so a state or a move
that is not on this page cannot be stored. `None` stands for "not stored yet".
"""

from collections.abc import Mapping
from typing import Literal

RunState = Literal["queued", "running", "pending", "done", "incomplete", "cancelled", "error"]
CallState = Literal["ready", "executing", "waiting", "done"]
RequestState = Literal["open", "answered", "declined", "expired", "cancelled"]

Moves = Mapping[str | None, set[str]]

# Only an outside agent's run, which has no model, is done straight from queued or pending.
RUN: Moves = {
    None: {"queued"},
    "queued": {"running", "pending", "done", "incomplete", "cancelled", "error"},  # the model's turn is due
    # The model or a tool is at work. A turn whose worker died is claimed again, which costs only tokens.
    "running": {"queued", "running", "pending", "done", "incomplete", "cancelled", "error"},
    "pending": {"queued", "running", "done", "cancelled", "error"},  # parked: every unfinished call waits for a person
    "error": {"queued"},  # Retry
    "done": set(),
    "incomplete": set(),
    "cancelled": set(),
}
LIVE = ("queued", "running", "pending")

CALL: Moves = {
    None: {"ready", "waiting", "done"},
    "ready": {"executing", "waiting", "done"},
    "executing": {"done", "waiting", "ready"},  # committed before the tool starts; back to ready only if safe to repeat
    "waiting": {"ready", "done"},  # it has exactly one open Request, or one live sub-agent
    "done": set(),  # it has its one result
}

REQUEST: Moves = {
    None: {"open"},
    "open": {"answered", "declined", "expired", "cancelled"},
    "answered": set(),
    "declined": set(),
    "expired": set(),
    "cancelled": set(),
}


def names(moves: Moves) -> list[str]:
    return [state for state in moves if state]


def check_move(moves: Moves, old: str | None, new: str) -> None:
    if new not in moves[old]:
        raise RuntimeError(f"no move from {old} to {new}")
