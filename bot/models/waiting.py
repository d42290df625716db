"""Waiting for a model only as long as somebody wants its reply."""

import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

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


def result_of(request: futures.Future[T]) -> T:
    """Wait for a request. However the wait ends, the request does not outlive it."""
    try:
        while not futures.wait([request], CHECK_SECONDS).done:
            _check()
        return request.result()
    finally:
        request.cancel()


def sleep(seconds: float) -> None:
    """Wait between two attempts."""
    until = time.monotonic() + seconds
    while (left := until - time.monotonic()) > 0:
        time.sleep(min(left, CHECK_SECONDS))
        _check()


def _check() -> None:
    if not _is_wanted.get()():
        raise Abandoned
