"""Slack's Web API, with each failure sorted by what can be done about it. Nothing here retries or sleeps."""

import json
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import httpx

from bot.slack.download import download
from bot.text.urls import is_loopback
from storage.db.precedence import stepping_aside
from storage.db.transaction import Clock, Monotonic

CANNOT_POST = {
    "not_in_channel",
    "channel_not_found",
    "is_archived",
    "is_inactive",
    "cannot_reply_to_message",
    "cannot_dm_bot",
    "user_not_found",
    "user_disabled",
    "user_not_in_channel",
    "messages_tab_disabled",
    "ekm_access_denied",
    "access_denied",
    "app_access_restricted",
    "slack_connect_canvas_sharing_blocked",
    "slack_connect_file_link_sharing_blocked",
    "slack_connect_lists_sharing_blocked",
    "no_permission",
    "team_access_not_granted",
    "restricted_action",
    "restricted_action_read_only_channel",
    "restricted_action_thread_locked",
    "restricted_action_thread_only_channel",
    "restricted_action_non_threadable_channel",
}
BAD_CONTENT = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "no_text"}
CANNOT_UPDATE = {"message_not_found", "cant_update_message", "edit_window_closed", "block_mismatch"}
BAD_TOKEN = {"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired"}
NOT_INSTALLED = "not installed"
NO_UPLOAD_HOST = "no answer from its host for uploads"

LISTENER_SECONDS = 1.5
"""For all of a listener's calls to Slack together. It has three seconds for everything."""
_DEFAULT_TIMEOUT = httpx.Timeout(15, connect=5)
_PIECE_BYTES = 64 * 1024
"""A file is sent in pieces, or the layers beneath would each make a copy of it."""


class SlackError(Exception):
    """A call failed. `code` is Slack's own, or ours if no answer came. `until` is when Slack said to come back."""

    def __init__(
        self, code: str, until: datetime | None = None, method: str | None = None, needed: str | None = None
    ) -> None:
        super().__init__(code)
        self.code, self.until = code, until
        self.method = method
        """The one that is limited until then."""
        self.needed = needed
        """The scope that is missing, if Slack says."""

    @property
    def is_unanswered(self) -> bool:
        """Whether the network or a server on the way failed, so that the code is not Slack's own."""
        return self.code.startswith(("no answer", "HTTP "))


class SlackApi:
    """A client for every workspace. `token` looks up a bot token for each call, so none is stored with a run."""

    def __init__(
        self, base_url: str, token: Callable[[str], str], clock: Clock, monotonic: Monotonic = time.monotonic
    ) -> None:
        self._token, self._clock, self._monotonic = token, clock, monotonic
        self._limited: dict[tuple[str, str, str], float] = {}
        """When each rate limit ends, on the monotonic clock."""
        self._http = httpx.Client(
            base_url=base_url,
            trust_env=not is_loopback(base_url),
            verify=_tls_context(base_url),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=32),
        )

    def call(
        self,
        workspace: str,
        method: str,
        *,
        timeout: httpx.Timeout = _DEFAULT_TIMEOUT,
        token: str | None = None,
        **args: Any,
    ) -> dict[str, Any]:
        """Call a method, or raise SlackError. `token` takes the place of the workspace's own, and "" sends none."""
        # Slack limits posting for each channel, and everything else for each method.
        limit = (workspace, method, args["channel"] if method == "chat.postMessage" else "")
        if (ends := self._limited.get(limit)) and (left := ends - self._monotonic()) > 0:
            raise SlackError("ratelimited", self._clock() + timedelta(seconds=left), method)
        self._limited.pop(limit, None)
        given = {name: value for name, value in args.items() if value is not None}
        token = self._token(workspace) if token is None else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        body: dict[str, Any] = {"data": given}
        if "text" in given or "view" in given:  # The methods that write take JSON. Those that read take only a form.
            body, headers["Content-Type"] = {"content": json.dumps(given)}, "application/json; charset=utf-8"
        try:
            with stepping_aside():
                response = self._http.post(method, **body, headers=headers, timeout=timeout)
        except httpx.HTTPError as error:
            raise SlackError(f"no answer ({type(error).__name__})") from None
        if response.status_code == 429:
            pause = _retry_after(response)
            self._limited[limit] = self._monotonic() + pause.total_seconds()
            raise SlackError("ratelimited", self._clock() + pause, method)
        reply = None
        with suppress(ValueError):
            reply = response.json()
        if response.status_code != 200 or not isinstance(reply, dict):
            raise SlackError(f"HTTP {response.status_code}")
        if not reply.get("ok"):
            raise SlackError(str(reply.get("error")), needed=reply.get("needed"))
        if method == "auth.test" and "x-oauth-scopes" in response.headers:
            reply["scopes"] = response.headers["x-oauth-scopes"].replace(",", " ").split()
        return reply

    def download(self, workspace: str, address: str, size: int, mimetype: str) -> bytes:
        """A file's bytes. Raises NotDownloaded, or SlackError if the workspace has no token."""
        return download(self._http, self._token(workspace), address, size, mimetype)

    def send_bytes(self, upload_url: str, data: bytes) -> None:
        """Send a file to the address that Slack gave for it, or raise SlackError. That address needs no token."""
        pieces = (data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES))
        headers = {"Content-Type": "application/octet-stream", "Content-Length": str(len(data))}
        try:
            status = self._http.post(upload_url, content=pieces, headers=headers, timeout=_DEFAULT_TIMEOUT).status_code
        except httpx.HTTPError:
            raise SlackError(NO_UPLOAD_HOST) from None
        if status != 200:
            raise SlackError(NO_UPLOAD_HOST if status >= 500 or status == 429 else f"status {status}")

    def close(self) -> None:
        self._http.close()


def _tls_context(base_url: str) -> ssl.SSLContext:
    """A context that always verifies. Certificates are slow to load, so the one for plain HTTP trusts nobody."""
    is_plain = httpx.URL(base_url).scheme == "http"
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else httpx.create_ssl_context()


def _retry_after(response: httpx.Response) -> timedelta:
    """How long a rate limit lasts: from a second to an hour, and five seconds if Slack does not say."""
    header = response.headers.get("Retry-After", "")
    return timedelta(seconds=min(max(int(header), 1), 3600) if header.isdecimal() else 5)


def within(by: float | None) -> httpx.Timeout:
    """What is left until `by`, on the monotonic clock, shared between connecting and waiting for the reply."""
    if by is None:
        return _DEFAULT_TIMEOUT
    left = max(by - time.monotonic(), 0.05)
    return httpx.Timeout(left * 2 / 3, connect=left / 3)
