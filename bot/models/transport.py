"""Posts one request to a model, and again while its failure may pass."""

import json
import math
import random
import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from time import sleep
from typing import Any

import httpx

from bot.models import address
from bot.models.conversation import ModelReply
from bot.models.failures import FailedAttempt, read_error
from bot.models.repair import encode, storable
from bot.models.settings import ModelSettings
from bot.text.urls import is_loopback

ATTEMPTS = 5
LONGEST_WAIT = 120
TIMEOUT = httpx.Timeout(600, connect=10)

_CHECK_ADDRESS = "Check the model's style and base_url."
_clients: dict[bool, httpx.Client] = {}
_clients_lock = threading.Lock()


def overlay(defaults: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    """Lay `extra` over `defaults`. A value of None removes its key."""
    return {key: value for key, value in (defaults | extra).items() if value is not None}


def headers(model: ModelSettings, defaults: dict[str, str | None]) -> dict[str, str]:
    """A request's headers: `defaults`, named in lower case, overlaid by the model's `extra_headers`."""
    extra = {
        name.lower(): None if secret is None else secret.get_secret_value()
        for name, secret in model.extra_headers.items()
    }
    return overlay({"content-type": "application/json", "accept": "application/json", **defaults}, extra)


def bearer_headers(model: ModelSettings) -> dict[str, str]:
    """A request's headers, with the model's key as a bearer token."""
    return headers(model, {"authorization": f"Bearer {model.api_key.get_secret_value()}" if model.api_key else None})


def post(
    model: ModelSettings, headers: dict[str, str], body: dict[str, Any], read: Callable[[Any], ModelReply]
) -> ModelReply:
    """Post a request, with retries, and give the model's reply. Raises only `FailedAttempt`.

    `read` turns the JSON of a successful response into that reply.
    """
    try:
        content = encode(body)
    except (TypeError, ValueError, RecursionError):
        raise FailedAttempt(
            "was not called", "A tool's schema holds a value that is not JSON, such as Infinity."
        ) from None
    attempt = 1
    while True:
        try:
            return _read(_send(model, headers, content, attempt), read)
        except FailedAttempt as failure:
            failure.attempts = attempt
            wait = 0.5 * 2 ** (attempt - 1) if failure.retry_after is None else failure.retry_after
            if not failure.retry or attempt == ATTEMPTS or wait > LONGEST_WAIT:
                raise
        sleep(wait * random.uniform(1, 1.25))  # Runs that failed together must not come back together.
        attempt += 1


def _send(model: ModelSettings, headers: dict[str, str], content: bytes, attempt: int) -> httpx.Response:
    """Send the request once."""
    client = _client(direct=is_loopback(model.base_url))
    try:
        return client.post(
            address.endpoint(model.base_url, model.style), headers=headers, content=content, timeout=TIMEOUT
        )
    except httpx.ReadTimeout:
        # Each such attempt takes ten minutes and may be billed.
        raise FailedAttempt("did not answer in time", "Retry later, or lower max_tokens.", retry=attempt == 1) from None
    except httpx.HTTPError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            fix = "Check base_url, or point SSL_CERT_FILE at the certificate of your authority."
            raise FailedAttempt("has a certificate that is not trusted", fix) from None
        connected = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
        cause = "dropped the connection" if connected else "could not be reached"
        fix = "Check base_url and that the server is up, then retry."
        raise FailedAttempt(cause, fix, retry=True, detail=str(error)) from None


def _read(response: httpx.Response, read: Callable[[Any], ModelReply]) -> ModelReply:
    """The reply in a response. Raises `FailedAttempt` if it holds an error or cannot be read."""
    text = response.content.decode("utf-8-sig", "replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        if response.is_success:
            raise FailedAttempt("did not answer with JSON", _CHECK_ADDRESS) from None
        body = text
    first = body[0] if isinstance(body, list) and body else body
    reports_error = isinstance(first, dict) and first.get("error")
    if reports_error or not response.is_success:
        failure = read_error(response.status_code, body, response.headers.get("x-should-retry"))
        failure.retry_after = _retry_after(response.headers)
        raise failure
    try:
        reply = read(body)
        return replace(reply, raw=json.loads(encode(reply.raw)), text=storable(reply.text))
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise FailedAttempt("answered in an unexpected format", _CHECK_ADDRESS) from None


def _retry_after(headers: httpx.Headers) -> float | None:
    """The seconds that a response asks Sayso to wait, if it names a sensible time."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if 0 <= seconds < math.inf:
            return seconds
    try:
        moment = parsedate_to_datetime(headers.get("retry-after", ""))
    except (ValueError, OverflowError):
        return None
    seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return seconds if seconds > 0 else None


def _client(*, direct: bool) -> httpx.Client:
    """The process's shared client, or its twin for loopback, which no proxy setting can reach or break."""
    with _clients_lock:
        if direct not in _clients:
            # No cap: a call holds its connection for minutes, and the workers already bound how many there are.
            limits = httpx.Limits(max_connections=None, max_keepalive_connections=100)
            try:
                _clients[direct] = httpx.Client(
                    limits=limits,
                    transport=httpx.HTTPTransport(limits=limits) if direct else None,
                    follow_redirects=False,
                    # Models with different keys share the client, so they must share no cookies.
                    cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
                )
            except (ImportError, OSError, ValueError, httpx.InvalidURL):
                fix = "Check HTTPS_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE. A SOCKS proxy needs httpx[socks]."
                raise FailedAttempt("was not called, because a network setting cannot be used", fix) from None
        return _clients[direct]
