"""Web addresses: whether a client can be pointed at one, and whether it is on this machine."""

import re
from ipaddress import ip_address

import httpx


def web_address(written: str) -> httpx.URL | None:
    """Parse an http or https address. None if a client could not safely use it."""
    try:
        url = httpx.URL(str(httpx.URL(written)))  # The second pass drops the default port of `HTTPS://host:443`.
        host = url.host.encode("idna").decode()
    except (httpx.InvalidURL, ValueError):
        return None
    # The system would wrap a larger port round, and send our secrets to another.
    usable = url.scheme in ("http", "https") and re.fullmatch(r"[\w.:-]+", host) and 0 <= (url.port or 0) < 65536
    return url if usable else None


def is_loopback(url: str) -> bool:
    host = httpx.URL(url).host.rstrip(".")
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
