"""Ending a command's wait for an Answer, at its deadline or on a signal, so that the client withdraws the card."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from bot.errors import SaysoError

WITHDRAWAL = 10


class Stopped(BaseException):
    """Not an Exception, so that no library on the way up takes it for a failure to retry."""


@contextmanager
def stopped_by_signals(command: str, deadline: str) -> Iterator[datetime]:
    """Raises Stopped in the block at the deadline, which it yields, or when the process is told to end.

    `command` is for messages.
    """
    stopping = False

    def stop(number: int, _: object) -> None:
        nonlocal stopping
        if stopping and number != signal.SIGALRM:
            return  # Supervisors often signal twice, as `timeout` does. That must not break the withdrawal off.
        stopping = True
        signal.setitimer(signal.ITIMER_REAL, WITHDRAWAL)  # To cut short a withdrawal that hangs.
        raise Stopped(
            f"No answer came before the {command}'s deadline ({deadline})."
            if number == signal.SIGALRM
            else f"The {command} was stopped by {signal.Signals(number).name}."
        )

    seconds = _seconds(command, deadline)
    numbers = [signal.SIGALRM, signal.SIGTERM, signal.SIGINT]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` has it ignored.
        numbers.append(signal.SIGHUP)
    handlers = [signal.signal(number, stop) for number in numbers]
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield datetime.now(UTC) + timedelta(seconds=seconds)
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)


def _seconds(command: str, deadline: str) -> float:
    from bot.text.durations import parse_duration

    try:
        # A bare number is seconds, as the timeouts of hooks and shells are.
        return parse_duration(f"{deadline}s" if deadline[-1:].isdigit() else deadline).total_seconds()
    except ValueError:
        raise SaysoError(f"The {command}'s --deadline must be a duration, such as 540, 90s or 1h.") from None
