"""What a tool's JSON Schema says about its arguments, as far as the checks of rules need to know."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from bot.rules.cel import conditions
from bot.rules.cel.conditions import Condition, ConditionError, WrongKind
from bot.text.spelling import suggest
from bot.tools import Tool

_EXAMPLES = {"string": "a", "integer": 1, "number": 1.5, "boolean": True}


def may_take(tool: Tool, name: str) -> bool:
    """Whether the tool lists this argument, or has an open schema that accepts any."""
    return name in _properties(tool) or tool.parameters.get("additionalProperties") is not False


def is_unknown_argument(name: str, tools: Sequence[Tool]) -> bool:
    """Whether none of the tools takes this argument. With no tools to go by, it is not called unknown."""
    return bool(tools) and not any(may_take(tool, name) for tool in tools)


def argument_names(tools: Sequence[Tool]) -> list[str]:
    return list(dict.fromkeys(name for tool in tools for name in _properties(tool)))


def not_an_argument(name: str, tools: Sequence[Tool]) -> str:
    """Say that these tools lack an argument, and what may have been meant."""
    owner = tools[0].name if len(tools) == 1 else "any tool of this rule"
    hint = suggest(name, argument_names(tools)) or "Remove it."
    return f"{name!r} is not an argument of {owner}. {hint}"


def allowed_values(name: str, tools: Sequence[Tool]) -> list[str]:
    """List every value that these tools allow for an argument. Empty unless each of them has an `enum` for it."""
    values = []
    for tool in tools:
        if not may_take(tool, name):
            continue
        schema = _properties(tool).get(name, {})
        for option in schema.get("anyOf", [schema]):
            if option.get("type") == "null":
                continue
            if "enum" not in option:
                return []
            values += [str(value) for value in option["enum"]]
    return values


def is_declared_secret(tool: Tool, name: str) -> bool:
    """Whether the schema marks this argument, or a part of it, as a secret."""
    return _holds_secret(_properties(tool).get(name))


def wrong_kind(condition: Condition, tool: Tool, *, nulls: bool = False) -> str | None:
    """Say why some part of the condition cannot work on arguments of this tool's types, if that is so.

    With `nulls`, each argument that may be null is tried as null.
    """
    variables = dict.fromkeys(conditions.VARIABLES, "a") | {
        "args": _example(tool.parameters, 0, nulls),
        "now": conditions.SOME_TIME,
    }
    try:
        for operation in condition.operations:
            _try(conditions.evaluate, str(operation), variables)
        _try(conditions.holds, condition.source, variables)
    except WrongKind as error:
        return str(error)
    return None


def is_never_a_number(expression: Condition, tool: Tool) -> bool:
    """Whether an expression gives something else on arguments of this tool's types. A text may spell a number."""
    try:
        value = conditions.evaluate(expression.rewritten, {"args": _example(tool.parameters, 0, nulls=False)})
    except (ConditionError, LookupError):
        return False
    return isinstance(value, bool | list | dict)


def _try(evaluate: Callable[[str, Mapping[str, Any]], object], source: str, variables: Mapping[str, Any]) -> None:
    try:
        evaluate(source, variables)
    except WrongKind:
        raise
    except ConditionError:
        pass  # It may be down to the example, or to a part that was taken out of its place.


def _properties(tool: Tool) -> dict[str, Any]:
    """Give each argument's schema. One that is only `true` or `false` counts as empty."""
    properties = tool.parameters.get("properties", {})
    return {name: schema if isinstance(schema, dict) else {} for name, schema in properties.items()}


def _holds_secret(schema: Any) -> bool:
    if isinstance(schema, dict):
        return schema.get("writeOnly") is True or any(map(_holds_secret, schema.values()))
    return isinstance(schema, list) and any(map(_holds_secret, schema))


def _example(schema: Any, position: int, nulls: bool) -> Any:
    """Make up a value as it would be stored. Raises LookupError where the schema leaves its kind open."""
    options = schema.get("anyOf", [schema]) if isinstance(schema, dict) else [{}]
    not_null = [option for option in options if option.get("type") != "null"]
    if nulls:
        allows_null = not_null != options
        if allows_null or ("default" in options[0] and options[0]["default"] is None):
            return None
    kinds = [str(option.get("type")) for option in not_null]
    if kinds == ["number", "string"]:
        return "1.0" + "0" * position  # A Decimal. Two that are equal need not be spelt alike.
    if kinds == ["object"]:
        example = {}
        for index, (name, inner) in enumerate(not_null[0].get("properties", {}).items()):
            with suppress(LookupError):
                example[name] = _example(inner, index, nulls)
        return example
    if kinds == ["array"]:
        return [_example(not_null[0]["items"], position, nulls)]
    return _EXAMPLES[" ".join(kinds)]
