"""The job "deliver": bring one destination's messages up to date, drawing each from the state of that moment."""

import hashlib
import json
from datetime import datetime
from typing import Any

from bot.forms import Undrawable
from bot.rules.rules import Policy
from bot.slack.api import BAD_CONTENT, CANNOT_POST, CANNOT_UPDATE, SlackError
from bot.slack.blocks.post import BUTTONS_LOST, Post, line
from bot.slack.blocks.text import shorten
from bot.slack.connection import Slack
from bot.slack.delivery import recovery, render
from bot.slack.delivery.render import Letter
from bot.slack.views import home
from bot.telemetry.metrics import DELIVERY_FAILURES
from bot.text.literal import visible
from storage.db.transaction import Tx
from storage.errors import Unavailable
from storage.jobs import backoff
from storage.log import log
from storage.tables import outbox, requests, runs
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import EphemeralMessage
from storage.tables.runs import RunRow

_MOST_WHISPER_FAILURES = 5


def deliver(slack: Slack, key: str) -> datetime | None:
    """A failure postpones its own row and no other. Returns when the next postponed row is due."""
    workspace, _, destination = key.partition("/")
    database = slack.engine.database
    with database.transaction(write=False) as tx:
        rows = outbox.unsent(tx, workspace, destination)
    postponed: list[datetime | None] = []
    for row in rows:
        if row.due and row.due > database.clock():
            postponed.append(row.due)
            continue
        try:
            _deliver(slack, row)
        except SlackError as error:
            postponed.append(_recover(slack, row, error))
        except Undrawable as error:
            _report_form(slack, row, error)
        except Unavailable:
            raise
        except Exception:
            log.exception("delivery.cannot_draw", run=row.run_id, kind=row.kind)
            postponed.append(_recover(slack, row, SlackError("invalid_blocks")))
    return min(filter(None, postponed), default=None)


def _deliver(slack: Slack, listed: OutboxRow) -> None:
    installation = slack.installation(listed.workspace)
    if installation is None:
        raise SlackError("not installed")
    letter = render.prepare(slack, installation, listed)
    if letter is None:
        return
    if letter.row.kind == "whisper":
        _whisper(slack, letter.row)
    elif letter.row.kind == "home":
        home.publish(slack, letter.row, installation)
    elif letter.row.kind == "copies":
        recovery.send_copies(slack, letter.row, letter.channel if letter.thread else None)
    elif not letter.posts:
        slack.engine.retry_transaction(lambda tx: outbox.sent(tx, letter.row))
    else:
        _show(slack, letter)


def _show(slack: Slack, letter: Letter) -> None:
    row, engine = letter.row, slack.engine
    *ahead, last = letter.posts
    changes: dict[str, Any] = {"drawn": hashlib.sha256(json.dumps(last.arguments()).encode()).hexdigest()[:16]}
    if row.ts is None:
        for count, post in enumerate(ahead[row.parts :], row.parts + 1):
            _post(slack, letter, post)
            with engine.database.transaction() as tx:
                outbox.update(tx, row, parts=count)
        posted = _post(slack, letter, last)
        changes |= {"channel": posted["channel"], "ts": posted["ts"]}
    elif changes["drawn"] != row.drawn:
        slack.api.call(row.workspace, "chat.update", channel=row.channel, ts=row.ts, **last.arguments())
    engine.retry_transaction(lambda tx: _shown(tx, letter, changes))


def _shown(tx: Tx, letter: Letter, changes: dict[str, Any]) -> None:
    row = letter.row
    run = runs.lock(tx, row.run_id or "")
    if run is None:
        return
    outbox.sent(tx, row, **changes)
    if row.kind == "status" and "ts" in changes:
        if not run.thread:
            runs.update(tx, run, conversation=f"{changes['channel']}/{changes['ts']}")
        for each in outbox.of_run(tx, run.id):
            if each.routed:
                outbox.touch(tx, each)  # It links to this message.
    if row.routed and "ts" in changes:
        outbox.touch(tx, recovery.main_card(tx, run.id, row.subject, routed=False) or row)  # That links to this one.
    if row.kind in ("status", "card", "aside") and changes["drawn"] != row.drawn:
        home.refresh(tx, run, requests.find(tx, row.subject), letter.groups)


def _post(slack: Slack, letter: Letter, post: Post) -> dict[str, Any]:
    return slack.api.call(
        letter.row.workspace,
        "chat.postMessage",
        channel=letter.channel,
        thread_ts=letter.thread,
        # Unfurling would make Slack fetch addresses that a model chose.
        unfurl_links=False,
        unfurl_media=False,
        mrkdwn=bool(post.blocks),
        **{**post.arguments(), "blocks": post.blocks or None},
    )


def _whisper(slack: Slack, row: OutboxRow) -> None:
    assert isinstance(row.body, EphemeralMessage)
    post = Post(row.body.text, row.body.blocks or line(row.body.text).blocks)
    where = {"channel": row.body.channel, "thread_ts": row.body.thread, "user": row.destination}
    try:
        shown = where["channel"] and slack.api.call(row.workspace, "chat.postEphemeral", **where, **post.arguments())
    except SlackError as error:
        if error.code not in CANNOT_POST:
            raise
        shown = None
    if not shown:
        _post(slack, Letter(row, [], row.destination), post)
    slack.engine.retry_transaction(lambda tx: outbox.remove(tx, row))


def _report_form(slack: Slack, row: OutboxRow, error: Undrawable) -> None:
    with slack.engine.database.transaction() as tx:
        if run := runs.lock(tx, row.run_id or ""):
            problem = shorten(visible(str(error)), 500)
            recovery.withdraw(tx, slack.engine.policy, run, row.subject, problem)


def _recover(slack: Slack, failed: OutboxRow, error: SlackError) -> datetime | None:
    """Decide what a failure means for its row. Returns when to look at the destination again."""
    log.warning("delivery.failed", run=failed.run_id, kind=failed.kind, cause=error.code)
    DELIVERY_FAILURES.labels(error.code).inc()
    policy = slack.engine.policy
    with slack.engine.database.transaction() as tx:
        run = runs.lock(tx, failed.run_id or "")
        row = outbox.find(tx, failed.id)
        if row is None:
            return None
        if (
            row.kind == "home"
            and error.code in BAD_CONTENT | {"invalid_arguments", "view_too_large"}
            and not row.refusals
        ):
            outbox.update(tx, row, refusals=1)
            return tx.now
        if run is None:
            if error.code in CANNOT_POST | BAD_CONTENT or row.failures >= _MOST_WHISPER_FAILURES:
                outbox.remove(tx, row)
                return None
        elif error.code in BAD_CONTENT:
            _try_plainer(tx, policy, run, row, error.code)
            return tx.now
        elif error.code in CANNOT_POST:
            recovery.move_or_abandon(tx, policy, run, row, error.code)
            return None
        elif error.code in CANNOT_UPDATE or error.code == "thread_not_found":
            recovery.post_again(tx, run, row, whole_thread=row.kind == "status" or error.code == "thread_not_found")
            return None
        due = error.until or tx.now + backoff(row.failures + 1)
        outbox.update(tx, row, due=due, failures=row.failures + (error.until is None))
        return due


def _try_plainer(tx: Tx, policy: Policy, run: RunRow, row: OutboxRow, cause: str) -> None:
    # A new copy without buttons is of no use, and no reason to close the card that others have.
    last_form = BUTTONS_LOST - 1 if row.copy and row.ts is None else BUTTONS_LOST
    if row.refusals < last_form:
        outbox.update(tx, row, refusals=row.refusals + 1, parts=0)
        if row.kind == "card" and row.refusals + 1 == BUTTONS_LOST:
            recovery.withdraw(tx, policy, run, row.subject, f"Slack refused to show this card ({cause}).")
    elif row.ts and row.kind != "status":
        recovery.post_again(tx, run, row, whole_thread=False)
    elif row.ts:
        outbox.sent(tx, row)  # A status that has fallen behind still holds the thread.
    else:
        recovery.abandon(tx, policy, run, row, cause)
