"""The modal that shows an approver what was masked only because it looks like a token."""

from typing import Any

from bot.slack.blocks.text import Block, context, literal_parts, section
from bot.slack.views import modals
from bot.slack.views.card_state import Card
from bot.text.literal import show

_ABOUT = "The card masks what looks like a token. Only you see this, and the audit log says that you did."


def draw(card: Card, unmasked: dict[str, Any]) -> dict[str, Any]:
    """Draw these arguments whole. If they are too long for that, draw the lines that the card shows otherwise."""
    blocks = [context(_ABOUT), *_literally([(name, show(value)) for name, value in unmasked.items()])]
    if not modals.fits(blocks):
        lines = [
            (f"{name}: the masked lines", _masked_lines(card.args[name], value)) for name, value in unmasked.items()
        ]
        blocks = [context(_ABOUT), *_literally(lines)]
    if not modals.fits(blocks):
        blocks = [section("What is masked is more than Slack can show. Decline the call if you cannot judge it.")]
    return modals.frame("masked", "Masked arguments", blocks)


def _literally(items: list[tuple[str, str]]) -> list[Block]:
    return [block for part in literal_parts(items) for block in part]


def _masked_lines(on_card: Any, real: Any) -> str:
    seen = set(show(on_card).splitlines())
    return "\n".join(line for line in show(real).splitlines() if line not in seen)
