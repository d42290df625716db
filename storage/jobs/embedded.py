"""The queue for SQLite: a table, and threads in the one server process."""

import threading
import time
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING

from sqlalchemy import bindparam, func, select
from sqlalchemy.dialects.sqlite import insert

from storage.errors import Unavailable
from storage.jobs import Handler, Handlers, perform
from storage.log import log
from storage.schema import jobs
from storage.transaction import Job, Tx

if TYPE_CHECKING:
    from storage.database import Database

POLL_SECONDS = 0.5
"""For jobs that fall due, or that another process enqueues. This process's own commits wake the queue at once."""


_new = insert(jobs)
# Wake-ups merge. The version tells a job that finishes whether it was asked for again while it ran.
_ENQUEUE = _new.on_conflict_do_update(
    index_elements=["kind", "key"], set_={"due": func.min(jobs.c.due, _new.excluded.due), "version": jobs.c.version + 1}
)
_DUE = (
    select(jobs.c.key, jobs.c.workspace, jobs.c.version, jobs.c.failures)
    .where(jobs.c.kind == bindparam("kind"), jobs.c.due <= bindparam("now"))
    .order_by(jobs.c.due)
    .limit(bindparam("most"))
)
_SAME = (jobs.c.kind == bindparam("_kind")) & (jobs.c.key == bindparam("_key")) & (jobs.c.version == bindparam("seen"))
_FINISH = jobs.delete().where(_SAME)
_POSTPONE = jobs.update().where(_SAME)


class EmbeddedQueue:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._kinds_to_check: set[str] = set()
        self._stopped = False
        self._handlers: Handlers = {}
        self._running: dict[str, set[str]] = {}
        self._tasks: SimpleQueue[partial[None] | None] = SimpleQueue()
        self._threads = 0
        self._dispatcher: threading.Thread | None = None

    def enqueue(self, tx: Tx) -> None:
        tx.execute(
            _ENQUEUE, [{**job._asdict(), "due": due, "version": 0, "failures": 0} for job, due in tx.jobs.items()]
        )

    def committed(self, tx: Tx) -> None:
        self._check({job.kind for job in tx.jobs})

    def clock_moved(self, database: "Database") -> None:
        self._check(set(self._handlers))

    def start(self, database: "Database", handlers: Handlers) -> None:
        self._handlers = handlers
        self._running = {kind: set() for kind in handlers}
        self._dispatcher = threading.Thread(target=self._dispatch, args=[database], name="sayso-jobs", daemon=True)
        self._dispatcher.start()

    def stop(self, grace: float) -> bool:
        """Start no more jobs, and wait for those that should finish. False if some were still running at the end."""
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        if self._dispatcher:
            self._dispatcher.join()
        waited_for = [self._running[kind] for kind, handler in self._handlers.items() if handler.finish_on_stop]
        with self._changed:
            finished = self._changed.wait_for(lambda: not any(waited_for), grace)
        for _ in range(self._threads):
            self._tasks.put(None)
        return finished

    def _check(self, kinds: set[str]) -> None:
        with self._changed:
            self._kinds_to_check |= kinds
            self._changed.notify_all()

    def _dispatch(self, database: "Database") -> None:
        next_poll = 0.0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopped or self._kinds_to_check, next_poll - time.monotonic())
                if self._stopped:
                    return
                kinds, self._kinds_to_check = self._kinds_to_check, set()
            if time.monotonic() >= next_poll:
                kinds, next_poll = set(self._handlers), time.monotonic() + POLL_SECONDS
            try:
                for kind in self._handlers.keys() & kinds:
                    self._start_due(database, kind)
            except Unavailable as error:
                log.warning("database.waiting", cause=str(error))
            except Exception:
                log.exception("queue.failed")

    def _start_due(self, database: "Database", kind: str) -> None:
        handler = self._handlers[kind]
        with self._changed:
            # Taken before the rows are read: a job that finishes in between must not be started from its old row.
            busy = set(self._running[kind])
        if len(busy) >= handler.concurrency:
            return
        with database.transaction(write=False) as tx:
            rows = tx.execute(_DUE, {"kind": kind, "now": tx.now, "most": handler.concurrency}).fetchall()
        for key, workspace, version, failures in [row for row in rows if row.key not in busy][
            : handler.concurrency - len(busy)
        ]:
            with self._changed:
                self._running[kind].add(key)
                if self._threads < sum(map(len, self._running.values())):
                    # Daemon threads: a tool that hangs must not keep the process from exiting.
                    threading.Thread(target=self._work, name="sayso-job", daemon=True).start()
                    self._threads += 1
            self._tasks.put(partial(self._run, database, handler, Job(kind, key, workspace), version, failures))

    def _work(self) -> None:
        while task := self._tasks.get():
            task()

    def _run(self, database: "Database", handler: Handler, job: Job, version: int, failures: int) -> None:
        try:
            due, failures = perform(handler, job, failures, database.clock)
            same = {"_kind": job.kind, "_key": job.key, "seen": version}
            outcome = (_POSTPONE, {**same, "due": due, "failures": failures}) if due else (_FINISH, same)
            database.insist(lambda tx: tx.execute(*outcome), seconds=None)
        except Unavailable:
            pass  # Closed meanwhile. The row is still there for the next start.
        finally:
            with self._changed:
                self._running[job.kind].discard(job.key)
            self._check({job.kind})
