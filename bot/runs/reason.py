"""The agent's reason for a call. Models seldom say why unless asked, so tools that may need a card ask for it."""

from collections.abc import Iterable
from typing import Any

from bot.tools import Tool
from storage import redaction

WHY = "sayso_why"
LONGEST = 500

_PARAMETER = {
    "type": "string",
    "description": "One sentence for the person who must approve this call: why it is needed, and on what evidence.",
}


def schema_asking_why(tool: Tool) -> dict[str, Any]:
    """A tool's parameters, with one more that is required."""
    schema = tool.parameters
    if _has_its_own(tool):
        return schema
    properties = {**schema.get("properties", {}), WHY: _PARAMETER}
    return {**schema, "properties": properties, "required": [*schema.get("required", ()), WHY]}


def split(tool: Tool, arguments: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """A model's arguments without its reason, and the reason. That is empty if the model gave none."""
    if WHY not in arguments or _has_its_own(tool):
        return arguments, ""
    why = arguments[WHY]
    is_a_reason = isinstance(why, str) and why.strip() != _PARAMETER["description"]  # Small models copy that out.
    return {name: value for name, value in arguments.items() if name != WHY}, why if is_a_reason else ""


def for_people(why: str, secrets: Iterable[str]) -> str | None:
    """A reason as it is stored and shown: masked, and then capped."""
    masked: str = redaction.conceal(why.strip(), secrets)
    return masked[: LONGEST - 1] + "…" if len(masked) > LONGEST else masked or None


def _has_its_own(tool: Tool) -> bool:
    return WHY in tool.parameters.get("properties", ())
