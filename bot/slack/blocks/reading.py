"""Plain words from what Slack sends: a message's encoded text, and its blocks."""

import re
from typing import Any

from bot.slack.blocks.text import Block

_TOKEN = re.compile(r"<([^<>|\s]+)(?:\|([^<>]*))?>")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?://)?", re.IGNORECASE)
# Slack's clients put these in place of what was typed.
_PLAIN_CHARACTERS = str.maketrans(
    dict.fromkeys("\u00a0\u2007\u202f", " ") | dict.fromkeys("“”„‟", '"') | dict.fromkeys("‘’‚‛", "'")
)
_BLOCK_PARTS = ("text", "fields", "elements", "rows")
_RUNS_OF_TEXT = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")


def as_typed(text: str) -> str:
    """Undo Slack's encoding. Call it once: a second pass would decode what the person really typed."""
    plain = _TOKEN.sub(_decode_token, text).translate(_PLAIN_CHARACTERS)
    return plain.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def block_text(node: Block | list[Any] | None, between: str = "\n") -> str:
    """The words in a block, an element, or a list of them."""
    if not node:
        return ""
    if isinstance(node, list):
        # A list inside a list is a table's row.
        return between.join(filter(None, (block_text(each, " | ") for each in node)))
    kind = node.get("type")
    if kind == "link":
        return f"{node['text']} ({node.get('url')})" if node.get("text") else str(node.get("url", ""))
    if kind in ("user", "usergroup", "channel"):
        return ("#" if kind == "channel" else "@") + str(node.get(f"{kind}_id", ""))
    if kind == "emoji":
        return f":{node.get('name')}:"
    if isinstance(node.get("text"), str):
        return as_typed(node["text"]) if kind in ("mrkdwn", "plain_text") else str(node["text"])
    inside = "" if kind in _RUNS_OF_TEXT else "\n"
    return "\n".join(filter(None, (block_text(node.get(part), inside) for part in _BLOCK_PARTS)))


def _decode_token(token: re.Match[str]) -> str:
    """Turn one of Slack's `<target|label>` mentions or links into plain text."""
    target, label = token[1], token[2] or ""
    if target[0] in "@#":
        return _named(target[0], target[1:], label)
    if target.startswith("!subteam^"):
        return _named("@", target.removeprefix("!subteam^"), label)
    if target in ("!here", "!channel", "!everyone"):
        return "@" + target[1:]
    if target[0] == "!":
        return label or token[0]
    scheme = _SCHEME.match(target)
    if not scheme:
        return token[0]
    address = target[scheme.end() :]
    # Slack links a typed example.com by itself, and keeps what was typed as the label.
    if label in (target, address) or (scheme[0] == "tel:" and label and _digits(label) == _digits(address)):
        return label
    shown = address if scheme[0] in ("mailto:", "tel:") else target
    return f"{label} ({shown})" if label else shown


def _named(sign: str, slack_id: str, label: str) -> str:
    return f"{sign}{label.removeprefix(sign)} ({slack_id})" if label else sign + slack_id


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
