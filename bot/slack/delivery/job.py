"""The job "deliver": bring one destination's messages up to date, the most urgent first and at Slack's pace."""

from datetime import datetime, timedelta

from bot.forms import Undrawable
from bot.slack.api import SlackError
from bot.slack.connection import Slack
from bot.slack.delivery import recovery
from bot.slack.delivery.priorities import Priority, Waiting, in_order, method_of
from bot.slack.delivery.send import Progress, send
from storage.errors import Unavailable
from storage.tables import outbox
from storage.tables.outbox import OutboxRow

_LOOK_AGAIN_SECONDS = 0.1
"""Less than a call to Slack takes, so a card that arrives in a backlog waits only for the call that is under way."""
_ONE_CALL_SECONDS = 0.5


def deliver(slack: Slack, key: str) -> datetime | None:
    """Send a destination's due rows, and return when to come back for the rest.

    A failure postpones its own row and no other. A rate limit pauses every row that needs the same method.
    """
    workspace, _, destination = key.partition("/")
    database, clock = slack.engine.database, slack.engine.database.clock
    with database.transaction(write=False) as tx:
        rows = outbox.unsent(tx, workspace, destination)
        order_matters = len(rows) > 1 and any(row.ts is None for row in rows)
        threads = outbox.unsent_threads(tx, workspace, destination) if order_matters else {}
    now, started = clock(), database.monotonic()
    postponed = {row.id: row.due for row in rows if row.due and row.due > now}
    come_back = list(postponed.values())
    paused_threads = set()

    in_line = in_order([row for row in rows if row.id not in postponed], threads)
    for waiting in in_line:
        if waiting.thread in paused_threads:
            continue
        if turn := _later_turn(slack, waiting, started):
            left = turn - database.monotonic()
            come_back.append(clock() + timedelta(seconds=left))
            if waiting.priority == Priority.NEW_CARD and left < _ONE_CALL_SECONDS:
                break  # Any other call would still be under way when the card's turn came.
            if waiting.thread:
                paused_threads.add(waiting.thread)
            continue
        outcome = _send_or_recover(slack, waiting.row)
        if isinstance(outcome, datetime):
            come_back.append(outcome)
        is_stale = outcome != Progress.NONE and database.monotonic() - started > _LOOK_AGAIN_SECONDS
        # After the last there is nothing for a newcomer to overtake, and it has enqueued this job itself.
        if outcome == Progress.UNFINISHED or (is_stale and waiting is not in_line[-1]):
            return clock()
    return min(come_back, default=None)


def _later_turn(slack: Slack, waiting: Waiting, now: float) -> float | None:
    """When Slack's limits will let this row be sent, on the monotonic clock. None if they do now."""
    row, method = waiting.row, method_of(waiting.row)
    urgent = waiting.priority == Priority.NEW_CARD or row.kind == "whisper"
    turn = slack.pace.turn(row.workspace, method, row.destination, urgent=urgent) if method else None
    return turn if turn and turn > now else None


def _send_or_recover(slack: Slack, row: OutboxRow) -> Progress | datetime:
    """Send one row, and say how far that got or, after a failure, when to try again."""
    database = slack.engine.database
    started = database.monotonic()
    try:
        return send(slack, row)
    except SlackError as error:
        if error.until and error.method and error.method == method_of(row):
            recovery.note_failure(row, error)
            now = database.monotonic()
            until = now + (error.until - database.clock()).total_seconds()
            round_trip = min(now - started, _ONE_CALL_SECONDS)
            slack.pace.pause(row.workspace, error.method, row.destination, until, round_trip)
            return Progress.UNFINISHED
        retry_at = recovery.recover(slack.engine, row, error)
    except Unavailable:
        raise
    except Exception as fault:
        withdrawn = isinstance(fault, Undrawable) and recovery.withdraw_undrawable(slack.engine, row, fault)
        retry_at = None if withdrawn else recovery.after_fault(slack.engine, row, fault)
    return retry_at or Progress.DONE
