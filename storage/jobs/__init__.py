"""Jobs: enqueued by `Tx.enqueue` in the transaction that causes them, and run one at a time for each kind and key."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple, Protocol

import structlog

from storage.db.transaction import Clock, Job, Tx
from storage.errors import Unavailable
from storage.log import log

if TYPE_CHECKING:
    from storage.db.database import Database

MOST_FAILURES = 5


@dataclass(frozen=True)
class Handler:
    run: Callable[[str], datetime | None]
    """Does what is due for a key, and says when to come back, if at all. Running it twice is safe."""
    concurrency: int
    give_up: Callable[[str, str], None] | None = None
    """Told the key and the cause once the job has failed too often. Without it, the job is tried for ever."""
    finish_on_stop: bool = True
    """False where abandoning a job half-way loses nothing."""


Handlers = Mapping[str, Handler]


class Taken(NamedTuple):
    job: Job
    failures: int
    ticket: tuple[int, ...]
    """The queue's own note of which hand-out this is."""


class Queue(Protocol):
    def enqueue(self, tx: Tx) -> None:
        """Store `tx.jobs`, as part of that transaction."""

    def take(self, database: "Database", room: Mapping[str, int], running: Collection[Taken]) -> list[Taken]:
        """Due jobs, up to the room for each kind, and none whose key is at work anywhere."""

    def finish(self, tx: Tx, taken: Taken, due: datetime | None, failures: int) -> None:
        """Be done with a job, or have it come back when `due`."""

    def lag(self, tx: Tx, kind: str, running: Collection[Taken]) -> timedelta:
        """How long the oldest job that could start has been due."""

    def clock_moved(self, tx: Tx, by: timedelta) -> None:
        """A test has put the clock forward."""


def backoff(failures: int) -> timedelta:
    return timedelta(seconds=min(2 ** min(failures - 1, 10), 60))


def perform(handler: Handler, job: Job, failures: int, clock: Clock) -> tuple[datetime | None, int]:
    """Run a job once. Returns when it is next due, if ever, and its count of failures in a row."""
    with structlog.contextvars.bound_contextvars(job=job.kind, key=job.key):
        try:
            try:
                return handler.run(job.key), 0
            except Unavailable:
                raise
            except Exception as error:
                failures += 1
                log.exception("job.failed", failures=failures)
                if handler.give_up and failures >= MOST_FAILURES:
                    handler.give_up(job.key, type(error).__name__)
                    return None, 0
        except Unavailable as error:
            # An outage is not the job's fault, so it never counts towards giving up.
            log.warning("database.waiting", cause=str(error))
            return clock() + backoff(1), failures
        except Exception:
            log.exception("job.cannot_give_up")
        return clock() + backoff(failures), failures
