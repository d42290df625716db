"""Sharing out one kind of job's slots, so that no run and no tool can hold them all.

A slot is a thread of this process, so the count is kept in memory. It follows the thread and not the rows: a tool that
hangs still counts after its run is cancelled.
"""

import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

WAIT_FOR_SHARE = timedelta(seconds=15)
"""How soon a job that was turned away looks again by itself. It is woken as soon as its share has room."""


@dataclass(frozen=True)
class Use:
    """One job's use of a slot."""

    key: str
    workspace: str
    run: str
    """The top run, which its sub-agents count against."""
    tool: str | None = None
    since: float = field(default_factory=time.monotonic, compare=False)


class Shares:
    """Of `slots`, one run may hold a quarter and one tool a half, and each at least one."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._most = {"run": max(1, slots // 4), "tool": max(1, slots // 2)}
        self._lock = threading.Lock()
        self._holding: dict[str, Use] = {}
        self._waiting: dict[str, Use] = {}

    def take(self, use: Use) -> bool:
        """Count a job's slot against its run and its tool. False if either has its share already."""
        with self._lock:
            if use.key in self._holding:
                return True
            if not self._fits(use, self._held()):
                self._waiting.setdefault(use.key, use)
                return False
            self._waiting.pop(use.key, None)
            self._holding[use.key] = use
            return True

    def release(self, key: str) -> list[Use]:
        """A job has ended, with or without a share. Returns those that were turned away and would now fit."""
        with self._lock:
            self._holding.pop(key, None)
            held, woken = self._held(), []
            for use in list(self._waiting.values()):
                if self._fits(use, held):
                    held.update(_holders(use))
                    woken.append(self._waiting.pop(use.key))
            return woken

    def held_longer_than(self, seconds: float) -> list[Use]:
        with self._lock:
            return [use for use in self._holding.values() if time.monotonic() - use.since >= seconds]

    def count_waiting(self) -> int:
        return len(self._waiting)

    def _held(self) -> Counter[tuple[str, str]]:
        return Counter(holder for use in self._holding.values() for holder in _holders(use))

    def _fits(self, use: Use, held: Counter[tuple[str, str]]) -> bool:
        return all(held[what, name] < self._most[what] for what, name in _holders(use))


def _holders(use: Use) -> list[tuple[str, str]]:
    return [("run", use.run), ("tool", use.tool)] if use.tool else [("run", use.run)]
