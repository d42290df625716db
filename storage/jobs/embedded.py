"""The queue for SQLite: a table. Which jobs are running is known only to the one server process."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from sqlalchemy import bindparam, func, select
from sqlalchemy.dialects.sqlite import insert

from storage.db.prepared import Prepared
from storage.db.transaction import Job, Tx
from storage.jobs import Taken
from storage.schema import jobs

if TYPE_CHECKING:
    from storage.db.database import Database

_new = insert(jobs)
# Wake-ups merge. The version tells a job that finishes whether it was asked for again while it ran.
_merged = {"due": func.min(jobs.c.due, _new.excluded.due), "version": jobs.c.version + 1}
_ENQUEUE = Prepared(_new.on_conflict_do_update(index_elements=["kind", "key"], set_=_merged))
_IS_DUE = (jobs.c.kind == bindparam("kind")) & (jobs.c.due <= bindparam("now"))
_OLDEST = Prepared(select(jobs).where(_IS_DUE).order_by(jobs.c.due).limit(bindparam("most")))
_SAME = (jobs.c.kind == bindparam("_kind")) & (jobs.c.key == bindparam("_key")) & (jobs.c.version == bindparam("seen"))
_FINISH = Prepared(jobs.delete().where(_SAME))
_POSTPONE = Prepared(jobs.update().where(_SAME))


class EmbeddedQueue:
    def enqueue(self, tx: Tx) -> None:
        for job, due in tx.jobs.items():
            _ENQUEUE(tx, {**job._asdict(), "due": due, "version": 0, "failures": 0})

    def take(self, database: "Database", room: Mapping[str, int], running: Collection[Taken]) -> list[Taken]:
        with database.transaction(write=False) as tx:
            return [taken for kind in room for taken, _ in _waiting(tx, kind, room[kind], running)]

    def finish(self, tx: Tx, taken: Taken, due: datetime | None, failures: int) -> None:
        same = {"_kind": taken.job.kind, "_key": taken.job.key, "seen": taken.ticket[0]}
        _POSTPONE(tx, {**same, "due": due, "failures": failures}) if due else _FINISH(tx, same)

    def lag(self, tx: Tx, kind: str, running: Collection[Taken]) -> timedelta:
        return next((tx.now - due for _, due in _waiting(tx, kind, 1, running)), timedelta(0))

    def clock_moved(self, tx: Tx, by: timedelta) -> None:
        """Jobs here fall due by the database object's clock, so there is nothing to adjust."""


def _waiting(tx: Tx, kind: str, most: int, running: Collection[Taken]) -> list[tuple[Taken, datetime]]:
    if most <= 0:
        return []
    busy = {taken.job.key for taken in running if taken.job.kind == kind}
    return [
        (Taken(Job(kind, row["key"], row["workspace"]), row["failures"], (row["version"],)), row["due"])
        for row in _OLDEST(tx, {"kind": kind, "now": tx.now, "most": most + len(busy)})
        if row["key"] not in busy
    ][:most]


def everything(tx: Tx) -> dict[Job, datetime]:
    return {Job(row.kind, row.key, row.workspace): row.due for row in tx.execute(select(jobs))}
