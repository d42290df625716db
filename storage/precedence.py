"""Listeners go before jobs. Slack waits three seconds for an acknowledgement, and a job can wait longer.

They share one interpreter, and on SQLite one connection. Left alone, a click would queue behind every busy job.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

_BUSY_SECONDS = 0.5
"""How long after a listener the next is expected. Outside that time, nothing is held up at all."""
_SEATS = 3
"""For listeners' transactions. More at once only fight over the interpreter, and all end later."""

# Every wait is capped, so neither a flood of clicks nor a slow transaction can stop the rest.
_FOR_A_SEAT_SECONDS = 0.5
_FOR_LISTENERS_SECONDS = 0.05
_FOR_A_JOB_SECONDS = 0.01


class Precedence:
    def __init__(self) -> None:
        self._changed, self._line, self._seats = threading.Condition(), threading.Lock(), threading.Semaphore(_SEATS)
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

    def transaction(self) -> AbstractContextManager[None]:
        if time.monotonic() >= self._busy_until:
            return nullcontext()
        return self._in_a_gap() if hasattr(self._thread, "gives_way") else self._in_a_seat()

    @contextmanager
    def _in_a_seat(self) -> Iterator[None]:
        seated = self._seats.acquire(timeout=_FOR_A_SEAT_SECONDS)
        try:
            yield
        finally:
            if seated:
                self._seats.release()

    @contextmanager
    def _in_a_gap(self) -> Iterator[None]:
        """One job at a time, while no listener is at work."""
        with self._line, self._changed:
            self._changed.wait_for(lambda: not self._jobs, _FOR_A_JOB_SECONDS)
            self._changed.wait_for(lambda: not self._listeners, _FOR_LISTENERS_SECONDS)
            self._jobs += 1
        try:
            yield
        finally:
            with self._changed:
                self._jobs -= 1
                self._changed.notify_all()
