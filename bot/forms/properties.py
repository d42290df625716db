"""Which control asks for a property of a JSON Schema, written as pydantic and MCP servers write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from bot.forms.fields import Kind, Option, options_of

Schema = dict[str, Any]

MOST_OPTIONS = 100
_FORMATS: dict[str, Kind] = {"date": "date", "date-time": "date-time", "email": "email", "uri": "uri", "url": "uri"}
_DEEPEST = 20
# Only at the end of a name: `secret_name` and `password_hint` are no secrets.
_SECRET_NAME = re.compile(
    r"(pass_?(word|wd|phrase)|secret|(api|private|secret|access)_?key|(^|access|auth|api|bearer|refresh|bot)_?token)$"
)


class NoControl(Exception):
    """No control can ask for this property. The message goes on from its name, as in "is a nested object"."""


@dataclass(frozen=True)
class Control:
    kind: Kind
    nullable: bool = False
    options: tuple[Option, ...] = ()
    multiple: bool = False
    format: str = ""


def resolved(node: Any, root: Schema) -> Schema:
    """The node with what its $ref points to, or a lone allOf holds, merged in."""
    for _ in range(_DEEPEST):
        if not isinstance(node, dict):
            return {}
        node = dict(node)
        if "$ref" in node:
            target = _target(node.pop("$ref"), root)
            # A definition's title is the name of a class, which says less than the field's own name.
            node = {key: value for key, value in target.items() if key != "title"} | node
        elif len(_list(node, "allOf")) == 1 and isinstance(node["allOf"][0], dict):
            inner = node.pop("allOf")[0]
            inherited, own = inner.get("properties"), node.get("properties")
            node = inner | node
            if isinstance(inherited, dict) and isinstance(own, dict):
                node["properties"] = inherited | own
        else:
            return dict(node)
    raise NoControl("refers to itself")


def parts(node: Any, root: Schema) -> Iterator[Schema]:
    """Every schema that a node is made of. Raises NoControl at a $ref that leads nowhere."""
    todo, seen = [node], set()
    while todo:
        each = todo.pop()
        if isinstance(each, list):
            todo += each
        elif isinstance(each, dict) and id(each) not in seen:
            seen.add(id(each))
            yield each
            for key, value in each.items():
                if key in ("$ref", "$dynamicRef"):
                    todo.append(_target(value, root))
                elif key in ("properties", "patternProperties", "dependentSchemas") and isinstance(value, dict):
                    todo += value.values()
                elif key not in ("default", "const", "enum", "examples", "$defs", "definitions"):
                    todo.append(value)


def is_marked_secret(part: Schema) -> bool:
    return part.get("writeOnly") is True or part.get("format") == "password"


def sounds_secret(name: str) -> bool:
    """Whether a name is that of a secret. MCP's schemas have no way to mark one."""
    return bool(_SECRET_NAME.search(re.sub(r"\W+", "_", name.lower()).strip("_")))


def control_of(node: Any, root: Schema) -> Control:
    """The control that asks for a property. Raises NoControl."""
    branches = _branches(node, root)
    real = [each for each in branches if each.get("type") != "null"]
    nullable = len(real) < len(branches)
    if options := _options(real):
        nullable = nullable or any(option.value is None for option in options)
        return Control("choice", nullable, options)

    types = {str(each.get("type")) for each in real}
    # The second is how pydantic writes a Decimal.
    if types == {"integer", "number"} or (types == {"number", "string"} and _is_decimal(real)):
        return Control("number", nullable)
    if len(real) != 1:
        raise NoControl("takes values of several kinds" if real else "takes no value")
    only = real[0]
    if "object" in types or "properties" in only:
        raise NoControl("is a nested object")
    if "array" in types:
        if "prefixItems" in only or not (options := _options(_branches(only.get("items"), root))):
            raise NoControl("is a list without options to choose from")
        return Control("choice", nullable, options, multiple=True)
    if types & {"integer", "number"}:
        return Control("integer" if "integer" in types else "number", nullable)
    written = str(only.get("format", ""))
    return Control(_FORMATS.get(written, "text"), nullable, format="" if written in _FORMATS else written)


def _branches(node: Any, root: Schema, depth: int = 0) -> list[Schema]:
    """The alternatives that a node allows, each of one type."""
    if node is False:
        return []
    schema = resolved(node, root)
    if depth > 3 or _list(schema, "allOf"):
        raise NoControl("combines too many schemas")
    for key in ("anyOf", "oneOf"):
        if key in schema:
            shared = {name: value for name, value in schema.items() if name not in (key, "title")}
            inner = [shared | resolved(each, root) for each in _list(schema, key)]
            return [branch for each in inner for branch in _branches(each, root, depth + 1)]
    if _list(schema, "type") and "enum" not in schema:
        return [schema | {"type": each} for each in schema["type"]]
    return [schema]


def _options(branches: list[Schema]) -> tuple[Option, ...]:
    """The options of a choice, or none unless every branch lists its values."""
    pairs: list[tuple[Any, Any]] = []
    for each in branches:
        if "const" in each:
            pairs.append((each.get("title") if len(branches) > 1 else None, each["const"]))
        elif "enum" in each:
            values, names = _list(each, "enum"), _list(each, "enumNames")
            if not values:
                raise NoControl("has no options")
            if len(values) == 1 and len(branches) > 1 and not names:
                names = [each.get("title")]
            pairs += zip(names if len(names) == len(values) else [None] * len(values), values, strict=True)
        elif each.get("type") == "boolean":
            pairs += [(None, True), (None, False)]
        else:
            return ()
    if len(pairs) > MOST_OPTIONS:
        raise NoControl(f"has {len(pairs)} options, and at most {MOST_OPTIONS} fit")
    return options_of(pairs)


def _is_decimal(branches: list[Schema]) -> bool:
    return not any("enum" in each or "const" in each or "format" in each for each in branches)


def _target(reference: Any, root: Schema) -> Schema:
    """The schema that a local $ref points to."""
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        raise NoControl("has a $ref that points outside the schema")
    node: Any = root
    try:
        for step in unquote(reference).split("/")[1:]:
            node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        node = None
    if not isinstance(node, dict):
        raise NoControl("has a $ref that points to no schema")
    return node


def _list(schema: Schema, key: str) -> list[Any]:
    value = schema.get(key)
    return value if isinstance(value, list) else []
