"""Recording on an outbox row what has been sent to Slack.

A replica may stall during a call to Slack, and wake after another has taken over and sent the same row. What it then
records must not undo the other's record, and the message that it has posted or edited must not be left as it is.
"""

from dataclasses import replace
from typing import Any

from bot.rules import voting
from bot.slack.delivery import home, recovery
from bot.slack.delivery.posting import Posted
from bot.slack.delivery.render import Rendered
from storage.db.transaction import Tx
from storage.tables import outbox, runs
from storage.tables.outbox import OutboxRow
from storage.tables.runs import RunRow

_KINDS_THAT_CHANGE_HOME = ("status", "card", "aside")


def nothing_to_post(tx: Tx, row: OutboxRow) -> None:
    """Mark a row that has nothing to post. A run without a status is still listed in its requester's Home."""
    run = runs.lock(tx, row.run_id or "") if row.held_back else None
    outbox.sent(tx, row)
    if run:
        home.refresh(tx, run.workspace, [run.requester or ""])


def step(tx: Tx, row: OutboxRow, **changes: Any) -> bool:
    """Record a step towards a new message, such as an upload. False if the row has moved on since it was read."""
    run = runs.lock(tx, row.run_id or "")
    latest = outbox.find(tx, row.id)
    if run is None or latest is None or _steps_taken(latest) != _steps_taken(row):
        return False
    outbox.update(tx, latest, **changes)
    return True


def _steps_taken(row: OutboxRow) -> tuple[object, ...]:
    return row.destination, row.uploads, row.parts, row.ts


def new_message(tx: Tx, rendered: Rendered, posted: Posted, drawn: str) -> None:
    """Record where a row's message is, and the digest of what it shows."""
    row = rendered.row
    run = runs.lock(tx, row.run_id or "")
    if run is None:
        return
    if outbox.sent(tx, row, drawn=drawn, channel=posted.channel, ts=posted.ts):
        _link_to_new_message(tx, run, row, posted)
        _refresh_homes(tx, run, rendered, drawn)
    else:
        _mend_late_call(tx, replace(row, drawn=drawn, channel=posted.channel, ts=posted.ts))


def unfinished_message(tx: Tx, row: OutboxRow, posted: Posted) -> None:
    """Record only where a row's message is. It stays due, and is then updated instead of being posted again."""
    run = runs.lock(tx, row.run_id or "")
    if run is None:
        return
    if step(tx, row, channel=posted.channel, ts=posted.ts):
        _link_to_new_message(tx, run, row, posted)
    else:
        _mend_late_call(tx, replace(row, channel=posted.channel, ts=posted.ts))


def edit(tx: Tx, rendered: Rendered, drawn: str) -> None:
    """Record the digest of what a row's message shows now."""
    row = rendered.row
    run = runs.lock(tx, row.run_id or "")
    if run is None:
        return
    if outbox.sent(tx, row, drawn=drawn):
        _refresh_homes(tx, run, rendered, drawn)
    elif drawn != row.drawn:  # Otherwise Slack was not called.
        _mend_late_call(tx, replace(row, drawn=drawn))


def _mend_late_call(tx: Tx, late: OutboxRow) -> None:
    """Deal with a post or edit that was made after its row had moved on. `late` has its place and its digest."""
    rows = outbox.rows_of_message(tx, late)
    if not rows:
        recovery.keep_as_copy(tx, replace(late, due=tx.now))
    for row in rows:
        changed_nothing = row.drawn == late.drawn and row.due is None
        if not changed_nothing:
            outbox.forget_drawing(tx, row)


def _link_to_new_message(tx: Tx, run: RunRow, row: OutboxRow, posted: Posted) -> None:
    """Bring up to date whatever points to a message that has just been posted."""
    if row.kind == "status":
        if posted.missed_thread or not run.thread:
            runs.update(tx, run, thread=None, conversation=f"{posted.channel}/{posted.ts}")
        for other in outbox.of_run(tx, run.id):
            if other.routed:
                outbox.touch(tx, other)
    elif row.routed:
        pointers = [card for card in outbox.about(tx, run.id, "card", row.subject) if card.is_card_of_thread]
        for pointer in pointers or [row]:
            outbox.touch(tx, pointer)


def _refresh_homes(tx: Tx, run: RunRow, rendered: Rendered, drawn: str) -> None:
    """Redraw the Homes of the requester and of a card's approvers, if the message shows something new."""
    row, card = rendered.row, rendered.card
    if row.kind in _KINDS_THAT_CHANGE_HOME and drawn != row.drawn:
        approvers = voting.named(card.requirement, run, card.groups) if card else []
        home.refresh(tx, run.workspace, [run.requester or "", *approvers])
