"""The sandbox's HTTP server, which can also drop a connection on purpose."""

import asyncio
import json
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fastapi import Request, Response

from bot.sandbox.state import State
from bot.web.listening import Listener


class SandboxServer(Listener):
    async def drop(self, request: Request) -> Response:
        """Close a request's connection without a reply."""
        for connection in list(self.server_state.connections):
            if getattr(connection, "client", None) == request.scope["client"]:
                connection.transport.abort()
        await asyncio.sleep(0)  # lets uvicorn notice, so that it writes nothing
        return Response()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


async def until(state: State, ready: Callable[[], bool], timeout: float | None = None) -> None:
    """Wait, without blocking the server, until `ready` holds, time is up or the workspace closes."""
    loop, changed = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        loop.call_soon_threadsafe(changed.set)

    with state.lock:
        state.watchers.add(wake)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not (state.closed or ready()):
                    await changed.wait()
                    changed.clear()
    finally:
        with state.lock:
            state.watchers.discard(wake)


def json_response(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """ASCII only, so that half of a surrogate pair in someone's text cannot break the reply."""
    return Response(json.dumps(body), status, headers, media_type="application/json; charset=utf-8")
