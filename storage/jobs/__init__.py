"""Jobs: enqueued by `Tx.enqueue` in the transaction that causes them, and run one at a time for each kind and key."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol

import structlog

from storage.db.transaction import Clock, Job, Tx
from storage.errors import Unavailable
from storage.log import log

MOST_FAILURES = 5


@dataclass(frozen=True)
class Handler:
    """How one kind of job is run."""

    run: Callable[[str], datetime | None]
    """Does what is due for a key, and says when to come back, if at all. Running it twice is safe."""
    concurrency: int
    give_up: Callable[[str, str], None] | None = None
    """Told the key and the cause once the job has failed too often. Without it, the job is tried for ever."""
    finish_on_stop: bool = True
    """False where abandoning a job half-way loses nothing."""
    is_urgent: bool = False
    """Whether it goes before other jobs when they wait for the database."""


Handlers = Mapping[str, Handler]


class TakenJob(NamedTuple):
    """A job that the queue has handed to this process."""

    job: Job
    failures: int
    """How many times in a row it has failed."""
    version: int
    """Of its row in the queue. If the row has changed by the time the job finishes, it is left alone."""
    id: int | None = None
    """Procrastinate's id for it. On SQLite, its kind and key name the row."""


class Comeback(NamedTuple):
    """What becomes of a job that has run."""

    due: datetime | None
    """When it runs again. None if it is finished."""
    failures: int


class Queue(Protocol):
    """Where jobs wait: a table on SQLite, Procrastinate on PostgreSQL."""

    def enqueue(self, tx: Tx) -> None:
        """Store `tx.jobs`, as part of that transaction."""

    def drop(self, tx: Tx) -> None:
        """Remove `tx.dropped_jobs`, as part of that transaction."""

    def take(self, room: Mapping[str, int], running: Collection[TakenJob]) -> list[TakenJob]:
        """Take due jobs, up to the room for each kind, and none whose key is at work anywhere."""

    def finish(self, tx: Tx, taken: TakenJob, due: datetime | None, failures: int) -> None:
        """Remove a job, or have it come back when `due`."""

    def lag(self, tx: Tx, kind: str, running: Collection[TakenJob]) -> timedelta:
        """How long the oldest job that could start has been due."""

    def clock_moved(self, tx: Tx, by: timedelta) -> None:
        """Bring jobs forward, since a test has put the clock forward."""


def backoff(failures: int) -> timedelta:
    """How long to wait after this many failures in a row: a second, doubling up to a minute."""
    return timedelta(seconds=min(2 ** min(failures - 1, 10), 60))


def perform(handler: Handler, job: Job, failures: int, clock: Clock) -> Comeback:
    """Run a job once. One that raises comes back later, until its handler gives it up."""
    with structlog.contextvars.bound_contextvars(job=job.kind, key=job.key):
        try:
            return Comeback(handler.run(job.key), failures=0)
        except Unavailable as outage:
            return _after_outage(outage, failures, clock)
        except Exception as error:
            log.exception("job.failed", failures=failures + 1)
            return _after_failure(handler, job, error, failures + 1, clock)


def _after_failure(handler: Handler, job: Job, error: Exception, failures: int, clock: Clock) -> Comeback:
    if handler.give_up and failures >= MOST_FAILURES:
        try:
            handler.give_up(job.key, type(error).__name__)
            return Comeback(due=None, failures=0)
        except Unavailable as outage:
            return _after_outage(outage, failures, clock)
        except Exception:
            log.exception("job.cannot_give_up")
    return Comeback(clock() + backoff(failures), failures)


def _after_outage(outage: Unavailable, failures: int, clock: Clock) -> Comeback:
    """Try again soon. An outage is not the job's fault, so it never counts towards giving up."""
    log.warning("database.waiting", cause=str(outage))
    return Comeback(clock() + backoff(1), failures)
