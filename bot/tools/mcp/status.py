"""Whether a server is connected just now. Its tools outlive each connection, so they look the current one up here."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bot.tools.mcp.settings import Settings

if TYPE_CHECKING:  # It imports the SDK, which is loaded only when a server starts.
    from bot.tools.mcp.connection import Connection


@dataclass(eq=False)
class ServerStatus:
    """Written by the server's reconnecting task, and read by its tools."""

    settings: Settings
    connection: "Connection | None" = None
    problem: str | None = None
    """Why it is not connected, as a sentence without secrets."""

    @property
    def down(self) -> str:
        """What to say when a call finds it not connected."""
        return f"The MCP server {self.settings.name!r} is not connected. {self.problem or ''}".strip()
