"""One connection to a server, from its start to its loss. It is entered and left in one task, as the SDK requires."""

import asyncio
import math
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import get_default_environment, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import SessionNotFoundError

from bot.tools.mcp.open_calls import OpenCalls
from bot.tools.mcp.settings import Settings
from storage import redaction
from storage.log import log

_WATCHDOG = Path(__file__).with_name("watchdog.py")
_LONGEST_LINE = 65536
_MOST_SECRETS = 256
_SECONDS_FOR_STDERR = 2


class Connection:
    """It is used once: `run` connects, and returns when the connection is lost or closed."""

    def __init__(self, settings: Settings, on_listed: Callable[[dict[str, types.Tool]], None]) -> None:
        """`on_listed` gets the server's tools by its own names for them, each time that they are listed."""
        self._settings = settings
        self._on_listed = on_listed
        self.calls = OpenCalls()
        self.client: Client | None = None
        """Set while it can take calls."""
        self._scope = anyio.CancelScope()
        self._relist = asyncio.Event()
        self._problem: str | None = None
        self._last_output = ""
        """Its latest line on standard error, or its latest HTTP error."""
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
                    )
                    await stack.enter_async_context(client)
                    stack.callback(self.close)
                    await self._keep_tools_listed(client)
        except Exception as error:
            self._problem = self._problem or _cause(error)
        finally:
            self.calls.cancel_all()
        if self._settings.command:
            with anyio.move_on_after(_SECONDS_FOR_STDERR):
                await self._exited.wait()
        return self._describe_problem()

    def _describe_problem(self) -> str:
        problem = self._problem or f"It did not answer within {self._settings.timeout:g} s"
        said = f" ({self._last_output[:300]})" if self._last_output else ""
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

    async def is_alive(self) -> bool:
        """Whether it can take a call.

        A process is seen to end. Over HTTP only a request shows that the server, or its session, has gone.
        """
        if self.client and self._settings.url:
            try:
                with anyio.fail_after(self._settings.timeout):
                    await self.client.list_tools()
            except Exception as error:
                # One failed request is no reason to cut off other calls.
                if isinstance(error, SessionNotFoundError) or not self.calls.by_key:
                    self.close(_cause(error))
                return False
        return self.client is not None

    async def _keep_tools_listed(self, client: Client) -> None:
        """List the tools now, and again at each `relist_tools`. Only listing is under the timeout."""
        while True:
            listed = await _list_tools(client)
            if self._scope.cancel_called:
                return
            self.client = client
            self._scope.deadline = math.inf
            if self._exited.is_set():
                self._on_process_exit()
            self._on_listed(listed)
            log.info("mcp.connected", server=self._settings.name, tools=len(listed))
            await self._relist.wait()
            self._relist.clear()
            self._scope.deadline = anyio.current_time() + self._settings.timeout

    async def _on_notification(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self.relist_tools()

    @asynccontextmanager
    async def _over_http(self) -> AsyncIterator[Any]:
        async def note_status(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._last_output = f"HTTP {response.status_code}" if response.status_code >= 300 else ""

        # No read timeout: a call that waits for a person is silent for as long as they take.
        limits = httpx2.Limits(max_connections=None)
        async with (
            httpx2.AsyncClient(
                headers=self._settings.headers,
                timeout=httpx2.Timeout(self._settings.timeout, read=None),
                limits=limits,
                event_hooks={"response": [note_status]},
            ) as http,
            streamable_http_client(self._settings.url, http_client=http, keep_open_on_network_error=True) as streams,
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
                    self._last_output = line
                    log.info("mcp.stderr", server=self._settings.name, line=line)
        loop.call_soon_threadsafe(self._on_process_exit)

    def _on_process_exit(self) -> None:
        self._exited.set()
        if self.client:  # Until then, the failed handshake says more.
            self.close("Its process ended")


async def _list_tools(client: Client) -> dict[str, types.Tool]:
    """Every page of the server's tools, by name."""
    tools: dict[str, types.Tool] = {}
    cursor, seen = None, set[str | None]()
    while cursor not in seen:  # The last page's cursor is None, as the first one's was.
        seen.add(cursor)
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        cursor = page.next_cursor or None
    return tools


def _cause(error: BaseException) -> str:
    """The first error of a group, on one short line."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return " ".join(str(error).split())[:300] or type(error).__name__
