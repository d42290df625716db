"""Listeners go before jobs. Slack waits three seconds for an acknowledgement, and a job can wait longer.

They share one interpreter, and on SQLite one connection. Left alone, a click would queue behind every busy job.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

_BUSY_SECONDS = 0.5
"""How long after a listener the next is expected. Outside that time, nothing is held up at all."""
_SEATS = 3
"""For listeners' transactions. More at once only fight over the interpreter, and all end later."""

# These caps let a flood of clicks or a slow transaction slow the rest, but not stop it.
_FOR_A_SEAT_SECONDS = 0.5
_FOR_LISTENERS_SECONDS = 0.05
"""From the newest listener's start. One that takes longer is waiting for something, and leaves the interpreter free."""
_FOR_A_JOB_SECONDS = 0.01

_listening: ContextVar["Precedence | None"] = ContextVar("listening", default=None)


@contextmanager
def stepping_aside() -> Iterator[None]:
    """Around a call over the network. If a listener makes it, jobs need not wait meanwhile."""
    with precedence._counted(-1) if (precedence := _listening.get()) else nullcontext():
        yield


class Precedence:
    def __init__(self) -> None:
        self._changed, self._line, self._seats = threading.Condition(), threading.Lock(), threading.Semaphore(_SEATS)
        self._listeners = self._jobs = 0
        self._newest = -math.inf
        self._thread = threading.local()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Around the handling of one request from Slack."""
        token = _listening.set(self)
        try:
            with self._counted(1):
                yield
        finally:
            _listening.reset(token)

    def works_on_jobs(self) -> None:
        """From now on, this thread's transactions give way."""
        self._thread.gives_way = True

    def transaction(self) -> AbstractContextManager[None]:
        if time.monotonic() - self._newest >= _BUSY_SECONDS:
            return nullcontext()
        return self._in_a_gap() if hasattr(self._thread, "gives_way") else self._in_a_seat()

    @contextmanager
    def _counted(self, listeners: int) -> Iterator[None]:
        self._count(listeners)
        try:
            yield
        finally:
            self._count(-listeners)

    def _count(self, listeners: int) -> None:
        with self._changed:
            self._listeners += listeners
            if listeners > 0:
                self._newest = time.monotonic()
            else:
                self._changed.notify_all()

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
            left = self._newest + _FOR_LISTENERS_SECONDS - time.monotonic()
            self._changed.wait_for(lambda: self._listeners <= 0, left)
            self._jobs += 1
        try:
            yield
        finally:
            with self._changed:
                self._jobs -= 1
                self._changed.notify_all()
