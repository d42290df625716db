"""A server's tool: calling it, suspending when it asks, and carrying on with the answer."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from mcp import MCPError, types
from mcp.client.oauth import OAuthError

from bot.contract import ToolResult
from bot.tools import Arguments, Context, OutcomeUnknown, Tool, background, json_arguments
from bot.tools.definition import ArgumentsRejected, NotStarted
from bot.tools.fingerprints import fingerprint
from bot.tools.mcp import content
from bot.tools.mcp.failures import LOST, classify
from bot.tools.mcp.open_calls import OpenCall
from bot.tools.mcp.questions import (
    AnswerInNewRequest,
    AnswerInOpenCall,
    CallEnded,
    PendingQuestion,
    read_pending,
    suspend,
)
from bot.tools.mcp.status import ServerStatus
from storage import redaction
from storage.log import log

_CALL_BACK_SECONDS = 0.25
_FORGOTTEN = "its server no longer holds the call that asked, so finishing means calling it again from the start"


@dataclass(frozen=True)
class CallBackLater:
    """The server asks nothing, and only wants to be called again with this state."""

    request_state: str | None


CallOutcome = ToolResult | PendingQuestion


@dataclass(kw_only=True, eq=False)
class McpTool(Tool):
    """One tool of an MCP server. Its public methods block a worker's thread, and the rest run on the shared loop."""

    server: ServerStatus = field(repr=False)
    own_name: str
    """What the server calls it."""

    @classmethod
    def of(cls, server: ServerStatus, name: str, listed: types.Tool) -> Self:
        """The tool that a server listed, under Sayso's name for it."""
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

    @property
    def fingerprint(self) -> str:
        # The defaults count, since a card shows those that are left to the server.
        return fingerprint(self.server.settings.fingerprint, self.own_name, self.left_to_server({}))

    def validate(self, raw: dict[str, Any]) -> Arguments:
        return self.validate_for_rules(raw, judged=lambda _: False)

    def validate_for_rules(self, raw: dict[str, Any], judged: Callable[[str], bool]) -> Arguments:
        # To many servers an argument that is left out means "no change", whatever default they declare.
        return json_arguments.validate_for_server(self.parameters, raw, fills=judged)

    def left_to_server(self, values: dict[str, Any]) -> dict[str, Any] | None:
        with suppress(Exception):  # With a broken schema, `validate` refuses the call.
            return json_arguments.unsent_defaults(self.parameters, values) or None
        return None

    def run(self, values: dict[str, Any], ctx: Context) -> ToolResult:
        failure = self.server.connection.listing_failure if self.server.connection else None
        if failure and self.is_safe_to_repeat:  # The hint that let it through may be out of date.
            raise NotStarted(self.server.settings.conceal(f"its server would not list its tools ({failure})."))
        return self._wait_for(self._call(values))

    def resume(self, values: dict[str, Any], ctx: Context, resume_state: dict[str, Any], *, afresh: bool) -> ToolResult:
        pending = read_pending(resume_state)
        reply = content.acceptance(pending.question, ctx.answer)
        if afresh:
            return self._wait_for(self._call_again(values, pending.question, reply))
        return self._wait_for(self._answer(values, pending, reply))

    def dismiss(self, values: dict[str, Any], resume_state: dict[str, Any], *, declined: bool, may_call: bool) -> None:
        pending = read_pending(resume_state)
        needs_new_call = not isinstance(pending, AnswerInOpenCall)
        if needs_new_call and not may_call:
            return
        reply = types.ElicitResult(action="decline" if declined else "cancel")
        try:
            self._wait_for(self._refuse(values, pending, reply))
        except (OutcomeUnknown, NotStarted) as error:
            log.warning("mcp.not_told", tool=self.name, action=reply.action, cause=str(error))

    def _wait_for(self, work: Awaitable[CallOutcome]) -> ToolResult:
        """Block until the work ends or asks a question, or raise OutcomeUnknown at the timeout."""
        return background.wait(self._within_timeout(work))

    async def _within_timeout(self, work: Awaitable[CallOutcome]) -> ToolResult:
        try:
            async with asyncio.timeout(self.timeout):
                outcome = await work
        except TimeoutError:
            if self.server.connection:
                self.server.connection.relist_tools()  # A server that cannot do even that is connected afresh.
            raise OutcomeUnknown(f"it had not finished after {self.timeout:g} s") from None
        except (OutcomeUnknown, NotStarted):
            raise
        except Exception as error:
            log.error("mcp.unreadable_reply", tool=self.name, cause=type(error).__name__)
            raise OutcomeUnknown("its server's reply could not be read") from None
        return outcome if isinstance(outcome, ToolResult) else suspend(outcome)

    async def _call(
        self, values: dict[str, Any], request_state: str | None = None, replies: types.InputResponses | None = None
    ) -> CallOutcome:
        """Call the tool, and wait until it ends or asks."""
        return await self._follow(values, self._send(values, request_state, replies), sent_state=bool(request_state))

    async def _call_again(
        self, values: dict[str, Any], answered: content.Question, reply: types.ElicitResult
    ) -> CallOutcome:
        """Call the tool from the start, and give it the reply only if it asks the very same question."""
        outcome = await self._call(values)
        if isinstance(outcome, AnswerInNewRequest | AnswerInOpenCall) and outcome.question == answered:
            return await self._answer(values, outcome, reply)
        return outcome

    async def _answer(self, values: dict[str, Any], pending: PendingQuestion, reply: types.ElicitResult) -> CallOutcome:
        """Give the server the reply to its question, and wait until the call ends or asks again."""
        if isinstance(pending, AnswerInNewRequest):
            return await self._call(values, pending.request_state, {pending.key: reply})
        if call := self._parked_call(pending):
            call.answer(reply)
            return await self._follow(values, call, sent_state=False)
        raise OutcomeUnknown(_FORGOTTEN)

    async def _refuse(self, values: dict[str, Any], pending: PendingQuestion, reply: types.ElicitResult) -> CallOutcome:
        """Decline or cancel a question. If the server then asks another, cancel the whole call."""
        outcome = await self._answer(values, pending, reply)
        if call := self._parked_call(outcome):
            call.answer(types.ElicitResult(action="cancel"))
            call.task.cancel()
        return outcome

    def _parked_call(self, outcome: CallOutcome) -> OpenCall | None:
        """The open call that waits for this question's answer, if this process still holds one."""
        if not isinstance(outcome, AnswerInOpenCall) or self.server.connection is None:
            return None
        call = self.server.connection.calls.by_key.get(outcome.call_key)
        return call if call and call.parked else None

    def _send(
        self, values: dict[str, Any], request_state: str | None, replies: types.InputResponses | None = None
    ) -> OpenCall:
        """Send one `tools/call` request, or raise NotStarted."""
        connection = self.server.connection
        if connection is None or connection.client is None:
            raise NotStarted(self.server.down)
        connection.hide(redaction.current())
        request = connection.client.session.call_tool(
            self.own_name, values, request_state=request_state, input_responses=replies, allow_input_required=True
        )
        return connection.calls.begin(request)

    async def _follow(self, values: dict[str, Any], call: OpenCall, *, sent_state: bool) -> CallOutcome:
        """Wait until the call ends or asks, calling back as often as the server wants."""
        outcome = await self._read_response(call, sent_state=sent_state)
        while isinstance(outcome, CallBackLater):
            await asyncio.sleep(_CALL_BACK_SECONDS)
            state = outcome.request_state
            try:
                outcome = await self._read_response(self._send(values, state), sent_state=bool(state))
            except NotStarted:  # Only this request did not start. An earlier one may have set the work going.
                raise OutcomeUnknown(LOST) from None
        return outcome

    async def _read_response(self, call: OpenCall, *, sent_state: bool) -> CallOutcome | CallBackLater:
        """Wait for what the server does with one request. `sent_state` is whether that continued an earlier one."""
        try:
            await asyncio.wait([call.task, call.question], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            call.task.cancel()  # The SDK tells the server.
            raise
        if not call.task.done():
            return AnswerInOpenCall(content.question_of(call.question.result()), call.key)
        if call.task.cancelled():
            raise OutcomeUnknown(LOST)
        if error := call.task.exception():
            return self._read_error(error, call.status, sent_state=sent_state)
        response: types.CallToolResult | types.InputRequiredResult = call.task.result()
        if isinstance(response, types.CallToolResult):
            result = content.result_of(response)
            if result.is_error:
                return self._error_result(result.output)
            return ToolResult(output=self.server.settings.without_credentials(result.output))

        if not response.input_requests:
            return CallBackLater(response.request_state)
        (key, first), *more = response.input_requests.items()
        if not more and isinstance(first, types.ElicitRequest):
            return AnswerInNewRequest(content.question_of(first.params), key, response.request_state)
        return self._error_result(
            f"unresolved: {self.name} asked for several things at once, or for what no person can give."
        )

    def _read_error(self, error: BaseException, status: int | None, *, sent_state: bool) -> CallOutcome:
        """What a failed request means. Raises NotStarted or OutcomeUnknown, unless the server wants a sign-in."""
        code = error.code if isinstance(error, MCPError) else None
        if sent_state and code == types.INVALID_PARAMS:
            raise OutcomeUnknown(_FORGOTTEN)
        if isinstance(error, MCPError) and code == types.URL_ELICITATION_REQUIRED:
            with suppress(ValueError, LookupError, TypeError):
                link = types.ElicitRequestURLParams.model_validate(error.data["elicitations"][0])
                return CallEnded(content.question_of(link))
        failure = classify(error, status, self.server.settings)
        cause = self.server.settings.conceal(redaction.scrub(failure.cause, redaction.current()))
        if isinstance(error, OAuthError):
            log.warning("mcp.not_signed_in", server=self.server.settings.name, cause=cause)
        if failure.kind == "unknown":
            raise OutcomeUnknown(cause)
        if code == types.INVALID_PARAMS:
            raise ArgumentsRejected(f"{cause}.")
        raise NotStarted(f"{cause}.")

    def _error_result(self, text: str) -> ToolResult:
        return ToolResult(output=self.server.settings.conceal(text), is_error=True)
