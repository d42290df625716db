"""The built-in `question` tool, with which any agent can ask the person who started the run."""

import json
from typing import Any

from bot.contract import Request, ToolResult
from bot.forms import Undrawable, form_of
from bot.tools.definition import Arguments, BadArguments, Context, Tool

_QUESTION = {
    "question": {"type": "string"},
    "header": {"type": "string"},
    "options": {"type": "array", "items": {"type": "string"}},
    "multiple": {"type": "boolean"},
}
# What a card holds, in serialized characters, and what a question's controls take of it beside their text.
_ROOM = 5400
_BOX = 300
_BOX_WITH_OPTIONS = 850
_LONGEST_LABEL = 2000


class _Question(Tool):
    def validate(self, raw: dict[str, Any]) -> Arguments:
        questions = raw.get("questions") if isinstance(raw, dict) else None
        if not isinstance(questions, list) or not questions or len(raw) > 1:
            raise BadArguments(
                "question takes only `questions`, a list of at least one, such as "
                '{"questions": [{"question": "Which one?", "options": ["this", "that"]}]}.'
            )
        try:
            form = form_of(raw)
        except Undrawable as error:
            raise BadArguments(f"{error} Correct the question and ask again.") from None
        fields = form.fields if form else ()
        needed = sum(
            len(json.dumps([field.label, field.hint, *field.menu()])) + (_BOX_WITH_OPTIONS if field.options else _BOX)
            for field in fields
        )
        if needed > _ROOM or any(len(json.dumps(field.label)) > _LONGEST_LABEL for field in fields):
            raise BadArguments(
                "That is more than one card can hold. Ask fewer or shorter questions, with fewer options."
            )
        values = {
            "questions": [{key: each[key] for key in _QUESTION if each.get(key) is not None} for each in questions]
        }
        return Arguments(values=values, shown=values)

    def run(self, values: dict[str, Any], ctx: Context) -> ToolResult:
        if ctx.answer is not None:
            return ToolResult(output=json.dumps(ctx.answer.data or {}))
        lines = [
            each["question"] + (f" (options: {', '.join(each['options'])})" if each.get("options") else "")
            for each in values["questions"]
        ]
        return ToolResult.pending(Request(kind="question", prompt="\n".join(lines), data=values))


QUESTION: Tool = _Question(
    name="question",
    description=(
        "Ask the person who started this run one or more short questions, and wait for the answers. "
        "Give options where there are a few likely answers; the person can always type another. "
        "Never ask for passwords, tokens, keys or other credentials."
    ),
    parameters={
        "type": "object",
        "properties": {
            "questions": {
                "type": "array",
                "description": "Questions to ask",
                "items": {"type": "object", "properties": _QUESTION, "required": ["question"]},
            }
        },
        "required": ["questions"],
        "additionalProperties": False,
    },
    read_only=True,
)
