"""The frame that every modal shares."""

from typing import Any

from bot.slack.blocks.post import plain_text
from bot.slack.blocks.text import Block, size

ROOM = 100_000
"""For a modal's content, in serialized characters. Slack takes a view of 250 kB."""
_MOST_BLOCKS = 100


def frame(callback_id: str, title: str, blocks: list[Block]) -> dict[str, Any]:
    """Draw a modal that can only be closed. Slack allows a title of 24 characters."""
    return {
        "type": "modal",
        "callback_id": callback_id,
        "title": plain_text(title),
        "close": plain_text("Close"),
        "blocks": blocks,
    }


def fits(blocks: list[Block]) -> bool:
    return len(blocks) <= _MOST_BLOCKS and size(blocks) <= ROOM
