"""What a card is about, and how all of it is laid out: the prompt, the preview and every argument, whole."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

from bot.forms import Undrawable
from bot.rules.people import Groups
from bot.rules.requirement import Requirement
from bot.slack.blocks import text
from bot.slack.blocks.post import Post
from bot.slack.blocks.text import Block, context, section
from bot.slack.views import controls
from bot.slack.views.controls import kind_of
from bot.text.literal import show, visible
from bot.tools.builtin.question import QUESTION
from storage.db.transaction import Tx
from storage.redaction.tokens import mask_tokens
from storage.tables import calls, votes
from storage.tables.calls import CallRow
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow
from storage.tables.votes import Vote

# Stands for the rest of the card, open or settled, so that what is posted ahead of it never depends on its state.
_RESERVE = [section("x" * 1900), section("x" * 1900), *[context("x" * 100)] * 8]


@dataclass(frozen=True)
class Card:
    run: RunRow
    call: CallRow
    row: RequestRow
    requirement: Requirement
    votes: list[Vote]
    groups: Groups

    @classmethod
    def load(cls, tx: Tx, run: RunRow, row: RequestRow, groups: Groups) -> Self:
        return cls(run, calls.get(tx, row.call_id), row, Requirement.of(row), votes.of(tx, row.key), groups)

    @property
    def args(self) -> dict[str, Any]:
        return self.row.shown["args"] if self.row.shown else self.call.shown

    @property
    def prompt(self) -> str:
        return str(mask_tokens(self.row.body["prompt"]))

    @property
    def mark(self) -> str:
        return f"`{self.call.tool}` ({self.row.key[:6]})"


def content(card: Card) -> tuple[list[Post], list[Block]]:
    """The messages that go ahead of the card, if it is too long for one, and the card's own blocks."""
    call, row = card.call, card.row
    inputs, data = [], row.body.get("data") or {}
    with suppress(Undrawable):
        inputs = controls.fields(row)
    if inputs and call.tool == QUESTION.name and "questions" in data:
        # The form asks them in the same words. Closed, the card keeps them in a line.
        return [], [] if row.state == "open" else [text.prose(text.shorten(card.prompt, 300))]

    preview = row.shown["preview"] if row.shown else call.preview
    sender = "tool" if card.run.executes else "agent"
    more = {
        f"Sent by the {sender}: url": row.body.get("url") if kind_of(row) != "authorization" else None,
        f"Sent by the {sender}: data": {k: v for k, v in data.items() if not (inputs and k in ("schema", "questions"))},
        "Preview, made by the tool's code": preview["text"] or "(empty)" if preview and row.origin == "gate" else None,
    }
    if call.edits and row.origin == "gate" and not row.shown:
        more["Before the edit"] = {name: change["from"] for name, change in call.edits[-1]["changes"].items()}
    extras = {name: mask_tokens(value) for name, value in more.items() if value}
    heading = [context(f"Arguments of `{call.tool}`" if card.args else f"`{call.tool}` takes no arguments")]
    args = card.args
    if card.run.is_bare_request:  # Its arguments are the prompt and the data, which are shown already.
        heading, args = [], {}
    # The heading comes after the extras, so that no argument can pass itself off as the preview.
    whole = [text.prose(card.prompt), *text.arguments(extras), *heading, *text.arguments(args)]
    if text.fits([*whole, *inputs, *_RESERVE]):
        return [], whole

    prompt = text.shorten(card.prompt, 300)
    items = [("Prompt", visible(card.prompt))] if prompt != card.prompt else []
    items += [(name, show(value)) for name, value in extras.items()]
    # There is no heading here, and a caller may choose an argument's name.
    parts = text.literal_parts([*items, *((f"Argument {name}", show(value)) for name, value in args.items())])
    labels = [f"{card.mark}, part {number} of {len(parts)}" for number in range(1, len(parts) + 1)]
    pointer = f"Too long for one card. Read all of it above, in the messages marked {card.mark}."
    ahead = [Post(label, [context(label), *part]) for label, part in zip(labels, parts, strict=True)]
    return ahead, [text.prose(prompt), section(pointer)]


def sign_in_link(row: RequestRow) -> list[Block]:
    url = row.body.get("url")
    if kind_of(row) != "authorization" or not url:
        return []
    try:
        address = urlsplit(url)
        host = (address.hostname or "").encode("idna").decode() if address.scheme in ("http", "https") else ""
    except ValueError:
        host = ""
    # A browser reads a backslash as a slash, so it would go to another host than the one shown.
    if not host or visible(url) != url or "\\" in url or url.split() != [url] or len(url) > 3000:
        return [section("The tool's link is not shown, because it is not a plain http or https address.")]
    link = {"type": "link", "url": url, "text": f"Sign in at {host}"}
    return [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [link]}]}]
