"""What the checks know of the tools."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bot.tools import Tool


@dataclass(frozen=True)
class KnownTools:
    by_name: Mapping[str, Tool]
    may_be_unlisted: Callable[[str], bool]
    """Says whether a name or a glob may be meant for an MCP server that has not listed its tools."""
