"""Keeping room on the HTTP port, so that no client can use up the process's files and shut Slack out.

uvicorn has no deadline for reading a request. Its one cap answers 503 to everybody, and closes no idle connection.
"""

import asyncio
import sys
from dataclasses import dataclass
from typing import Any, Self

from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

READ_SECONDS = 20
"""For a whole request to arrive, from the opening of its connection or the end of the last reply."""
_MOST_FILES = 32_768
_ALWAYS_SERVED = ("/slack/events", "/healthz", "/readyz")


@dataclass(frozen=True)
class Room:
    """How many of each the main port holds at once. Each is a part of the one before."""

    connections: int
    requests: int
    """Those that are being answered, apart from Slack's and the probes'."""
    long_polls: int

    @classmethod
    def of_this_process(cls) -> Self:
        """Half of the files that it may open. The rest are for the database, Slack, models and tools."""
        connections = _file_limit() // 2
        return cls(connections, requests=connections * 3 // 4, long_polls=connections * 5 // 8)


def _file_limit() -> int:
    if sys.platform == "win32":
        return _MOST_FILES
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MOST_FILES if limit == resource.RLIM_INFINITY else min(limit, _MOST_FILES)


def bounded_protocol(most: int) -> type[H11Protocol]:
    """The protocol for one port. Past `most` connections, it drops the one that has kept it waiting longest."""
    deadlines: dict[Any, asyncio.TimerHandle] = {}  # Of every open connection, the earliest first.

    class BoundedProtocol(H11Protocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._set_deadline()
            if len(deadlines) > most:
                next(each for each in deadlines if each._waits_for_client())._drop()

        def on_response_complete(self) -> None:
            if self in deadlines:
                self._set_deadline()
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            self._clear_deadline()
            super().connection_lost(exc)

        def _waits_for_client(self) -> bool:
            is_idle = self.cycle is None or self.cycle.response_complete
            return is_idle or self.cycle.more_body or self.flow.write_paused

        def _set_deadline(self) -> None:
            self._clear_deadline()
            deadlines[self] = self.loop.call_later(READ_SECONDS, self._on_deadline)

        def _clear_deadline(self) -> None:
            if timer := deadlines.pop(self, None):
                timer.cancel()

        def _on_deadline(self) -> None:
            if self._waits_for_client():
                self._drop()
            else:
                self._set_deadline()

        def _drop(self) -> None:
            self._clear_deadline()
            self.transport.abort()

    return BoundedProtocol


class KeepRoomForSlack:
    """Middleware that answers `most` requests at once, and turns more away. Slack and the probes always pass."""

    def __init__(self, app: ASGIApp, most: int) -> None:
        self._app, self._most = app, most
        self._answering = 0
        self._entrance = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in _ALWAYS_SERVED:
            await self._app(scope, receive, send)
        elif self._answering >= self._most:
            why = f"The server is answering {self._most} requests already. Send this again, or raise its `ulimit -n`."
            await JSONResponse({"error": why}, 503, {"Retry-After": "1", "Connection": "close"})(scope, receive, send)
        else:
            self._answering += 1
            try:
                # One enters at each turn of the event loop. So a burst waits here, at no cost, and a click that is
                # behind it in the port's backlog need not wait until all of it has been answered.
                async with self._entrance:
                    await asyncio.sleep(0)
                await self._app(scope, receive, send)
            finally:
                self._answering -= 1
