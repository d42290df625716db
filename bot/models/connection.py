"""One HTTP exchange with a model, over a connection that is kept open and can be broken off at any byte."""

import math
import os
import socket
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import httpx

from bot.models import waiting
from bot.models.failures import FailedAttempt
from bot.text.urls import is_loopback

LARGEST_REPLY = 32 * 2**20

_MOST_IDLE = 100
# A reply can take minutes of silence. Probes keep a NAT from forgetting the connection, and notice a peer that is gone.
_KEEP_ALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 6}


@dataclass(frozen=True)
class Response:
    status: int
    headers: httpx.Headers
    content: bytes


class _Connection:
    """A client for one URL and one request at a time. So it has one socket, which another thread can shut."""

    def __init__(self, url: str, tls: ssl.SSLContext) -> None:
        self.url = url
        self._parsed_url = httpx.URL(url)
        # No proxy setting may reach or break a call to loopback.
        self._client = httpx.Client(verify=tls, trust_env=not is_loopback(url), follow_redirects=False)
        self._socket: socket.socket | None = None
        self._is_broken_off = False

    def post(self, headers: dict[str, str], content: bytes, timeout: httpx.Timeout) -> Response:
        # Built without the client, so that it carries no cookies: models with different keys share a connection.
        request = httpx.Request(
            "POST",
            self._parsed_url,
            headers={**self._client.headers, **headers},
            content=content,
            extensions={"timeout": timeout.as_dict(), "trace": self._note_socket},
        )
        response = self._client.send(request, stream=True)
        try:
            return Response(response.status_code, response.headers, _read_body(response))
        finally:
            response.close()

    def break_off(self) -> None:
        """End the request from another thread. One that is still connecting ends as soon as it has a socket."""
        self._is_broken_off = True
        if self._socket:
            with suppress(OSError):  # It is closed already.
                # An SSL socket's own method drops its encryption first, while the other thread may still be writing.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def close(self) -> None:
        self._client.close()

    def _note_socket(self, event: str, info: dict[str, Any]) -> None:
        """Remember each new socket, and keep it alive. httpx's `socket_options` would not reach one to a proxy."""
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            _keep_alive(self._socket)
            if self._is_broken_off:
                self.break_off()


class Connections:
    """The process's connections to models. Their number has no cap, since the workers already bound the calls."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start afresh, as a forked process must: the open connections are its parent's."""
        self._lock = threading.Lock()
        self._idle: list[_Connection] = []

    def post(self, url: str, headers: dict[str, str], content: bytes, timeout: httpx.Timeout) -> Response:
        """Send a request once. Raises TimeoutError if the whole of it takes longer than the timeout for reading."""
        connection = self._take(url)
        try:
            with waiting.watched(connection.break_off, timeout.read or math.inf):
                response = connection.post(headers, content, timeout)
        except BaseException:
            connection.close()
            raise
        self._give_back(connection)
        return response

    def _take(self, url: str) -> _Connection:
        with self._lock:
            if latest := next((each for each in reversed(self._idle) if each.url == url), None):
                self._idle.remove(latest)
                return latest
            try:
                return _Connection(url, self._tls)
            except (ImportError, OSError, ValueError, httpx.InvalidURL):
                fix = "Check HTTPS_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE. A SOCKS proxy needs httpx[socks]."
                raise FailedAttempt("was not called, because a network setting cannot be used", fix) from None

    def _give_back(self, connection: _Connection) -> None:
        with self._lock:
            self._idle.append(connection)
            if len(self._idle) > _MOST_IDLE:
                self._idle.pop(0).close()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()


shared = Connections()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=shared.reset)


def _read_body(response: httpx.Response) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > LARGEST_REPLY:
            raise FailedAttempt(f"sent more than {LARGEST_REPLY // 2**20} MiB", "Check base_url and max_tokens.")
    return bytes(body)


def _keep_alive(connection: socket.socket) -> None:
    with suppress(OSError):  # It is closed already, which the request reports.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _KEEP_ALIVE.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
