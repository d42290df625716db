"""The threads that run jobs, whichever queue they come from."""

import threading
import time
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from queue import SimpleQueue
from typing import TYPE_CHECKING

from storage.db.transaction import Tx
from storage.errors import Unavailable
from storage.jobs import Handlers, Taken, perform
from storage.log import log

if TYPE_CHECKING:
    from storage.db.database import Database

POLL_SECONDS = 0.25
"""For jobs that fall due. A commit that enqueues one wakes the workers at once."""


class Workers:
    def __init__(self, database: "Database", handlers: Handlers) -> None:
        self._database, self._handlers = database, handlers
        self._changed = threading.Condition()
        self._awake = True
        self._stopped = False
        self._running: set[Taken] = set()
        self._tasks: SimpleQueue[Taken | None] = SimpleQueue()
        self._threads = 0
        self._dispatcher = threading.Thread(target=self._dispatch, name="sayso-jobs", daemon=True)

    def start(self) -> None:
        self._database.on_jobs = self.wake
        self._dispatcher.start()

    def wake(self) -> None:
        with self._changed:
            self._awake = True
            self._changed.notify_all()

    def lag(self, tx: Tx) -> dict[str, timedelta]:
        with self._changed:
            running = frozenset(self._running)
        return {kind: self._database.queue.lag(tx, kind, running) for kind in self._handlers}

    def stop(self, grace: float) -> bool:
        """Start no more jobs, and wait for those that should finish. False if some were still running at the end."""
        give_up = time.monotonic() + grace
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        if self._dispatcher.is_alive():
            self._dispatcher.join()
        with self._changed:
            finished = self._changed.wait_for(lambda: not any(self._must_finish()), give_up - time.monotonic())
        for _ in range(self._threads):
            self._tasks.put(None)
        return finished

    def _must_finish(self) -> Iterable[bool]:
        return (self._handlers[taken.job.kind].finish_on_stop for taken in self._running)

    def _dispatch(self) -> None:
        self._database.precedence.works_on_jobs()
        trouble = None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopped or self._awake, POLL_SECONDS)
                if self._stopped:
                    return
                # Copied before the queue is read: a job that finishes in between must not start from its old row.
                self._awake, running = False, frozenset(self._running)
            busy = Counter(taken.job.kind for taken in running)
            room = {kind: handler.concurrency - busy[kind] for kind, handler in self._handlers.items()}
            try:
                for taken in self._database.queue.take(self._database, room, running):
                    self._hand_out(taken)
                trouble = None
            except Exception as error:
                if trouble != str(error):
                    log.warning("queue.waiting", cause=str(error), exc_info=not isinstance(error, Unavailable))
                trouble = str(error)

    def _hand_out(self, taken: Taken) -> None:
        with self._changed:
            self._running.add(taken)
            if self._threads < len(self._running):
                # Daemon threads: a tool that hangs must not keep the process from exiting.
                threading.Thread(target=self._work, name="sayso-job", daemon=True).start()
                self._threads += 1
        self._tasks.put(taken)

    def _work(self) -> None:
        self._database.precedence.works_on_jobs()
        while taken := self._tasks.get():
            try:
                self._run(taken)
            except Unavailable:
                pass  # Closed meanwhile. The job is still in the queue, for the next server.
            except BaseException:
                log.exception("queue.failed", job=taken.job.kind, key=taken.job.key)
                time.sleep(POLL_SECONDS)
            with self._changed:
                self._running.discard(taken)
            self.wake()

    def _run(self, taken: Taken) -> None:
        database = self._database
        due, failures = perform(self._handlers[taken.job.kind], taken.job, taken.failures, database.clock)
        database.retry_transaction(lambda tx: database.queue.finish(tx, taken, due, failures), seconds=None)
