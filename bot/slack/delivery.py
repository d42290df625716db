"""The job "deliver": bring one lane's messages up to date, drawing each from the state of that moment."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bot.approvals.people import is_user_id
from bot.approvals.rules import Policy
from bot.forms import Undrawable
from bot.literal import visible
from bot.metrics import DELIVERY_FAILURES
from bot.slack import cards, home, reach, thread
from bot.slack.api import BAD_CONTENT, CANNOT_POST, CANNOT_UPDATE, SlackError
from bot.slack.connection import Installation, Slack
from bot.slack.post import BUTTONS_LOST, Post, line, simplify
from bot.slack.text import shorten
from storage import calls, outbox, requests, runs
from storage.errors import Unavailable
from storage.jobs import backoff
from storage.log import log
from storage.outbox import OutboxRow
from storage.runs import RunRow
from storage.transaction import Tx

_MOST_WHISPER_FAILURES = 5


@dataclass(frozen=True)
class _Letter:
    row: OutboxRow
    posts: list[Post]
    channel: str
    thread: str | None


def deliver(slack: Slack, key: str) -> datetime | None:
    """A failure postpones its own row and no other. Returns when the next postponed row is due."""
    workspace, _, lane = key.partition("/")
    database = slack.engine.database
    with database.transaction(write=False) as tx:
        rows = outbox.unsent(tx, workspace, lane)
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
    with slack.engine.database.transaction(write=False) as tx:
        letter = _address(tx, installation, slack, listed)
    if letter is None:
        return
    if letter.row.kind == "whisper":
        _whisper(slack, letter.row)
    elif letter.row.kind == "home":
        home.publish(slack, letter.row, installation)
    elif letter.row.kind == "copies":
        reach.send_copies(slack, letter.row, letter.channel)
    else:
        _show(slack, letter)


def _address(tx: Tx, installation: Installation, slack: Slack, listed: OutboxRow) -> _Letter | None:
    # The row is read before the state that it shows, so its version is never newer than the drawing.
    row = outbox.find(tx, listed.id)
    if row is None or row.due is None or row.lane != listed.lane:
        return None
    if row.run_id is None:
        return _Letter(row, [], row.lane, None)
    run = runs.get(tx, row.run_id)
    channel, in_thread = row.lane, None
    if not row.copy and (row.kind != "status" or run.thread):
        if row.kind != "status" and reach.status_row(tx, run.id).ts is None:
            return None  # It follows the status message, which is earlier in this lane and still due.
        channel, in_thread = (run.conversation or "").split("/")
    posts = simplify(_draw(tx, installation, slack, row, run), row.refusals)
    return _Letter(row, posts[-1:] if row.kind == "status" else posts, channel, in_thread)


def _draw(tx: Tx, installation: Installation, slack: Slack, row: OutboxRow, run: RunRow) -> list[Post]:
    match row.kind:
        case "status":
            return thread.status(run, installation.bot_user, reader=row.lane)
        case "card":
            request = requests.get(tx, row.subject)
            call = calls.get(tx, request.call_id)
            copy = is_user_id(row.lane) and row.lane != run.channel
            return cards.draw(cards.Card(run, call, request, slack.engine.policy.groups), reader=row.lane, copy=copy)
        case "result":
            return thread.result(run)
        case "failure":
            return thread.failure(run, row.subject, row.body)
        case "call":
            return thread.late_call(calls.get(tx, row.subject), row.body)
        case "said":
            return thread.said(row.body)
        case "note":
            return [line(row.body)]
    return []


def _show(slack: Slack, letter: _Letter) -> None:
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
    engine.insist(lambda tx: _shown(tx, slack, row, changes))


def _shown(tx: Tx, slack: Slack, row: OutboxRow, changes: dict[str, Any]) -> None:
    run = runs.lock(tx, row.run_id or "")
    if run is None:
        return
    outbox.sent(tx, row, **changes)
    if row.kind == "status" and "ts" in changes and not run.thread:
        runs.update(tx, run, conversation=f"{changes['channel']}/{changes['ts']}")
    if row.kind in ("status", "card") and changes["drawn"] != row.drawn:
        home.refresh(tx, slack, run, requests.find(tx, row.subject))


def _post(slack: Slack, letter: _Letter, post: Post) -> dict[str, Any]:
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
    post = Post(row.body["text"], row.body.get("blocks") or line(row.body["text"]).blocks)
    where = {"channel": row.body["channel"], "thread_ts": row.body["thread"], "user": row.lane}
    try:
        shown = where["channel"] and slack.api.call(row.workspace, "chat.postEphemeral", **where, **post.arguments())
    except SlackError as error:
        if error.code not in CANNOT_POST:
            raise
        shown = None
    if not shown:
        _post(slack, _Letter(row, [], row.lane, None), post)
    slack.engine.insist(lambda tx: outbox.remove(tx, row))


def _report_form(slack: Slack, row: OutboxRow, error: Undrawable) -> None:
    with slack.engine.database.transaction() as tx:
        if run := runs.lock(tx, row.run_id or ""):
            problem = shorten(visible(f"Slack cannot show this form. {error}"), 500)
            reach.withdraw(tx, slack.engine.policy, run, row.subject, problem)


def _recover(slack: Slack, failed: OutboxRow, error: SlackError) -> datetime | None:
    """Decide what a failure means for its row. Returns when to look at the lane again."""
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
            reach.move_or_abandon(tx, policy, run, row, error.code)
            return None
        elif error.code in CANNOT_UPDATE or error.code == "thread_not_found":
            reach.post_again(tx, run, row, whole_thread=row.kind == "status" or error.code == "thread_not_found")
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
            reach.withdraw(tx, policy, run, row.subject, f"Slack refused to show this card ({cause}).")
    elif row.ts and row.kind != "status":
        reach.post_again(tx, run, row, whole_thread=False)
    elif row.ts:
        outbox.sent(tx, row)  # A status that has fallen behind still holds the thread.
    else:
        reach.abandon(tx, policy, run, row, cause)
