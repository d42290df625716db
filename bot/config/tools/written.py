"""Adding the tools that are written out in the config, HTTP requests and commands, to the others."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from bot.config.document import Document, Place
from bot.tools import Tool


def with_written_tools(
    document: Document, kind: str, build: Callable[[Place, Any], Tool | None], others: dict[str, Tool] | None
) -> dict[str, Tool] | None:
    """Build each tool under `tools.KIND`. Gives these and the others by name, or None if some could not be loaded."""
    tools = dict(others or {})
    for at, written in document.find("tools", kind, "*"):
        with suppress(ValidationError):  # read_sections reports it
            tool = build(at, written)
            if tool and tool.name in tools:
                document.report(at, f"Two tools are named {tool.name!r}. Rename one.")
            elif tool:
                tools[tool.name] = tool
    return None if others is None or document.has_fault_under("tools", kind) else tools
