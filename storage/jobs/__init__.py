"""Jobs: enqueued by `Tx.enqueue` in the transaction that causes them, and run one at a time for each kind and key."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

import structlog

from storage.errors import Unavailable
from storage.log import log
from storage.transaction import Clock, Job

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
