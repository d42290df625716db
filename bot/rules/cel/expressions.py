"""CEL expressions over a given set of variables: plain ones, and `{expression}` inside text or JSON.

The `check` functions are for when the config loads, and raise ValueError. The others raise ConditionError, whose
message quotes no value.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from bot.rules.cel import conditions, syntax
from bot.rules.cel.conditions import Condition, ConditionError

_BRACE = re.compile(r"\{\{|\}\}|\{")
_STRING_OR_BRACE = re.compile(rf"{syntax.STRING}|[{{}}]", re.DOTALL)


@dataclass(frozen=True)
class Expression:
    """What stands between the braces."""

    source: str


def check(source: str, variables: tuple[str, ...]) -> str:
    """Give a plain expression in its tidied form, if it can be read and names only these variables."""
    return conditions.parse(source.strip(), variables).source


def value_of(source: str, variables: Mapping[str, Any]) -> Any:
    """The value of a plain expression, as JSON."""
    value = conditions.evaluate(conditions.parse(source, tuple(variables)).rewritten, variables)
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=to_jsonable_python))
    except (TypeError, ValueError):
        raise ConditionError("it gives a value that JSON cannot carry") from None


def check_template(template: Any, variables: tuple[str, ...], field: str) -> list[Condition]:
    """Read every `{expression}` in a text, or in the texts of a JSON value. An error begins with the field."""
    found = []
    for place, text in _texts(template, field):
        try:
            found += [conditions.parse(part.source, variables) for part in split(text) if not isinstance(part, str)]
        except ValueError as error:
            raise ValueError(f"in `{place}`, {error}") from None
    return found


def fill(template: Any, variables: Mapping[str, Any], field: str) -> Any:
    """Fill in a text, or the texts of a JSON value. A text that is one whole expression takes on its type."""
    if isinstance(template, dict):
        return {name: fill(item, variables, f"{field}.{name}") for name, item in template.items()}
    if isinstance(template, list):
        return [fill(item, variables, f"{field}[{index}]") for index, item in enumerate(template)]
    if not isinstance(template, str):
        return template
    try:
        values = [part if isinstance(part, str) else value_of(part.source, variables) for part in split(template)]
    except ConditionError as error:
        raise ConditionError(f"in `{field}`, {error}") from None
    return values[0] if len(values) == 1 else "".join(map(as_text, values))


def as_text(value: Any) -> str:
    """A value as it is inserted in a longer text. Keys are sorted, since CEL's maps have no order."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def escape(text: str) -> str:
    """The template that gives this very text."""
    return text.replace("{", "{{").replace("}", "}}")


def _texts(tree: Any, field: str) -> Iterator[tuple[str, str]]:
    if isinstance(tree, str):
        yield field, tree
    elif isinstance(tree, dict):
        for name, item in tree.items():
            yield from _texts(item, f"{field}.{name}")
    elif isinstance(tree, list):
        for index, item in enumerate(tree):
            yield from _texts(item, f"{field}[{index}]")


def split(text: str) -> list[str | Expression]:
    """Cut a text into its literal parts and its expressions."""
    parts: list[str | Expression] = []
    position = 0
    while brace := _BRACE.search(text, position):
        parts.append(text[position : brace.start()])
        if brace[0] == "{":
            position = _end_of_expression(text, brace.end())
            source = text[brace.end() : position - 1].strip()
            if not source:
                raise ValueError("{} holds no expression. For a literal brace, write {{")
            parts.append(Expression(source))
        else:
            parts.append(brace[0][0])
            position = brace.end()
    return [part for part in (*parts, text[position:]) if part]


def _end_of_expression(text: str, start: int) -> int:
    """The position just after the brace that closes an expression. Its own strings and maps may hold others."""
    depth = 1
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    raise ValueError("a { is never closed. For a literal brace, write {{")
