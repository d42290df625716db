"""Where an agent's tools come from. The loop knows no more of their source than this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from bot.tools.definition import Tool


class Toolset(Protocol):
    """The methods that wait are never called inside a transaction."""

    @property
    def tools(self) -> Sequence[Tool]:
        """Its tools, as last listed."""

    @property
    def is_remote(self) -> bool:
        """Whether its tools come and go with a connection."""

    @property
    def is_listed(self) -> bool:
        """Whether the first attempt to list its tools is over, and the list has not gone stale."""

    def wait_until_listed(self) -> bool:
        """Wait for that first attempt, or for a fresh list. False if Sayso is stopping meanwhile."""

    def wait_for_tool(self, name: str) -> bool:
        """Give a tool's source time to become reachable. False if Sayso is stopping meanwhile."""

    def why_unreachable(self, name: str) -> str | None:
        """Why a tool's source cannot be reached, as a sentence. None if nothing is known to be wrong."""


@dataclass(frozen=True)
class LocalToolset:
    """Tools that are there from the start and never change, such as Python and HTTP tools."""

    tools: Sequence[Tool] = ()
    is_remote = False
    is_listed = True

    def wait_until_listed(self) -> bool:
        return True

    def wait_for_tool(self, name: str) -> bool:
        return True

    def why_unreachable(self, name: str) -> str | None:
        return None


@dataclass(frozen=True)
class Toolbox:
    """All the tools of a config, whether or not an agent has them. Helper calls use these."""

    toolsets: Sequence[Toolset] = ()
