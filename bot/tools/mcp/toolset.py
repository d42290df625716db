"""The tools that an agent's globs give it from MCP servers."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from bot.tools.definition import Tool
from bot.tools.mcp.server import McpServer


@dataclass(frozen=True)
class McpToolset:
    servers: Sequence[McpServer]
    globs: Sequence[str]

    @property
    def tools(self) -> list[Tool]:
        every = (tool for server in self.servers for tool in server.tools)
        return [tool for tool in every if any(fnmatchcase(tool.name, glob) for glob in self.globs)]

    @property
    def is_remote(self) -> bool:
        return bool(self.servers)

    @property
    def is_listed(self) -> bool:
        return all(server.tried.is_set() and not server.is_stale for server in self.servers)

    def wait_until_listed(self) -> bool:
        for server in self.servers:
            server.tried.wait()
            server.refresh()
        return not any(server.stopped for server in self.servers)

    def wait_for_tool(self, name: str) -> bool:
        server = self._server_of(name)
        if server is None:
            return True
        server.reach()
        return not server.stopped

    def why_unreachable(self, name: str) -> str | None:
        server = self._server_of(name)
        return server.down if server and server.problem else None

    def _server_of(self, name: str) -> McpServer | None:
        """The server that has this tool, or else the one that would by its name."""
        possible = [server for server in self.servers if name.startswith(server.settings.prefix)]
        return max(
            possible,
            key=lambda server: (any(tool.name == name for tool in server.tools), len(server.settings.prefix)),
            default=None,
        )
