"""The JSON Schema that a model is shown for a Python tool."""

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

_HOLDS_SCHEMA = ("items", "additionalProperties", "propertyNames", "not")
_HOLDS_LIST = ("anyOf", "oneOf", "allOf", "prefixItems")
_HOLDS_MAPPING = ("properties", "patternProperties")


class _UnsortedGenerator(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def json_schema(model: type[BaseModel]) -> dict[str, Any]:
    """A pydantic model's schema, made small and simple.

    It has no titles, which only cost tokens, and no `$ref` unless a type holds itself: many servers do not follow them.
    """
    schema = model.model_json_schema(schema_generator=_UnsortedGenerator)
    definitions = schema.pop("$defs", {})
    recursive: dict[str, Any] = {}

    def tidy(node: Any, within: tuple[str, ...]) -> Any:
        if not isinstance(node, dict):
            return node
        node = dict(node)
        if name := node.get("$ref", "").removeprefix("#/$defs/"):
            if name not in within:
                del node["$ref"]
                return tidy(definitions[name] | node, (*within, name))
            if name not in recursive:
                recursive[name] = None
                recursive[name] = tidy(definitions[name], (name,))
        node.pop("title", None)
        node.pop("discriminator", None)
        node |= {key: tidy(node[key], within) for key in _HOLDS_SCHEMA if key in node}
        node |= {key: [tidy(item, within) for item in node[key]] for key in _HOLDS_LIST if key in node}
        node |= {key: {k: tidy(item, within) for k, item in node[key].items()} for key in _HOLDS_MAPPING if key in node}
        if "properties" in node:
            node["additionalProperties"] = False
        if "default" in node and not _can_publish_default(node):
            del node["default"]
        return node

    tidied: dict[str, Any] = tidy(schema, ())
    return tidied | ({"$defs": recursive} if recursive else {})


def _can_publish_default(node: dict[str, Any]) -> bool:
    try:
        return '"writeOnly": true' not in json.dumps(node, allow_nan=False)  # writeOnly marks a secret
    except ValueError:
        return False
