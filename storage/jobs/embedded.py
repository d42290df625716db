"""The queue for SQLite: a table. Which jobs are running is known only to the one server process."""

import secrets
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam, func, select
from sqlalchemy.dialects.sqlite import insert

from storage.db.prepared import Prepared
from storage.db.transaction import Job, OpenTransaction, Tx
from storage.jobs import TakenJob
from storage.schema import jobs

_new = insert(jobs)
# Wake-ups merge. The version tells a job that finishes whether it was asked for again while it ran.
_merged = {"due": func.min(jobs.c.due, _new.excluded.due), "version": jobs.c.version + 1}
_ENQUEUE = Prepared(_new.on_conflict_do_update(index_elements=["kind", "key"], set_=_merged))
_IS_DUE = (jobs.c.kind == bindparam("kind")) & (jobs.c.due <= bindparam("now"))
_OLDEST = Prepared(select(jobs).where(_IS_DUE).order_by(jobs.c.due).limit(bindparam("most")))
_NAMED = (jobs.c.kind == bindparam("_kind")) & (jobs.c.key == bindparam("_key"))
_UNCHANGED = _NAMED & (jobs.c.version == bindparam("seen"))
_DROP = Prepared(jobs.delete().where(_NAMED))
_FINISH = Prepared(jobs.delete().where(_UNCHANGED))
_POSTPONE = Prepared(jobs.update().where(_UNCHANGED))


class EmbeddedQueue:
    """A `Queue` in the `jobs` table."""

    def __init__(self, transaction: OpenTransaction) -> None:
        self._transaction = transaction

    def enqueue(self, tx: Tx) -> None:
        for job, due in tx.jobs.items():
            # The first version is random, so that a job which was dropped while it ran leaves a new row alone.
            _ENQUEUE(tx, {**job._asdict(), "due": due, "version": secrets.randbits(30), "failures": 0})

    def drop(self, tx: Tx) -> None:
        for job in tx.dropped_jobs:
            _DROP(tx, {"_kind": job.kind, "_key": job.key})

    def take(self, room: Mapping[str, int], running: Collection[TakenJob]) -> list[TakenJob]:
        with self._transaction(write=False) as tx:
            return [
                TakenJob(Job(kind, row["key"], row["workspace"]), row["failures"], row["version"])
                for kind, most in room.items()
                for row in _startable(tx, kind, most, running)
            ]

    def finish(self, tx: Tx, taken: TakenJob, due: datetime | None, failures: int) -> None:
        as_taken = {"_kind": taken.job.kind, "_key": taken.job.key, "seen": taken.version}
        if due:
            _POSTPONE(tx, {**as_taken, "due": due, "failures": failures})
        else:
            _FINISH(tx, as_taken)

    def lag(self, tx: Tx, kind: str, running: Collection[TakenJob]) -> timedelta:
        oldest = _startable(tx, kind, 1, running)
        return tx.now - oldest[0]["due"] if oldest else timedelta(0)

    def clock_moved(self, tx: Tx, by: timedelta) -> None:
        """Nothing to do: jobs here fall due by the transaction's clock."""


def _startable(tx: Tx, kind: str, most: int, running: Collection[TakenJob]) -> list[dict[str, Any]]:
    """The rows of the jobs that are due and not running, oldest first."""
    if most <= 0:
        return []
    busy = {taken.job.key for taken in running if taken.job.kind == kind}
    due = _OLDEST(tx, {"kind": kind, "now": tx.now, "most": most + len(busy)})
    return [row for row in due if row["key"] not in busy][:most]


def all_jobs(tx: Tx) -> dict[Job, datetime]:
    """Every job in the queue, with the time when it is due."""
    return {Job(row.kind, row.key, row.workspace): row.due for row in tx.execute(select(jobs))}
