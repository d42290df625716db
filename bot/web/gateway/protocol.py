"""One MCP request, of any protocol version. A handler only stores a call and watches it, and never runs its tool.

So a client that gives up, or a replica that dies, ends only the wait.
"""

import asyncio
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

import mcp_types as types
from fastapi.concurrency import run_in_threadpool
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from bot.agent import gateway
from bot.agent.gateway import Standing
from bot.text.encoding import encodable
from bot.web.api.long_poll import LongPolls
from bot.web.api.schemas import Refused
from bot.web.gateway import words
from bot.web.gateway.calls import Calls
from bot.web.gateway.words import CANCEL, WAIT, ToolReply
from storage.errors import Unavailable
from storage.log import log

HOLD_SECONDS = 45
"""Many clients give up after 60."""
_SECONDS_FOR_A_TOOL = 45
"""A shorter hold is for calls that wait for people. It does not cut short the wait for a tool that is at work."""
_PROGRESS_SECONDS = 10
_LOOK_AGAIN_SECONDS = 0.2
_OUTAGE = "Sayso's database is unavailable, so this may or may not have been saved. It is safe to send it again."

_version = cache(version)


class Protocol:
    def __init__(self, calls: Calls, waiting: LongPolls) -> None:
        self._calls, self._waiting = calls, waiting
        self._engine, self._key = calls.operations.engine, calls.key

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        server: Server[Any] = Server(
            "sayso",
            version=_version("sayso"),
            instructions=words.INSTRUCTIONS,
            get_tool_input_schema=lambda _name: None,  # Only the body is read, so no header has to agree with it.
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        largest = self._engine.limits.api_body_bytes
        transport = StreamableHTTPSessionManager(server, stateless=True, max_request_body_size=largest)
        async with transport.run():
            await transport.handle_request(scope, receive, send)

    async def _list_tools(self, _ctx: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        def listed() -> types.ListToolsResult:
            if self._key.tools:
                gateway.wait_until_listed(self._engine)
            tools = [types.Tool.model_validate(tool) for tool in words.offered(self._engine, self._key)]
            return types.ListToolsResult(tools=tools, ttl_ms=0, cache_scope="private")

        return await run_in_threadpool(listed)

    async def _call_tool(
        self, ctx: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            reply = await self._answer(ctx, params.name, params.arguments or {})
        except Refused as refused:
            reply = ToolReply(str(refused), is_error=True)
        except Unavailable as error:
            log.warning("api.unavailable", cause=str(error))
            reply = ToolReply(_OUTAGE, is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=encodable(reply.text))], is_error=reply.is_error)

    async def _answer(self, ctx: ServerRequestContext[Any], name: str, arguments: dict[str, Any]) -> ToolReply:
        if name not in (WAIT, CANCEL):
            return words.reply(await self._hold(ctx, await run_in_threadpool(self._calls.submit, name, arguments)))
        id = arguments.get("id")
        if not isinstance(id, str):
            return ToolReply(f'{name} needs the id that a pending call gave, as in {{"id": "0123456789abcdef"}}.', True)
        if name == WAIT:
            return words.reply(await self._hold(ctx, await run_in_threadpool(self._calls.look, id.strip())))
        standing = await run_in_threadpool(self._calls.cancel, id.strip())
        if not standing.is_replay and standing.call and standing.call.outcome == "refused":
            return ToolReply(f"Cancelled: {standing.call.tool} will not go ahead.", is_error=False)
        return words.reply(standing)

    async def _hold(self, ctx: ServerRequestContext[Any], standing: Standing) -> Standing:
        """Wait, without a thread, until the call ends, the key's hold is over, or the server stops."""
        began, hold = time.monotonic(), self._key.hold_seconds or HOLD_SECONDS
        report_at = 0.0
        while standing.call and not standing.has_ended and self._waiting.has_room(self._key.id):
            waited = time.monotonic() - began
            longest = hold if standing.call.state == "waiting" else max(hold, _SECONDS_FOR_A_TOOL)
            if waited >= longest or self._waiting.is_stopped:
                break
            if waited >= report_at:
                report_at = waited + _PROGRESS_SECONDS
                doing = f"{standing.call.tool} {words.why_pending(standing)}"
                await ctx.session.report_progress(round(waited, 3), message=doing)
            seconds = min(report_at - waited, hold - waited if waited < hold else _LOOK_AGAIN_SECONDS)
            if standing.run.live:
                await self._waiting.until_ended(self._key.id, standing.run.id, seconds)
            else:
                await asyncio.sleep(min(seconds, _LOOK_AGAIN_SECONDS))
            with suppress(Unavailable):  # It is saved, and the caller needs its id.
                standing = await run_in_threadpool(self._calls.look, standing.run.id)
        return standing
