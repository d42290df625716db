"""The modal in which an approver edits a call's arguments."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from bot.forms import LONGEST_IN_A_BOX, Form, Undrawable
from bot.slack.blocks import values
from bot.slack.blocks.post import plain_text
from bot.slack.blocks.text import Block, context, fits, length, section
from bot.slack.views import card_words, forms, modals
from bot.slack.views.card_state import Card

MODAL = "edit"
"""The modal's callback id, and the prefix of its inputs' ids."""
_TOO_LONG = f"is over the {LONGEST_IN_A_BOX:,} characters that a box in Slack holds"


def without_overlong(form: Form) -> Form:
    """The form without the fields that no box can hold. Raises Undrawable if that leaves none."""
    kept = tuple(field for field in form.fields if field.options or length(str(field.prefill)) <= LONGEST_IN_A_BOX)
    if not kept:
        raise Undrawable(form.fields[0].label, f"{_TOO_LONG}. Decline, with a note that says what to change")
    return replace(form, fields=kept)


def draw(card: Card, form: Form, editable: Collection[str]) -> dict[str, Any]:
    """Draw the form, above the arguments that stay as they are. Raises Undrawable."""
    about = f"Saving is not an approval. It posts a new card for `{card.call.tool}`, and earlier approvals lapse."
    blocks = [context(about), *forms.blocks(form, MODAL, room=modals.ROOM)]
    asked = {field.name for field in form.fields}
    for name in editable:
        if name not in asked:
            blocks.append(context(f"{card_words.argument_names([name])} cannot be edited: it {_TOO_LONG}."))
    fixed = values.of_arguments({name: value for name, value in card.args_to_draw.items() if name not in asked})
    starts = values.draw([values.start_of(value) for value in fixed])
    if starts and fits(starts):
        blocks += [section("*These stay as they are*"), *starts]
    return _modal(blocks) | {"submit": plain_text("Save"), "private_metadata": card.request.key}


def draw_message(mrkdwn: str) -> dict[str, Any]:
    """Draw the modal with a message in place of its form."""
    return _modal([section(mrkdwn)])


def _modal(blocks: list[Block]) -> dict[str, Any]:
    return modals.frame(MODAL, "Edit arguments", blocks)
