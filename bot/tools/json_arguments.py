"""Reading a model's arguments by a JSON Schema, for tools that have no Python signature."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bot.forms.checking import checker
from bot.forms.patterns import PatternTooSlow, matches
from bot.tools.definition import Arguments, BadArguments
from storage.redaction.secrets import scrub, texts
from storage.redaction.tokens import MASK

Schema = dict[str, Any]

_MOST_PROBLEMS = 10
_LONGEST = 300


def validate(schema: Schema, raw: dict[str, Any]) -> Arguments:
    """Read arguments that only Sayso checks, as an HTTP tool's. Raises BadArguments.

    Defaults are filled in, secrets are masked, and unlisted keys are refused at any depth. Validating the resulting
    `values` changes nothing.
    """
    return _guarded(schema, raw, fills=lambda _: True, server_checks=False)


def validate_for_server(schema: Schema, raw: dict[str, Any], fills: Callable[[str], bool]) -> Arguments:
    """Read arguments for the server whose schema this is, and which applies it too. Raises BadArguments.

    Only the defaults that `fills` chooses are filled in. The others, formats and inner keys are left to the server.
    """
    return _guarded(schema, raw, fills=fills, server_checks=True)


def _defaults(schema: Schema) -> dict[str, Any]:
    """Each property's default, copied, since a tool may change what it is given."""
    return {
        name: json.loads(json.dumps(each["default"]))
        for part in _applying(schema, [schema], branches=False)
        for name, outer in part.get("properties", {}).items()
        for each in reversed(_applying(schema, [outer], branches=False))
        if "default" in each
    }


def unsent_defaults(schema: Schema, values: dict[str, Any]) -> dict[str, Any]:
    """The defaults, other than null, of the arguments that are left out, with secrets masked."""
    parts = _applying(schema, [schema])
    return {
        name: _masked(schema, _member_schemas(parts, name), value, [])
        for name, value in _defaults(schema).items()
        if name not in values and value is not None
    }


def listed_values(schema: Schema, name: str) -> list[Any]:
    """The values that an `enum` or a `const` spells out for an argument."""
    parts = _applying(schema, _member_schemas(_applying(schema, [schema]), name))
    return [value for part in parts for value in ([part["const"]] if "const" in part else part.get("enum", ()))]


def with_integers(schema: Schema, values: dict[str, Any]) -> dict[str, Any]:
    """Turn 5.0 into 5 for each argument whose type is `integer`. JSON Schema takes both, but programs do not."""

    def is_integer(name: str, value: Any) -> bool:
        parts = _applying(schema, _member_schemas(_applying(schema, [schema]), name))
        return isinstance(value, float) and value.is_integer() and any(part.get("type") == "integer" for part in parts)

    return {name: int(value) if is_integer(name, value) else value for name, value in values.items()}


def _guarded(schema: Schema, raw: dict[str, Any], *, fills: Callable[[str], bool], server_checks: bool) -> Arguments:
    """`_read`, with every failure as BadArguments."""
    if not isinstance(raw, dict):
        raise BadArguments("Invalid arguments: they must be a JSON object.")
    try:
        given = json.loads(json.dumps(raw, allow_nan=False, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError):
        raise BadArguments("Invalid arguments: send plain JSON, with finite numbers and whole characters.") from None
    try:
        return _read(schema, given, fills, server_checks)
    except BadArguments:
        raise
    except PatternTooSlow as error:
        raise BadArguments(f"The arguments cannot be checked: {error}. Send a shorter value that fits it.") from None
    except Exception:  # Someone else wrote the schema, and jsonschema may raise anything on a broken one.
        raise BadArguments(
            "The arguments cannot be checked: they are nested too deeply, or the tool's schema is broken "
            "or refers to another document. Do not retry."
        ) from None


def _read(schema: Schema, given: dict[str, Any], fills: Callable[[str], bool], server_checks: bool) -> Arguments:
    validator = checker(schema, check_formats=not server_checks)
    parts = _applying(schema, [schema])
    known = dict.fromkeys(name for part in parts for name in [*part.get("properties", {}), *_required(part)])
    unknown = [name for name in given if name not in known and not any(_admits(part, name) for part in parts)]

    def refused(values: dict[str, Any]) -> set[str]:
        return {error.path[0] for error in validator.iter_errors(values) if error.path}

    # Models send null for what they mean to leave out.
    left_out = refused(given) - set(_required(schema))
    given = {name: value for name, value in given.items() if value is not None or name not in left_out}
    declared = _defaults(schema)
    wanted = {name: value for name, value in declared.items() if name not in given and fills(name)}
    # Many schemas give a string the default null, which they would refuse.
    bad_defaults = refused(given | wanted)
    values = given | {name: value for name, value in wanted.items() if name not in bad_defaults}
    errors = list(validator.iter_errors(values))
    if errors and validator.is_valid(given):  # A default may also clash with another argument.
        values, errors = given, []

    secrets: list[str] = []
    shown = {name: _masked(schema, _member_schemas(parts, name), value, secrets) for name, value in values.items()}
    if not server_checks and not errors:
        for name, value in values.items():
            if value != declared.get(name):  # A default is the config's own.
                unknown += _unlisted_keys(validator, _member_schemas(parts, name), value, name)
    if unknown or errors:
        problems = [f"{scrub(name, secrets)}: Unknown key. Leave it out" for name in unknown]
        problems += [_describe(error, secrets) for error in errors if not (unknown and _is_about_extras(error))]
        lines = [f"- {problem[:_LONGEST]}" for problem in list(dict.fromkeys(problems))[:_MOST_PROBLEMS]]
        raise BadArguments("\n".join([f"Invalid arguments. This tool takes {', '.join(known) or 'none'}:", *lines]))
    return Arguments(values=values, shown=shown)


def _unlisted_keys(validator: Any, schemas: list[Any], value: Any, path: str) -> Iterator[str]:
    """The paths of the keys in a valid value that stand in an object whose schema lists others and admits no more.

    A rule cannot foresee such a key, and an API that ignores case may read `Amount` in place of `amount`.
    """
    if not isinstance(value, dict | list):
        return
    parts = _applying(validator.schema, schemas, fits=lambda branch: validator.evolve(schema=branch).is_valid(value))
    lists_properties = isinstance(value, dict) and any(part.get("properties") for part in parts)
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if lists_properties and not any(_lists(part, str(key)) or _admits(part, str(key)) for part in parts):
            yield f"{path}.{key}"
        else:
            yield from _unlisted_keys(validator, _member_schemas(parts, key), item, f"{path}.{key}")


def _lists(part: Schema, name: str) -> bool:
    return name in part.get("properties", {}) or name in _required(part)


def _required(part: Schema) -> list[str]:
    return part["required"] if isinstance(part.get("required"), list) else []


def _admits(part: Schema, name: str) -> bool:
    """Whether a schema says outright that it takes a property that it does not list."""
    says_so = any(part.get(key, False) is not False for key in ("additionalProperties", "unevaluatedProperties"))
    return says_so or any(matches(pattern, name) for pattern in part.get("patternProperties", {}))


def _applying(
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


def _member_schemas(parts: list[Schema], key: str | int) -> list[Any]:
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


def _masked(root: Schema, schemas: list[Any], value: Any, secrets: list[str]) -> Any:
    """The value as it may be shown. What is hidden is added to `secrets`."""
    parts = _applying(root, schemas)
    if value is not None and any(part.get("writeOnly") is True or part.get("format") == "password" for part in parts):
        secrets += texts(value)
        return MASK
    if isinstance(value, dict):
        return {name: _masked(root, _member_schemas(parts, name), item, secrets) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(root, _member_schemas(parts, at), item, secrets) for at, item in enumerate(value)]
    return value


def _is_about_extras(error: Any) -> bool:
    return not error.path and error.validator == "additionalProperties"


def _describe(error: Any, secrets: list[str]) -> str:
    # Of a union's branches, the one that has the value's type knows best what is wrong.
    while len(closer := [each for each in error.context if each.validator != "type" or each.path]) == 1:
        error = closer[0]
    said = " or ".join(dict.fromkeys(each.message for each in error.context)) or error.message
    # A long value would push out what is wrong with it.
    if len(quoted := repr(error.instance)) > _LONGEST // 4:
        said = said.replace(quoted, "The value")
    return f"{'.'.join(map(str, error.absolute_path)) or 'arguments'}: {scrub(said, secrets)}"
