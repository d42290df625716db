"""Sending one outbox row to Slack, drawn from the state of that moment, and recording what was sent."""

import hashlib
import json
from enum import Enum, auto

from bot.rules import voting
from bot.slack.api import NOT_INSTALLED, SlackError
from bot.slack.blocks.post import Post
from bot.slack.connection import Slack
from bot.slack.delivery import copies, ephemeral, home, recovery, uploads
from bot.slack.delivery.posting import Posted, post_message
from bot.slack.delivery.render import Rendered, render
from storage.db.transaction import Tx
from storage.errors import Unavailable
from storage.tables import outbox, runs
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import EphemeralMessage, HomeVisit
from storage.tables.runs import RunRow

_KINDS_THAT_CHANGE_HOME = ("status", "card", "aside")


class Progress(Enum):
    NONE = auto()
    """The row is no longer due here, or waits for the message that it follows."""
    UNFINISHED = auto()
    """There is more to send, once whatever is more urgent has had its turn."""
    DONE = auto()


def send(slack: Slack, listed: OutboxRow) -> Progress:
    """Make the next call to Slack that a row needs. Raises SlackError."""
    installation = slack.installation(listed.workspace)
    if installation is None:
        raise SlackError(NOT_INSTALLED)
    rendered = render(slack, installation, listed)
    if rendered is None:
        return Progress.NONE
    row, place = rendered.row, rendered.place
    if isinstance(row.body, EphemeralMessage):
        ephemeral.send(slack, row, row.body)
    elif isinstance(row.body, HomeVisit):
        home.publish(slack, installation, row, row.body)
    elif row.kind == "copies":
        copies.send(slack, row, card_channel=place.channel if place.thread else None)
    elif not rendered.posts:
        slack.engine.retry_transaction(lambda tx: _pass_over(tx, row))
    elif row.ts is None:
        return _post(slack, rendered)
    else:
        _update(slack, rendered)
    return Progress.DONE


def _pass_over(tx: Tx, row: OutboxRow) -> None:
    """Mark a row that has nothing to post. A run without a status is still listed in its requester's Home."""
    run = runs.lock(tx, row.run_id or "") if row.held_back else None
    outbox.sent(tx, row)
    if run:
        home.refresh(tx, run.workspace, [run.requester or ""])


def _post(slack: Slack, rendered: Rendered) -> Progress:
    """Post a new message, or the next file or part that goes ahead of it. Each is recorded, so none is repeated."""
    row = rendered.row
    is_part = row.parts < len(rendered.posts) - 1
    message = rendered.posts[row.parts if is_part else -1]
    if message.uploads:
        uploads.send(slack, row, rendered.place, message.uploads[0])
        return Progress.UNFINISHED
    slack.pace.count_post(row.workspace, row.destination, slack.engine.database.monotonic())
    posted = post_message(slack, row.workspace, rendered.place, message)
    if posted.missed_thread and recovery.begin_new_thread(slack.engine, row, posted, is_part=is_part):
        return Progress.DONE
    if is_part:
        slack.engine.retry_transaction(lambda tx: outbox.update(tx, row, parts=row.parts + 1))
        return Progress.UNFINISHED
    _record_post(slack, rendered, posted)
    return Progress.DONE


def _record_post(slack: Slack, rendered: Rendered, posted: Posted) -> None:
    row, drawn = rendered.row, _digest(rendered.posts[-1])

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
        approvers = voting.named(card.requirement, run, card.groups) if card else []
        home.refresh(tx, run.workspace, [run.requester or "", *approvers])


def _digest(post: Post) -> str:
    return hashlib.sha256(json.dumps(post.arguments()).encode()).hexdigest()[:16]
