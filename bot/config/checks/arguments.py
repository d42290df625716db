"""What a rule says of arguments, held against the schemas of the tools that it matches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from bot.config.checks.references import agent_names, rules_for_keys
from bot.config.document import Document, Place
from bot.rules.cel import conditions
from bot.rules.cel.conditions import Condition, ConditionError, WrongKind
from bot.text.spelling import suggest
from bot.tools import Tool

_EXAMPLES = {"string": "a", "integer": 1, "number": 1.5, "boolean": True}


def check_arguments(document: Document, tools: Mapping[str, Tool], unseen: Callable[[str], bool]) -> None:
    outside = rules_for_keys(document)

    def matching(place: Place) -> list[Tool]:
        if place[:2] in outside:
            return []
        globs = [glob for at, glob in document.strings("rules", "*", "tool") if at[:2] == place[:2]]
        if any(map(unseen, globs)):
            return []
        return [tool for tool in tools.values() if any(fnmatchcase(tool.name, glob) for glob in globs)]

    secret = {(tool.name, name) for at, name in document.strings("rules", "*", "secret") for tool in matching(at)}
    for key in (("secret",), ("editable",), ("grant", "same")):
        for place, name in document.strings("rules", "*", *key):
            if place[:3] in document.faulty:
                continue
            having = [tool for tool in matching(place) if may_take(tool, name)]
            hidden = [(tool.name, name) in secret or _holds_secret(_properties(tool).get(name)) for tool in having]
            if problem := _unknown(name, matching(place)):
                document.report(place, problem)
            elif key == ("editable",) and hidden and all(hidden):
                document.report(place, f"{name!r} is secret, and a box to edit it would show it. Remove it here.")

    for place, source in document.find("rules", "*", "when"):
        if isinstance(source, str) and place not in document.faulty and tools and place[:2] not in outside:
            condition = conditions.parse(conditions.check(source))
            names = [] if unseen("*") else list(tools)
            for problem in _problems(condition, matching(place), names, agent_names(document)):
                document.report(place, f"'when': {problem}")


def may_take(tool: Tool, name: str) -> bool:
    return name in _properties(tool) or tool.parameters.get("additionalProperties") is not False


def wrong_kind(condition: Condition, tool: Tool, *, nulls: bool = False) -> str | None:
    """Why some part of the condition cannot work on arguments of this tool's types. `nulls` sends null where it may."""
    variables = dict.fromkeys(conditions.VARIABLES, "a") | {"args": _example(tool.parameters, 0, nulls)}
    try:
        for operation in condition.operations:
            _try(conditions.evaluate, str(operation), variables)
        _try(conditions.holds, condition.source, variables)
    except WrongKind as error:
        return str(error)
    return None


def _try(evaluate: Any, source: str, variables: Mapping[str, Any]) -> None:
    try:
        evaluate(source, variables)
    except WrongKind:
        raise
    except ConditionError:
        pass  # It may be down to the example, or to a part that was taken out of its place.


def _problems(condition: Condition, matching: list[Tool], tools: list[str], agents: list[str]) -> Iterator[str]:
    yield from filter(None, (_unknown(name, matching) for name in condition.arguments))
    choices = {"tool": tools, "agent": agents}
    for name in condition.arguments:
        with suppress(KeyError):
            choices[f"args.{name}"] = [
                str(value) for tool in matching if may_take(tool, name) for value in _choices(_properties(tool)[name])
            ]
    for name, values in choices.items():
        for text in condition.compared_with(name) if values else ():
            if text not in values:
                yield f"{name} is never {text!r}. {suggest(text, values)}"
    concerned = [tool for tool in matching if all(may_take(tool, name) for name in condition.arguments)]
    faults = [wrong_kind(condition, tool) for tool in concerned]
    if faults and all(faults):
        yield f"for {concerned[0].name}, {faults[0]}."


def _unknown(name: str, tools: Sequence[Tool]) -> str | None:
    if not tools or any(may_take(tool, name) for tool in tools):
        return None
    hint = suggest(name, dict.fromkeys(each for tool in tools for each in _properties(tool))) or "Remove it."
    return f"{name!r} is not an argument of {tools[0].name if len(tools) == 1 else 'any tool of this rule'}. {hint}"


def _properties(tool: Tool) -> dict[str, Any]:
    """A schema may also be `true` or `false`."""
    properties = tool.parameters.get("properties", {})
    return {name: each if isinstance(each, dict) else {} for name, each in properties.items()}


def _choices(schema: dict[str, Any]) -> list[Any]:
    """Raises KeyError unless the schema lists every value that it allows."""
    return [value for each in schema.get("anyOf", [schema]) if each.get("type") != "null" for value in each["enum"]]


def _holds_secret(schema: Any) -> bool:
    if isinstance(schema, dict):
        return schema.get("writeOnly") is True or any(map(_holds_secret, schema.values()))
    return isinstance(schema, list) and any(map(_holds_secret, schema))


def _example(schema: Any, position: int, nulls: bool) -> Any:
    """A value as it would be stored. Raises LookupError where the schema leaves its kind open."""
    options = schema.get("anyOf", [schema]) if isinstance(schema, dict) else [{}]
    present = [each for each in options if each.get("type") != "null"]
    if nulls and (present != options or options[0].get("default", ...) is None):
        return None
    kinds = [str(each.get("type")) for each in present]
    if kinds == ["number", "string"]:
        return "1.0" + "0" * position  # A Decimal. Two that are equal need not be spelt alike.
    if kinds == ["object"]:
        found = {}
        for at, (name, each) in enumerate(present[0].get("properties", {}).items()):
            with suppress(LookupError):
                found[name] = _example(each, at, nulls)
        return found
    if kinds == ["array"]:
        return [_example(present[0]["items"], position, nulls)]
    return _EXAMPLES[" ".join(kinds)]
