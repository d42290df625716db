"""What stands in for a model where the demo's config has none: it makes the calls that a task spells out."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from bot.models.conversation import ModelReply, ToolSpec, Turn
from bot.runs.reason import WHY
from bot.sandbox.scripted import Call, ScriptedModel, ScriptTurn

# A value from a webhook is matched as a whole, so that nothing inside it is taken for a call.
_DATA_OR_CALL = re.compile(r"<data>[^<]*</data>|(?<![\w-])([\w-]+)\(\s*")
_NAME = re.compile(r"([\w-]+)\s*=\s*(?:<data>)?")
_AFTER_VALUE = re.compile(r"(?:</data>)?\s*(?:,\s*|(?=\)))")
_PLACEHOLDERS = {"integer": "1", "number": "1", "boolean": "true", "array": "[]", "object": "{}"}


class TypedCallsModel(ScriptedModel):
    """Reads `It is cracked. refund(order_id="1042", amount=20)` as a reason and a call, and reports the result."""

    def __init__(self) -> None:
        super().__init__(())

    def complete(self, prompt: str, turns: Sequence[Turn], tools: Sequence[ToolSpec]) -> ModelReply:
        script = partial(_script, {tool.name: tool for tool in tools})
        return ScriptedModel(script).complete(prompt, turns, tools)


def _script(tools: Mapping[str, ToolSpec], task: str, results: list[str]) -> ScriptTurn:
    if results:
        return "\n\n".join(results)
    calls: list[Call] = []
    reason, position = "", 0
    while found := _DATA_OR_CALL.search(task, position):
        position = found.end()
        if (tool := tools.get(found[1])) is None:
            continue
        if not calls:
            reason = re.sub(r'<data>"?|"?</data>', "", task[: found.start()]).strip()
        try:
            arguments, position = _read_arguments(task, position)
        except (ValueError, RecursionError):
            return f"I could not read that call. Write each value as JSON, with text in quotes: `{_example(tool)}`"
        if reason and WHY in tool.parameters.get("properties", {}):
            arguments.setdefault(WHY, reason)
        calls.append(Call(tool.name, **arguments))
    return calls or _what_to_type(tools)


def _read_arguments(task: str, position: int) -> tuple[dict[str, Any], int]:
    """Read `name=JSON, ...` up to the closing bracket, and say where that is. Raises ValueError."""
    arguments = {}
    while not task.startswith(")", position):
        name = _NAME.match(task, position)
        if name is None:
            raise ValueError("no name")
        arguments[name[1]], position = json.JSONDecoder().raw_decode(task, name.end())
        separator = _AFTER_VALUE.match(task, position)
        if separator is None:
            raise ValueError("no comma or bracket")
        position = separator.end()
    return arguments, position


def _what_to_type(tools: Mapping[str, ToolSpec]) -> str:
    examples = "\n".join(f"- `{_example(tool)}`" for tool in tools.values())
    return (
        "I am a stand-in, not a language model, since this config has no `model`. "
        f"I make the calls that you spell out, and give the words before them as my reason.\n\n{examples}"
    )


def _example(tool: ToolSpec) -> str:
    properties = tool.parameters.get("properties", {})
    required = [name for name in tool.parameters.get("required", ()) if name != WHY]
    return f"{tool.name}({', '.join(f'{name}={_placeholder(properties.get(name))}' for name in required)})"


def _placeholder(schema: object) -> str:
    kind = schema.get("type") if isinstance(schema, dict) else None
    return _PLACEHOLDERS.get(str(kind), '"..."')
