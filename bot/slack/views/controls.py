"""The part of a card that people act on, and the Answer that a click on it means."""

from dataclasses import dataclass
from typing import Any

from bot.approvals import edits
from bot.contract import Answer
from bot.forms import Form, form_of
from bot.rules.requirement import Requirement
from bot.slack.blocks.post import actions, button, plain_text
from bot.slack.blocks.text import Block
from bot.slack.views import forms
from bot.text.durations import spell
from storage.tables.calls import CallRow
from storage.tables.requests import RequestRow

_BOX = "reply"
_FIXED_OUTPUTS = {"ran": "ran", "again": "retry", "done": "authorized"}


@dataclass(frozen=True)
class Kind:
    title: str
    box: str | None
    """The label of the reply box."""
    buttons: dict[str, str]
    """Labels by action id. The first is the primary button."""


KINDS = {
    "approval": Kind("Approval needed", "Note or reason", {"approve": "Approve"}),
    "uncertain": Kind("Outcome unknown", "Reason, if you decline", {"ran": "It ran", "again": "Run again"}),
    # Secrets never pass through Slack or the model, so there is nowhere to type one.
    "authorization": Kind("Sign-in needed", None, {"done": "Done"}),
    "input": Kind("Question", "Your reply", {"send": "Send"}),
}
ACTIONS = ["decline", "grant", *(action for kind in KINDS.values() for action in kind.buttons)]


class EmptyBox(Exception):
    """Send was pressed with nothing to send."""


def kind_of(row: RequestRow) -> str:
    """A tool may name any kind. Only Sayso itself can say that a call is uncertain."""
    kind = row.body["kind"]
    return "uncertain" if row.origin == "uncertain" else kind if kind in ("approval", "authorization") else "input"


def form(row: RequestRow) -> Form | None:
    """Raises Undrawable."""
    return form_of(row.body.get("data")) if kind_of(row) == "input" else None


def fields(row: RequestRow) -> list[Block]:
    """Raises Undrawable. Every id holds the Request's key, since Home shows several cards in one view."""
    found = form(row)
    return forms.blocks(found, row.key) if found else []


def offered(row: RequestRow) -> dict[str, str]:
    """The ways to say yes: labels by action id."""
    grant = Requirement.of(row).grant
    return KINDS[kind_of(row)].buttons | ({"grant": f"Approve for {spell(grant.lasts)}"} if grant else {})


def draw(row: RequestRow, call: CallRow, *, only_decline: bool = False) -> list[Block]:
    kind, inputs = KINDS[kind_of(row)], [] if only_decline else fields(row)
    label = "Reason, if you decline" if inputs or only_decline else kind.box
    box = {
        "type": "input",
        "block_id": f"{row.key}:{_BOX}",
        "optional": label != KINDS["input"].box,
        "label": plain_text(label or ""),
        "element": {"type": "plain_text_input", "action_id": _BOX, "multiline": True},
    }
    labels = {} if only_decline else offered(row) | ({"edit": "Edit"} if edits.fields(row, call) else {})
    yes = [button(text, action, row.key, None if n else "primary") for n, (action, text) in enumerate(labels.items())]
    return [*inputs, *([box] if kind.box else []), actions(row.key, *yes, button("Decline", "decline", row.key))]


def answer(row: RequestRow, action: str, values: dict[str, Any]) -> Answer:
    """`values` is the state of the clicked surface. Raises EmptyBox, or Mistakes for a form."""
    reply = values.get(f"{row.key}:{_BOX}", {}).get(_BOX, {}).get("value") or ""
    typed = reply if reply.strip() else ""
    if action == "decline":
        return Answer.declined(row.host_id, typed)
    if action == "send" and (found := form(row)):
        return Answer(id=row.host_id, ok=True, data=found.read(forms.typed(found, row.key, values)))
    if action == "send" and not typed:
        raise EmptyBox
    return Answer.output(row.host_id, _FIXED_OUTPUTS.get(action) or typed or "approved")
