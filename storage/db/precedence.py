"""Slack's listeners go before jobs. Slack waits three seconds for an acknowledgement, and a job can wait longer.

Connections of their own are not enough. All threads share one interpreter, which each gives up and has to win back
at every statement. Beside busy jobs a click takes several times as long, and a burst of them then piles up.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

GIVE_WAY_SECONDS = 0.25
"""From the newest listener's start. So a flood of clicks, or a listener that hangs, slows jobs but never stops them."""
SEATS = 3
"""How many listeners are in a transaction at once. More only compete for the interpreter, and all end later."""
SEAT_SECONDS = 0.5
"""After this a listener goes ahead without a seat, since those that have one may be waiting for a lock."""


class Precedence:
    """Counts the listeners that are at work, for jobs to wait on."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._listeners = 0
        self._newest_start = -math.inf
        self._seats = threading.Semaphore(SEATS)
        self._is_listener = ContextVar("is_listener", default=False)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Have jobs give way while this block handles one request from Slack."""
        token = self._is_listener.set(True)
        with self._changed:
            self._listeners += 1
            self._newest_start = time.monotonic()
        try:
            yield
        finally:
            self._is_listener.reset(token)
            with self._changed:
                self._listeners -= 1
                if not self._listeners:
                    self._changed.notify_all()

    def give_way(self) -> None:
        """Wait until no listener is at work, or for `GIVE_WAY_SECONDS` at most."""
        with self._changed:
            seconds = self._newest_start + GIVE_WAY_SECONDS - time.monotonic()
            self._changed.wait_for(lambda: not self._listeners, seconds)

    @contextmanager
    def seat(self) -> Iterator[None]:
        """Hold one of the seats for a listener's transaction. Whoever is not a listener needs none."""
        is_seated = self._is_listener.get() and self._seats.acquire(timeout=SEAT_SECONDS)
        try:
            yield
        finally:
            if is_seated:
                self._seats.release()
