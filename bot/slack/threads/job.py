"""The job "read_thread": page through a thread for a run's first turn, which waits for it.

It never waits for Slack to recover. Whatever goes wrong is said in the thread and to the model, and the run goes on.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, partial
from typing import Any

from bot.runs.engine import Engine
from bot.slack.api import SlackError, within
from bot.slack.blocks.text import escape
from bot.slack.connection import Slack
from bot.slack.manifest import lacks_scope
from bot.slack.threads.quote import ThreadMessage, keep_first_and_latest, quote
from storage.db.transaction import Tx
from storage.jobs import Handler
from storage.records import EarlierThread
from storage.tables import outbox, runs
from storage.tables.outbox_bodies import ThreadNote
from storage.tables.runs import RunRow

_AT_ONCE = 8
_PAGE_SIZE = 200
_MOST_PAGES = 25
_SECONDS_TO_READ = 20
_SECONDS_FOR_NAMES = 5


class _TooLong(Exception):
    """The thread has more pages than there is time to read."""


@dataclass(frozen=True)
class _Reading:
    quoted: str = ""
    messages: int = 0
    problem: str | None = None
    """Why some or all of the thread is missing, as plain sentences."""


def handler(slack: Slack) -> Handler:
    return Handler(partial(read_thread, slack), _AT_ONCE, partial(_give_up, slack.engine), finish_on_stop=False)


def read_thread(slack: Slack, run_id: str) -> None:
    with slack.engine.database.transaction(write=False) as tx:
        run = runs.get(tx, run_id)
    if run.live and run.earlier_thread and run.earlier_thread.is_awaited:
        reading = _read(slack, run, run.earlier_thread)
        slack.engine.retry_transaction(lambda tx: _record(tx, run_id, reading))


def _read(slack: Slack, run: RunRow, wanted: EarlierThread) -> _Reading:
    installation = slack.installation(run.workspace)
    # What Sayso said in this conversation is in its history already.
    own_user = installation.bot_user if installation and run.previous else None
    by_ts: dict[str, ThreadMessage] = {}
    problem = None
    try:
        for message in _fetch(slack, run.workspace, wanted):
            # Slack puts the thread's first message on every page, whatever range is asked for.
            is_in_range = Decimal(wanted.after or 0) < Decimal(message["ts"]) < Decimal(wanted.before)
            if is_in_range and (own_user is None or message.get("user") != own_user):
                by_ts[message["ts"]] = ThreadMessage.read(message, run.workspace)
    except _TooLong:
        problem = "It is too long to read to its end."
    except SlackError as error:
        problem = _explain(error)

    messages = [message for message in by_ts.values() if message.text]
    kept, by = keep_first_and_latest(messages), time.monotonic() + _SECONDS_FOR_NAMES

    @cache
    def name_of(user: str) -> str | None:
        return slack.directory.name_of(run.workspace, user, by) if time.monotonic() < by else None

    return _Reading(quote(kept, len(messages) - len(kept), name_of), len(kept), problem)


def _fetch(slack: Slack, workspace: str, wanted: EarlierThread) -> Iterator[dict[str, Any]]:
    """A thread's messages, oldest first. Raises SlackError or _TooLong after those that it could get."""
    cursor, by = None, time.monotonic() + _SECONDS_TO_READ
    for _ in range(_MOST_PAGES):
        page = slack.api.call(
            workspace,
            "conversations.replies",
            timeout=within(by),
            channel=wanted.channel,
            ts=wanted.ts,
            oldest=wanted.after,
            latest=wanted.before,
            limit=_PAGE_SIZE,
            cursor=cursor,
        )
        yield from page.get("messages") or ()
        if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
            return
        if time.monotonic() > by:
            break
    raise _TooLong


def _explain(error: SlackError) -> str:
    if error.code == "missing_scope":
        return lacks_scope(error.needed or "for this conversation's history")
    if error.code == "ratelimited":
        return "Slack limits how often threads are read. Mention me again in a minute, or paste what matters."
    return f"Slack did not send it ({error.code}). Paste what matters."


def _record(tx: Tx, run_id: str, reading: _Reading) -> None:
    """Store what was read, say what was not, and let the first turn begin."""
    run = runs.lock(tx, run_id)
    if not (run and run.live and run.earlier_thread and run.earlier_thread.is_awaited):
        return
    quoted = reading.quoted
    if reading.problem:
        how_much = "could read only the start of" if reading.messages else "could not read the earlier messages of"
        outbox.show(tx, run, "note", body=ThreadNote(escape(f"I {how_much} this thread. {reading.problem}")))
        quoted += f"\n\n[Sayso {how_much} this thread, and has told the requester why. Do not guess at the rest.]"
    read = replace(run.earlier_thread, quoted=quoted.strip(), messages=reading.messages, is_whole=not reading.problem)
    runs.update(tx, run, earlier_thread=read)
    tx.audit(run.workspace, "run.thread_read", run=run.id, messages=reading.messages, problem=reading.problem)
    runs.schedule(tx, run, "turn", run.id)


def _give_up(engine: Engine, run_id: str, cause: str) -> None:
    with engine.database.transaction() as tx:
        _record(tx, run_id, _Reading(problem=f"Sayso kept failing with {cause}. The server's log has the details."))
