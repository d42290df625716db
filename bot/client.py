"""Asking a Sayso server from an agent that runs elsewhere. It needs only httpx and pydantic.

`_Submission` decides what to send and when, and does no I/O. The sync and async methods only send its HTTP requests.
"""

import asyncio
import dataclasses
import json
import logging
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote
from uuid import uuid4

import httpx
from pydantic import BaseModel, ValidationError

from bot.contract import Answer, Request
from bot.errors import NotApproved, SaysoError
from bot.text.urls import web_address
from storage.redaction import replace_secrets

log = logging.getLogger(__name__)

_POLL = 30
_TIMEOUT = httpx.Timeout(10, read=_POLL + 15)
_WITHDRAWAL_TIMEOUT = 3
_HEADER_VALUE = re.compile(r"[!-~]+")
_Body = TypeVar("_Body", bound=BaseModel)


class Client:
    """Puts Requests and calls before people through a Sayso server, and waits. Threads and tasks may share one.

    `patience` is how many seconds the server gets to accept one. After that, an outage of any length is waited out.
    """

    def __init__(self, url: str, key: str, *, patience: float = 60) -> None:
        # Neither value is quoted in an error: they may have been swapped.
        address = web_address(url.strip()) if isinstance(url, str) else None
        if not address or address.userinfo or address.query:
            raise SaysoError(
                "Sayso's URL must look like https://sayso.example.com, with no password, query or port above 65535."
            )
        if not isinstance(key, str) or not _HEADER_VALUE.fullmatch(key.strip()):
            raise SaysoError("Sayso's key is empty or malformed. Use the one that `sayso keys create` printed.")
        self._url = str(address.copy_with(fragment=None)).rstrip("/").removesuffix("/v1")
        self._key = key.strip()
        self._patience = patience
        self._tls = httpx.create_ssl_context()

    def __repr__(self) -> str:
        return f"Client({self._url!r})"

    def wait_for(self, request: Request | Mapping[str, Any] | object) -> Answer:
        """Post a card for a Request, or for a dict or dataclass with its fields, and return the Answer."""
        return self._run(_Submission(self, "requests", _request_body(request))).answer

    async def wait_for_async(self, request: Request | Mapping[str, Any] | object) -> Answer:
        """`wait_for`, for asyncio."""
        return (await self._run_async(_Submission(self, "requests", _request_body(request)))).answer

    def gate(
        self,
        tool: str,
        args: Mapping[str, Any],
        *,
        idempotency_key: str | None = None,
        why: str | None = None,
        on_behalf_of: str | None = None,
    ) -> dict[str, Any]:
        """Put a call to the rules. Returns the arguments to run it with, perhaps edited, or raises NotApproved.

        `why` is a sentence for the approver. `on_behalf_of` is the Slack id or email of the person who set the call
        off, who then cannot approve it.
        """
        submission = _Submission(self, "calls", _call_body(tool, args, why, on_behalf_of), idempotency_key)
        return _approved_arguments(tool, self._run(submission))

    async def gate_async(
        self,
        tool: str,
        args: Mapping[str, Any],
        *,
        idempotency_key: str | None = None,
        why: str | None = None,
        on_behalf_of: str | None = None,
    ) -> dict[str, Any]:
        """`gate`, for asyncio."""
        submission = _Submission(self, "calls", _call_body(tool, args, why, on_behalf_of), idempotency_key)
        return _approved_arguments(tool, await self._run_async(submission))

    def _run(self, submission: "_Submission") -> "_Settled":
        try:
            with httpx.Client(verify=self._tls, timeout=_TIMEOUT, follow_redirects=False) as http:
                while True:
                    try:
                        step = submission.on_response(http.request(**submission.next_request()))
                    except httpx.RequestError as error:
                        step = submission.on_network_error(error)
                    if isinstance(step, _Settled):
                        return step
                    time.sleep(step.seconds)
        except BaseException:
            self._withdraw(submission)
            raise

    async def _run_async(self, submission: "_Submission") -> "_Settled":
        try:
            async with httpx.AsyncClient(verify=self._tls, timeout=_TIMEOUT, follow_redirects=False) as http:
                while True:
                    try:
                        step = submission.on_response(await http.request(**submission.next_request()))
                    except httpx.RequestError as error:
                        step = submission.on_network_error(error)
                    if isinstance(step, _Settled):
                        return step
                    await asyncio.sleep(step.seconds)
        except (Exception, asyncio.CancelledError, KeyboardInterrupt):
            # In a thread, which finishes even if this task is cancelled again, as anyio does at every await.
            await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, self._withdraw, submission))
            raise

    def _withdraw(self, submission: "_Submission") -> None:
        """Take back the card, since nobody should approve what nobody waits for.

        There is one try: if it fails, the card is left to expire.
        """
        if submission.id is None and not submission.unconfirmed:
            return
        with (
            httpx.Client(verify=self._tls, timeout=_WITHDRAWAL_TIMEOUT, follow_redirects=False) as http,
            suppress(httpx.RequestError, SaysoError),
        ):
            if submission.id is None:
                # The same idempotency key finds out the id of whatever did arrive.
                submission.on_response(http.request(**submission.next_request()))
            if submission.id is not None:
                poll = submission.next_request()
                http.delete(poll["url"], headers=poll["headers"])


@dataclasses.dataclass(frozen=True)
class Approval:
    args: dict[str, Any]
    approved_by: list[str]


def gate_with_files(
    client: Client,
    tool: str,
    args: Mapping[str, Any],
    files: Mapping[str, Path],
    *,
    why: str | None,
    on_behalf_of: str | None,
    until: datetime,
) -> Approval:
    """`Client.gate` for `sayso gate`. The files are uploaded, and their hashes come back in the argument `files`."""
    body = _call_body(tool, args, why, on_behalf_of) | {"expiresAt": until.isoformat()}
    body["files"] = {label: _upload(client, path) for label, path in files.items()}
    outcome = client._run(_Submission(client, "calls", body))
    return Approval(_approved_arguments(tool, outcome), outcome.approved_by)


def _upload(client: Client, path: Path) -> str:
    """Send a file, and return its id. A repeat does no harm: the server removes what no call uses."""
    retries = _Retries(client)
    url, headers = f"{client._url}/v1/files", {"Authorization": f"Bearer {client._key}"}
    name = path.name.encode(errors="replace").decode()
    with httpx.Client(verify=client._tls, timeout=_TIMEOUT, follow_redirects=False) as http:
        while True:
            try:
                with path.open("rb") as file:
                    response = http.post(url, params={"name": name}, headers=headers, content=file)
            except httpx.RequestError as error:
                pause = retries.after_failure(str(error) or type(error).__name__)
            else:
                if not _is_worth_another_try(response):
                    return _read_reply(client, response, _FileBody, refusal=f"refused {name}").id
                pause = retries.after_failure(_describe_error(response), at_least=_retry_after(response))
            time.sleep(pause.seconds)


class _FileBody(BaseModel):
    id: str


class _StatusBody(BaseModel):
    """What the server says of a Request or call."""

    id: str
    state: str
    answer: Answer | None = None
    args: dict[str, Any] | None = None
    approved_by: list[str] = []


@dataclasses.dataclass(frozen=True)
class _Settled:
    """The Answer has come."""

    state: str
    answer: Answer
    args: dict[str, Any] | None
    approved_by: list[str]


@dataclasses.dataclass(frozen=True)
class _Pause:
    """There is no Answer yet: send the next HTTP request after this long."""

    seconds: float


class _Submission:
    """One Request or call, from the first POST to its Answer."""

    def __init__(self, client: Client, route: str, body: dict[str, Any], idempotency_key: str | None = None) -> None:
        if not isinstance(idempotency_key, str | None):
            raise SaysoError(f"An idempotency key must be a str, not {type(idempotency_key).__name__}.")
        if idempotency_key is not None and not _HEADER_VALUE.fullmatch(idempotency_key):
            raise SaysoError("An idempotency key must be printable ASCII without spaces.")
        try:
            self._content = json.dumps(body, allow_nan=False).encode()
        except (TypeError, ValueError, RecursionError) as error:
            raise SaysoError(f"The arguments must hold only what JSON can carry: {error}") from None
        self._client, self._route, self._own_id = client, route, body["id"]
        self._idempotency_key = idempotency_key or uuid4().hex
        self._retries = _Retries(client)
        self.id: str | None = None
        self.unconfirmed = 0  # How many POSTs may have arrived without our hearing of it.

    def next_request(self) -> dict[str, Any]:
        """The arguments for httpx: a POST until the server has given an id, and then a long poll."""
        url = f"{self._client._url}/v1/{self._route}"
        headers = {"Authorization": f"Bearer {self._client._key}"}
        if self.id is not None:
            url = f"{url}/{quote(self.id, safe='')}"
            return {"method": "GET", "url": url, "params": {"wait": _POLL}, "headers": headers}
        self.unconfirmed += 1
        headers |= {"Idempotency-Key": self._idempotency_key, "Content-Type": "application/json"}
        # It does not wait, so that the id is known early and an interrupt can withdraw it.
        return {"method": "POST", "url": url, "params": {"wait": 0}, "headers": headers, "content": self._content}

    def on_response(self, response: httpx.Response) -> _Settled | _Pause:
        if _is_worth_another_try(response):
            return self._retries.after_failure(_describe_error(response), at_least=_retry_after(response))
        self.unconfirmed = 0
        reply = _read_reply(self._client, response, _StatusBody)
        polled = self.id is not None
        self.id = reply.id
        self._retries.accepted()
        if reply.answer is None:
            # A server ends polls at once while it is stopping, or has no room for them.
            return _Pause(max(0.2, _retry_after(response)) if polled else 0)
        if reply.answer.id != self._own_id:
            raise _error(self._client, "gave the Answer to another Request.")
        return _Settled(reply.state, reply.answer, reply.args, reply.approved_by)

    def on_network_error(self, error: httpx.RequestError) -> _Pause:
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            self.unconfirmed -= 1
        return self._retries.after_failure(str(error) or type(error).__name__)


class _Retries:
    """The pauses between the tries at sending one thing."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._give_up: float | None = time.monotonic() + client._patience
        self._failures = 0

    def accepted(self) -> None:
        """From now on, wait out an outage of any length."""
        self._give_up, self._failures = None, 0

    def after_failure(self, why: str, at_least: float = 0) -> _Pause:
        """Back off. Raises SaysoError once the server has had its time to accept what is sent."""
        self._failures += 1
        backoff = min(0.1 * 2.0 ** min(self._failures, 6), 5)
        pause = max(at_least, backoff * random.uniform(0.5, 1))
        if self._give_up is not None:
            left = self._give_up - time.monotonic()
            if left <= 0:
                advice = "Check the URL, and that `sayso serve` is running."
                what = f"could not be reached in {self._client._patience:g} s ({why}). {advice}"
                raise _error(self._client, what) from None
            pause = min(pause, left)
        if self._failures == 3:
            log.warning("%s", _error(self._client, f"is unavailable ({why}). Still trying."))
        return _Pause(pause)


def _is_worth_another_try(response: httpx.Response) -> bool:
    return response.status_code >= 500 or response.status_code in (408, 429)


def _read_reply(client: Client, response: httpx.Response, shape: type[_Body], refusal: str = "refused") -> _Body:
    if not response.is_success:
        raise _error(client, f"{refusal}: {_describe_error(response)}")
    try:
        return shape.model_validate(response.json())
    except ValueError:
        raise _error(client, "did not reply as Sayso does. Check the URL.") from None


def _error(client: Client, what: str) -> SaysoError:
    # A proxy's error may quote the headers that it got.
    message = replace_secrets(f"The server at {client._url} {what}", {client._key: "[key]"})
    return SaysoError(message[:1000])


def _retry_after(response: httpx.Response) -> int:
    """The seconds that a response asks the client to wait, up to the length of one poll."""
    asked = response.headers.get("retry-after", "")
    return min(int(asked), _POLL) if re.fullmatch(r"\d{1,9}", asked) else 0


def _describe_error(response: httpx.Response) -> str:
    status = f"HTTP {response.status_code}"
    if 300 <= response.status_code < 400:
        return f"{status}, a redirect, which the key never follows. Use the final URL."
    try:
        return f"{status}, {response.json()['error']}"
    except (ValueError, LookupError, TypeError):
        return f"{status} {response.reason_phrase}"


def _request_body(request: object) -> dict[str, Any]:
    if dataclasses.is_dataclass(request) and not isinstance(request, type):
        request = dataclasses.asdict(request)
    try:
        valid = Request.model_validate(dict(request) if isinstance(request, Mapping) else request)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc'])) or 'it'}: {each['msg']}" for each in error.errors())
        raise SaysoError(f"That is not a Request ({problems}).") from None
    return valid.model_dump(mode="json")


def _call_body(tool: str, args: Mapping[str, Any], why: str | None, on_behalf_of: str | None) -> dict[str, Any]:
    if not isinstance(tool, str) or not isinstance(args, Mapping):
        raise SaysoError('A call is a tool\'s name and a dict of arguments, as in gate("refund", {"amount": 20}).')
    body = {"id": "call", "tool": tool, "args": dict(args), **({"why": why} if why else {})}
    # An empty name is sent too, and refused: to leave it out would let that person approve.
    return body if on_behalf_of is None else {**body, "on_behalf_of": on_behalf_of}


def _approved_arguments(tool: str, outcome: _Settled) -> dict[str, Any]:
    if not outcome.answer.ok:
        raise NotApproved(tool, outcome.state, outcome.answer.reason or outcome.state)
    if outcome.args is None:
        raise SaysoError(f"The server approved {tool} without giving its arguments, so it must not run.")
    return outcome.args
