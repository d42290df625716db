"""One HTTP exchange with a model. It runs on an event loop, where it can be broken off at any byte."""

import asyncio
import os
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx

from bot.models import waiting
from bot.models.failures import FailedAttempt
from bot.text.urls import is_loopback

LARGEST_REPLY = 32 * 2**20

# A reply can take minutes of silence. Probes keep a NAT from forgetting the connection, and notice a peer that is gone.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 6}
_is_direct = lru_cache(is_loopback)


@dataclass(frozen=True)
class Response:
    status: int
    headers: httpx.Headers
    content: bytes


class Connections:
    """The process's clients and their event loop. Tools have another loop, so none can hold up a model."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start afresh, as a forked process must: it has the loop, but not its thread."""
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._clients: dict[bool, httpx.AsyncClient] = {}

    def post(self, url: str, headers: dict[str, str], content: bytes, timeout: httpx.Timeout) -> Response:
        """Send a request once. Raises TimeoutError if the whole of it takes longer than the timeout for reading."""
        direct = _is_direct(url)
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name="sayso-models", daemon=True).start()
            if direct not in self._clients:
                self._clients[direct] = _new_client(direct=direct)
            exchange = _exchange(self._clients[direct], url, headers, content, timeout)
            request = asyncio.run_coroutine_threadsafe(exchange, self._loop)
        return waiting.result_of(request)


shared = Connections()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=shared.reset)


async def _exchange(
    client: httpx.AsyncClient, url: str, headers: dict[str, str], content: bytes, timeout: httpx.Timeout
) -> Response:
    body = bytearray()
    async with (
        asyncio.timeout(timeout.read),
        client.stream(
            "POST", url, headers=headers, content=content, timeout=timeout, extensions={"trace": _keep_alive}
        ) as response,
    ):
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > LARGEST_REPLY:
                raise FailedAttempt(f"sent more than {LARGEST_REPLY // 2**20} MiB", "Check base_url and max_tokens.")
    return Response(response.status_code, response.headers, bytes(body))


async def _keep_alive(event: str, info: dict[str, Any]) -> None:
    """Turn on TCP keep-alive for each new connection. httpx's `socket_options` would not reach one to a proxy."""
    if event.endswith(".connect_tcp.complete"):
        connection = info["return_value"].get_extra_info("socket")
        with suppress(OSError):  # It is closed already, which the request reports.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name, value in _KEEP_ALIVE.items():
                if hasattr(socket, name):
                    connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def _new_client(*, direct: bool) -> httpx.AsyncClient:
    """A client. A `direct` one is for loopback, and no proxy setting can reach or break it."""
    # No cap: a call holds its connection for minutes, and the workers already bound how many there are.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=100)
    try:
        return httpx.AsyncClient(
            limits=limits,
            transport=httpx.AsyncHTTPTransport(limits=limits) if direct else None,
            follow_redirects=False,
            # Models with different keys share the client, so they must share no cookies.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL):
        fix = "Check HTTPS_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE. A SOCKS proxy needs httpx[socks]."
        raise FailedAttempt("was not called, because a network setting cannot be used", fix) from None
