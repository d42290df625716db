"""An HTTP server in a thread.

uvicorn polls for the signal to stop and then sleeps, which takes up to 0.2 s and has no setting. Each test that uses
`bot.testing` stops two servers, so `main_loop` and `shutdown` are replaced by ones that do not wait.
"""

import asyncio
import socket
import threading

import uvicorn
from fastapi import FastAPI

from bot.errors import SaysoError
from bot.web.connections import bounded_protocol

_ACCEPTED_AT_ONCE = 16
"""asyncio accepts a whole backlog before any of it can be dropped, so the one that it is told of is small."""
_BACKLOG = 2048


class Listener(uvicorn.Server):
    """Serves an app from `start` until `stop`, on at most so many `connections` if that is given."""

    def __init__(self, app: FastAPI, connections: int | None = None) -> None:
        config = uvicorn.Config(
            app,
            http=bounded_protocol(connections) if connections else "auto",
            ws="none" if connections else "auto",  # A WebSocket would escape the count.
            ws_ping_interval=None,
            backlog=_ACCEPTED_AT_ONCE,
            reset_contextvars=True,
            log_config=None,
            access_log=False,
            lifespan="off",
            proxy_headers=False,
        )
        super().__init__(config)
        self._ready = threading.Event()
        self._stopping = asyncio.Event()
        self._thread: threading.Thread | None = None

    def start(self, host: str, port: int, flag: str = "--port") -> str:
        """Serve, and return the base URL. Port 0 takes any free one. An error names `flag` as the fix."""
        is_ipv6 = ":" in host
        try:
            bound = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
        except (OSError, OverflowError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
            raise SaysoError(f"Cannot listen on {host}, port {port}: {cause}. Choose another with {flag}.") from None
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.config.load()
        self._thread = threading.Thread(target=self.run, args=([bound],), name="sayso-http", daemon=True)
        self._thread.start()
        if not self._ready.wait(30):
            raise SaysoError("The HTTP server did not start. The error above says why.")
        bound.listen(_BACKLOG)
        url_host = f"[{host}]" if is_ipv6 else host
        return f"http://{url_host}:{bound.getsockname()[1]}"

    def stop(self) -> None:
        """Take no more requests, and let those in flight finish."""
        if self._thread and self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()

    async def main_loop(self) -> None:
        """Wait until `stop` is called."""
        self._loop = asyncio.get_running_loop()
        self._ready.set()
        await self._stopping.wait()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Close the port and idle connections, and give requests in flight a few seconds."""
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.shutdown()
        await asyncio.sleep(0)
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=5)
