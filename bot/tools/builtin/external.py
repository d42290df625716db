"""Stands for a tool that an outside agent runs itself. Sayso knows only its name and one call's arguments."""

from typing import Any

from bot.contract import ToolResult
from bot.tools.definition import Arguments, Context, Tool

REQUEST = "request"
"""The tool that rules see when an outside agent sends a Request."""

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


class OutsideTool(Tool):
    def __init__(self, name: str, args: dict[str, Any]) -> None:
        # There is no schema, so an edit keeps each value's type.
        properties = {key: {"type": _TYPES[type(value)]} if value is not None else {} for key, value in args.items()}
        only_asks = name == REQUEST and args.get("kind") != "approval"
        super().__init__(name=REQUEST, parameters={"type": "object", "properties": properties}, read_only=only_asks)
        self.name = name  # No model of ours sees it, so their limits on names do not apply.

    def validate(self, raw: dict[str, Any]) -> Arguments:
        return Arguments(raw, raw)

    def run(self, values: dict[str, Any], ctx: Context) -> ToolResult:
        return ToolResult(output=f"Only the outside agent can run {self.name}.", is_error=True)
