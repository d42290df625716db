"""Listing a server's tools, so that a faulty one costs only itself. The SDK would refuse the whole list."""

import json
import time
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from mcp import Client, types
from mcp_types.methods import validate_server_result
from pydantic import ValidationError

from bot.forms.checking import flaw_in_every_draft

_EMPTY_PAGE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
_UNUSED_KEYS = ("outputSchema", "icons", "execution")

_faults: ContextVar[dict[str, str]] = ContextVar("faults")
_sent_to_the_sdk: ContextVar[list[str]] = ContextVar("sent_to_the_sdk")


@dataclass(frozen=True)
class Listing:
    tools: dict[str, types.Tool]
    """By the server's own names for them."""
    faults: dict[str, str]
    """What is wrong with a tool, and what was done about it, by the same names."""
    stale_at: float = field(compare=False)
    """When its `ttlMs` runs out, on the monotonic clock."""


async def list_tools(client: Client) -> Listing:
    """Fetch every page. The client must have `screen_tools` as middleware."""
    tools: dict[str, types.Tool] = {}
    faults: dict[str, str] = {}
    screened: list[str] = []
    _faults.set(faults)
    _sent_to_the_sdk.set(screened)
    began, lifetimes = time.monotonic(), []
    cursor, seen = None, set[str | None]()
    while cursor not in seen:  # The last page's cursor is None, as the first one's was.
        seen.add(cursor)
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        lifetimes.append(page.ttl_ms / 1000)
        cursor = page.next_cursor or None
    faults |= {name: "is left out: its x-mcp-header is not valid" for name in screened if name not in tools}
    return Listing(tools, faults, stale_at=began + min(lifetimes))


async def screen_tools(message: Any, call_next: Any) -> dict[str, Any]:
    """Mend or remove each faulty tool of a page, before the SDK reads it. This is middleware for its client."""
    result: dict[str, Any] = await call_next(message)
    if message.method != "tools/list" or not isinstance(result.get("tools"), list):
        return result
    usable = []
    for listed in result["tools"]:
        name = str(listed.get("name", "")) if isinstance(listed, dict) else ""
        tool, fault = _screen(json.dumps(listed), message.context.protocol_version)
        if fault:
            _faults.get()[name] = fault
        if tool:
            usable.append(tool)
            _sent_to_the_sdk.get().append(name)
    return {**result, "tools": usable}


@lru_cache(maxsize=4096)  # Tools are listed again before each call, and checking a schema is slow.
def _screen(listed: str, protocol_version: str) -> tuple[dict[str, Any] | None, str | None]:
    """The tool as it can be used, if at all, and what is wrong with it, if anything."""
    tool = json.loads(listed)
    if not isinstance(tool, dict):
        return None, "is left out: it is not an object"
    tool = {key: value for key, value in tool.items() if key not in _UNUSED_KEYS}
    fault = None
    schema = tool.get("inputSchema")
    if isinstance(schema, dict) and "type" not in schema:
        tool["inputSchema"] = {"type": "object", **schema}
        fault = "has no `type` in its inputSchema, which is taken to be an object"
    try:
        validate_server_result("tools/list", protocol_version, {**_EMPTY_PAGE, "tools": [tool]})
        types.Tool.model_validate(tool, by_name=False)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(key) for key in first["loc"] if key not in ("tools", 0))
        return None, f"is left out: its {where} is not valid ({first['msg']})"
    # A provider would refuse every request that offered it.
    if reason := flaw_in_every_draft({key: value for key, value in tool["inputSchema"].items() if value is not None}):
        return None, f"is left out: its inputSchema is no valid JSON Schema ({reason})"
    return tool, fault
