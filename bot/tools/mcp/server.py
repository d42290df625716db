"""One configured MCP server: kept connected on the shared event loop, and waited for from threads."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from bot.tools import Tool, background
from bot.tools.mcp.sdk import import_with_sdk
from bot.tools.mcp.settings import Settings
from bot.tools.mcp.sign_ins import SignIns
from bot.tools.mcp.status import ServerStatus
from storage.log import log

if TYPE_CHECKING:
    from bot.tools.mcp.listing import Listing

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60.0
_SECONDS_TO_REFRESH = 3
_LOOK_FOR_LOGIN_SECONDS = 1.0


class McpServer:
    """Connects, lists the tools, and reconnects after each loss, from `start` until `stop`."""

    def __init__(self, settings: Settings, taken: Callable[[str], bool] = lambda _: False) -> None:
        """`taken` says whether a name belongs to a tool from elsewhere."""
        self.settings = settings
        self.taken = taken
        self._status = ServerStatus(settings)
        self.tools: Sequence[Tool] = ()
        """As last listed. They outlast a lost connection, so that a run can call them once it is back."""
        self.faults: Sequence[str] = ()
        """A sentence for each tool that it listed wrongly."""
        self._refreshing: asyncio.Task[bool] | None = None
        self._wait_until = 0.0
        self.tried = threading.Event()
        """Set once the first attempt to connect has ended, either way."""
        self.stopped = True
        self._task: asyncio.Task[None] | None = None
        self._sign_ins: SignIns | None = None
        self._sign_in_refusals = 0

    async def start(self, sign_ins: SignIns | None) -> None:
        """Begin connecting, without waiting for it."""
        self._sign_ins = sign_ins
        self.tools = ()
        self._status.problem = None
        self.stopped = False
        self.tried.clear()
        self._retry_now = asyncio.Event()
        self._task = asyncio.create_task(self._keep_connected())
        self._task.add_done_callback(lambda _: self.tried.set())  # Whatever ends it, nobody waits for ever.

    async def stop(self) -> None:
        self.stopped = True
        self._retry_now.set()
        if self._status.connection:
            self._status.connection.close()
        if self._task:
            await self._task

    def reach(self) -> None:
        """Wait for it to be connected, for as long as its timeout, or until it turns out to lack a sign-in."""
        self.tried.wait()
        give_up = time.monotonic() + self.settings.timeout
        refusals = self._sign_in_refusals
        while not self.stopped and self._sign_in_refusals == refusals:
            connected = background.wait(self._check_connection())
            if connected or time.monotonic() >= give_up:
                return
            time.sleep(0.25)

    @property
    def is_stale(self) -> bool:
        """Whether its list of tools has outlived the time that it gave."""
        connection = self._status.connection
        return connection is not None and connection.is_stale

    def refresh(self) -> None:
        """List its tools again if they are stale. A slow server is waited for only briefly."""
        if self.is_stale:
            background.wait(self._refresh())

    async def _refresh(self) -> None:
        now = time.monotonic()
        if self._status.connection and (self._refreshing is None or self._refreshing.done()):
            self._refreshing = asyncio.create_task(self._status.connection.refresh())
            self._wait_until = now + _SECONDS_TO_REFRESH
        if self._refreshing:
            await asyncio.wait([self._refreshing], timeout=max(0, self._wait_until - now))

    @property
    def problem(self) -> str | None:
        """Why it is not connected, as a sentence without secrets."""
        return self._status.problem

    @property
    def down(self) -> str:
        """What to say when a call finds it not connected."""
        return self._status.down

    async def _check_connection(self) -> bool:
        """Whether it is connected. If not, the pause before the next attempt is cut short."""
        if self._status.connection and await self._status.connection.is_ready():
            return True
        self._retry_now.set()
        return False

    async def _keep_connected(self) -> None:
        await import_with_sdk("bot.tools.mcp.connection")
        from bot.tools.mcp.connection import Connection

        pause = _FIRST_PAUSE
        while not self.stopped:
            began = time.monotonic()
            login = await self._latest_login()
            if self.stopped:
                return
            connection = self._status.connection = Connection(self.settings, self._sign_ins, self._on_listed)
            problem = await connection.run()
            self._status.connection = None
            if self.stopped:
                return
            self._status.problem = self.settings.conceal(problem)
            if connection.lacks_sign_in:
                self._sign_in_refusals += 1
            self.tried.set()
            log.warning("mcp.down", server=self.settings.name, cause=self.problem)
            was_stable = time.monotonic() - began > _LONGEST_PAUSE
            pause = _FIRST_PAUSE if was_stable else min(pause * 2, _LONGEST_PAUSE)
            self._retry_now.clear()
            watch = asyncio.create_task(self._retry_at_next_login(login)) if connection.lacks_sign_in else None
            with suppress(TimeoutError):
                await asyncio.wait_for(self._retry_now.wait(), pause)
            if watch:
                watch.cancel()

    async def _retry_at_next_login(self, last: str | None) -> None:
        """Cut the pause short once someone has signed in. Only the database is asked meanwhile."""
        while True:
            await asyncio.sleep(_LOOK_FOR_LOGIN_SECONDS)
            if await self._latest_login() not in (last, None):
                return self._retry_now.set()

    async def _latest_login(self) -> str | None:
        if self._sign_ins and self.settings.may_sign_in:
            with suppress(Exception):  # It only shortens a pause. Connecting reports a fault of the database.
                return await asyncio.to_thread(self._sign_ins.latest_login, self.settings.name)
        return None

    def _on_listed(self, listing: "Listing") -> None:
        from bot.tools.mcp.tool import McpTool

        names = self.settings.names(list(listing.tools), self.taken)
        self.tools = [McpTool.of(self._status, names[own_name], tool) for own_name, tool in listing.tools.items()]
        self.faults = [
            self.settings.conceal(f"The tool {own_name!r} of the MCP server {self.settings.name!r} {fault}.")
            for own_name, fault in listing.faults.items()
        ]
        for fault in self.faults:
            log.warning("mcp.faulty_tool", server=self.settings.name, cause=fault)
        self._status.problem = None
        self.tried.set()


@contextmanager
def running(servers: Sequence[McpServer], sign_ins: SignIns | None = None) -> Iterator[None]:
    """Keep the servers connected for the block. Entering waits for none of them. Leaving ends their processes."""

    async def stop() -> None:
        await asyncio.gather(*(server.stop() for server in servers))

    for server in servers:
        background.wait(server.start(sign_ins))
    try:
        yield
    finally:
        if servers:
            background.wait(stop())
