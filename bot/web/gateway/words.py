"""What a client's model reads: the tools that it is offered, and how each of its calls stands."""

from typing import Any, NamedTuple

from bot.agent import gateway
from bot.agent.gateway import AGAIN, Standing
from bot.runs.engine import Engine
from bot.tools import Tool
from storage.tables.keys import KeyRow

WAIT, CANCEL = "sayso_wait", "sayso_cancel"

INSTRUCTIONS = (
    "Some of these tools need a person's approval in Slack. Such a call may answer that it is pending. It then runs by "
    f"itself once it is approved: wait for it with {WAIT}, or withdraw it with {CANCEL}, and do not work around it."
)
_AGAIN_PARAMETER = {
    "type": "boolean",
    "description": "True only to do the same thing a second time. Otherwise a repeat gets the first call's outcome.",
}
_BY_ID = {
    "type": "object",
    "properties": {"id": {"type": "string", "description": "The id that the pending call gave."}},
    "required": ["id"],
}
_OWN_TOOLS = [
    {
        "name": WAIT,
        "description": "Wait for a pending call, and get its result. If it is still pending, call this again.",
        "inputSchema": _BY_ID,
        "annotations": {"readOnlyHint": True},
    },
    {
        "name": CANCEL,
        "description": "Withdraw a pending call, so that it does not run.",
        "inputSchema": _BY_ID,
        "annotations": {"readOnlyHint": False, "destructiveHint": False, "idempotentHint": True},
    },
]


class ToolReply(NamedTuple):
    text: str
    is_error: bool


def offered(engine: Engine, key: KeyRow) -> list[dict[str, Any]]:
    """A key's tools, as MCP describes them. None has an `outputSchema`, since "pending" would not fit it."""
    usable = [tool for name, tool in engine.every_tool().items() if gateway.may_use(key, name)]
    described = [_describe(engine, key, tool) for tool in usable if tool.name not in (WAIT, CANCEL)]
    return [*described, *_OWN_TOOLS] if key.tools else []


def _describe(engine: Engine, key: KeyRow, tool: Tool) -> dict[str, Any]:
    schema = {"type": "object", **engine.parameters(key.name, tool)}
    if not tool.read_only and gateway.takes_again(tool):
        schema["properties"] = {**schema.get("properties", {}), AGAIN: _AGAIN_PARAMETER}
    hints = {"readOnlyHint": tool.read_only, "idempotentHint": tool.idempotent}
    return {"name": tool.name, "description": tool.description, "inputSchema": schema, "annotations": hints}


def reply(standing: Standing) -> ToolReply:
    """A call's result, as one of Sayso's own agents would get it, or that it is pending."""
    call = standing.call
    if call and not standing.has_ended:
        how = f'Call {WAIT} with {{"id": "{standing.run.id}"}} for its result, or {CANCEL} to withdraw it.'
        return ToolReply(f"Pending: {call.tool} {why_pending(standing)} {how}", is_error=True)
    result = (call.output or "") if call else "The call has ended, and `retention` has removed its outcome."
    if standing.is_replay:
        result = (
            f"Replay: this call had already ended, and nothing was done now. To make it anew, send it with "
            f'"{AGAIN}": true. Its outcome was:\n\n{result}'
        )
    return ToolReply(result, is_error=call is None or call.outcome != "succeeded")


def why_pending(standing: Standing) -> str:
    """What an open call is doing, to follow its tool's name."""
    call = standing.call
    if not standing.run.live:
        return "had already started when it was stopped, and is still running."
    if call is None or call.state != "waiting":
        return "has not finished yet."
    if call.lost_attempts:
        return "may or may not have had its effect. A person has been asked in Slack what happened."
    if call.asked is not None:
        return "has asked a person in Slack, and goes on by itself once they answer."
    return "waits for approval in Slack. It has not run, and runs by itself if it is approved."
