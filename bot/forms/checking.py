"""Checks schemas and a form's data with jsonschema, which is slow to import and so is loaded on first use."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import Any

from bot.forms.fields import one_line

_ADVICE = {
    "minimum": "Type {} or more.",
    "maximum": "Type {} or less.",
    "exclusiveMinimum": "Type more than {}.",
    "exclusiveMaximum": "Type less than {}.",
    "multipleOf": "Type a multiple of {}.",
    "minLength": "Type {} or more characters.",
    "maxLength": "Type at most {} characters.",
    "minItems": "Choose at least {}.",
    "maxItems": "Choose at most {}.",
    "pattern": "Type text that matches the pattern {}",
    "format": "Type a valid {}.",
}
_LONGEST = 200


def flaw(schema: dict[str, Any]) -> tuple[str | None, str] | None:
    """The property, if any, and the reason that make this no valid JSON Schema. None if it is valid."""
    from jsonschema import SchemaError

    try:
        _dialect(schema).check_schema(schema)
    except SchemaError as error:
        path = list(error.absolute_path)
        in_property = len(path) > 1 and path[0] == "properties"
        return (str(path[1]) if in_property else None), one_line(error.message)[:_LONGEST]
    except (RecursionError, OverflowError):
        return None, "it is too deep or too large"
    return None


def checker(schema: dict[str, Any]) -> Any:
    """A jsonschema validator that never leaves the schema."""
    from jsonschema import FormatChecker
    from referencing import Registry

    # Given no registry, jsonschema would fetch a $ref from wherever it points.
    formats = FormatChecker(["uuid", "ipv4", "ipv6"])
    return _with_exact_multiples(_dialect(schema))(schema, registry=Registry(), format_checker=formats)


def problems(schema: dict[str, Any], data: dict[str, Any]) -> dict[str | None, str]:
    """What to type instead, by property. Under None is what concerns several at once."""
    from referencing.exceptions import Unresolvable

    validator = checker(schema)
    found: dict[str | None, str] = {}
    try:
        for error in validator.iter_errors(data):
            found.setdefault(error.path[0] if error.path else None, _advice(error))
    except (Unresolvable, RecursionError):
        found[None] = "The answer cannot be checked: it is nested too deeply, or the tool's schema is broken."
    return found


def _advice(error: Any) -> str:
    """A validation error as what to type instead."""
    if not error.absolute_path:
        names = []
        if _wants_one_of_several(error):
            names = [name for each in error.context for name in each.schema.get("required", [])]
        problem = f"Fill in one of: {', '.join(names)}" if names else f"These answers do not fit: {error.message}"
        return one_line(problem)[:_LONGEST] + "."
    # Of a union's branches, the one that has the value's type knows best what is wrong.
    while closer := [each for each in error.context if each.validator != "type" or each.path]:
        error = closer[0]
    if len(error.absolute_path) == 1 and error.validator in _ADVICE:
        return _ADVICE[error.validator].format(one_line(_spell(error.validator_value))[:_LONGEST])
    return one_line(f"Correct {error.json_path.removeprefix('$.')}: {error.message}")[:_LONGEST] + "."


def _spell(limit: object) -> str:
    return str(limit).removesuffix(".0") if isinstance(limit, float) else str(limit)


def _wants_one_of_several(error: Any) -> bool:
    return all(each.validator == "required" for each in error.context) and error.validator in ("anyOf", "oneOf")


def _dialect(schema: dict[str, Any]) -> Any:
    from jsonschema import Draft7Validator, Draft202012Validator

    return Draft7Validator if "/draft-0" in str(schema.get("$schema")) else Draft202012Validator


@cache
def _with_exact_multiples(dialect: Any) -> Any:
    """The dialect with an exact `multipleOf`. jsonschema divides floats, so that 19.99 is no multiple of 0.01."""
    from jsonschema import ValidationError, validators

    def multiple_of(validator: Any, step: float, value: Any, _: Any) -> Iterator[ValidationError]:
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError(f"{value} is not a multiple of {step}")

    return validators.extend(dialect, {"multipleOf": multiple_of})  # type: ignore[no-untyped-call]
