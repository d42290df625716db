"""Waiting for a model only as long as somebody wants its reply."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context

CHECK_SECONDS = 1.0

_is_wanted: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: True)


class Abandoned(Exception):
    """The reply is no longer wanted, and the request has been broken off."""


@contextmanager
def only_while(is_wanted: Callable[[], bool]) -> Iterator[None]:
    """Make model calls in this block ask `is_wanted` every second, and raise `Abandoned` once it says no."""
    token = _is_wanted.set(is_wanted)
    try:
        yield
    finally:
        _is_wanted.reset(token)


@contextmanager
def watched(break_off: Callable[[], None], seconds: float) -> Iterator[None]:
    """Have another thread call `break_off` once this block's reply is unwanted, or after `seconds`.

    The block then raises `Abandoned` or TimeoutError, whatever it has made of being broken off.
    """
    deadline = time.monotonic() + seconds
    ended, ending = threading.Event(), threading.Lock()
    cause: Exception | None = None

    def watch() -> None:
        nonlocal cause
        try:
            while not ended.wait(min(CHECK_SECONDS, deadline - time.monotonic())):
                if time.monotonic() >= deadline:
                    raise TimeoutError
                _check()
        except Exception as error:
            with ending:  # After the block, its connection may carry somebody else's request.
                if not ended.is_set():
                    cause = error
                    break_off()

    threading.Thread(target=copy_context().run, args=[watch], name="sayso-model-watch", daemon=True).start()
    try:
        yield
    finally:
        with ending:
            ended.set()
        if cause:
            raise cause from None


def sleep(seconds: float) -> None:
    """Wait between two attempts."""
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(left, CHECK_SECONDS))
        _check()


def _check() -> None:
    if not _is_wanted.get()():
        raise Abandoned
