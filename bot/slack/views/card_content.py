"""The body of a card: the prompt, the agent's reason, every argument and the preview, each whole."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from bot.forms import Undrawable
from bot.slack.blocks import text, values
from bot.slack.blocks.post import Post, numbered
from bot.slack.blocks.text import Block, context, section
from bot.slack.blocks.upload import Upload
from bot.slack.blocks.values import Value
from bot.slack.views import card_context, card_uploads, controls
from bot.slack.views.card_state import Card
from bot.text.literal import visible
from bot.text.outline import ShownValue
from bot.tools.builtin.question import QUESTION
from storage.redaction.tokens import MASK, mask_tokens
from storage.tables import files

# Stands for the rest of the card, open or settled, so that what is posted ahead of it never depends on its state.
_RESERVE = [section("x" * 1900), section("x" * 1500), *[context("x" * 100)] * 8]
_LONGEST_URL = 3000
_SHORT_PROMPT = 300
_MOST_ABRIDGED = 20
REASON = "The agent's reason"


@dataclass(frozen=True)
class CardBody:
    blocks: list[Block]
    """For the card itself."""
    ahead: list[Post]
    """The messages that go before the card, if it is too long for one."""
    uploads: tuple[Upload, ...] = ()
    """The files that are still to go before those."""

    def ending_with(self, card: Post) -> list[Post]:
        """All that is to be sent, in order."""
        first, *others = [*self.ahead, card]
        return [replace(first, uploads=self.uploads), *others]


def draw_call(card: Card) -> list[Block]:
    """Draw one call whole, however long: the agent's reason, the arguments and the preview."""
    return [*draw_reason(card), *_no_arguments(card), *values.draw(values_of(card))]


def draw_body(card: Card) -> CardBody:
    """Lay out what the card is about: in the card if it fits, and otherwise in files or messages ahead of it."""
    inputs = _form_inputs(card)
    if inputs and card.call.tool == QUESTION.name and "questions" in (card.request.body.get("data") or {}):
        # The form asks them in the same words. Closed, the card keeps them in a line.
        return CardBody([] if card.is_open else [text.prose(text.shorten(card.prompt, _SHORT_PROMPT))], ahead=[])

    arranged = card_uploads.arrange(card, values_of(card))
    shown, links, uploads = arranged.values, arranged.links, tuple(arranged.due)
    call = [*draw_reason(card), *_no_arguments(card), *values.draw(shown)]
    rest = [*links, *inputs, *card_context.draw_all(card), *_RESERVE]
    if text.fits([text.prose(card.prompt), *call, *rest]):
        return CardBody([*_prompt(card, card.prompt), *call, *links], [], uploads)
    return CardBody([*_abridged(card, shown, rest), *links], _parts(card, shown), uploads)


def has_room_for(card: Card, blocks: list[Block]) -> bool:
    """Whether every copy of the card can hold these blocks beside its body, whatever came of that copy's uploads."""
    body = draw_body(replace(card, uploads=[]))
    may_differ = bool(body.uploads) or any(files.named_in(card.args))
    if may_differ:
        return len(blocks) <= len(_RESERVE) and text.size(blocks) <= text.size(_RESERVE)
    return text.fits([*body.blocks, *blocks])


def as_text(card: Card) -> list[str]:
    """The content in short escaped lines, for notifications and screen readers."""
    lines = [] if card.is_gate else [card.prompt]
    if card.reason:
        lines.append(f"{REASON}: {card.reason}")
    lines += [f"{value.entry.label}: {value.entry.text}" for value in values_of(card)[:_MOST_ABRIDGED]]
    return list(map(text.fallback, lines))


def draw_link(card: Card) -> list[Block]:
    """Draw a Request's `url` as a link, labelled with the host that it really leads to."""
    url, signs_in = card.request.body.get("url"), card.kind == "authorization"
    host = _linked_host(card)
    if url and signs_in and not host:
        return [section("The tool's link is not shown, because it is not a plain http or https address.")]
    if not host:
        return []
    link = {"type": "link", "url": url, "text": f"Sign in at {host}" if signs_in else f"Open the link, at {host}"}
    return [text.paragraph(link)]


def _linked_host(card: Card) -> str | None:
    """The host of a `url` that may be a link. One with a secret in it is only shown masked, unless it is to sign in."""
    url = card.request.body.get("url")
    holds_a_secret = url and card.kind != "authorization" and (mask_tokens(url) != url or MASK in url)
    return _plain_host(url) if url and not holds_a_secret else None


def _extras(card: Card, data: dict[str, Any]) -> dict[str, Any]:
    """What the card shows besides the prompt and the arguments, by label, with tokens masked."""
    request, call = card.request, card.call
    sender = "tool" if card.run.executes else "agent"
    command = request.shown.command if request.shown else call.command
    extras: dict[str, Any] = {**command.by_label} if command else {}
    if card.kind != "authorization":
        extras[f"Sent by the {sender}: url"] = request.body.get("url")
    extras[f"Sent by the {sender}: data"] = data
    preview = request.shown.preview if request.shown else call.preview
    if preview and card.is_gate:
        extras["Preview when it was approved"] = preview.before
        extras["Preview now" if preview.before else values.PREVIEW] = preview.text or "(empty)"
    if card.is_gate and not request.shown:
        unsent = {name: value for name, value in (call.left_to_server or {}).items() if name not in card.args}
        extras["Left to the server, whose defaults are"] = unsent
    if call.edits and card.follows_edit:
        extras["Before the edit"] = {name: change["from"] for name, change in call.edits[-1].changes.items()}
    return {label: mask_tokens(value) for label, value in extras.items() if value}


def _form_inputs(card: Card) -> list[Block]:
    with suppress(Undrawable):
        return controls.form_inputs(card)
    return []


def _prompt(card: Card, prompt: str) -> list[Block]:
    """Draw the prompt, without the question that an open card's title asks already."""
    if card.is_gate and card.is_open:
        warning = prompt.removeprefix(f"Run {card.call.tool}?").strip()
        return [text.prose(warning)] if warning else []
    return [text.prose(prompt)]


def draw_reason(card: Card) -> list[Block]:
    return [values.words(REASON, card.reason)] if card.reason else []


def _no_arguments(card: Card) -> list[Block]:
    return [] if card.args or card.run.is_bare_request else [context(f"`{card.call.tool}` gets no arguments")]


def values_of(card: Card) -> list[Value]:
    """The arguments, and then all else that is shown literally."""
    data = card.request.body.get("data") or {}
    if _form_inputs(card):
        data = {name: value for name, value in data.items() if name not in ("schema", "questions")}
    # A bare Request's arguments are its prompt and its data.
    shown = [] if card.run.is_bare_request else values.of_arguments(card.args_to_draw)
    for label, extra in _extras(card, data).items():
        shown += values.labelled_object(label, extra) if isinstance(extra, dict) else values.labelled({label: extra})
    return shown


def _parts(card: Card, everything: list[Value]) -> list[Post]:
    """Spread a long body over numbered messages."""
    said = []
    if text.shorten(card.prompt, _SHORT_PROMPT) != card.prompt:
        said.append(ShownValue("Prompt", visible(card.prompt)))
    if card.reason:
        said.append(ShownValue(REASON, text.in_one_line(card.reason)))
    parts = values.in_parts([*(Value(entry, is_argument=False) for entry in said), *everything])
    return numbered(card.mark, parts)


def _abridged(card: Card, everything: list[Value], rest: list[Block]) -> list[Block]:
    """Draw as much as fits beside `rest`. The longest values give way first, to their first lines and their size."""
    prompt = text.shorten(card.prompt, _SHORT_PROMPT)
    pointer = f"Too long for one card. Read all of it above, in the messages marked {card.mark}."
    rest = [text.prose(prompt), section(pointer), *rest]
    reason = draw_reason(card) if text.fits([*draw_reason(card), *rest]) else []
    shown = everything[:_MOST_ABRIDGED]

    def fits() -> bool:
        return text.fits([*reason, *values.draw(shown), *rest])

    for place in sorted(range(len(shown)), key=lambda n: len(shown[n].entry.text), reverse=True):
        if not fits():
            shown[place] = values.start_of(shown[place])
    while shown and not fits():
        shown.pop()
    if left_out := len(everything) - len(shown):
        pointer = f"And {left_out:,} more. {pointer}"
    return [*_prompt(card, prompt), *reason, *values.draw(shown), section(pointer)]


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
