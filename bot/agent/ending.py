"""Stopping a run early, and starting it again after an error. Hold the run's lock."""

from typing import Any

from bot.agent import subagents
from bot.approvals.close import withdraw
from bot.runs import progress, status
from storage.db.transaction import Tx
from storage.states import RunState
from storage.tables import calls, outbox, requests, runs
from storage.tables.outbox_bodies import RunFailure
from storage.tables.runs import RunRow


def cancel(tx: Tx, run: RunRow, by: str) -> None:
    _stop(tx, run, "cancelled", by=by, cancelled_by=by)


def fail(tx: Tx, run: RunRow, error: str, **changes: Any) -> None:
    _stop(tx, run, "error", error=error, **changes)
    outbox.show(tx, run, "failure", str(run.epoch), RunFailure(error))


def retry(tx: Tx, run: RunRow, by: str) -> RunRow:
    """Ask the model again. Every call keeps the result that it has, so no tool is repeated."""
    outbox.redraw(tx, run, "failure", str(run.epoch))
    status.retried(tx, run)
    runs.schedule(tx, run, "turn", run.id)
    for call in calls.unfinished(tx, run.id):
        runs.schedule(tx, run, "call", call.id)  # Its job may be the one that gave up.
    return runs.move(tx, run, "queued", by=by, error=None, tally=None, epoch=run.epoch + 1, retried_at=tx.now)


def _stop(tx: Tx, run: RunRow, state: RunState, **changes: Any) -> None:
    """Close the cards and whatever has not started. A tool that has started finishes, and its result is shown."""
    run = runs.move(tx, run, state, worker=None, **changes)
    for child in runs.live_children(tx, run):
        runs.move(tx, child, "cancelled")
    for row in requests.still_open(tx, run.id):
        withdraw(tx, run, row)
    for call in calls.unfinished(tx, run.id):
        if call.state == "ready":
            progress.refuse(tx, run, call, "cancelled", "Not run: the run was stopped first.")
    subagents.end_all(tx, run)
    progress.record_tally(tx, run)
