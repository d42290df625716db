"""The `parameters` of a tool that is written in the config, and the placeholders that stand for them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bot.config.document import Document, Place, label
from bot.forms.checking import flaw
from bot.text.spelling import suggest
from bot.tools.template import Template


def read_parameters(
    document: Document, at: Place, written: dict[str, Any], texts: dict[Place, Template], where: str
) -> dict[str, Any]:
    """Give a tool's schema, and report what is wrong with it or its placeholders. `where` names the keys for those."""
    schema = {"type": "object", "properties": {}, "additionalProperties": False, **written}
    problems = list(_schema_problems(document, (*at, "parameters"), schema))
    for place, problem in problems or _placeholder_problems(at, texts, schema, where):
        document.report(place, problem)
    return schema


def optional_parameters(schema: dict[str, Any]) -> frozenset[str]:
    """The parameters that are neither required nor have a default."""
    properties = schema["properties"]
    defaults = [name for name, each in properties.items() if isinstance(each, dict) and each.get("default") is not None]
    return frozenset(properties) - {*schema.get("required", ()), *defaults}


def is_json(value: Any) -> bool:
    with suppress(ValueError):
        return bool(json.dumps(value, allow_nan=False))
    return False


def _schema_problems(document: Document, at: Place, schema: dict[str, Any]) -> Iterator[tuple[Place, str]]:
    for place in document.lines:
        read_by_model = place[:3] == at[:3] and place[3:4] in (("description",), ("parameters",))
        if read_by_model and document.spans.get(place):
            yield place, f"The model reads {label(place)}, so it cannot hold a variable. Write the text out."
    if found := flaw(schema):
        parameter, reason = found
        place = (*at, "properties", parameter) if parameter else at
        yield place, f"{label(place)} is not a valid JSON Schema: {reason}."
        return
    if not is_json(schema):
        yield at, f"{label(at)} is not a valid JSON Schema: it holds .inf or .nan."
        return
    if schema["type"] != "object":
        yield (*at, "type"), "The arguments are an object. Write `type: object`, and list them under `properties`."
    if schema["additionalProperties"] is not False:
        yield (*at, "additionalProperties"), "Other arguments would be sent nowhere. Remove 'additionalProperties'."
    if re.search(r'(?<!\\)"\$ref": "(?!#)', json.dumps(schema)):
        yield at, "A $ref to another document is never fetched. Copy what it points to under `$defs`."
    for name in schema.get("required", ()):
        if name not in schema["properties"]:
            hint = suggest(name, schema["properties"], "Add it there.")
            yield (*at, "required"), f"{name!r} is required, but is not under `properties`. {hint}"


def _placeholder_problems(
    at: Place, texts: dict[Place, Template], schema: dict[str, Any], where: str
) -> Iterator[tuple[Place, str]]:
    properties, optional = schema["properties"], optional_parameters(schema)
    used = {name for text in texts.values() for name in text.names}
    for place, text in texts.items():
        for name in text.names:
            if name not in properties:
                hint = suggest(name, properties, f"Add it under `parameters: properties:`, or write {{{{{name}}}}}.")
                yield place, f"{{{name}}} is not a parameter. {hint}"
            elif name in optional and not text.whole:
                yield place, f"{{{name}}} is part of a longer text, so it cannot be left out. Make it `required`."
    # A misspelt placeholder also leaves its parameter unused, and is reported above.
    if not used <= set(properties):
        return
    for name in properties:
        if name not in used:
            fix = f"Write {{{name}}}, in single braces, in {where}."
            yield (*at, "parameters", "properties", name), f"The parameter {name!r} is sent nowhere. {fix}"
