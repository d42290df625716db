"""Sending one outbox row to Slack, drawn from the state of that moment."""

import hashlib
import json
from enum import Enum, auto

from bot.slack.api import NOT_INSTALLED, SlackError
from bot.slack.blocks.post import Post
from bot.slack.connection import Slack
from bot.slack.delivery import copies, ephemeral, home, record, recovery, uploads
from bot.slack.delivery.posting import Posted, post_message
from bot.slack.delivery.render import Rendered, render
from storage.errors import Unavailable
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import EphemeralMessage, HomeVisit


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
        slack.engine.retry_transaction(lambda tx: record.nothing_to_post(tx, row))
    elif row.ts is None:
        return _post(slack, rendered)
    else:
        _update(slack, rendered)
    return Progress.DONE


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
        slack.engine.retry_transaction(lambda tx: record.step(tx, row, parts=row.parts + 1))
        return Progress.UNFINISHED
    _record_post(slack, rendered, posted)
    return Progress.DONE


def _record_post(slack: Slack, rendered: Rendered, posted: Posted) -> None:
    """Record a new message. After a fault its place is recorded all the same, or each try would post another."""
    drawn = _digest(rendered.posts[-1])
    try:
        if rendered.fault:
            raise rendered.fault
        slack.engine.retry_transaction(lambda tx: record.new_message(tx, rendered, posted, drawn))
    except Unavailable:
        raise
    except Exception:
        slack.engine.retry_transaction(lambda tx: record.unfinished_message(tx, rendered.row, posted))
        raise


def _update(slack: Slack, rendered: Rendered) -> None:
    """Update a posted message, unless it would look the same: an update wipes what people have typed in it."""
    row, message = rendered.row, rendered.posts[-1]
    drawn = _digest(message)
    if drawn != row.drawn:
        slack.api.call(row.workspace, "chat.update", channel=row.channel, ts=row.ts, **message.arguments())
    slack.engine.retry_transaction(lambda tx: record.edit(tx, rendered, drawn))


def _digest(post: Post) -> str:
    return hashlib.sha256(json.dumps(post.arguments()).encode()).hexdigest()[:16]
