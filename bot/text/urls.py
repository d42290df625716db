"""Web addresses: whether a client can be pointed at one, and whether it is on this machine."""

import re
import socket
from contextlib import suppress
from ipaddress import IPv6Address, ip_address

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
    """Whether an address is on this machine, in any of the ways to write that."""
    host = httpx.URL(url).host.rstrip(".")
    with suppress(OSError, ValueError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # The system also reads 127.1 and 0x7f000001.
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    return address.is_loopback or address.is_unspecified
