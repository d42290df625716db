"""The body of a card: the prompt, the preview and every argument, each whole."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from bot.forms import Undrawable
from bot.slack.blocks import text
from bot.slack.blocks.post import Post
from bot.slack.blocks.text import Block, context, section
from bot.slack.views import controls
from bot.slack.views.card_state import Card
from bot.text.literal import show, visible
from bot.tools.builtin.question import QUESTION
from storage.redaction.tokens import mask_tokens

# Stands for the rest of the card, open or settled, so that what is posted ahead of it never depends on its state.
_RESERVE = [section("x" * 1900), section("x" * 1900), *[context("x" * 100)] * 8]
_LONGEST_URL = 3000


@dataclass(frozen=True)
class CardBody:
    blocks: list[Block]
    """For the card itself."""
    ahead: list[Post]
    """The messages that go before the card, if it is too long for one."""


def draw_body(card: Card) -> CardBody:
    """Lay out what the card is about: in the card if it fits, and otherwise in messages ahead of it."""
    inputs = []
    with suppress(Undrawable):
        inputs = controls.form_inputs(card)
    data = card.request.body.get("data") or {}
    if inputs and card.call.tool == QUESTION.name and "questions" in data:
        # The form asks them in the same words. Closed, the card keeps them in a line.
        return CardBody([] if card.is_open else [text.prose(text.shorten(card.prompt, 300))], ahead=[])

    if inputs:
        data = {name: value for name, value in data.items() if name not in ("schema", "questions")}
    extras = _extras(card, data)
    if card.run.is_bare_request:  # Its arguments are the prompt and the data, which are shown already.
        heading, args = [], {}
    else:
        args = card.args
        heading = [context(f"Arguments of `{card.call.tool}`" if args else f"`{card.call.tool}` gets no arguments")]
    # The heading comes after the extras, so that no argument can pass itself off as the preview.
    whole = [text.prose(card.prompt), *text.arguments(extras), *heading, *text.arguments(args)]
    if text.fits([*whole, *inputs, *_RESERVE]):
        return CardBody(whole, ahead=[])
    return _in_parts(card, extras, args)


def sign_in_link(card: Card) -> list[Block]:
    """Draw the link of a sign-in card, labelled with the host that it really leads to."""
    url = card.request.body.get("url")
    if card.kind != "authorization" or not url:
        return []
    host = _plain_host(url)
    if not host:
        return [section("The tool's link is not shown, because it is not a plain http or https address.")]
    link = {"type": "link", "url": url, "text": f"Sign in at {host}"}
    return [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [link]}]}]


def _extras(card: Card, data: dict[str, Any]) -> dict[str, Any]:
    """What the card shows besides the prompt and the arguments, by label, with tokens masked."""
    request, call = card.request, card.call
    sender = "tool" if card.run.executes else "agent"
    extras = {}
    if card.kind != "authorization":
        extras[f"Sent by the {sender}: url"] = request.body.get("url")
    extras[f"Sent by the {sender}: data"] = data
    preview = request.shown.preview if request.shown else call.preview
    if preview and request.origin == "gate":
        extras["Preview, made by the tool's code"] = preview.text or "(empty)"
    if request.origin == "gate" and not request.shown:
        unsent = {name: value for name, value in (call.left_to_server or {}).items() if name not in card.args}
        extras["Left to the server, whose defaults are"] = unsent
    if call.edits and card.follows_edit:
        extras["Before the edit"] = {name: change["from"] for name, change in call.edits[-1].changes.items()}
    return {label: mask_tokens(value) for label, value in extras.items() if value}


def _in_parts(card: Card, extras: dict[str, Any], args: dict[str, Any]) -> CardBody:
    """Spread a long body over numbered messages, and point to them from the card."""
    short_prompt = text.shorten(card.prompt, 300)
    items = [("Prompt", visible(card.prompt))] if short_prompt != card.prompt else []
    items += [(label, show(value)) for label, value in extras.items()]
    # There is no heading here, and a caller may choose an argument's name.
    items += [(f"Argument {name}", show(value)) for name, value in args.items()]
    parts = text.literal_parts(items)
    ahead = []
    for number, part in enumerate(parts, start=1):
        label = f"{card.mark}, part {number} of {len(parts)}"
        ahead.append(Post(label, [context(label), *part]))
    pointer = f"Too long for one card. Read all of it above, in the messages marked {card.mark}."
    return CardBody([text.prose(short_prompt), section(pointer)], ahead)


def _plain_host(url: str) -> str | None:
    """The host of an http or https address, in ASCII. None for an address that could mislead."""
    has_hidden_characters = visible(url) != url or url.split() != [url]
    # A browser reads a backslash as a slash, so it would go to another host than the one shown.
    if has_hidden_characters or "\\" in url or len(url) > _LONGEST_URL:
        return None
    try:
        address = urlsplit(url)
        if address.scheme not in ("http", "https") or not address.hostname:
            return None
        return address.hostname.encode("idna").decode()
    except ValueError:
        return None
