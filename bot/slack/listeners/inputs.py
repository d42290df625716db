"""Reading what a person typed and chose, from the `state.values` of a click or a submitted modal."""

from dataclasses import dataclass
from typing import Any

from bot.contract import Answer
from bot.forms import Field, Form, Mistakes, Undrawable
from bot.slack.blocks.post import Post, line
from bot.slack.blocks.text import prose, section, shorten
from bot.slack.views import controls, forms
from bot.slack.views.card_state import Card

_FIXED_OUTPUTS = {"ran": "ran", "again": "retry", "done": "authorized"}
_NO_SUCH_OPTION = "\0"  # no label holds a control character


@dataclass(frozen=True)
class Unanswered:
    """What was typed will not do, so there is no Answer."""

    advice: Post


def read_submission(card: Card, action: str, values: dict[str, Any]) -> Answer | Unanswered:
    """Turn a pressed button, with the card's reply box and form, into an Answer."""
    request_id = card.request.host_id
    reply = reply_text(card.request.key, values)
    if action == "decline":
        return Answer.declined(request_id, reply)
    if action != "send":
        return Answer.output(request_id, _FIXED_OUTPUTS.get(action) or reply or "approved")

    try:
        if form := card.form():
            return Answer(id=request_id, ok=True, data=form.read(form_values(form, card.request.key, values)))
    except (Mistakes, Undrawable) as error:
        heading = "Nothing was sent yet. What you typed is still on the card."
        return Unanswered(Post(heading, [section(heading), prose(shorten(str(error), 1200))]))
    if not reply:
        return Unanswered(line("The box is empty. Type your reply, then press Send."))
    return Answer.output(request_id, reply)


def form_values(form: Form, prefix: str, state_values: dict[str, Any] | None) -> dict[str, str | list[str] | None]:
    """Collect what `Form.read` takes, from a form that was drawn with this prefix."""
    found: dict[str, str | list[str] | None] = {}
    for field in form.fields:
        names = [field.name, field.other] if field.other else [field.name]
        for name in names:
            entry = _get(_get(state_values, forms.block_id(form, prefix, name)), forms.INPUT_ACTION)
            if isinstance(entry, dict):
                found[name] = _value_of(field, entry)
    return found


def reply_text(key: str, values: dict[str, Any]) -> str:
    """What is in the reply box of the card with this key. White space alone counts as nothing."""
    text = values.get(controls.reply_box_id(key), {}).get(controls.REPLY_BOX, {}).get("value") or ""
    return text if text.strip() else ""


def _value_of(field: Field, entry: dict[str, Any]) -> str | list[str] | None:
    """The labels of the options chosen in one input, or else its text."""
    if chosen := entry.get("selected_options") or entry.get("selected_option"):
        labels = {str(number): option.label for number, option in enumerate(field.options)}
        options = chosen if isinstance(chosen, list) else [chosen]
        return [labels.get(str(_get(option, "value")), _NO_SUCH_OPTION) for option in options]
    text = entry.get("value") or entry.get("selected_date")
    return text if isinstance(text, str) else None


def _get(node: object, key: str) -> object:
    return node.get(key) if isinstance(node, dict) else None
