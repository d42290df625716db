"""One connection to a server, from its start to its loss. It is entered and left in one task, as the SDK requires."""

import asyncio
import json
import math
import os
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.oauth import OAuthError, OAuthUnavailableError
from mcp.client.stdio import get_default_environment, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import SessionNotFoundError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from bot.tools.mcp.listing import Listing, list_tools, screen_tools
from bot.tools.mcp.oauth import auth_for, explain
from bot.tools.mcp.open_calls import OpenCalls, note_status
from bot.tools.mcp.settings import Settings
from bot.tools.mcp.sign_ins import SignIns
from bot.tools.mcp.stderr import LastWords
from storage import redaction
from storage.log import log

_WATCHDOG = Path(__file__).with_name("watchdog.py")
_LONGEST_LINE = 65536
_MOST_SECRETS = 256
_SECONDS_FOR_STDERR = 2
_LARGEST_EVENT = 32 * 1024 * 1024
_LONGEST_PAUSE = 60


class Connection:
    """It is used once: `run` connects, and returns when the connection is lost or closed."""

    def __init__(self, settings: Settings, sign_ins: SignIns | None, on_listed: Callable[[Listing], None]) -> None:
        """`on_listed` gets the server's tools when they are first listed, and whenever they have changed."""
        self._settings = settings
        self._sign_ins = sign_ins
        self._on_listed = on_listed
        self.calls = OpenCalls()
        self.client: Client | None = None
        """Set while it can take calls."""
        self._scope = anyio.CancelScope()
        self._relist = asyncio.Event()
        self._problem: str | None = None
        self._http_error = ""
        self._oauth_error: OAuthError | None = None
        self._stderr = LastWords()
        self._listing: Listing | None = None
        self._listing_began = -math.inf
        self.listing_failure: str | None = None
        """Why the latest attempt to list its tools failed, if it did."""
        self._exited = asyncio.Event()
        self._secrets: tuple[str, ...] = ()

    async def run(self) -> str:
        """Connect and stay connected. Returns what ended it."""
        try:
            with self._scope:
                self._scope.deadline = anyio.current_time() + self._settings.timeout
                async with AsyncExitStack() as stack:
                    client = Client(
                        self._over_http() if self._settings.url else self._over_stdio(),
                        mode="legacy" if self._settings.legacy else "auto",
                        elicitation_callback=self.calls.on_question,
                        message_handler=self._on_notification,
                        validate_tool_results=False,  # By then the tool has run, and the model should hear of it.
                        cache=None,
                        middleware=[screen_tools],
                    )
                    await stack.enter_async_context(client)
                    stack.callback(self.close)
                    await self._keep_tools_listed(client)
        except Exception as error:
            self._fail(error)
        finally:
            self.calls.cancel_all()
        if self._settings.command:
            with anyio.move_on_after(_SECONDS_FOR_STDERR):
                await self._exited.wait()
        return self._describe_problem()

    @property
    def lacks_sign_in(self) -> bool:
        """Whether it ended for want of a sign-in, which no waiting will bring."""
        return self._oauth_error is not None and not isinstance(self._oauth_error, OAuthUnavailableError)

    def _fail(self, error: Exception) -> None:
        """Disconnect because of an error."""
        if self._problem is None and isinstance(first := _first(error), OAuthError):
            self._oauth_error = first
        self.close(self._cause(error))

    def _cause(self, error: BaseException) -> str:
        """An error on one short line."""
        error = _first(error)
        if isinstance(error, OAuthError):
            return f"It {explain(error, self._settings)}"
        return " ".join(str(error).split())[:300] or type(error).__name__

    def _describe_problem(self) -> str:
        if self._oauth_error:
            return f"{self._problem}."
        problem = self._problem or f"It did not answer within {self._settings.timeout:g} s"
        output = self._http_error or self._stderr.cause()
        said = f" ({output})" if output else ""
        return f"{problem.rstrip('.')}{said}. Check its {'url and headers' if self._settings.url else 'command'}."

    def close(self, problem: str | None = None) -> None:
        """Disconnect. The first problem that is given is the one reported."""
        self.client = None
        self._problem = self._problem or problem
        self._scope.cancel()

    def hide(self, secrets: Sequence[str]) -> None:
        """Keep a call's secret arguments out of the log: many servers write what they are sent to standard error."""
        self._secrets = tuple(dict.fromkeys([*secrets, *self._secrets]))[:_MOST_SECRETS]

    def relist_tools(self) -> None:
        """List the tools again. If the server does not answer in time, the connection ends."""
        self._relist.set()

    async def is_ready(self) -> bool:
        """Whether it can take a call, with its tools as they are now.

        An older server's process is seen to end, and announces changes. Of any other, only a request shows these.
        """
        if self._settings.url or self._is_modern:
            return await self.refresh()
        return self.client is not None

    @property
    def is_stale(self) -> bool:
        """Whether the list of tools is older than the server said that it may be."""
        return self._is_modern and self._listing is not None and time.monotonic() >= self._listing.stale_at

    @property
    def _is_modern(self) -> bool:
        return self.client is not None and self.client.session.protocol_version in MODERN_PROTOCOL_VERSIONS

    async def refresh(self) -> bool:
        """List the tools again, and say whether that worked."""
        if self.client is None:
            return False
        try:
            with anyio.fail_after(self._settings.timeout):
                await self._list(self.client)
        except Exception as error:
            status = "" if isinstance(_first(error), OAuthError) else self._http_error
            self.listing_failure = status or self._cause(error)
            # One failed request is no reason to cut off other calls.
            if isinstance(error, SessionNotFoundError) or not self.calls.by_key:
                self._fail(error)
            return False
        return self.client is not None

    async def _list(self, client: Client) -> None:
        """Fetch the tools and pass them on, unless a list that was asked for later has come first."""
        began = time.monotonic()
        listing = await list_tools(client)
        if self._scope.cancel_called or began < self._listing_began:
            return
        has_changed = listing != self._listing
        self.client, self.listing_failure = client, None
        self._listing, self._listing_began = listing, began
        if has_changed:
            self._on_listed(listing)
            log.info("mcp.connected", server=self._settings.name, tools=len(listing.tools))

    async def _keep_tools_listed(self, client: Client) -> None:
        """List the tools now, and again at each `relist_tools`. Only listing is under the timeout."""
        async with anyio.create_task_group() as group:
            group.start_soon(self._listen_for_changes, client)
            while True:
                await self._list(client)
                self._scope.deadline = math.inf
                if self._exited.is_set():
                    self._on_process_exit()
                await self._relist.wait()
                self._relist.clear()
                self._scope.deadline = anyio.current_time() + self._settings.timeout

    async def _listen_for_changes(self, client: Client) -> None:
        """Stay subscribed: from protocol 2026-07-28 on, a server announces changes only to those who are."""
        capabilities = client.session.server_capabilities
        announces = capabilities and capabilities.tools and capabilities.tools.list_changed
        pause = 1
        while announces and client.session.protocol_version in MODERN_PROTOCOL_VERSIONS:
            with suppress(Exception):  # Meanwhile, the list is still fetched before each call.
                async with client.listen(tools_list_changed=True) as changes:
                    await self.refresh()  # For what changed while nobody listened.
                    async for _ in changes:
                        pause = 1
                        await self.refresh()
            await anyio.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE)

    async def _on_notification(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification) and not self._is_modern:
            self.relist_tools()

    @asynccontextmanager
    async def _over_http(self) -> AsyncIterator[Any]:
        auth = auth_for(self._settings, self._sign_ins)

        async def on_request(request: httpx2.Request) -> None:
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            if auth and token and token not in self._settings.tokens_sent:
                self._settings.tokens_sent.append(token)
            # A call is sent again after a 401. If that one is lost, the first one's refusal says nothing of it.
            if await _is_a_call(request):
                note_status(None)

        async def on_response(response: httpx2.Response) -> None:
            if response.request.method != "POST":
                return
            self._http_error = f"HTTP {response.status_code}" if response.status_code >= 300 else ""
            if await _is_a_call(response.request):
                note_status(response.status_code)

        # No read timeout: a call that waits for a person is silent for as long as they take.
        limits = httpx2.Limits(max_connections=None)
        async with (
            httpx2.AsyncClient(
                headers=self._settings.headers,
                auth=auth,
                timeout=httpx2.Timeout(self._settings.timeout, read=None),
                limits=limits,
                event_hooks={"request": [on_request], "response": [on_response]},
            ) as http,
            streamable_http_client(
                self._settings.url, http_client=http, keep_open_on_network_error=True, max_sse_event_size=_LARGEST_EVENT
            ) as streams,
        ):
            yield streams

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[Any]:
        env, command = get_default_environment() | self._settings.env, list(self._settings.command)
        if os.name == "posix":  # On Windows the SDK's job object does the same.
            command = [sys.executable, "-I", "-S", str(_WATCHDOG), "=".join(env), *command]
        parameters = StdioServerParameters(command=command[0], args=command[1:], env=env, cwd=self._settings.cwd)
        read, write = os.pipe()
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._log_stderr, args=[read, loop], name="sayso-mcp-stderr", daemon=True).start()
        async with AsyncExitStack() as stack:
            with open(write, "w") as errors:
                streams = await stack.enter_async_context(stdio_client(parameters, errors))
            yield streams

    def _log_stderr(self, pipe: int, loop: asyncio.AbstractEventLoop) -> None:
        """Log the server's standard error, in a thread. Its end is also how an idle server's death is noticed."""
        with open(pipe, encoding="utf-8", errors="replace") as lines:
            while line := lines.readline(_LONGEST_LINE):
                if line := self._settings.conceal(redaction.scrub(line.strip(), self._secrets)):
                    self._stderr.add(line)
                    log.info("mcp.stderr", server=self._settings.name, line=line)
        loop.call_soon_threadsafe(self._on_process_exit)

    def _on_process_exit(self) -> None:
        self._exited.set()
        if self.client:  # Until then, the failed handshake says more.
            self.close("Its process ended")


async def _is_a_call(request: httpx2.Request) -> bool:
    return request.method == "POST" and json.loads(await request.aread()).get("method") == "tools/call"


def _first(error: BaseException) -> BaseException:
    """The error itself, or the first of a group."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
