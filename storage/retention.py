"""The job "tidy": removing what is no longer needed. The audit log is never touched."""

from datetime import datetime, timedelta

from sqlalchemy import exists, literal_column, select

from storage import schema
from storage.db.database import Database
from storage.db.transaction import Job, Tx
from storage.schema import calls, idempotency, messages, outbox, questions, receipts, requests, runs
from storage.tables import budgets, files, gateway_calls, outbox_bodies, sign_ins

JOB = Job("tidy", "all", "*")

_EVERY = timedelta(hours=1)
_BATCH = 200
_RECEIPTS_KEPT = timedelta(days=3)  # Slack repeats an event for a day at most.
_IDEMPOTENCY_KEPT = timedelta(days=3)  # docs/reference/api.md promises this.
_UNUSED_FILES_KEPT = 2 * files.UPLOAD_LIFE


def tidy(database: Database, retention: timedelta | None) -> datetime:
    """Remove one batch of old rows, and return when to go on. Batches are short, so that clicks are not held up."""
    with database.transaction() as tx:
        tx.execute(receipts.delete().where(receipts.c.at < tx.now - _RECEIPTS_KEPT))
        tx.execute(idempotency.delete().where(idempotency.c.at < tx.now - _IDEMPOTENCY_KEPT))
        files.remove(tx, schema.files.c.run_id.is_(None) & (schema.files.c.created_at < tx.now - _UNUSED_FILES_KEPT))
        sign_ins.remove_expired(tx)
        gateway_calls.tidy(tx)
        removed = 0 if retention is None else _remove_transcripts(tx, tx.now - retention)
    with database.transaction() as tx:
        more_shares = budgets.tidy(tx, _BATCH)
        return tx.now if removed or more_shares else tx.now + _EVERY


def _remove_transcripts(tx: Tx, before: datetime) -> int:
    """Remove the transcripts of a batch of runs that ended before this time, and return how many.

    The run's own row stays, without its words: who asked which agent when, and how it ended.
    """
    later = runs.alias()
    has_unfinished_call = exists().where(calls.c.run_id == runs.c.id, calls.c.state != "done")
    has_unsent_message = exists().where(outbox.c.run_id == runs.c.id, outbox.c.due.is_not(None))
    # A conversation goes as a whole, from its end: later runs are sent the transcripts of earlier ones.
    has_follow_up = exists().where(
        later.c.id == runs.c.next, later.c.previous.is_not(None), later.c.removed_at.is_(None)
    )
    old = tx.execute(
        select(runs.c.id, runs.c.workspace)
        .where(runs.c.ended_at < before, runs.c.removed_at.is_(None), runs.c.top.is_(None))
        .where(~has_unfinished_call, ~has_unsent_message, ~has_follow_up)
        .limit(_BATCH)
        .with_for_update(skip_locked=True)
    ).all()
    ids = [id for id, _ in old]
    ids += tx.execute(select(runs.c.id).where(runs.c.top.in_(ids))).scalars()
    for table in (outbox, questions, requests, calls, messages):
        tx.execute(table.delete().where(table.c.run_id.in_(ids)))
    files.remove(tx, schema.files.c.run_id.in_(ids))
    _forget_homes_showing(tx, ids)
    tx.execute(
        runs.update()
        .where(runs.c.id.in_(ids))
        .values(task="", task_for_model=None, text=None, error=None, removed_at=tx.now)
        .values(pending_messages=None, attachments=None, earlier_thread=None, failed_turns=None)
    )
    for id, workspace in old:
        tx.audit(workspace, "run.transcript_removed", run=id)
    return len(ids)


def _forget_homes_showing(tx: Tx, run_ids: list[str]) -> None:
    """Remove each Home that holds the drawing of a card of these runs. It is drawn afresh when it is next opened."""
    if not run_ids:
        return
    for id, stored in tx.execute(
        select(outbox.c.id, outbox.c.body).where(outbox.c.kind == literal_column("'home'"))
    ).all():
        visit = outbox_bodies.read("home", stored)
        page = visit.page if isinstance(visit, outbox_bodies.HomeVisit) else None
        if page and any(card.run in run_ids for card in page.cards):
            tx.execute(outbox.delete().where(outbox.c.id == id))
