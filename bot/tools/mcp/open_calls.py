"""The calls that are in flight on one connection.

Before protocol 2026-07-28 a server asks its question inside the open call, which is parked here until it is answered.
"""

import asyncio
from collections.abc import Coroutine
from contextvars import ContextVar
from typing import Any

from mcp import types

from storage.db.rows import new_key

_POLL_SECONDS = 0.02

_current_call: ContextVar["OpenCall | None"] = ContextVar("current_call", default=None)


class OpenCall:
    """One `tools/call` request that the server has not finished."""

    def __init__(self, request: Coroutine[Any, Any, Any]) -> None:
        self.key = new_key()
        self.status: int | None = None
        """That of its HTTP response, once one has begun."""
        self.question: asyncio.Future[types.ElicitRequestParams] = asyncio.Future()
        self.reply: asyncio.Future[types.ElicitResult] = asyncio.Future()
        self.task = asyncio.create_task(self._run(request))

    async def _run(self, request: Coroutine[Any, Any, Any]) -> Any:
        _current_call.set(self)
        return await request

    @property
    def working(self) -> bool:
        """Whether it has neither ended nor asked a question."""
        return not self.task.done() and not self.question.done()

    @property
    def parked(self) -> bool:
        """Whether the server is waiting for the answer to a question."""
        return self.question.done() and not self.reply.done() and not self.task.done()

    def answer(self, result: types.ElicitResult) -> None:
        """Answer its question, after which it may ask another."""
        self.reply.set_result(result)
        self.question, self.reply = asyncio.Future(), asyncio.Future()


def note_status(status: int | None) -> None:
    """Record an HTTP status for the call on whose behalf the SDK is running this. None while there is none yet."""
    if call := _current_call.get():
        call.status = status


class OpenCalls:
    """Tracks open calls, and gives each of the server's questions to the call that asked it."""

    def __init__(self) -> None:
        self.by_key: dict[str, OpenCall] = {}
        self._unmatched_questions = 0

    def begin(self, request: Coroutine[Any, Any, Any]) -> OpenCall:
        """Send a request, and track it until it ends."""
        call = OpenCall(request)
        self.by_key[call.key] = call

        def forget(task: asyncio.Task[Any]) -> None:
            del self.by_key[call.key]
            if not task.cancelled():
                task.exception()  # Nobody may be waiting for a parked call's failure.

        call.task.add_done_callback(forget)
        return call

    def cancel_all(self) -> None:
        for call in self.by_key.values():
            call.task.cancel()

    async def on_question(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        """Park the call that asked, and wait for its answer. This is the SDK's elicitation callback."""
        call = _current_call.get() or await self._find_asking_call()
        if call is None or not call.working:
            return types.ElicitResult(action="cancel")
        call.question.set_result(params)
        return await call.reply  # Cancelled, and so no longer parked, if the server stops waiting.

    async def _find_asking_call(self) -> OpenCall | None:
        """Wait until only one call can have asked. None if that will never be known.

        Over stdio nothing says which call a question belongs to, and a guess could put it to the wrong person.
        The call that asks cannot end, so it is the one that is left. If all that are left are asking, one gives way.
        """
        candidates = list(self.by_key.values())
        self._unmatched_questions += 1
        try:
            while True:
                candidates = [call for call in candidates if call.working]
                if len(candidates) <= 1:
                    return candidates[0] if candidates else None
                if self._unmatched_questions >= len(candidates):
                    return None
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._unmatched_questions -= 1
