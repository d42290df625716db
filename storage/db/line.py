"""A semaphore that admits in order of arrival, where some may count as having arrived earlier."""

import bisect
import threading
import time
from typing import NamedTuple


class _Waiter(NamedTuple):
    since: float
    admitted: threading.Event


class Line:
    """Lets `room` threads in at once. A head start is of so many seconds, so nobody is overtaken for ever."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._waiting: list[_Waiter] = []
        self._lock = threading.Lock()

    def enter(self, *, timeout: float, head_start: float = 0) -> bool:
        """Wait for room. False if there was none in time. Otherwise, `leave` must follow."""
        with self._lock:
            if self._room:
                self._room -= 1
                return True
            waiter = _Waiter(time.monotonic() - head_start, threading.Event())
            bisect.insort(self._waiting, waiter, key=lambda each: each.since)
        waiter.admitted.wait(timeout)
        with self._lock:  # Room may have come just as the time ran out.
            if not waiter.admitted.is_set():
                self._waiting.remove(waiter)
            return waiter.admitted.is_set()

    def leave(self) -> None:
        with self._lock:
            if self._waiting:
                self._waiting.pop(0).admitted.set()
            else:
                self._room += 1
