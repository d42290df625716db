"""The signals that a long-running command obeys: to stop, and to reload."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer


@contextmanager
def stopping_on_signal(meanwhile: Callable[[], None] = lambda: None) -> Iterator[Callable[[], None]]:
    """Gives a function that returns after SIGINT or SIGTERM. A second signal ends the process at once.

    While it waits, it calls `meanwhile` ten times a second.
    Until it is called, a signal interrupts instead: starting up may be waiting for a host that never answers.
    """
    stopping: list[int] = []
    waiting = False
    numbers = (signal.SIGINT, signal.SIGTERM)

    def stop(number: int, _: object) -> None:
        stopping.append(number)
        for each in numbers:
            signal.signal(each, signal.SIG_DFL)
        if not waiting:
            raise KeyboardInterrupt

    def wait() -> None:
        nonlocal waiting
        waiting = True
        # Not an Event: a handler that sets one can deadlock with the thread that it interrupts.
        while not stopping:
            meanwhile()
            time.sleep(0.1)
        if sys.stderr.isatty():
            typer.echo("\nStopping once running work has finished. Press Ctrl-C again to stop now.", err=True)

    before = [signal.signal(number, stop) for number in numbers]
    try:
        yield wait
    except KeyboardInterrupt:
        if not stopping:
            raise
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


@contextmanager
def noting_hangups() -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether a SIGHUP has come since it was last called."""
    came: list[int] = []

    def take() -> bool:
        count = len(came)
        del came[:count]
        return count > 0

    before = signal.signal(signal.SIGHUP, lambda number, _: came.append(number))
    try:
        yield take
    finally:
        signal.signal(signal.SIGHUP, before)
