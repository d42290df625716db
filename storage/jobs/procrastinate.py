"""The queue for PostgreSQL: Procrastinate's tables and SQL functions, called inside our own transactions.

Its Python worker is not used. That stops its heartbeat while it drains, so a slow tool would be taken over during
every deploy; it exits when the database restarts; and it finishes a job without checking who holds it by then.
"""

import json
import time
from collections.abc import Callable, Collection, Mapping
from datetime import datetime, timedelta
from typing import Any

from psycopg.errors import UniqueViolation
from sqlalchemy import column, exc, text

from storage.db.heartbeat import GONE, Heartbeat
from storage.db.prepared import Prepared
from storage.db.transaction import Job, OpenTransaction, Tx
from storage.jobs import TakenJob
from storage.log import log

_SWEEP_SECONDS = 1

# Jobs with one lock run in order of priority, due or not. With the priority falling as the due time rises, tomorrow's
# job never holds up today's. The offset keeps it within an integer until 2095.
_DEFER = Prepared(
    text("""
    SELECT procrastinate_defer_jobs_v1(array_agg(ROW(
        kind, kind, (1800000000 - floor(extract(epoch FROM now()) + delay) - sign(delay))::integer, kind || '/' || key,
        NULL, jsonb_build_object('key', key, 'workspace', workspace, 'failures', failures),
        now() + make_interval(secs => delay)
    )::procrastinate_job_to_defer_v1))
    FROM jsonb_to_recordset(CAST(:jobs AS jsonb)) AS job(kind text, key text, workspace text, failures int, delay float)
""")
)
# The order is what makes PostgreSQL use the index of due times. Where its statistics are old, it would otherwise read
# every waiting job, once for each kind.
_WAITING = """
    FROM (
        SELECT lock, scheduled_at FROM procrastinate_jobs
        WHERE status = 'todo' AND queue_name = kind AND scheduled_at <= now() ORDER BY scheduled_at
    ) AS job
    WHERE NOT EXISTS (SELECT FROM procrastinate_jobs other WHERE other.lock = job.lock AND other.status = 'doing')
"""
# A fetch that finds nothing reads every future deadline, so first count, by an index, how many there are to find.
_FETCH = Prepared(
    text(f"""
    SELECT fetched.id, fetched.attempts, kind, fetched.args
    FROM unnest(CAST(:kinds AS text[]), CAST(:room AS integer[])) AS wanted(kind, room),
        generate_series(1, (SELECT count(*) FROM (SELECT DISTINCT lock {_WAITING} LIMIT room) AS due)) AS place,
        procrastinate_fetch_job_v2(ARRAY[kind]::varchar[], :worker + 0 * place) AS fetched
    WHERE fetched.id IS NOT NULL
""").columns(*map(column, ["id", "attempts", "kind", "args"]))
)
_REMOVE_WAITING = Prepared(
    text("""
    SELECT procrastinate_finish_job_v1(id, 'succeeded', true) FROM (
        SELECT id FROM procrastinate_jobs WHERE status = 'todo' AND lock = ANY(:locks) FOR UPDATE SKIP LOCKED
    ) AS waiting
""")
)
_FINISH = Prepared(
    text("""
    SELECT procrastinate_finish_job_v1(id, 'succeeded', true) FROM (
        SELECT id FROM procrastinate_jobs WHERE id = :id AND attempts = :attempts AND status = 'doing' FOR UPDATE
    ) AS still_ours
""")
)
# Our own jobs count as stalled if we are not running them: their fetch was committed, and its reply was lost.
_SWEEP = text(f"""
    SELECT lock, procrastinate_retry_job_v2(id, now(), NULL, NULL, NULL) FROM (
        SELECT job.id, lock FROM procrastinate_jobs job LEFT JOIN procrastinate_workers worker ON worker.id = worker_id
        WHERE status = 'doing' AND CASE
            WHEN worker_id = :worker THEN job.id <> ALL(CAST(:running AS bigint[]))
            ELSE worker.id IS NULL OR (:can_judge AND {GONE})
        END
        FOR UPDATE OF job SKIP LOCKED
    ) AS stalled
""")
_LAG = text(f"SELECT (SELECT now() - min(scheduled_at) {_WAITING}) FROM CAST(:kind AS text) AS kind")
_HASTEN = text("""
    UPDATE procrastinate_jobs SET scheduled_at = scheduled_at - :by, priority = priority + extract(epoch FROM :by)
    WHERE status = 'todo'
""")


class ProcrastinateQueue:
    """A `Queue` in Procrastinate's tables. `worker` gives this process's id there."""

    def __init__(self, transaction: OpenTransaction, worker: Callable[[], str], heartbeat: Heartbeat) -> None:
        self._transaction = transaction
        self._worker = worker
        self._heartbeat = heartbeat
        self._next_sweep = 0.0

    def enqueue(self, tx: Tx) -> None:
        _defer(tx, tx.jobs, failures=0)

    def drop(self, tx: Tx) -> None:
        _remove_waiting(tx, tx.dropped_jobs)

    def take(self, room: Mapping[str, int], running: Collection[TakenJob]) -> list[TakenJob]:
        worker = int(self._worker())
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + _SWEEP_SECONDS
            self._take_over_stalled(worker, running)
        try:
            with self._transaction() as tx:
                rows = _FETCH(tx, {"kinds": list(room), "room": list(room.values()), "worker": worker})
                found = [_taken(row) for row in rows]
                if found:
                    # A job about to run sees all that its twins were enqueued for, and says itself when to come back.
                    _remove_waiting(tx, [taken.job for taken in found])
        except exc.IntegrityError as error:
            if not isinstance(error.orig, UniqueViolation):
                raise
            return []  # Another replica took a job with the same lock at the same moment.
        return found

    def finish(self, tx: Tx, taken: TakenJob, due: datetime | None, failures: int) -> None:
        _FINISH(tx, {"id": taken.id, "attempts": taken.version})
        if due:
            _defer(tx, {taken.job: due}, failures)

    def lag(self, tx: Tx, kind: str, running: Collection[TakenJob]) -> timedelta:
        return tx.execute(_LAG, {"kind": kind}).scalar() or timedelta(0)

    def clock_moved(self, tx: Tx, by: timedelta) -> None:
        tx.execute(_HASTEN, {"by": by})

    def _take_over_stalled(self, worker: int, running: Collection[TakenJob]) -> None:
        """Put back in the queue the jobs that are marked as running, but that nobody is running."""
        ours = [taken.id for taken in running]
        with self._transaction() as tx:
            stalled = tx.execute(_SWEEP, {"worker": worker, "running": ours, "can_judge": self._heartbeat.can_judge()})
            for lock, _ in stalled:
                log.info("job.taken_over", job=lock)


def _taken(row: dict[str, Any]) -> TakenJob:
    args = row["args"]
    job = Job(row["kind"], args["key"], args["workspace"])
    return TakenJob(job, args["failures"], version=row["attempts"], id=row["id"])


def _remove_waiting(tx: Tx, jobs: Collection[Job]) -> None:
    _REMOVE_WAITING(tx, {"locks": [f"{job.kind}/{job.key}" for job in jobs]})


def _defer(tx: Tx, jobs: Mapping[Job, datetime], failures: int) -> None:
    """Add jobs to the queue. Their times are sent as delays, since PostgreSQL decides what is due by its own clock."""
    now = tx.now
    rows = [
        {**job._asdict(), "failures": failures, "delay": max((due - now).total_seconds(), 0)}
        for job, due in jobs.items()
    ]
    _DEFER(tx, {"jobs": json.dumps(rows)})
