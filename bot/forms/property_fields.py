"""The field that asks for one property of a schema: what it starts with, and what it sends when it is left empty."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot.forms import reading
from bot.forms.fields import LONGEST_IN_A_BOX, Field, LineEnds, Nothing, one_line, options_of, same
from bot.forms.form import Undrawable
from bot.forms.properties import (
    MOST_OPTIONS,
    Control,
    Schema,
    is_marked_secret,
    parts,
    resolved,
    sounds_secret,
)
from bot.text.literal import indented_json, one_line_json, visible

_SECRET = "asks for a secret, and secrets never pass through Slack. Use a Request of kind authorization"
_HINTS = {"date-time": "Such as 2030-12-31 14:30 UTC", "json": "As JSON"}


def field_of(name: str, about: Schema, control: Control, initial: Any, *, required: bool) -> Field:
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


def as_script(field: Field) -> Field | None:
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


def saying_what_empty_means(field: Field) -> Field:
    """Add to the hint of a filled-in field what clearing it sends, unless that is plainly empty text or no options."""
    if not field.prefill or isinstance(field.empty, Nothing) or field.empty in ("", []):
        return field
    sent = "no value" if field.empty is None else one_line(field.describe(field.empty))
    # First, since a long hint is cut at its end.
    return replace(field, hint=" · ".join(filter(None, [f"If left empty: {sent}", field.hint])))


def refuse_secret(name: str, node: Any, root: Schema) -> None:
    """Raise Undrawable if a property is marked as a secret, or takes text under a secret's name."""
    about = resolved(node, root)
    takes_text = False
    for part in parts(node, root):
        if is_marked_secret(part):
            raise Undrawable(name, _SECRET)
        takes_text |= "string" in str(part.get("type")) and not part.keys() & {"enum", "const", "oneOf"}
    if takes_text and (sounds_secret(name) or sounds_secret(str(about.get("title", "")))):
        raise Undrawable(name, _SECRET)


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
