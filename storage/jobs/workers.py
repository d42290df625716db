"""The threads that run jobs, whichever queue they come from."""

import threading
import time
from collections import Counter
from datetime import timedelta
from functools import partial
from queue import SimpleQueue

from storage.db.database import Database
from storage.db.transaction import Tx
from storage.errors import Unavailable
from storage.jobs import Comeback, Handlers, TakenJob, perform
from storage.log import log

POLL_SECONDS = 0.25
"""For jobs that fall due. A commit that enqueues one wakes the workers at once."""
STALLED_SECONDS = 15
"""A queue that has not been read for this long is stalled, whatever the cause."""
FAULT_SECONDS = 3
"""How long a fault counts against the queue. Some of its statements run only once a second."""


class Workers:
    """One thread that takes due jobs from the queue, and as many as are needed to run them."""

    def __init__(self, database: Database, handlers: Handlers) -> None:
        self._database, self._handlers = database, handlers
        self._changed = threading.Condition()
        self._awake = True
        self._stopped = False
        self._running: set[TakenJob] = set()
        self._tasks: SimpleQueue[TakenJob | None] = SimpleQueue()
        self._ended: SimpleQueue[tuple[TakenJob, Comeback]] = SimpleQueue()
        self._finishing = threading.Lock()
        self._threads = 0
        self._last_read = time.monotonic()
        self._faulty_until = 0.0
        self._dispatcher = threading.Thread(target=self._dispatch, name="sayso-jobs", daemon=True)

    def start(self) -> None:
        self._database.on_jobs = self.wake
        self._last_read = time.monotonic()
        self._dispatcher.start()

    def wake(self) -> None:
        """Have the queue read now, instead of at the next poll."""
        with self._changed:
            self._awake = True
            self._changed.notify_all()

    def can_fetch(self) -> bool:
        """Whether the queue has been read lately, and without a fault."""
        now = time.monotonic()
        return now >= self._faulty_until and now - self._last_read < STALLED_SECONDS

    def lag(self, tx: Tx) -> dict[str, timedelta]:
        """For each kind of job, how long the oldest that could start has been due."""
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
            finished = self._changed.wait_for(self._may_exit, give_up - time.monotonic())
        for _ in range(self._threads):
            self._tasks.put(None)
        return finished

    def _may_exit(self) -> bool:
        return not any(self._handlers[taken.job.kind].finish_on_stop for taken in self._running)

    def _dispatch(self) -> None:
        """Take due jobs and hand them to threads, until stopped. An error that persists is logged once."""
        last_error = None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopped or self._awake, POLL_SECONDS)
            self._database.precedence.give_way()
            with self._changed:
                if self._stopped:
                    return
                # Copied before the queue is read: a job that finishes in between must not start from its old row.
                running = frozenset(self._running)
                self._awake = False
            busy = Counter(taken.job.kind for taken in running)
            room = {kind: handler.concurrency - busy[kind] for kind, handler in self._handlers.items()}
            try:
                for taken in self._database.queue.take(room, running):
                    self._hand_out(taken)
                last_error, self._last_read = None, time.monotonic()
            except Unavailable as outage:
                if last_error != str(outage):
                    log.warning("queue.waiting", cause=str(outage))
                last_error = str(outage)
            except Exception:
                self._note_fault()

    def _note_fault(self) -> None:
        """Count the exception in hand against the queue. While faults keep coming, only the first is logged."""
        if time.monotonic() >= self._faulty_until:
            log.exception("queue.failed")
        self._faulty_until = time.monotonic() + FAULT_SECONDS

    def _hand_out(self, taken: TakenJob) -> None:
        with self._changed:
            self._running.add(taken)
            if self._threads < len(self._running):
                # Daemon threads: a tool that hangs must not keep the process from exiting.
                threading.Thread(target=self._work, name="sayso-job", daemon=True).start()
                self._threads += 1
        self._tasks.put(taken)

    def _work(self) -> None:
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

    def _run(self, taken: TakenJob) -> None:
        handler = self._handlers[taken.job.kind]
        self._database.keep_to("jobs", is_urgent=handler.is_urgent)
        comeback = perform(handler, taken.job, taken.failures, self._database.clock)
        self._ended.put((taken, comeback))
        self._database.keep_to("jobs", is_urgent=True)  # Urgent jobs may be waiting for this commit to end.
        with self._finishing:
            # Jobs that end while one commit is under way share the next. This one may be in another thread's already.
            ended = [self._ended.get() for _ in range(self._ended.qsize())]
            if ended:
                self._database.retry_transaction(partial(self._finish, ended), seconds=None)

    def _finish(self, ended: list[tuple[TakenJob, Comeback]], tx: Tx) -> None:
        for taken, (due, failures) in ended:
            self._database.queue.finish(tx, taken, due, failures)
