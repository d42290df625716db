"""Reading a model's arguments by a JSON Schema, for tools that have no Python signature."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from bot.forms.checking import checker
from bot.forms.patterns import PatternTooSlow
from bot.tools.definition import Arguments, BadArguments
from bot.tools.json_schemas import (
    Schema,
    admits_unlisted,
    applying,
    argument_schemas,
    defaults_of,
    lists_property,
    member_schemas,
    required_names,
)
from storage.redaction.secrets import scrub, texts
from storage.redaction.tokens import MASK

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


def unsent_defaults(schema: Schema, values: dict[str, Any]) -> dict[str, Any]:
    """The defaults, other than null, of the arguments that are left out, with secrets masked."""
    parts = applying(schema, [schema])
    return {
        name: _masked(schema, member_schemas(parts, name), value, [])
        for name, value in defaults_of(schema).items()
        if name not in values and value is not None
    }


def with_integers(schema: Schema, values: dict[str, Any]) -> dict[str, Any]:
    """Turn 5.0 into 5 for each argument whose type is `integer`. JSON Schema takes both, but programs do not."""

    def is_integer(name: str, value: Any) -> bool:
        parts = argument_schemas(schema, name)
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
    parts = applying(schema, [schema])
    known = dict.fromkeys(name for part in parts for name in [*part.get("properties", {}), *required_names(part)])
    unknown = [name for name in given if name not in known and not any(admits_unlisted(part, name) for part in parts)]

    def refused(values: dict[str, Any]) -> set[str]:
        return {error.path[0] for error in validator.iter_errors(values) if error.path}

    # Models send null for what they mean to leave out.
    left_out = refused(given) - set(required_names(schema))
    given = {name: value for name, value in given.items() if value is not None or name not in left_out}
    declared = defaults_of(schema)
    wanted = {name: value for name, value in declared.items() if name not in given and fills(name)}
    # Many schemas give a string the default null, which they would refuse.
    bad_defaults = refused(given | wanted)
    values = given | {name: value for name, value in wanted.items() if name not in bad_defaults}
    errors = list(validator.iter_errors(values))
    if errors and validator.is_valid(given):  # A default may also clash with another argument.
        values, errors = given, []

    secrets: list[str] = []
    shown = {name: _masked(schema, member_schemas(parts, name), value, secrets) for name, value in values.items()}
    if not server_checks and not errors:
        for name, value in values.items():
            if value != declared.get(name):  # A default is the config's own.
                unknown += _unlisted_keys(validator, member_schemas(parts, name), value, name)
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
    parts = applying(validator.schema, schemas, fits=lambda branch: validator.evolve(schema=branch).is_valid(value))
    lists_properties = isinstance(value, dict) and any(part.get("properties") for part in parts)
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if lists_properties and not any(
            lists_property(part, str(key)) or admits_unlisted(part, str(key)) for part in parts
        ):
            yield f"{path}.{key}"
        else:
            yield from _unlisted_keys(validator, member_schemas(parts, key), item, f"{path}.{key}")


def _masked(root: Schema, schemas: list[Any], value: Any, secrets: list[str]) -> Any:
    """The value as it may be shown. What is hidden is added to `secrets`."""
    parts = applying(root, schemas)
    if value is not None and any(part.get("writeOnly") is True or part.get("format") == "password" for part in parts):
        secrets += texts(value)
        return MASK
    if isinstance(value, dict):
        return {name: _masked(root, member_schemas(parts, name), item, secrets) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(root, member_schemas(parts, at), item, secrets) for at, item in enumerate(value)]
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
