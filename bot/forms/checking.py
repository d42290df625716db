"""Checks schemas and a form's data with jsonschema, which is slow to import and so is loaded on first use."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import cache
from typing import Any

from bot.forms import patterns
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
    from jsonschema import FormatChecker, SchemaError

    formats = FormatChecker([])
    formats.checks("regex", ValueError)(lambda text: not isinstance(text, str) or bool(patterns.compiled(text)))
    try:
        _dialect(schema).check_schema(schema, format_checker=formats)
    except SchemaError as error:
        path = list(error.absolute_path)
        in_property = len(path) > 1 and path[0] == "properties"
        return (str(path[1]) if in_property else None), one_line(error.message)[:_LONGEST]
    except (RecursionError, OverflowError):
        return None, "it is too deep or too large"
    return None


def flaw_in_every_draft(schema: dict[str, Any]) -> str | None:
    """Why no draft of JSON Schema would take this, or None. Many servers write an older draft without saying so."""
    from jsonschema import Draft4Validator, Draft7Validator

    reasons = []
    for dialect in (_dialect(schema), Draft7Validator, Draft4Validator):
        try:
            errors = dialect(dialect.META_SCHEMA).iter_errors(schema)
            # Draft 3 marks a property with `required: true`.
            error = next((each for each in errors if not _is_required_flag(each)), None)
        except RecursionError:
            return "it is too deep"
        if error is None:
            return None
        reasons.append(one_line(f"{error.json_path.removeprefix('$.')}: {error.message}")[:_LONGEST])
    return reasons[0]


def _is_required_flag(error: Any) -> bool:
    return list(error.absolute_path)[-1:] == ["required"] and isinstance(error.instance, bool)


def checker(schema: dict[str, Any], *, check_formats: bool = True) -> Any:
    """A jsonschema validator that never leaves the schema."""
    from jsonschema import FormatChecker
    from referencing import Registry

    formats = FormatChecker(["uuid", "ipv4", "ipv6"] if check_formats else [])
    # A $ref to a root that names its dialect would switch back to the uncorrected one.
    unnamed = {key: value for key, value in schema.items() if key != "$schema"}
    # Given no registry, jsonschema would fetch a $ref from wherever it points.
    return _corrected(_dialect(schema))(unnamed, registry=Registry(), format_checker=formats)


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
    except patterns.PatternTooSlow as error:
        found[None] = f"The answer cannot be checked: {error}. Type something shorter."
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
def _corrected(dialect: Any) -> Any:
    """The dialect with JSON Schema's own patterns, and an exact `multipleOf`.

    jsonschema uses Python's patterns, and divides floats, so that 19.99 is no multiple of 0.01.
    """
    from jsonschema import ValidationError, validators

    def multiple_of(validator: Any, step: float, value: Any, _: Any) -> Iterator[ValidationError]:
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError(f"{value} is not a multiple of {step}")

    def pattern(validator: Any, wanted: str, value: Any, _: Any) -> Iterator[ValidationError]:
        if validator.is_type(value, "string") and not patterns.matches(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    def pattern_properties(validator: Any, schemas: dict[str, Any], value: Any, _: Any) -> Iterator[ValidationError]:
        for wanted, schema in schemas.items():
            for name in _names_matching([wanted], value):
                yield from validator.descend(value[name], schema, path=name, schema_path=wanted)

    def additional_properties(validator: Any, others: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        listed = [*schema.get("properties", {}), *_names_matching(schema.get("patternProperties", {}), value)]
        as_if_listed = {"properties": dict.fromkeys(listed, True)}
        yield from dialect.VALIDATORS["additionalProperties"](validator, others, value, as_if_listed)

    keywords = {
        "multipleOf": multiple_of,
        "pattern": pattern,
        "patternProperties": pattern_properties,
        "additionalProperties": additional_properties,
    }
    return validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


def _names_matching(wanted: Collection[str], value: Any) -> list[str]:
    """The keys of an object that match any of these patterns."""
    names = value if isinstance(value, dict) else ()
    return [name for name in names if any(patterns.matches(pattern, name) for pattern in wanted)]
