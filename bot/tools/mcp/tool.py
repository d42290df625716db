"""A server's tool: calling it, suspending when it asks, and carrying on with the answer.

What is kept on the call's row meanwhile is the `question`, and one of: the `key` and `state` to send back (protocol
2026-07-28), the `exchange` that is parked in this process (older), or nothing, if the server ended the call to ask.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from mcp import MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from bot.contract import ToolResult
from bot.tools import Arguments, Context, OutcomeUnknown, Tool, background, json_arguments
from bot.tools.definition import NotStarted, Suspension
from bot.tools.mcp import content
from bot.tools.mcp.exchange import Exchange
from storage import redaction
from storage.log import log

if TYPE_CHECKING:
    from bot.tools.mcp.server import Server

Kept = dict[str, Any]

_CALL_BACK_SECONDS = 0.25
# The SDK's stand-ins for a reply that was not MCP, such as a proxy's 504. They say nothing of what the tool did.
_NO_REPLY = ("Server returned an error response", "Unexpected content type", "Failed to parse", "Server response")
_LOST = "the connection to its server was lost"
_FORGOTTEN = "its server no longer holds the call that asked, so finishing means calling it again from the start"


@dataclass(kw_only=True, eq=False)
class McpTool(Tool):
    server: "Server" = field(repr=False)
    own_name: str
    """What the server calls it."""

    @classmethod
    def of(cls, server: "Server", name: str, listed: types.Tool) -> Self:
        hints = (listed.annotations if server.settings.trust_hints else None) or types.ToolAnnotations()
        return cls(
            name=name,
            description=listed.description or listed.title or "",
            parameters={"type": "object", "properties": {}, **listed.input_schema},
            read_only=hints.read_only_hint is True,
            idempotent=hints.idempotent_hint is True,
            timeout=server.settings.timeout,
            stops_itself=True,
            server=server,
            own_name=listed.name,
        )

    def validate(self, raw: dict[str, Any]) -> Arguments:
        return json_arguments.validate(self.parameters, raw)

    def run(self, values: dict[str, Any], ctx: Context) -> ToolResult:
        return background.wait(self._in_time(self._call(values)))

    def resume(self, values: dict[str, Any], ctx: Context, kept: Kept, *, afresh: bool) -> ToolResult:
        return background.wait(self._in_time(self._resume(values, ctx, kept, afresh)))

    def dismiss(self, values: dict[str, Any], kept: Kept, *, declined: bool, may_call: bool) -> None:
        if not may_call and "exchange" not in kept:
            return
        reply = types.ElicitResult(action="decline" if declined else "cancel")
        try:
            background.wait(self._in_time(self._dismiss(values, kept, reply)))
        except (OutcomeUnknown, NotStarted) as error:
            log.warning("mcp.not_told", tool=self.name, action=reply.action, cause=str(error))

    async def _in_time(self, work: Any) -> ToolResult:
        try:
            async with asyncio.timeout(self.timeout):
                result: ToolResult = await work
                return result
        except TimeoutError:
            if self.server.connection:
                self.server.connection.doubt()
            raise OutcomeUnknown(f"it had not finished after {self.timeout:g} s") from None

    async def _resume(self, values: dict[str, Any], ctx: Context, kept: Kept, afresh: bool) -> ToolResult:
        reply = content.acceptance(kept["question"], ctx.answer)
        if not afresh:
            return await self._reply(values, kept, reply)
        result = await self._call(values)
        if isinstance(result, Suspension) and result.kept["question"] == kept["question"] and len(result.kept) > 1:
            return await self._reply(values, result.kept, reply)
        return result

    async def _dismiss(self, values: dict[str, Any], kept: Kept, reply: types.ElicitResult) -> ToolResult:
        result = await self._reply(values, kept, reply)
        if isinstance(result, Suspension) and (insisting := self._parked(result.kept)):
            insisting.answer(types.ElicitResult(action="cancel"))
            insisting.task.cancel()
        return result

    async def _reply(self, values: dict[str, Any], kept: Kept, reply: types.ElicitResult) -> ToolResult:
        if "key" in kept:
            return await self._call(values, kept["state"], {kept["key"]: reply})
        if exchange := self._parked(kept):
            exchange.answer(reply)
            return await self._follow(values, exchange)
        raise OutcomeUnknown(_FORGOTTEN)

    def _parked(self, kept: Kept) -> Exchange | None:
        exchange = self.server.connection and self.server.connection.exchanges.open.get(kept.get("exchange", ""))
        return exchange if exchange and exchange.parked else None

    async def _call(self, values: dict[str, Any], state: str | None = None, replies: Any = None) -> ToolResult:
        return await self._follow(values, self._begin(values, state, replies), continued=bool(state))

    def _begin(self, values: dict[str, Any], state: str | None, replies: Any = None) -> Exchange:
        connection = self.server.connection
        if connection is None or connection.client is None:
            raise NotStarted(self.server.down)
        connection.hide(redaction.current())
        call = connection.client.session.call_tool(
            self.own_name, values, request_state=state, input_responses=replies, allow_input_required=True
        )
        return connection.exchanges.begin(call)

    async def _follow(self, values: dict[str, Any], exchange: Exchange, *, continued: bool = False) -> ToolResult:
        """Wait until the call ends or asks."""
        result = await self._round(exchange, continued)
        while not isinstance(result, ToolResult):
            await asyncio.sleep(_CALL_BACK_SECONDS)
            try:
                result = await self._round(self._begin(values, result.request_state), bool(result.request_state))
            except NotStarted:  # Only this round did not start. An earlier one may have set the work going.
                raise OutcomeUnknown(_LOST) from None
        return result

    async def _round(self, exchange: Exchange, continued: bool) -> ToolResult | types.InputRequiredResult:
        """The second means that the server asks nothing, and only wants to be called back."""
        try:
            await asyncio.wait([exchange.task, exchange.question], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            exchange.task.cancel()  # The SDK tells the server.
            raise
        if not exchange.task.done():
            return _suspend(exchange.question.result(), exchange=exchange.key)
        if exchange.task.cancelled():
            raise OutcomeUnknown(_LOST)
        if error := exchange.task.exception():
            return self._failure(error, continued)
        result: types.CallToolResult | types.InputRequiredResult = exchange.task.result()
        if isinstance(result, types.CallToolResult):
            done = content.result_of(result)
            return self._error(done.output) if done.is_error else done

        if not result.input_requests:
            return result
        (key, first), *more = result.input_requests.items()
        if not more and isinstance(first, types.ElicitRequest):
            return _suspend(first.params, key=key, state=result.request_state)
        return self._error(f"unresolved: {self.name} asked for several things at once, or for what no person can give.")

    def _failure(self, error: BaseException, continued: bool) -> ToolResult:
        if isinstance(error, SessionNotFoundError):
            raise NotStarted(f"The MCP server {self.server.settings.name!r} had just ended its session.")
        if isinstance(error, ConnectionClosedError):  # Even a refused connection: it may have been to resume a reply.
            raise OutcomeUnknown(_LOST)
        if not isinstance(error, MCPError) or error.message.startswith(_NO_REPLY):
            raise OutcomeUnknown("its server's reply could not be read")
        if continued and error.code == types.INVALID_PARAMS:
            raise OutcomeUnknown(_FORGOTTEN)
        if error.code == types.URL_ELICITATION_REQUIRED:
            with suppress(ValueError, LookupError, TypeError):
                return _suspend(types.ElicitRequestURLParams.model_validate(error.data["elicitations"][0]))
        return self._error(error.message)

    def _error(self, text: str) -> ToolResult:
        return ToolResult(output=self.server.settings.conceal(text), is_error=True)


def _suspend(params: types.ElicitRequestParams, **how: str | None) -> Suspension:
    question = content.question_of(params)
    return Suspension(metadata={"pending": content.request_of(question)}, kept={"question": question, **how})
