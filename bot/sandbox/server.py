"""uvicorn in a thread on loopback. It starts and stops in milliseconds, because every test has its own."""

import asyncio
import json
import logging
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response

from bot.errors import SaysoError
from bot.sandbox.state import State


class Server(uvicorn.Server):
    """uvicorn's own loop looks for the stop signal ten times a second, then sleeps; this one is woken."""

    def __init__(self, app: FastAPI) -> None:
        super().__init__(
            uvicorn.Config(app, log_config=None, lifespan="off", proxy_headers=False, ws_ping_interval=None)
        )
        self._ready = threading.Event()
        self._stopping = asyncio.Event()

    def start(self, port: int) -> str:
        """Serve, and return the base URL."""
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            raise SaysoError(f"The sandbox cannot listen on port {port}: {error}. Choose another port.") from None
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.config.load()
        for name in ("uvicorn.access", "uvicorn.error"):
            logging.getLogger(name).addFilter(_not_sandbox_chatter)
        self._thread = threading.Thread(target=self.run, args=([listener],), name=_THREAD, daemon=True)
        self._thread.start()
        if not self._ready.wait(30):
            raise SaysoError("The sandbox's server did not start. The error above says why.")
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    def stop(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()

    async def drop(self, request: Request) -> Response:
        """Close a request's connection without a reply."""
        for connection in list(self.server_state.connections):
            if getattr(connection, "client", None) == request.scope["client"]:
                connection.transport.abort()
        await asyncio.sleep(0)  # lets uvicorn notice, so that it writes nothing
        return Response()

    async def main_loop(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._ready.set()
        await self._stopping.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.sleep(0)
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=5)


_THREAD = "sandbox"


def _not_sandbox_chatter(record: logging.LogRecord) -> bool:
    """The app's own uvicorn may share these loggers, so their levels are left alone."""
    return record.threadName != _THREAD or record.levelno >= logging.WARNING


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
