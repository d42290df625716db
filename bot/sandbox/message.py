"""A message as a person reads it at one moment."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bot.sandbox import mrkdwn
from bot.sandbox.mrkdwn import Json

_MENTIONS = {
    "user": "<@{user_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "broadcast": "<!{range}>",
    "channel": "<#{channel_id}>",
    "emoji": ":{name}:",
}
_READ = (
    "label",
    "text",
    "description",
    "fields",
    "elements",
    "element",
    "option_groups",
    "options",
    "accessory",
    "hint",
)
_PINGED = {"user": "user_id", "usergroup": "usergroup_id", "broadcast": "range"}


@dataclass(frozen=True)
class SharedFile:
    """A file in a message."""

    id: str
    name: str
    data: bytes = field(repr=False)
    link: str
    """Where a person opens it."""


@dataclass(frozen=True, repr=False)
class ShownMessage:
    """A snapshot: it does not change when the app updates the message. `Workspace.latest` gives a new one.

    A Home tab or a modal is one too, with a `view`, no channel, and the view's id as its `ts`.
    """

    user: str
    """Who posted it. The app is "UBOT"."""
    channel: str
    ts: str
    thread_ts: str | None
    only_for: str | None
    """The one person who sees it, if it is ephemeral."""
    blocks: list[Json] = field(hash=False)
    fallback: str
    """The top-level text, as sent. With blocks, only notifications and screen readers use it."""
    text: str
    """All that a reader sees, without styling. Mentions stay as <@U…>, and a date is its fallback text."""
    buttons: list[str] = field(hash=False)
    has_reply_box: bool
    pings: frozenset[str]
    """Whom Slack might notify: user ids, group ids, "channel", "here" and "everyone"."""
    links: list[str] = field(hash=False)
    unfurl_links: bool
    unfurl_media: bool
    view: Json | None = field(default=None, hash=False)
    """All of a view but its blocks, such as `callback_id` and `title`."""
    files: list[SharedFile] = field(default_factory=list, hash=False)

    def __repr__(self) -> str:
        thread = f" in thread {self.thread_ts}" if self.thread_ts else ""
        private = f" only for {self.only_for}" if self.only_for else ""
        files = f" files={[file.name for file in self.files]}" if self.files else ""
        return f"<Message {self.channel} {self.ts}{thread}{private}: {self.text!r} buttons={self.buttons}{files}>"


def walk(node: Any) -> Iterator[Json]:
    """Every typed object in some Block Kit, in reading order."""
    if isinstance(node, list):
        for child in node:
            yield from walk(child)
    elif isinstance(node, dict):
        if "type" in node:
            yield node
        for child in node.values():
            yield from walk(child)


def read_blocks(node: Any, names: dict[str, str]) -> Any:
    """A copy of some Block Kit in which all mrkdwn has become rich text, and plain text is decoded."""
    if isinstance(node, list):
        return [read_blocks(child, names) for child in node]
    if not isinstance(node, dict):
        return node
    if node.get("type") == "plain_text":
        return {**node, "text": mrkdwn.unescape(node["text"])}
    if node.get("type") in ("mrkdwn", "markdown"):
        text = mrkdwn.from_markdown(node["text"]) if node["type"] == "markdown" else node["text"]
        bare = not node.get("verbatim")
        return {"type": "rich_text", "elements": mrkdwn.parse(text, names=names if bare else None, urls=bare)}
    return {key: read_blocks(child, names) for key, child in node.items()}


def read_fallback(text: str, options: Json, names: dict[str, str]) -> Json:
    """The top-level text as a rich text block, under the options that it was sent with."""
    bare_names = options.get("link_names") or options.get("parse") in ("full", "client")
    elements = mrkdwn.parse(text, names=names if bare_names else None, urls=options.get("parse") != "none")
    return {"type": "rich_text", "elements": elements}


def flatten(node: Any) -> str:
    """The words in blocks that `read_blocks` has read."""
    if isinstance(node, list):
        return "\n".join(text for child in node if (text := flatten(child)))
    if not node:
        return ""
    kind = node.get("type")  # an option has none
    if kind in _MENTIONS:
        return _MENTIONS[kind].format_map(node)
    if kind in ("text", "plain_text", "link"):
        return str(node.get("text") or node.get("url", ""))
    if kind == "date":
        return str(node.get("fallback") or node["format"])
    if kind in ("rich_text_section", "rich_text_quote", "rich_text_preformatted"):
        return "".join(flatten(element) for element in node["elements"])
    return flatten([node.get(key) for key in _READ])


def pings(read: list[Json]) -> frozenset[str]:
    return frozenset(node[_PINGED[node["type"]]] for node in walk(read) if node["type"] in _PINGED)


def links(read: list[Json]) -> list[str]:
    return list(dict.fromkeys(node["url"] for node in walk(read) if "url" in node))
