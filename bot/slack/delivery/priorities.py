"""The order in which a destination's waiting messages are sent: first what keeps a person from acting."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

from bot.slack.pace import POST
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import EphemeralMessage


class Priority(IntEnum):
    NEW_CARD = 1
    RESPONSE = 2
    """What shows a person that they were heard: a card closing, a private reply, their Home, a new run's status."""
    RESULT = 3
    STATUS_EDIT = 4


@dataclass(frozen=True)
class Waiting:
    row: OutboxRow
    priority: Priority
    thread: str | None
    """The thread in which it must keep its place. None for an edit, and for what belongs to no run."""


def in_order(rows: list[OutboxRow], threads: Mapping[str, str]) -> list[Waiting]:
    """Sort rows, which are given oldest first, by priority. `threads` names the thread of each run.

    A new message never overtakes another in its thread. It takes along those ahead of it, such as a card's status.
    A new card also takes along the closing of earlier ones there, though it does not wait for that.
    """
    waiting = []
    most_urgent: dict[str, Priority] = {}
    for row in reversed(rows):
        priority = _priority(row)
        thread = threads.get(row.run_id, row.run_id) if row.run_id else None
        is_new = row.ts is None
        if thread and is_new:
            priority = most_urgent[thread] = min(priority, most_urgent.get(thread, priority))
        elif thread and row.kind == "card":
            priority = min(priority, most_urgent.get(thread, priority))
        waiting.append(Waiting(row, priority, thread if is_new else None))
    return sorted(waiting, key=lambda each: (each.priority, each.row.id))


def _priority(row: OutboxRow) -> Priority:
    is_new = row.ts is None
    match row.kind:
        case "card" | "copies":
            return Priority.NEW_CARD if is_new else Priority.RESPONSE
        case "status":
            return Priority.RESPONSE if is_new else Priority.STATUS_EDIT
        case "whisper" | "home":
            return Priority.RESPONSE
    return Priority.RESULT


def method_of(row: OutboxRow) -> str | None:
    """The method of Slack's that sends a row. None for one that is no message itself."""
    if row.kind == "copies" or row.held_back:
        return None
    if row.kind == "home":
        return "views.publish"
    if isinstance(row.body, EphemeralMessage) and row.body.channel:
        return "chat.postEphemeral"
    return "chat.update" if row.ts else POST
