"""What several commands share."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CONFIG = Path("sayso.yml")
ConfigOption = Annotated[Path, typer.Option("--config", help="The config file.")]


@contextmanager
def wait_for_signal() -> Iterator[Callable[[], None]]:
    """Gives a function that returns after SIGINT or SIGTERM. A second signal ends the process at once."""
    stopping: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)

    def stop(number: int, _: object) -> None:
        stopping.append(number)
        for each in numbers:
            signal.signal(each, signal.SIG_DFL)

    def wait() -> None:
        # Not an Event: a handler that sets one can deadlock with the thread that it interrupts.
        while not stopping:
            time.sleep(0.1)

    before = [signal.signal(number, stop) for number in numbers]
    try:
        yield wait
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
