"""Sends one request once, within a time and a size, and knows whether it may have left.

It uses httpx's transport and not its client, which would log the URL with any secret in it. Each request has its own
connection: on one that was kept open, a server's idle timeout looks the same as a lost write.
"""

import asyncio
import ssl
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx

from bot.errors import SaysoError
from bot.text.urls import is_loopback
from bot.tools.definition import OutcomeUnknown

MOST_BYTES = 100_000

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class NotSent(SaysoError):
    """No byte of the request left."""


@dataclass(frozen=True)
class HttpResponse:
    status: int
    text: str
    cut: bool = False


async def exchange(request: httpx.Request, seconds: float | None) -> HttpResponse:
    """Raises NotSent or OutcomeUnknown. Neither quotes httpx, whose messages can hold the address or a header."""
    started = False

    async def trace(event: str, details: dict[str, Any]) -> None:
        nonlocal started
        if event.endswith("send_request_headers.started") and details["request"].method != b"CONNECT":
            started = True

    request.extensions["trace"] = trace
    limit = asyncio.timeout(seconds)
    try:
        async with limit, _transport(request.url) as transport:
            return await _read(await transport.handle_async_request(request))
    except NotSent:
        raise
    except Exception as error:
        if started:
            late = f"it had not finished after {seconds:g} s" if limit.expired() else None
            raise OutcomeUnknown(late or "the connection was lost before the whole reply came") from None
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise NotSent("the server's certificate is not trusted. Check the tool's url, or SSL_CERT_FILE") from None
        raise NotSent("the server could not be reached. Check the tool's url, and that the server is up") from None


def _transport(url: httpx.URL) -> httpx.AsyncHTTPTransport:
    proxies = {} if is_loopback(str(url)) or proxy_bypass(url.netloc.decode()) else getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    try:
        return httpx.AsyncHTTPTransport(
            verify=_trust(), proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL):
        raise NotSent("a network setting cannot be used. Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE") from None


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _read(response: httpx.Response) -> HttpResponse:
    status = response.status_code
    encoding = response.headers.get("content-encoding", "").strip().lower()
    # httpx would inflate each piece whole, however large it becomes.
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB) if encoding in ("gzip", "x-gzip", "deflate") else None
    data, received = b"", 0
    async for piece in response.aiter_raw():
        received += len(piece)
        try:
            data += inflater.decompress(piece, MOST_BYTES + 1 - len(data)) if inflater else piece
        except zlib.error:
            return HttpResponse(status, "[The reply could not be decompressed.]")
        if cut := max(len(data), received) > MOST_BYTES:
            break
    else:
        cut = False
    text = data[:MOST_BYTES].decode("utf-8-sig", "replace")
    with suppress(LookupError, ValueError):
        text = data[:MOST_BYTES].decode(response.charset_encoding or "utf-8-sig", "replace")
    if "\0" in text:
        return HttpResponse(status, "[The reply is not text.]")
    return HttpResponse(status, text.encode(errors="replace").decode(), cut)
