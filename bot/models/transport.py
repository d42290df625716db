"""Posts one request to a model, and again while its failure may pass."""

import json
import math
import random
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from bot.models import address, connection
from bot.models.conversation import ModelReply
from bot.models.failures import FailedAttempt, read_error
from bot.models.incoming import Received, judge
from bot.models.repair import encode, storable
from bot.models.settings import ModelSettings
from bot.models.waiting import sleep

ATTEMPTS = 5
LONGEST_WAIT = 120
TIMEOUT = httpx.Timeout(600, connect=10)
"""The time for reading is also the deadline for a whole attempt, however steadily its bytes arrive."""

_CHECK_ADDRESS = "Check the model's style and base_url."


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
    model: ModelSettings,
    headers: dict[str, str],
    body: dict[str, Any],
    read: Callable[[Any], Received],
    *,
    has_answered: bool,
) -> ModelReply:
    """Post a request, with retries, and give the model's reply. Raises `FailedAttempt` or `Abandoned`.

    `read` takes the JSON of a successful response. What it finds there goes to `judge`, as does `has_answered`.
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
            return _read(_send(model, headers, content, attempt), read, has_answered)
        except FailedAttempt as failure:
            failure.attempts = attempt
            wait = 0.5 * 2 ** (attempt - 1) if failure.retry_after is None else failure.retry_after
            if not failure.retry or attempt == ATTEMPTS or wait > LONGEST_WAIT:
                raise
        sleep(wait * random.uniform(1, 1.25))  # Runs that failed together must not come back together.
        attempt += 1


def _send(model: ModelSettings, headers: dict[str, str], content: bytes, attempt: int) -> connection.Response:
    """Send the request once."""
    try:
        return connection.shared.post(address.endpoint(model.base_url, model.style), headers, content, TIMEOUT)
    except (httpx.ReadTimeout, TimeoutError):
        # Each such attempt takes ten minutes and may be billed.
        raise FailedAttempt("did not answer in time", "Retry later, or lower max_tokens.", retry=attempt == 1) from None
    except (httpx.HTTPError, OSError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            fix = "Check base_url, or point SSL_CERT_FILE at the certificate of your authority."
            raise FailedAttempt("has a certificate that is not trusted", fix) from None
        connected = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
        cause = "dropped the connection" if connected else "could not be reached"
        fix = "Check base_url and that the server is up, then retry."
        raise FailedAttempt(cause, fix, retry=True, detail=str(error)) from None


def _read(response: connection.Response, read: Callable[[Any], Received], has_answered: bool) -> ModelReply:
    """The reply in a response. Raises `FailedAttempt` if it holds an error or cannot be read."""
    is_success = httpx.codes.is_success(response.status)
    text = response.content.decode("utf-8-sig", "replace")
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        if is_success and not text.strip():
            raise FailedAttempt("sent an empty reply", retry=True) from None
        if is_success:
            raise FailedAttempt("did not answer with JSON", _CHECK_ADDRESS) from None
        body = text
    first = body[0] if isinstance(body, list) and body else body
    reports_error = isinstance(first, dict) and first.get("error")
    if reports_error or not is_success:
        failure = read_error(response.status, body, response.headers.get("x-should-retry"))
        if (seconds := _retry_after(response.headers)) is not None:
            failure.retry_after = seconds
        raise failure
    if body is None or body == {}:
        raise FailedAttempt("sent an empty reply", retry=True)
    try:
        reply = judge(read(body), has_answered=has_answered)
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
