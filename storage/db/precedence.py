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
from typing import NamedTuple

GIVE_WAY_SECONDS = 0.25
"""From the newest listener's start. So a flood of clicks, or a listener that hangs, slows jobs but never stops them."""
SEATS = 3
"""How many listeners are in a transaction at once. More only compete for the interpreter, and all end later."""
SEAT_SECONDS = 0.5
"""From a listener's start. It then goes ahead without a seat, since those that have one may be waiting for a lock."""


class _Listener(NamedTuple):
    precedence: "Precedence"
    started: float


_listener: ContextVar[_Listener | None] = ContextVar("listener", default=None)


@contextmanager
def stepping_aside() -> Iterator[None]:
    """Let jobs go ahead while this block waits for something else, if it is a listener that waits."""
    listener = _listener.get()
    if listener:
        listener.precedence.count(-1)
    try:
        yield
    finally:
        if listener:
            listener.precedence.count(+1)


class Precedence:
    """Counts the listeners that are at work, for jobs to wait on."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._listeners = 0
        self._newest_start = -math.inf
        self._seats = threading.Semaphore(SEATS)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Have jobs give way while this block handles one request from Slack."""
        self._newest_start = time.monotonic()
        token = _listener.set(_Listener(self, self._newest_start))
        self.count(+1)
        try:
            yield
        finally:
            self.count(-1)
            _listener.reset(token)

    def count(self, change: int) -> None:
        """Note that one listener more is at work, or one fewer."""
        with self._changed:
            self._listeners += change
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
        is_seated = False
        if listener := _listener.get():
            is_seated = self._seats.acquire(timeout=max(listener.started + SEAT_SECONDS - time.monotonic(), 0))
        try:
            yield
        finally:
            if is_seated:
                self._seats.release()
