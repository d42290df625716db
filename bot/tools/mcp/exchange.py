"""Calls in flight. Before protocol 2026-07-28 a server asks its question inside the open call, which is parked here."""

import asyncio
from collections.abc import Coroutine
from contextvars import ContextVar
from typing import Any

from mcp import types

from storage.db.rows import new_key

_own: ContextVar["Exchange | None"] = ContextVar("exchange", default=None)


class Exchange:
    def __init__(self, call: Coroutine[Any, Any, Any]) -> None:
        self.key = new_key()
        self.question: asyncio.Future[types.ElicitRequestParams] = asyncio.Future()
        self.reply: asyncio.Future[types.ElicitResult] = asyncio.Future()
        self.task = asyncio.create_task(self._run(call))

    async def _run(self, call: Coroutine[Any, Any, Any]) -> Any:
        _own.set(self)
        return await call

    @property
    def at_work(self) -> bool:
        return not (self.task.done() or self.question.done())

    @property
    def parked(self) -> bool:
        return self.question.done() and not (self.task.done() or self.reply.done())

    def answer(self, result: types.ElicitResult) -> None:
        self.reply.set_result(result)
        self.question, self.reply = asyncio.Future(), asyncio.Future()


class Exchanges:
    def __init__(self) -> None:
        self.open: dict[str, Exchange] = {}
        self._unplaced = 0

    def begin(self, call: Coroutine[Any, Any, Any]) -> Exchange:
        exchange = Exchange(call)
        self.open[exchange.key] = exchange

        def forget(task: asyncio.Task[Any]) -> None:
            del self.open[exchange.key]
            if not task.cancelled():
                task.exception()  # Nobody may be waiting for a parked call's failure.

        exchange.task.add_done_callback(forget)
        return exchange

    def abandon(self) -> None:
        for exchange in self.open.values():
            exchange.task.cancel()

    async def asked(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        exchange = _own.get() or await self._asker()
        if exchange is None or not exchange.at_work:
            return types.ElicitResult(action="cancel")
        exchange.question.set_result(params)
        return await exchange.reply  # Cancelled, and so no longer parked, if the server stops waiting.

    async def _asker(self) -> Exchange | None:
        """Over stdio nothing says which call a question belongs to, and a guess could put it to the wrong person.

        The call that asks cannot end, so it is the one that is left. If all that are left are asking, one gives way.
        """
        possible = list(self.open.values())
        self._unplaced += 1
        try:
            while len(possible := [each for each in possible if each.at_work]) > 1:
                if self._unplaced >= len(possible):
                    return None
                await asyncio.sleep(0.02)
            return possible[0] if possible else None
        finally:
            self._unplaced -= 1
