"""Where forms come from: a Request's schema, its questions, or a call's arguments."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot.forms import checking, reading
from bot.forms.fields import LONGEST_IN_A_BOX, Field, LineEnds, Nothing, one_line, options_of, same
from bot.forms.form import Form, Undrawable
from bot.forms.properties import (
    MOST_OPTIONS,
    Control,
    NoControl,
    Schema,
    control_of,
    is_marked_secret,
    parts,
    resolved,
    sounds_secret,
)
from bot.text.literal import indented_json, one_line_json, visible

_MOST_FIELDS = 30
_SECRET = "asks for a secret, and secrets never pass through Slack. Use a Request of kind authorization"
_HINTS = {"date-time": "Such as 2030-12-31 14:30 UTC", "json": "As JSON"}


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
        field = _field(name, {}, Control("json"), value, required=name in values)
        with suppress(NoControl):
            _refuse_secret(name, node, schema)
            checked[name] = node
            about = resolved(node, schema)
            field = _field(name, about, Control("json"), value, required=name in values)
            simple = _field(name, about, control_of(node, schema), value, required=name in values)
            # A box would hide or lose some characters, and JSON spells them out.
            exact = not isinstance(value, str) or simple.kind == "choice" or visible(value).strip() == value
            if not exact and (script := _as_script(simple)):
                simple, exact = script, True
            if exact and same(simple.initial, value):
                field = replace(simple, empty="") if simple.kind == "text" and simple.required else simple
        fields.append(_saying_what_empty_means(field))
    rules: Schema = {key: schema[key] for key in ("$schema", "$defs", "definitions") if key in schema}
    rules["properties"] = {name: node for name, node in properties.items() if name in checked or name not in only}
    return Form(_with_distinct_labels(fields), {} if checking.flaw(rules) else rules)


def _as_script(field: Field) -> Field | None:
    """The field with its text of several lines as an editor shows it. None if that would hide a character."""
    value = field.initial
    if field.kind != "text" or not isinstance(value, str) or "\n" not in value:
        return None
    body = value.rstrip(" \t\r\n")
    ends = LineEnds("\r\n" if "\r\n" in value else "\n", value[len(body) :])
    shown = body.replace("\r\n", "\n")
    if not shown or visible(shown) != shown or ends.restore(shown) != value:
        return None
    return replace(field, prefill=shown, line_ends=ends)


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
            _refuse_secret(name, node, schema)
            about, control = resolved(node, schema), control_of(node, schema)
        except NoControl as cause:
            raise Undrawable(name, str(cause)) from None
        default = about.get("default", Nothing.LEFT_OUT)
        if default is not Nothing.LEFT_OUT and name in checking.problems(schema, {name: default}):
            default = Nothing.LEFT_OUT
        field = _field(name, about, control, default, required=name in required)
        # Whoever empties a box means null, no text or no options. Where there is no such value, the default stands.
        if field.required and name not in required:
            field = replace(field, empty=field.initial)
        fields.append(_saying_what_empty_means(field))
    return Form(_with_distinct_labels(fields), schema)


def _saying_what_empty_means(field: Field) -> Field:
    """Add to the hint of a filled-in field what clearing it sends, unless that is plainly empty text or no options."""
    if not field.prefill or isinstance(field.empty, Nothing) or field.empty in ("", []):
        return field
    sent = "no value" if field.empty is None else one_line(field.describe(field.empty))
    # First, since a long hint is cut at its end.
    return replace(field, hint=" · ".join(filter(None, [f"If left empty: {sent}", field.hint])))


def _resolved_root(schema: Schema) -> Schema:
    try:
        return resolved(schema, schema)
    except NoControl as cause:
        raise Undrawable(None, str(cause)) from None


def _refuse_secret(name: str, node: Any, root: Schema) -> None:
    """Raise Undrawable if a property is marked as a secret, or takes text under a secret's name."""
    about = resolved(node, root)
    takes_text = False
    for part in parts(node, root):
        if is_marked_secret(part):
            raise Undrawable(name, _SECRET)
        takes_text |= "string" in str(part.get("type")) and not part.keys() & {"enum", "const", "oneOf"}
    if takes_text and (sounds_secret(name) or sounds_secret(str(about.get("title", "")))):
        raise Undrawable(name, _SECRET)


def _field(name: str, about: Schema, control: Control, initial: Any, *, required: bool) -> Field:
    """The field for one property. An initial value that the control cannot hold is dropped."""
    options = control.options
    is_single_choice = bool(options) and not control.multiple
    starts_chosen = initial not in (None, Nothing.LEFT_OUT)
    if control.nullable and is_single_choice and (required or starts_chosen):
        # A choice cannot always be unmade, so null needs an option of its own.
        if len(options) < MOST_OPTIONS and not any(option.value is None for option in options):
            options = options_of([*((option.label, option.value) for option in options), (None, None)])
        control = replace(control, options=options)
    prefill = _prefill(control, initial)
    if prefill is None:
        prefill, initial = "", Nothing.LEFT_OUT

    hints = [about.get("description"), _HINTS.get(control.kind), control.format and f"Format: {control.format}"]
    return Field(
        name=name,
        label=one_line(str(about.get("title") or "")) or one_line(name) or json.dumps(name),
        kind=control.kind,
        hint=" · ".join(one_line(hint) for hint in hints if isinstance(hint, str) and hint.strip()),
        options=options,
        multiple=control.multiple,
        prefill=prefill,
        initial=initial,
        empty=_empty_value(control, initial, prefilled=bool(prefill), required=required),
    )


def _empty_value(control: Control, initial: Any, *, prefilled: bool, required: bool) -> Any:
    """The value that an empty control stands for, or Nothing.NEEDED if it must be filled in."""
    if not prefilled and (initial is not Nothing.LEFT_OUT or not required):
        return initial
    if control.multiple:
        return []
    if control.kind == "choice":
        return None if control.nullable and prefilled else Nothing.NEEDED
    if control.nullable:
        return None
    return "" if control.kind == "text" and not required else Nothing.NEEDED


def _prefill(control: Control, value: Any) -> str | tuple[str, ...] | None:
    """The text or labels with which a control shows a value. None if it cannot hold it."""
    if value is Nothing.LEFT_OUT:
        return None
    if control.kind == "json":
        indented = indented_json(value)
        return indented if len(indented.encode("utf-16-le")) // 2 <= LONGEST_IN_A_BOX else one_line_json(value)
    if control.kind == "choice":
        wanted = value if control.multiple and isinstance(value, list) else [value]
        chosen = [option for option in control.options if any(same(option.value, each) for each in wanted)]
        if len(chosen) == len(wanted) and (isinstance(value, list) or not control.multiple):
            return tuple(option.label for option in chosen)
    if value is None:
        return ""
    if control.kind in ("integer", "number") and type(value) in (int, float):
        return str(value)
    if control.kind == "date" and value != "":
        with suppress(reading.Unreadable):
            return str(value) if reading.day(str(value)) == value else None
        return None
    return visible(value) if isinstance(value, str) and control.kind != "choice" else None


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
