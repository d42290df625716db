"""One configured MCP server: kept connected on the shared event loop, and waited for from threads."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import import_module
from typing import TYPE_CHECKING

from bot.tools import Tool, background
from bot.tools.mcp.settings import Settings
from storage.log import log

if TYPE_CHECKING:
    from bot.tools.mcp.connection import Connection

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0


class Server:
    def __init__(self, settings: Settings, taken: Callable[[str], bool] = lambda _: False) -> None:
        self.settings, self.taken = settings, taken
        self.tools: Sequence[Tool] = ()
        """As last listed. They outlast a lost connection, so that a run can call them once it is back."""
        self.connection: Connection | None = None
        self.problem: str | None = None
        """Why it is not connected, as a sentence without secrets."""
        self.tried = threading.Event()
        self.stopped = True
        self._task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self.tools, self.problem, self.stopped = (), None, False
        self.tried.clear()
        self._wanted = asyncio.Event()
        self._task = asyncio.create_task(self._keep_connected())
        self._task.add_done_callback(lambda _: self.tried.set())  # Whatever ends it, nobody waits for ever.

    async def stop(self) -> None:
        self.stopped = True
        self._wanted.set()
        if self.connection:
            self.connection.close()
        if self._task:
            await self._task

    def reach(self) -> None:
        """Wait for it to be connected, for as long as its timeout."""
        self.tried.wait()
        give_up = time.monotonic() + self.settings.timeout
        while not self.stopped and not background.wait(self._is_there()) and time.monotonic() < give_up:
            time.sleep(0.25)

    @property
    def down(self) -> str:
        return f"The MCP server {self.settings.name!r} is not connected. {self.problem or ''}".strip()

    async def _is_there(self) -> bool:
        if self.connection and await self.connection.is_there():
            return True
        self._wanted.set()
        return False

    async def _keep_connected(self) -> None:
        await asyncio.to_thread(import_module, "bot.tools.mcp.connection")  # Not on the loop, which others share.
        from bot.tools.mcp.connection import Connection

        pause = _FIRST_PAUSE
        while not self.stopped:
            began, self.connection = time.monotonic(), Connection(self)
            problem = await self.connection.hold()
            self.connection = None
            if self.stopped:
                return
            self.problem = self.settings.conceal(problem)
            self.tried.set()
            log.warning("mcp.down", server=self.settings.name, cause=self.problem)
            pause = _FIRST_PAUSE if time.monotonic() - began > _LONGEST_PAUSE else min(pause * 2, _LONGEST_PAUSE)
            self._wanted.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), pause)


@dataclass(frozen=True)
class Selection:
    """The MCP tools that an agent's globs give it."""

    servers: Sequence[Server] = ()
    globs: Sequence[str] = ()

    @property
    def tools(self) -> list[Tool]:
        every = (tool for server in self.servers for tool in server.tools)
        return [tool for tool in every if any(fnmatchcase(tool.name, glob) for glob in self.globs)]

    def server_of(self, name: str) -> Server | None:
        """The one that has this tool, or else the one that would by its name."""
        possible = [server for server in self.servers if name.startswith(server.settings.prefix)]
        return max(
            possible,
            key=lambda server: (any(tool.name == name for tool in server.tools), len(server.settings.prefix)),
            default=None,
        )


@contextmanager
def running(servers: Sequence[Server]) -> Iterator[None]:
    """Entering waits for no server. Leaving ends their processes."""

    async def stop() -> None:
        await asyncio.gather(*(server.stop() for server in servers))

    for server in servers:
        background.wait(server.start())
    try:
        yield
    finally:
        if servers:
            background.wait(stop())
