"""The job "deliver": bring one destination's messages up to date, drawing each from the state of that moment."""

import hashlib
import json
from datetime import datetime

from bot.forms import Undrawable
from bot.slack.api import SlackError
from bot.slack.blocks.post import Post
from bot.slack.connection import Slack
from bot.slack.delivery import copies, ephemeral, home, recovery
from bot.slack.delivery.causes import NOT_INSTALLED
from bot.slack.delivery.posting import Posted, post_message
from bot.slack.delivery.render import Rendered, render
from storage.db.transaction import Tx
from storage.errors import Unavailable
from storage.tables import outbox, runs
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import EphemeralMessage, HomeVisit
from storage.tables.runs import RunRow

_KINDS_THAT_CHANGE_HOME = ("status", "card", "aside")


def deliver(slack: Slack, key: str) -> datetime | None:
    """Send a destination's due rows in order, and return when the next postponed one is due.

    A failure postpones its own row and no other.
    """
    workspace, _, destination = key.partition("/")
    database = slack.engine.database
    with database.transaction(write=False) as tx:
        rows = outbox.unsent(tx, workspace, destination)
    postponed = []
    for row in rows:
        if row.due and row.due > database.clock():
            postponed.append(row.due)
        elif retry_at := _send_or_recover(slack, row):
            postponed.append(retry_at)
    return min(postponed, default=None)


def _send_or_recover(slack: Slack, row: OutboxRow) -> datetime | None:
    """Send one row. Returns when to try again, if it failed and should be tried again."""
    try:
        _send(slack, row)
    except SlackError as error:
        return recovery.recover(slack.engine, row, error)
    except Unavailable:
        raise
    except Exception as fault:
        if not (isinstance(fault, Undrawable) and recovery.withdraw_undrawable(slack.engine, row, fault)):
            return recovery.after_fault(slack.engine, row, fault)
    return None


def _send(slack: Slack, listed: OutboxRow) -> None:
    installation = slack.installation(listed.workspace)
    if installation is None:
        raise SlackError(NOT_INSTALLED)
    rendered = render(slack, installation, listed)
    if rendered is None:
        return
    row, place = rendered.row, rendered.place
    if isinstance(row.body, EphemeralMessage):
        ephemeral.send(slack, row, row.body)
    elif isinstance(row.body, HomeVisit):
        home.publish(slack, installation, row, row.body)
    elif row.kind == "copies":
        copies.send(slack, row, card_channel=place.channel if place.thread else None)
    elif not rendered.posts:
        slack.engine.retry_transaction(lambda tx: outbox.sent(tx, row))
    elif row.ts is None:
        _post(slack, rendered)
    else:
        _update(slack, rendered)


def _post(slack: Slack, rendered: Rendered) -> None:
    """Post a new message, after the parts that go ahead of it. Those are counted, so a retry skips them."""
    row = rendered.row
    *ahead, message = rendered.posts
    for count, part in enumerate(ahead[row.parts :], start=row.parts + 1):
        posted = post_message(slack, row.workspace, rendered.place, part)
        if posted.missed_thread and recovery.begin_new_thread(slack.engine, row, None):
            return
        with slack.engine.database.transaction() as tx:
            outbox.update(tx, row, parts=count)
    posted = post_message(slack, row.workspace, rendered.place, message)
    if posted.missed_thread and recovery.begin_new_thread(slack.engine, row, posted):
        return
    drawn = _digest(message)

    def remember(tx: Tx) -> None:
        """Note only where the message is. It stays due, and is then updated instead of being posted again."""
        if run := runs.lock(tx, row.run_id or ""):
            outbox.update(tx, row, channel=posted.channel, ts=posted.ts)
            _link_to_new_message(tx, run, row, posted)

    def record(tx: Tx) -> None:
        if run := runs.lock(tx, row.run_id or ""):
            outbox.sent(tx, row, drawn=drawn, channel=posted.channel, ts=posted.ts)
            _link_to_new_message(tx, run, row, posted)
            _refresh_homes(tx, run, rendered, drawn)

    try:
        if rendered.fault:
            raise rendered.fault
        slack.engine.retry_transaction(record)
    except Unavailable:
        raise
    except Exception:
        slack.engine.retry_transaction(remember)
        raise


def _update(slack: Slack, rendered: Rendered) -> None:
    """Update a posted message, unless it would look the same: an update wipes what people have typed in it."""
    row, message = rendered.row, rendered.posts[-1]
    drawn = _digest(message)
    if drawn != row.drawn:
        slack.api.call(row.workspace, "chat.update", channel=row.channel, ts=row.ts, **message.arguments())

    def record(tx: Tx) -> None:
        if run := runs.lock(tx, row.run_id or ""):
            outbox.sent(tx, row, drawn=drawn)
            _refresh_homes(tx, run, rendered, drawn)

    slack.engine.retry_transaction(record)


def _link_to_new_message(tx: Tx, run: RunRow, row: OutboxRow, posted: Posted) -> None:
    """Bring up to date whatever points to a message that has just been posted."""
    if row.kind == "status":
        if posted.missed_thread or not run.thread:
            runs.update(tx, run, thread=None, conversation=f"{posted.channel}/{posted.ts}")
        for other in outbox.of_run(tx, run.id):
            if other.routed:
                outbox.touch(tx, other)
    elif row.routed:
        pointers = (card for card in outbox.about(tx, run.id, "card", row.subject) if not card.copy)
        outbox.touch(tx, next(pointers, row))


def _refresh_homes(tx: Tx, run: RunRow, rendered: Rendered, drawn: str) -> None:
    """Redraw the Homes of the requester and of a card's approvers, if the message shows something new."""
    row, card = rendered.row, rendered.card
    if row.kind in _KINDS_THAT_CHANGE_HOME and drawn != row.drawn:
        approvers = card.requirement.named(run, card.groups) if card else []
        home.refresh(tx, run.workspace, [run.requester or "", *approvers])


def _digest(post: Post) -> str:
    return hashlib.sha256(json.dumps(post.arguments()).encode()).hexdigest()[:16]
