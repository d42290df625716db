"""When a run's status message appears, and when it is drawn again. Hold the run's lock, except for the job.

A run that was asked for by a message already has a thread. So its status is held back until a card opens or the run
is slow, and Slack's own "is thinking" stands in for it. Any other run needs its status at once, to hang a thread from.
"""

from datetime import datetime, timedelta

from storage.db.database import Database
from storage.db.transaction import Tx
from storage.tables import outbox, runs
from storage.tables.outbox_bodies import HeldBack
from storage.tables.runs import RunRow

SLOW = timedelta(seconds=15)
"""How long a run may go without a status, and then how often that is brought up to date while the run works."""
_AFTER_AN_ANSWER = timedelta(seconds=5)
"""Many runs end this soon after their card is answered, which saves the edit in between."""


def begin(tx: Tx, run: RunRow) -> None:
    """Give a new run its status."""
    outbox.show(tx, run, "status", body=HeldBack() if run.thread else None)
    _watch(tx, run)


def retried(tx: Tx, run: RunRow) -> None:
    outbox.redraw(tx, run, "status")
    _watch(tx, run)


def parked(tx: Tx, run: RunRow) -> None:
    """Have the status say whom the run waits for."""
    outbox.redraw(tx, run, "status")
    _stop_looking(tx, run)


def resumed(tx: Tx, run: RunRow) -> None:
    """Have the status say that the run no longer waits. In a thread that can wait a little, since the card says it."""
    if run.thread:
        _look_again(tx, run, _AFTER_AN_ANSWER)
    else:
        outbox.redraw(tx, run, "status")
        _look_again(tx, run, SLOW)


def ended(tx: Tx, run: RunRow) -> None:
    """Have the status say how the run ended. A cancelled run has no last reply that could say it instead."""
    if run.state == "cancelled":
        requester_knows_all = run.cancelled_by == run.requester and not run.tally
        if not requester_knows_all:
            reveal(tx, run)
        stop_thinking(tx, run)
    outbox.redraw(tx, run, "status")
    _stop_looking(tx, run)


def reveal(tx: Tx, run: RunRow) -> None:
    """Have the status posted, if it was held back."""
    if is_held_back(tx, run):
        row = outbox.status_message(tx, run.id)
        outbox.update(tx, row, body=None)
        outbox.touch(tx, row)


def stop_thinking(tx: Tx, run: RunRow) -> None:
    """Have "is thinking" taken down, where no reply will do that."""
    if is_held_back(tx, run):
        runs.schedule(tx, run, "stop_thinking", f"{run.workspace}/{run.conversation}")


def is_held_back(tx: Tx, run: RunRow) -> bool:
    """Whether the run does without a status so far."""
    return bool(run.thread) and any(row.held_back for row in outbox.about(tx, run.id, "status"))


def show_progress(database: Database, run_id: str) -> datetime | None:
    """The job "show_progress": have a slow run's status say what it is doing. It ends once the run waits or is over."""
    with database.transaction() as tx:
        run = runs.lock(tx, run_id)
        if run is None or not run.live or run.state == "pending":
            return None
        reveal(tx, run)
        outbox.redraw(tx, run, "status")
        return tx.now + SLOW


def _watch(tx: Tx, run: RunRow) -> None:
    if is_held_back(tx, run):
        runs.schedule(tx, run, "show_thinking", run.id)
    _look_again(tx, run, SLOW)


def _look_again(tx: Tx, run: RunRow, after: timedelta) -> None:
    if run.channel and run.has_model:
        runs.schedule(tx, run, "show_progress", run.id, tx.now + after)


def _stop_looking(tx: Tx, run: RunRow) -> None:
    if run.channel and run.has_model:
        runs.unschedule(tx, run, "show_progress", run.id)
