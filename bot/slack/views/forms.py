"""A form as Block Kit inputs. Only elements that work in messages, Home and modals alike are used."""

import html
import unicodedata

from bot.forms import LONGEST_IN_A_BOX, Field, Form, Undrawable
from bot.slack.blocks.text import Block, length, prose, shorten, size

_MAX_BLOCKS = 30
_MAX_LABEL = 2000
_MAX_OPTION = 75
_MOST_IN_VIEW = 5
INPUT_ACTION = "value"


def blocks(form: Form, prefix: str, *, room: int = 5500) -> list[Block]:
    """Draw a form's inputs. Raises Undrawable unless they fit in `room` serialized characters.

    A menu costs over 60 characters for each option. Where there is no room for that, the options are listed as text
    and the choice is typed.
    """
    drawn = [_draw(form, prefix, field, listed=False) for field in form.fields]
    listed = [_draw(form, prefix, field, listed=True) for field in form.fields]
    savings = [size(menu) - size(text) for menu, text in zip(drawn, listed, strict=True)]
    for n in sorted(range(len(drawn)), key=savings.__getitem__, reverse=True):
        if size(drawn) > room and savings[n] > 0:
            drawn[n] = listed[n]
    result = [block for each in drawn for block in each]
    if len(result) > _MAX_BLOCKS:
        raise Undrawable(None, f"needs {len(result)} blocks, and at most {_MAX_BLOCKS} fit. Ask for fewer fields")
    if size(result) > room:
        largest = max(zip(form.fields, drawn, strict=True), key=lambda pair: size(pair[1]))[0]
        raise Undrawable(largest.label, "is the largest of more than Slack can hold. Use fewer or shorter fields")
    return result


def block_id(form: Form, prefix: str, name: str) -> str:
    """The id of a field's input block, under which Slack reports its value and shows its error."""
    keys = [field.name for field in form.fields] + [field.other for field in form.fields if field.other]
    return f"{prefix}:{keys.index(name)}"


def _draw(form: Form, prefix: str, field: Field, *, listed: bool) -> list[Block]:
    """Draw one field. `listed` shows a choice's options as text, with a box to type one in."""
    if length(field.label) > _MAX_LABEL:
        raise Undrawable(field.label, f"has a label of over {_MAX_LABEL} characters")
    ahead: list[str] = []
    hint = field.hint
    if field.kind == "date":
        element = {"type": "datepicker"} | ({"initial_date": field.prefill} if field.prefill else {})
    elif field.kind != "choice":
        multiline = field.kind in ("text", "json")
        element = _box(field, str(field.prefill), multiline=multiline)
    elif listed:
        ahead = field.menu()
        how = (
            "Type any of the options above, with commas between" if field.multiple else "Type one of the options above"
        )
        hint = f"{how} · {hint}" if hint else how
        element = _box(field, "\n".join(field.prefill), multiline=field.multiple)
    else:
        labels = [option.label for option in field.options]
        too_long = any(length(label) > _MAX_OPTION for label in labels)
        if too_long or len({_appearance(label) for label in labels}) < len(labels):
            labels = [f"{n}. {label}" for n, label in enumerate(labels, 1)]
        # What tells two options apart may be in the part that is cut.
        ahead = labels if any(length(label) > _MAX_OPTION for label in labels) else []
        element = _menu(field, labels)

    optional = not field.required or field.other is not None
    result = [prose("\n".join(ahead))] if ahead else []
    result.append(_input(block_id(form, prefix, field.name), field.label, element, hint, optional=optional))
    if field.other:
        label = "Another answer" + (f" to question {field.name}" if len(form.fields) > 1 else "")
        hint = "Added to what is chosen above" if field.multiple else "Used instead of what is chosen above"
        result.append(_input(block_id(form, prefix, field.other), label, _box(field, ""), hint, optional=True))
    return result


def _menu(field: Field, labels: list[str]) -> Block:
    options = [{"text": _plain(shorten(label, _MAX_OPTION)), "value": str(n)} for n, label in enumerate(labels)]
    chosen = [drawn for drawn, option in zip(options, field.options, strict=True) if option.label in field.prefill]
    few = len(options) <= _MOST_IN_VIEW
    if field.multiple:
        kind = "checkboxes" if few else "multi_static_select"
        return {"type": kind, "options": options} | ({"initial_options": chosen} if chosen else {})
    # A radio button cannot be unpicked, so it does not suit a field that may stay empty.
    kind = "radio_buttons" if few and (field.required or chosen) else "static_select"
    return {"type": kind, "options": options} | ({"initial_option": chosen[0]} if chosen else {})


def _box(field: Field, text: str, *, multiline: bool = False) -> Block:
    if length(text) > LONGEST_IN_A_BOX:
        raise Undrawable(field.label, f"holds over {LONGEST_IN_A_BOX} characters, which is more than a box can")
    extras = {"multiline": multiline, "initial_value": text}
    return {"type": "plain_text_input"} | {key: value for key, value in extras.items() if value}


def _input(block: str, label: str, element: Block, hint: str, *, optional: bool) -> Block:
    extras = {"hint": hint and _plain(shorten(hint, _MAX_LABEL)), "optional": optional}
    fixed = {
        "type": "input",
        "block_id": block,
        "label": _plain(label),
        "element": element | {"action_id": INPUT_ACTION},
    }
    return fixed | {key: value for key, value in extras.items() if value}


def _plain(text: str) -> Block:
    # `emoji` is sent only where it matters, which leaves room for more options.
    return {"type": "plain_text", "text": text} | ({"emoji": False} if text.count(":") > 1 else {})


def _appearance(label: str) -> str:
    """A form of the label that is equal for labels that Slack may draw alike."""
    return unicodedata.normalize("NFKC", html.unescape(label))
