"""The modal in which an approver edits a call's arguments."""

from collections.abc import Collection
from typing import Any

from bot.forms import Form
from bot.slack.blocks import values
from bot.slack.blocks.post import plain_text
from bot.slack.blocks.text import Block, context, fits, section
from bot.slack.views import forms, modals
from bot.slack.views.card_state import Card

MODAL = "edit"
"""The modal's callback id, and the prefix of its inputs' ids."""


def draw(card: Card, form: Form, editable: Collection[str]) -> dict[str, Any]:
    """Draw the form, under the arguments that cannot be edited if those fit. Raises Undrawable."""
    inputs = forms.blocks(form, MODAL, room=modals.ROOM)
    about = f"Saving is not an approval. It posts a new card for `{card.call.tool}`, and earlier approvals lapse."
    fixed = values.draw(values.of_arguments({name: value for name, value in card.args.items() if name not in editable}))
    blocks = [context(about), *(fixed if fits(fixed) else []), *inputs]
    return _modal(blocks) | {"submit": plain_text("Save"), "private_metadata": card.request.key}


def draw_message(mrkdwn: str) -> dict[str, Any]:
    """Draw the modal with a message in place of its form."""
    return _modal([section(mrkdwn)])


def _modal(blocks: list[Block]) -> dict[str, Any]:
    return modals.frame(MODAL, "Edit arguments", blocks)
