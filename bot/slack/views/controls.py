"""The part of a card that people act on: its form, its reply box and its buttons."""

from dataclasses import dataclass

from bot.approvals import edits
from bot.slack.blocks.post import actions, button, plain_text
from bot.slack.blocks.text import Block
from bot.slack.views import forms
from bot.slack.views.card_state import Card, CardKind
from bot.text.durations import spell

REPLY_BOX = "reply"
"""The action id of the reply box."""
_ONLY_FOR_DECLINING = "Reason, if you decline"
_NOTE_REQUIRED = "Note (needed to approve) or reason"


@dataclass(frozen=True)
class CardLabels:
    title: str
    reply_box: str | None
    """None for a card without one."""
    buttons: dict[str, str]
    """By action id. The first is the primary button."""


LABELS: dict[CardKind, CardLabels] = {
    "approval": CardLabels("Approval needed", "Note or reason", {"approve": "Approve"}),
    "uncertain": CardLabels("Outcome unknown", _ONLY_FOR_DECLINING, {"ran": "It ran", "again": "Run again"}),
    # Secrets never pass through Slack or the model, so there is nowhere to type one.
    "authorization": CardLabels("Sign-in needed", None, {"done": "Done"}),
    "input": CardLabels("Question", "Your reply", {"send": "Send"}),
}
ANSWER_ACTIONS = ["decline", "grant", *(action for labels in LABELS.values() for action in labels.buttons)]
"""The action id of every button that answers a Request."""


def draw(card: Card) -> list[Block]:
    """Draw all the controls of an open card. Raises Undrawable."""
    key, inputs = card.request.key, form_inputs(card)
    box = draw_reason_box(card) if inputs else draw_reply_box(card)
    labels = yes_buttons(card)
    if edits.fields(card.requirement, card.call):
        labels["edit"] = "Edit"
    primary = next(iter(labels))
    buttons = [button(label, action, key, "primary" if action == primary else None) for action, label in labels.items()]
    return [*inputs, *box, actions(key, *buttons, _decline_button(card))]


def draw_show_masked(card: Card) -> list[Block]:
    """Draw Show masked, if a part of the arguments is masked that no one declared a secret."""
    key = card.request.key
    return [actions(f"{key}:masked", button("Show masked", "show_masked", key))] if card.masked_by_shape else []


def draw_decline_only(card: Card) -> list[Block]:
    """Draw the controls for a place that does not show the whole card, where nobody may say yes."""
    return [*draw_reason_box(card), actions(card.request.key, _decline_button(card))]


def form_inputs(card: Card) -> list[Block]:
    """Draw the card's form, if it has one. Raises Undrawable.

    Every id holds the Request's key, since Home shows several cards in one view.
    """
    form = card.form()
    return forms.blocks(form, card.request.key) if form else []


def yes_buttons(card: Card) -> dict[str, str]:
    """The labels of the buttons that say yes, by action id."""
    labels = dict(LABELS[card.kind].buttons)
    if grant := card.requirement.grant:
        labels["grant"] = f"Approve for {spell(grant.lasts)}"
    return labels


def draw_reply_box(card: Card) -> list[Block]:
    """Draw the box for a note, a reason or a reply."""
    if card.kind == "approval" and card.requirement.requires("note"):
        return _reply_box(card, _NOTE_REQUIRED, required=True)
    return _reply_box(card, LABELS[card.kind].reply_box, required=card.kind == "input")


def draw_reason_box(card: Card) -> list[Block]:
    """Draw the box where it serves only for a reason to decline."""
    return _reply_box(card, _ONLY_FOR_DECLINING, required=False)


def reply_box_id(key: str) -> str:
    return f"{key}:{REPLY_BOX}"


def _reply_box(card: Card, label: str | None, *, required: bool) -> list[Block]:
    if LABELS[card.kind].reply_box is None:
        return []
    is_the_answer = required and card.kind == "input"  # A note gets one line, to keep the buttons on a phone's screen.
    box = {
        "type": "input",
        "block_id": reply_box_id(card.request.key),
        "optional": not required,
        "label": plain_text(label or ""),
        "element": {"type": "plain_text_input", "action_id": REPLY_BOX, "multiline": is_the_answer},
    }
    return [box]


def _decline_button(card: Card) -> Block:
    return button("Decline", "decline", card.request.key)
