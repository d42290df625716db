"""Looking things up in a JSON Schema, through its references and branches."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from bot.forms.patterns import matches

Schema = dict[str, Any]


def applying(
    root: Schema, schemas: Iterable[Any], *, branches: bool = True, fits: Callable[[Any], bool] | None = None
) -> list[Schema]:
    """These schemas and all that they bring in for the same value.

    With `branches`, those that only may apply too. `fits` rules out those of them that the value does not fit.
    """
    found: dict[int, Schema] = {}
    waiting = list(schemas)
    for each in waiting:
        if not isinstance(each, dict) or id(each) in found:
            continue
        found[id(each)] = each
        waiting += [_target(root, each.get("$ref")), *each.get("allOf", [])]
        if branches:
            waiting += filter(fits, [*each.get("anyOf", []), *each.get("oneOf", [])])
            outcomes = ["then", "else"]
            if fits and "if" in each:
                outcomes = ["then" if fits(each["if"]) else "else"]
            waiting += [each.get(outcome) for outcome in outcomes]
            waiting += [*each.get("dependentSchemas", {}).values(), *each.get("dependencies", {}).values()]
    return list(found.values())


def _target(root: Schema, reference: str | None) -> Any:
    from referencing import Registry
    from referencing.jsonschema import DRAFT202012

    if reference is None:
        return None
    return Registry().resolver_with_root(DRAFT202012.create_resource(root)).lookup(reference).contents


def member_schemas(parts: list[Schema], key: str | int) -> list[Any]:
    """The schemas for one member of an object or an array."""
    found = []
    for part in parts:
        if isinstance(key, str):
            own = [each for pattern, each in part.get("patternProperties", {}).items() if matches(pattern, key)]
            own += [part["properties"][key]] if key in part.get("properties", {}) else []
            found += own or [part.get("additionalProperties", part.get("unevaluatedProperties"))]
        elif isinstance(part.get("items"), list):  # Draft 7
            found += part["items"][key : key + 1] or [part.get("additionalItems")]
        else:
            found += part.get("prefixItems", [])[key : key + 1] or [part.get("items", part.get("unevaluatedItems"))]
    return found


def lists_property(part: Schema, name: str) -> bool:
    return name in part.get("properties", {}) or name in required_names(part)


def required_names(part: Schema) -> list[str]:
    return part["required"] if isinstance(part.get("required"), list) else []


def admits_unlisted(part: Schema, name: str) -> bool:
    """Whether a schema says outright that it takes a property that it does not list."""
    says_so = any(part.get(key, False) is not False for key in ("additionalProperties", "unevaluatedProperties"))
    return says_so or any(matches(pattern, name) for pattern in part.get("patternProperties", {}))


def defaults_of(schema: Schema) -> dict[str, Any]:
    """Each property's default, copied, since a tool may change what it is given."""
    return {
        name: json.loads(json.dumps(each["default"]))
        for part in applying(schema, [schema], branches=False)
        for name, outer in part.get("properties", {}).items()
        for each in reversed(applying(schema, [outer], branches=False))
        if "default" in each
    }


def argument_schemas(schema: Schema, name: str) -> list[Schema]:
    """Every part of a tool's schema that may apply to one argument."""
    return applying(schema, member_schemas(applying(schema, [schema]), name))


def listed_values(schema: Schema, name: str) -> list[Any]:
    """The values that an `enum` or a `const` spells out for an argument."""
    parts = argument_schemas(schema, name)
    return [value for part in parts for value in ([part["const"]] if "const" in part else part.get("enum", ()))]
