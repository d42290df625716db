"""Mends what models really send, once, so that the stored turn can be sent back for ever."""

import json
import re
import secrets
from typing import Any

from bot.models.conversation import ToolCall

EMPTY = "(empty)"
"""Stands in for a turn without text, which providers produce but refuse to be sent."""

# The narrowest rules of any provider: Anthropic's alphabet, OpenAI's lengths.
_CALL_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")
_TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


def encode(value: Any) -> bytes:
    """Write strict JSON. Half of a surrogate pair, which providers and databases refuse, becomes U+FFFD."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return re.sub("[\ud800-\udfff]", "\ufffd", text).encode()


def storable(text: str) -> str:
    """The text with U+FFFD for each character that a database refuses."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def token_count(usage: Any, *keys: str) -> int:
    """The sum of some token counts. Servers leave out any of them, and a reply is worth more than its counts."""
    values = [usage.get(key) for key in keys] if isinstance(usage, dict) else []
    return sum(int(value) for value in values if isinstance(value, int | float) and 0 < value < 2**28)


def read_call(call_id: Any, name: Any, arguments: Any, used_ids: set[str]) -> ToolCall:
    """Read a model's call into one that any provider accepts back.

    Its id is added to `used_ids`, the ids of the whole conversation.
    """
    while not _matches(_CALL_ID, call_id) or call_id in used_ids:
        call_id = "c" + secrets.token_hex(4)  # Nine letters and digits, which is all that Mistral takes.
    used_ids.add(call_id)
    if not _matches(_TOOL_NAME, name):
        legal = re.sub(r"[^a-zA-Z0-9_-]", "_", str(name or "unnamed"))[:64]
        return ToolCall(call_id, legal, {}, f"{name!r:.80} is not the name of a tool")
    try:
        if isinstance(arguments, str):
            arguments = json.loads(arguments) if arguments.strip() else None
        arguments = json.loads(encode(arguments))
    except json.JSONDecodeError as error:
        return ToolCall(call_id, name, {}, f"the arguments are not valid JSON: {error}")
    except (TypeError, ValueError, RecursionError):
        return ToolCall(call_id, name, {}, "the arguments hold NaN, Infinity or another value that JSON cannot carry")
    if arguments is not None and not isinstance(arguments, dict):
        return ToolCall(call_id, name, {}, "the arguments must be one JSON object")
    return ToolCall(call_id, name, arguments or {})


def _matches(pattern: re.Pattern[str], value: Any) -> bool:
    return isinstance(value, str) and pattern.fullmatch(value) is not None


def arguments_text(call: ToolCall, sent: Any) -> str:
    """A call's arguments as JSON text, in the model's own spelling where that is sound.

    Some servers answer broken arguments with HTTP 500 ever after.
    """
    if call.arguments and isinstance(sent, str) and json.loads(sent) == call.arguments:
        return sent
    return encode(call.arguments).decode()
