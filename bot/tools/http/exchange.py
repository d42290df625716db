"""Sends one request once, within a time and a size, and knows whether it may have left.

It uses httpx's transport and not its client, which would log the URL with any secret in it. Each request has its own
connection: on one that was kept open, a server's idle timeout looks the same as a lost write.
"""

import asyncio
import ssl
import zlib
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx

from bot.errors import SaysoError
from bot.text.encoding import encodable
from bot.text.urls import is_loopback
from bot.tools.definition import OutcomeUnknown

MOST_BYTES = 100_000

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_NOT_TEXT = "[The reply is not text.]"


class NotSent(SaysoError):
    """No byte of the request left."""


@dataclass(frozen=True)
class HttpResponse:
    status: int
    text: str
    cut: bool = False
    """Whether the body went on beyond MOST_BYTES."""


async def send_once(request: httpx.Request, seconds: float | None) -> HttpResponse:
    """Send a request and read its response, or raise NotSent or OutcomeUnknown.

    Neither error quotes httpx, whose messages can hold the address or a header.
    """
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
            if limit.expired():
                raise OutcomeUnknown(f"it had not finished after {seconds:g} s") from None
            raise OutcomeUnknown("the connection was lost before the whole reply came") from None
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise NotSent("the server's certificate is not trusted. Check the tool's url, or SSL_CERT_FILE") from None
        raise NotSent("the server could not be reached. Check the tool's url, and that the server is up") from None


def _transport(url: httpx.URL) -> httpx.AsyncHTTPTransport:
    try:
        return httpx.AsyncHTTPTransport(verify=_ssl_context(), proxy=_proxy_for(url))
    except (ImportError, OSError, ValueError, httpx.InvalidURL):
        raise NotSent("a network setting cannot be used. Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE") from None


def _proxy_for(url: httpx.URL) -> str | None:
    """The proxy that the environment names for this URL. Loopback never has one."""
    if is_loopback(str(url)) or proxy_bypass(url.netloc.decode()):
        return None
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


@cache
def _ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _read(response: httpx.Response) -> HttpResponse:
    """The start of a response's body as text, or a note that says why there is none."""
    status = response.status_code
    try:
        body, cut = await _read_body(response)
    except zlib.error:
        return HttpResponse(status, "[The reply could not be decompressed.]")
    response.default_encoding = "utf-8-sig"
    try:
        text = body.decode(str(response.encoding), "replace")
    except (LookupError, ValueError):  # Its charset names a codec that is not for text, such as hex.
        return HttpResponse(status, _NOT_TEXT)
    if "\0" in text:
        return HttpResponse(status, _NOT_TEXT)
    return HttpResponse(status, encodable(text), cut)


async def _read_body(response: httpx.Response) -> tuple[bytes, bool]:
    """At most MOST_BYTES of the decompressed body, and whether there was more."""
    compression = response.headers.get("content-encoding", "").strip().lower()
    # httpx would inflate each piece whole, however large it becomes.
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB) if compression in ("gzip", "x-gzip", "deflate") else None
    body, received = b"", 0
    async for piece in response.aiter_raw():
        received += len(piece)
        body += inflater.decompress(piece, MOST_BYTES + 1 - len(body)) if inflater else piece
        if max(len(body), received) > MOST_BYTES:
            return body[:MOST_BYTES], True
    return body, False
