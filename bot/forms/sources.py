"""Where forms come from: a Request's schema, its questions, or a call's arguments."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot.forms import checking
from bot.forms.fields import Field, Nothing, one_line, options_of, same
from bot.forms.form import Form, Undrawable
from bot.forms.properties import (
    MOST_OPTIONS,
    Control,
    NoControl,
    Schema,
    control_of,
    parts,
    resolved,
)
from bot.forms.property_fields import as_script, field_of, refuse_secret, saying_what_empty_means
from bot.text.literal import visible

_MOST_FIELDS = 30


def form_of(data: dict[str, Any] | None) -> Form | None:
    """The form that a Request's data asks for, if any. Raises Undrawable."""
    schema, questions = (data or {}).get("schema"), (data or {}).get("questions")
    if isinstance(schema, dict) and (form := _from_schema(schema)):
        return form
    if isinstance(questions, list) and questions:
        _check_count(questions)
        return Form(_with_distinct_labels([_question(str(n), each) for n, each in enumerate(questions, 1)]))
    return None


def form_for(schema: Schema, only: Sequence[str], values: dict[str, Any]) -> Form:
    """A form that edits some of a call's arguments, and reads back those alone. Raises Undrawable.

    The tool must validate the result: rules that span arguments, or that jsonschema cannot read, are not checked.
    """
    _check_count(only)
    top = _resolved_root(schema)
    properties = top["properties"] if isinstance(top.get("properties"), dict) else {}
    fields, checked = [], {}
    for name in dict.fromkeys(only):
        node, value = properties.get(name, {}), values.get(name, Nothing.LEFT_OUT)
        field = field_of(name, {}, Control("json"), value, required=name in values)
        with suppress(NoControl):  # Each step that succeeds gives a better field than the last.
            refuse_secret(name, node, schema)
            checked[name] = node
            about = resolved(node, schema)
            field = field_of(name, about, Control("json"), value, required=name in values)
            simple = field_of(name, about, control_of(node, schema), value, required=name in values)
            field = _holding_exactly(simple, value) or field
        fields.append(saying_what_empty_means(field))
    rules: Schema = {key: schema[key] for key in ("$schema", "$defs", "definitions") if key in schema}
    rules["properties"] = {name: node for name, node in properties.items() if name in checked or name not in only}
    return Form(_with_distinct_labels(fields), {} if checking.flaw(rules) else rules)


def _holding_exactly(field: Field, value: Any) -> Field | None:
    """The field, made fit to edit this value. None if it would hide or lose a part, which JSON would spell out."""
    box_would_alter_it = isinstance(value, str) and field.kind != "choice" and visible(value).strip() != value
    exact = as_script(field) if box_would_alter_it else field
    if exact is None or not same(exact.initial, value):
        return None
    return replace(exact, empty="") if exact.kind == "text" and exact.required else exact


def _from_schema(schema: Schema) -> Form | None:
    """The form for a schema's properties, or None if it has none."""
    top = _resolved_root(schema)
    combined = [top.get(key) for key in ("allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas")]
    properties = top.get("properties") or {}
    try:
        elsewhere = [each["properties"] for each in parts(combined, schema) if each.get("properties")]
    except NoControl as cause:
        raise Undrawable(None, str(cause)) from None
    if not properties and not elsewhere:
        return None
    if flaw := checking.flaw(schema):
        raise Undrawable(flaw[0], f"is not valid JSON Schema: {flaw[1]}")
    required = top.get("required", [])
    for name in [*required, *(name for each in elsewhere for name in each)]:
        if name not in properties:
            raise Undrawable(name, "is not among the schema's own properties")
    _check_count(properties)

    fields = []
    for name, node in properties.items():
        try:
            refuse_secret(name, node, schema)
            about, control = resolved(node, schema), control_of(node, schema)
        except NoControl as cause:
            raise Undrawable(name, str(cause)) from None
        default = about.get("default", Nothing.LEFT_OUT)
        if default is not Nothing.LEFT_OUT and name in checking.problems(schema, {name: default}):
            default = Nothing.LEFT_OUT
        field = field_of(name, about, control, default, required=name in required)
        # Whoever empties a box means null, no text or no options. Where there is no such value, the default stands.
        if field.required and name not in required:
            field = replace(field, empty=field.initial)
        fields.append(saying_what_empty_means(field))
    return Form(_with_distinct_labels(fields), schema)


def _resolved_root(schema: Schema) -> Schema:
    try:
        return resolved(schema, schema)
    except NoControl as cause:
        raise Undrawable(None, str(cause)) from None


def _question(number: str, asked: Any) -> Field:
    """The field for one entry of a Request's `questions`."""
    text = asked.get("question") if isinstance(asked, dict) else None
    if not isinstance(text, str) or not text.strip():
        raise Undrawable(f"question {number}", "has no text")
    options, multiple = asked.get("options") or [], asked.get("multiple") or False
    if not isinstance(options, list) or not all(isinstance(each, str) and each.strip() for each in options):
        raise Undrawable(text, "has options that are not a list of texts, or an empty one")
    if len(options) > MOST_OPTIONS:
        raise Undrawable(text, f"has {len(options)} options, and at most {MOST_OPTIONS} fit")
    if not isinstance(multiple, bool):
        raise Undrawable(text, "has a `multiple` that is neither true nor false")
    return Field(
        name=number,
        label=one_line(text),
        kind="choice" if options else "text",
        hint=one_line(str(asked.get("header") or "")),
        options=options_of([(None, each) for each in options]),
        multiple=multiple,
        other=f"{number}:other" if options else None,
    )


def _check_count(fields: Sequence[Any] | Schema) -> None:
    if not 0 < len(fields) <= _MOST_FIELDS:
        raise Undrawable(None, f"has {len(fields)} fields, and must have from 1 to {_MOST_FIELDS}")


def _with_distinct_labels(fields: list[Field]) -> tuple[Field, ...]:
    labels = [field.label for field in fields]
    return tuple(
        field if labels.count(field.label) == 1 else replace(field, label=f"{field.label} ({one_line(field.name)})")
        for field in fields
    )
