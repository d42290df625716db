"""One message as it goes to Slack, its controls, and the plainer forms to try when Slack refuses it."""

from dataclasses import dataclass, field, replace
from typing import Any

from bot.slack.blocks.text import Block, context, cut, escape, section
from bot.slack.blocks.upload import Upload

BUTTONS_LOST = 2
"""After this many refusals a message is only text, so it cannot be answered."""


@dataclass(frozen=True)
class Post:
    text: str
    """Already escaped. With blocks, it is only used for notifications."""
    blocks: list[Block] = field(default_factory=list)
    mark: str = ""
    """What ties a card to the messages ahead of it, since those of another card may come in between."""
    uploads: tuple[Upload, ...] = ()
    """The files that are still to go just ahead of it. It is not posted as it is, but drawn again after each."""

    def arguments(self) -> dict[str, Any]:
        """The arguments that give this message to Slack's `chat.*` methods."""
        # An update without blocks keeps the old ones unless it is given an empty list.
        return {"text": self.text, "blocks": self.blocks, "parse": "none"}


def plain_text(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": text, "emoji": False}


def button(label: str, action: str, value: str, style: str | None = None) -> Block:
    styled = {"style": style} if style else {}
    return {"type": "button", "text": plain_text(label), "action_id": action, "value": value, **styled}


def line(mrkdwn: str) -> Post:
    """A message of one paragraph of our own mrkdwn."""
    return Post(mrkdwn, [section(mrkdwn)])


def numbered(name: str, parts: list[list[Block]]) -> list[Post]:
    """One message for each part, under a label such as "name, part 2 of 3". The name is our own mrkdwn."""
    labels = [f"{name}, part {number} of {len(parts)}" for number in range(1, len(parts) + 1)]
    return [Post(label, [context(label), *part]) for label, part in zip(labels, parts, strict=True)]


def actions(block_id: str, *buttons: Block) -> Block:
    return {"type": "actions", "block_id": block_id, "elements": list(buttons)}


def simplify(posts: list[Post], refusals: int) -> list[Post]:
    """Move all rich text into plain messages ahead of the last one, which keeps its controls for one more try."""
    if not refusals or not posts:
        return posts
    first, *others = _plainer(posts, refusals)
    return [replace(first, uploads=tuple(upload for post in posts for upload in post.uploads)), *others]


def _plainer(posts: list[Post], refusals: int) -> list[Post]:
    rich = [block for post in posts for block in post.blocks if block["type"] == "rich_text"]
    text = "\n".join(map(_flatten, rich))
    # Escaping can make a piece five times as long, which stays within the 40,000 characters of a new message.
    pieces = [escape(piece) for piece in cut(text, 3500, first=3500) if piece.strip()]
    last = posts[-1]
    rest = [block for block in last.blocks if block["type"] != "rich_text"]
    if last.mark:
        pieces = [f"{last.mark}, plain part {n} of {len(pieces)}\n{piece}" for n, piece in enumerate(pieces, 1)]
        rest.insert(1, context(f"Slack refused the full card. Read it above, in the plain parts marked {last.mark}."))
    ahead = list(map(Post, pieces))
    if not rest and ahead:
        return ahead
    return [*ahead, Post(last.text, rest if refusals < BUTTONS_LOST else [])]


def _flatten(element: Block) -> str:
    if element["type"] == "emoji":
        return f":{element['name']}:"
    if "elements" not in element:
        label, url = str(element.get("text", "")), str(element.get("url", ""))
        return f"{label} ({url})" if label and url and label != url else label or url
    between = "\n" if element["type"] in ("rich_text", "rich_text_list") else ""
    return between.join(map(_flatten, element["elements"]))
