"""Waiting for runs to end. One query looks for all who wait, so it does not matter which replica ends a run."""

import asyncio
from collections import Counter, deque
from contextlib import suppress

from fastapi.concurrency import run_in_threadpool

from storage.db.database import Database
from storage.errors import Unavailable
from storage.tables import runs

LONGEST_SECONDS = 60
_PAUSE_SECONDS = 0.1
_IDS_AT_ONCE = 1000
_REMEMBERED = 256
"""How many of the runs that ended here are kept in mind, since a quick one ends before its wait begins."""


class LongPolls:
    """Holds up to `most` replies back. One key may have three quarters of those."""

    def __init__(self, database: Database, most: int) -> None:
        self._database, self._most = database, most
        self._by_key: Counter[str] = Counter()
        self._waiters: dict[asyncio.Event, str] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._ended_here: deque[str] = deque(maxlen=_REMEMBERED)
        self.is_stopped = False
        database.on_ended = self._tell

    def has_room(self, key_id: str) -> bool:
        return len(self._waiters) < self._most and self._by_key[key_id] < self._most * 3 // 4

    async def until_ended(self, key_id: str, run_id: str, seconds: float) -> None:
        """Wait until a run ends, the time is up, or the server stops."""
        if run_id in self._ended_here:
            self._ended_here.remove(run_id)  # It serves once, since a run that failed may be retried.
            return
        woken = asyncio.Event()
        self._waiters[woken] = run_id
        self._by_key[key_id] += 1
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), min(seconds, LONGEST_SECONDS))
        finally:
            del self._waiters[woken]
            self._by_key[key_id] -= 1

    def stop(self) -> None:
        """End every wait. Any thread may call this."""
        self.is_stopped = True

    def _tell(self, run_ids: list[str]) -> None:
        """Wake those who wait for runs that this replica has ended, ahead of the next query. From any thread."""
        if self._watcher:
            with suppress(RuntimeError):  # Its loop has closed, so nobody waits.
                self._watcher.get_loop().call_soon_threadsafe(self._wake, run_ids)

    def _wake(self, run_ids: list[str]) -> None:
        self._ended_here.extend(run_ids)
        for woken, run_id in self._waiters.items():
            if run_id in run_ids:
                woken.set()

    async def _watch(self) -> None:
        while self._waiters:
            ended = await run_in_threadpool(self._ended, list(set(self._waiters.values())))
            for woken, run_id in self._waiters.items():
                if self.is_stopped or run_id in ended:
                    woken.set()
            await asyncio.sleep(_PAUSE_SECONDS)

    def _ended(self, ids: list[str]) -> set[str]:
        with suppress(Unavailable), self._database.transaction(write=False) as tx:
            return {id for at in range(0, len(ids), _IDS_AT_ONCE) for id in runs.ended(tx, ids[at : at + _IDS_AT_ONCE])}
        return set()
