"""Listeners go before jobs. Slack waits three seconds for an acknowledgement, and a job can wait longer.

They share one interpreter, and on SQLite one connection. Left alone, a click would queue behind every busy job.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_BUSY_SECONDS = 0.5
"""How long after a listener the next is expected. Outside that time, jobs are not held up at all."""
_FOR_LISTENERS_SECONDS = 0.05
_FOR_A_JOB_SECONDS = 0.01
"""Both waits are capped, so neither a flood of clicks nor a slow transaction can stop the jobs."""


class Precedence:
    def __init__(self) -> None:
        self._changed, self._line = threading.Condition(), threading.Lock()
        self._listeners = self._jobs = 0
        self._busy_until = 0.0
        self._thread = threading.local()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Around the handling of one request from Slack."""
        with self._changed:
            self._listeners += 1
            self._busy_until = time.monotonic() + _BUSY_SECONDS
        try:
            yield
        finally:
            with self._changed:
                self._listeners -= 1
                self._changed.notify_all()

    def works_on_jobs(self) -> None:
        """From now on, this thread's transactions give way."""
        self._thread.gives_way = True

    def let_listeners_pass(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._listeners, _FOR_LISTENERS_SECONDS)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Around each transaction. Those of jobs go one at a time, in the gaps between listeners."""
        if time.monotonic() >= self._busy_until or not hasattr(self._thread, "gives_way"):
            yield
            return
        with self._line, self._changed:
            self._changed.wait_for(lambda: not self._jobs, _FOR_A_JOB_SECONDS)
            self.let_listeners_pass()
            self._jobs += 1
        try:
            yield
        finally:
            with self._changed:
                self._jobs -= 1
                self._changed.notify_all()
