"""Rewrites a tool's JSON Schema into one that providers accept. One schema that they refuse fails every request.

The result only guides the model. Arguments are always validated against the original.
"""

import json
import re
from typing import Any
from urllib.parse import unquote

from bot.models.conversation import ToolSpec

Schema = dict[str, Any]

_COMBINED = ("allOf", "anyOf", "oneOf")
_REFUSED_AT_ROOT = (*_COMBINED, "not", "enum", "const", "if", "then", "else")
_ONE_SCHEMA = ("items", "contains", "not", "if", "then", "else", "propertyNames", "contentSchema")
_SCHEMA_OR_BOOLEAN = ("additionalProperties", "unevaluatedProperties", "unevaluatedItems")
_SCHEMAS_BY_NAME = ("properties", "patternProperties", "dependentSchemas")
# These say nothing to a model, or belong to drafts before 2020-12. Definitions come back where they are referred to.
_LEFT_OUT = (
    *("$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$dynamicRef", "$recursiveAnchor", "$recursiveRef"),
    *("$vocabulary", "$defs", "definitions", "additionalItems", "dependencies"),
)
_PLAIN_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")  # Anthropic's rule for the name of an argument.


def acceptable(tool: ToolSpec) -> ToolSpec:
    """The tool with a plain object as its schema's root. What cannot stay there is said in its description."""
    rewriter = _Rewriter(tool.parameters)
    original = rewriter.rewrite(tool.parameters)
    root = {key: value for key, value in original.items() if key not in (*_REFUSED_AT_ROOT, "$ref")}
    properties, required = _arguments(original, rewriter.definitions, set())
    unsaid = {key: original[key] for key in _REFUSED_AT_ROOT if key in original}
    if oddly_named := {name: each for name, each in properties.items() if not _PLAIN_NAME.fullmatch(name)}:
        unsaid |= {"properties": oddly_named, "required": required}
        root.pop("additionalProperties", None)
    if properties.keys() != original.get("properties", {}).keys():
        root.pop("unevaluatedProperties", None)

    root["type"] = "object"
    root["properties"] = {name: each for name, each in properties.items() if name not in oddly_named}
    if required or "required" in root:
        root["required"] = [name for name in required if name not in oddly_named]
    if rewriter.definitions:
        root["$defs"] = rewriter.definitions
    note = f"\n\nThe arguments must also satisfy this JSON Schema: {json.dumps(unsaid)}" if unsaid else ""
    return ToolSpec(tool.name, tool.description + note, root)


def _arguments(schema: Schema, definitions: dict[str, Schema], seen: set[str]) -> tuple[dict[str, Schema], list[str]]:
    """Every property that a rewritten schema or any of its branches has, and those that are always required."""
    always = list(schema.get("allOf", ()))
    if (reference := schema.get("$ref")) and reference not in seen:
        seen = seen | {reference}
        always.append(definitions[reference.removeprefix("#/$defs/")])
    parts = [_arguments(part, definitions, seen) for part in always]
    required = [*schema.get("required", ()), *(name for _, names in parts for name in names)]
    for keyword in ("anyOf", "oneOf"):
        if branches := [_arguments(branch, definitions, seen) for branch in schema.get(keyword, ())]:
            required += [name for name in branches[0][1] if all(name in names for _, names in branches)]
            parts += branches
    parts += [_arguments(schema[keyword], definitions, seen) for keyword in ("then", "else") if keyword in schema]

    variants: dict[str, list[Schema]] = {}
    for its_properties, _ in parts:
        for name, variant in its_properties.items():
            known = variants.setdefault(name, [])
            if variant and variant not in known:
                known.append(variant)
    properties: dict[str, Schema] = dict(schema.get("properties", {}))
    for name, found in variants.items():
        if not properties.get(name):
            properties[name] = {"anyOf": found} if len(found) > 1 else next(iter(found), {})
    return properties | {name: {} for name in required if name not in properties}, list(dict.fromkeys(required))


class _Rewriter:
    """Rewrites the parts of one schema as draft 2020-12, and gathers what they refer to."""

    def __init__(self, root: Schema) -> None:
        self.root = root
        self.definitions: dict[str, Schema] = {}
        self.names: dict[str, str] = {}

    def rewrite(self, schema: Any) -> Schema:
        if not isinstance(schema, dict):
            return {"description": "Not allowed."} if schema is False else {}
        result: Schema = {}
        for key, value in _as_2020_12(schema).items():
            if key in _ONE_SCHEMA or (key in _SCHEMA_OR_BOOLEAN and not isinstance(value, bool)):
                result[key] = self.rewrite(value)
            elif key in (*_COMBINED, "prefixItems"):
                if isinstance(value, list) and value:
                    result[key] = [self.rewrite(each) for each in value]
            elif key in _SCHEMAS_BY_NAME:
                if isinstance(value, dict):
                    names = filter(_is_portable, value) if key == "patternProperties" else value
                    result[key] = {name: self.rewrite(value[name]) for name in names}
            elif key == "$ref":
                if name := self.define(value):
                    result[key] = f"#/$defs/{name}"
            elif key not in _LEFT_OUT:
                result[key] = value
        return _completed(result)

    def define(self, reference: Any) -> str | None:
        """The name under `$defs` of what a reference points to. None if that is not in this schema."""
        target = _pointed_to(self.root, reference)
        if target is None:
            return None
        if reference not in self.names:
            name = re.sub(r"[^a-zA-Z0-9_.-]", "_", reference.rpartition("/")[2]) or "_"
            while name in self.names.values():
                name += "_"
            self.names[reference] = name  # First, since the target may refer to itself.
            self.definitions[name] = self.rewrite(target)
        return self.names[reference]


def _pointed_to(root: Schema, reference: Any) -> Any:
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        return None
    target: Any = root
    try:
        for step in unquote(reference).split("/")[1:]:
            target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return target


def _as_2020_12(schema: Schema) -> Schema:
    """One level of a schema, with the keywords of older drafts respelt."""
    schema = dict(schema)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"], schema["items"] = schema["items"], schema.get("additionalItems", {})
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if not isinstance(schema.get("required", []), list):
        del schema["required"]
    return schema


def _completed(schema: Schema) -> Schema:
    """One level of a schema, with what JSON Schema leaves optional and some provider does not."""
    kind = schema.get("type")
    if kind == "array" or (isinstance(kind, list) and "array" in kind):
        schema.setdefault("items", {})
    for name in schema.get("required", ()):
        schema.setdefault("properties", {}).setdefault(name, {})
    if "pattern" in schema and not _is_portable(schema["pattern"]):
        schema["description"] = f"{schema.get('description', '')} Must match {schema.pop('pattern')}".lstrip()
    return schema


def _is_portable(pattern: Any) -> bool:
    r"""Whether providers can read a regular expression. Some read them as Python does, which has no `\p{L}`."""
    try:
        re.compile(pattern)
    except (re.error, TypeError, OverflowError):
        return False
    return True
