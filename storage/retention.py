"""The job "tidy": removing what is no longer needed. The audit log is never touched."""

from datetime import datetime, timedelta

from sqlalchemy import exists, select

from storage.db.database import Database
from storage.db.transaction import Job, Tx
from storage.schema import calls, idempotency, messages, outbox, receipts, requests, runs

JOB = Job("tidy", "all", "*")

_EVERY = timedelta(hours=1)
_BATCH = 200
_RECEIPTS_KEPT = timedelta(days=3)  # Slack repeats an event for a day at most.
_IDEMPOTENCY_KEPT = timedelta(days=3)  # docs/api.md promises this.


def tidy(database: Database, retention: timedelta | None) -> datetime:
    """One short transaction at a time, so that clicks are not kept waiting. Returns when to go on."""
    with database.transaction() as tx:
        tx.execute(receipts.delete().where(receipts.c.at < tx.now - _RECEIPTS_KEPT))
        tx.execute(idempotency.delete().where(idempotency.c.at < tx.now - _IDEMPOTENCY_KEPT))
        more = retention is not None and _remove_transcripts(tx, tx.now - retention) > 0
        return tx.now if more else tx.now + _EVERY


def _remove_transcripts(tx: Tx, before: datetime) -> int:
    """The run's own row stays, without its words: who asked which agent when, and how it ended."""
    later = runs.alias()
    old = tx.execute(
        select(runs.c.id, runs.c.workspace)
        .where(runs.c.ended_at < before, runs.c.removed_at.is_(None), runs.c.top.is_(None))
        .where(~exists().where(calls.c.run_id == runs.c.id, calls.c.state != "done"))
        .where(~exists().where(outbox.c.run_id == runs.c.id, outbox.c.due.is_not(None)))
        # A conversation goes as a whole, from its end: later runs are sent the transcripts of earlier ones.
        .where(~exists().where(later.c.id == runs.c.next, later.c.previous.is_not(None), later.c.removed_at.is_(None)))
        .limit(_BATCH)
        .with_for_update(skip_locked=True)
    ).all()
    ids = [id for id, _ in old]
    ids += tx.execute(select(runs.c.id).where(runs.c.top.in_(ids))).scalars()
    for table in (outbox, requests, calls, messages):
        tx.execute(table.delete().where(table.c.run_id.in_(ids)))
    tx.execute(
        runs.update()
        .where(runs.c.id.in_(ids))
        .values(task="", text=None, error=None, pending_messages=None, removed_at=tx.now)
    )
    for id, workspace in old:
        tx.audit(workspace, "run.transcript_removed", run=id)
    return len(ids)
