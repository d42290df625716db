"""What Slack refuses in a message: its documented Block Kit shapes and limits, as one table."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from bot.sandbox.message import walk
from bot.sandbox.mrkdwn import BROADCASTS, Json

MAX_BLOCKS = 50
# Slack does not document the total. People have met it between 11,000 and 13,000 characters.
MAX_SERIALIZED = 12_000

Rule = Callable[[Any, str], Iterator[str]]
"""Yields what is wrong with the value at a JSON pointer."""


class Refusal(Exception):
    """Slack's `ok: false`, with whatever else the reply holds."""

    def __init__(self, error: str, **extra: Any) -> None:
        super().__init__(error)
        self.error = error
        self.extra = extra


def length(text: str) -> int:
    """In UTF-16 units. Slack does not say how it counts, and this is stricter than code points."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def check_content(content: Json) -> None:
    """Raise the Refusal that Slack would give to this `text` and these `blocks`."""
    text, blocks = content.get("text"), content.get("blocks")
    if not isinstance(text, str | None):
        raise Refusal("invalid_arguments")
    if not isinstance(blocks, list | None):
        raise Refusal("invalid_blocks_format")
    if not blocks:
        if not text:
            raise Refusal("no_text")
        return
    if problems := list(_many(_BLOCK, MAX_BLOCKS)(blocks, "/blocks")) or list(_repeated_ids(blocks)):
        raise Refusal("invalid_blocks", errors=problems, response_metadata={"messages": problems})
    if length(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) > MAX_SERIALIZED:
        raise Refusal("msg_blocks_too_long")


def _repeated_ids(blocks: list[Json]) -> Iterator[str]:
    for key, nodes in [("block_id", blocks), *(("action_id", list(walk(block))) for block in blocks)]:
        ids = [node[key] for node in nodes if key in node]
        yield from (f"{key} {id!r} is used twice" for id in sorted(set(ids)) if ids.count(id) > 1)


def _must(test: Callable[[Any], bool], wanted: str) -> Rule:
    def rule(value: Any, at: str) -> Iterator[str]:
        if not test(value):
            yield f"{at} must be {wanted}"

    return rule


def _string(most: int = 40_000) -> Rule:
    return _must(lambda value: isinstance(value, str) and 0 < length(value) <= most, f"1 to {most} characters")


def _integer(least: int, most: int) -> Rule:
    return _must(lambda value: type(value) is int and least <= value <= most, f"a number from {least} to {most}")


def _one_of(*choices: str) -> Rule:
    return _must(lambda value: value in choices, "one of " + ", ".join(choices))


def _many(item: Rule, most: int = 10_000) -> Rule:
    def rule(value: Any, at: str) -> Iterator[str]:
        if not isinstance(value, list) or not 0 < len(value) <= most:
            yield f"{at} must be a list of 1 to {most} items"
            return
        for index, child in enumerate(value):
            yield from item(child, f"{at}/{index}")

    return rule


def _shape(required: dict[str, Rule], **optional: Rule) -> Rule:
    rules = required | optional

    def rule(value: Any, at: str) -> Iterator[str]:
        if not isinstance(value, dict):
            yield f"{at} must be an object"
            return
        yield from (f"{at}/{key} is missing" for key in required if key not in value)
        for key, child in value.items():
            yield from rules[key](child, f"{at}/{key}") if key in rules else [f"{at}/{key} is not a known key"]

    return rule


def _typed(**shapes: Rule) -> Rule:
    def rule(value: Any, at: str) -> Iterator[str]:
        kind = str(value.get("type")) if isinstance(value, dict) else None
        if kind in _MODAL_ONLY:
            yield f"{at} is a {kind}, which a message cannot hold"
        elif kind not in shapes:
            yield f"{at} has the type {kind}; here the sandbox takes {', '.join(shapes)}"
        else:
            yield from shapes[kind]({key: child for key, child in value.items() if key != "type"}, at)

    return rule


def _plain(most: int) -> Rule:
    return _typed(plain_text=_shape({"text": _string(most)}, emoji=_FLAG))


def _text(most: int) -> Rule:
    text = {"text": _string(most)}
    return _typed(plain_text=_shape(text, emoji=_FLAG), mrkdwn=_shape(text, verbatim=_FLAG))


_MODAL_ONLY = ("number_input", "email_text_input", "url_text_input", "file_input", "rich_text_input")
_FLAG = _must(lambda value: isinstance(value, bool), "true or false")
_ID = _string(255)
_COLOUR = _one_of("primary", "danger")

_BUTTON = _shape(
    {"text": _plain(75)},
    action_id=_ID,
    value=_string(2000),
    url=_string(3000),
    style=_COLOUR,
    accessibility_label=_string(75),
    confirm=_shape(
        {"title": _plain(100), "text": _text(300), "confirm": _plain(30), "deny": _plain(30)}, style=_COLOUR
    ),
)
_TEXT_INPUT = _shape(
    {},
    action_id=_ID,
    initial_value=_string(3000),
    placeholder=_plain(150),
    multiline=_FLAG,
    focus_on_load=_FLAG,
    min_length=_integer(0, 3000),
    max_length=_integer(1, 3000),
)

_STYLE = _shape({}, bold=_FLAG, italic=_FLAG, strike=_FLAG, code=_FLAG)
_MENTION_STYLE = _shape({}, bold=_FLAG, italic=_FLAG, strike=_FLAG)
_LITERAL = {
    "text": _shape({"text": _string()}, style=_STYLE),
    "link": _shape({"url": _string(3000)}, text=_string(), unsafe=_FLAG, style=_STYLE),
}
_INLINE = _typed(
    **_LITERAL,
    user=_shape({"user_id": _ID}, style=_MENTION_STYLE),
    usergroup=_shape({"usergroup_id": _ID}, style=_MENTION_STYLE),
    channel=_shape({"channel_id": _ID}, style=_MENTION_STYLE),
    broadcast=_shape({"range": _one_of(*BROADCASTS)}),
    emoji=_shape({"name": _ID}, unicode=_ID),
    date=_shape({"timestamp": _integer(0, 2**40), "format": _string()}, fallback=_string(), url=_string(3000)),
)
_SECTION = _shape({"elements": _many(_INLINE)})
_RICH_PART = _typed(
    rich_text_section=_SECTION,
    rich_text_quote=_shape({"elements": _many(_INLINE)}, border=_integer(0, 1)),
    rich_text_preformatted=_shape({"elements": _many(_typed(**_LITERAL))}, border=_integer(0, 1)),
    rich_text_list=_shape(
        {"style": _one_of("bullet", "ordered"), "elements": _many(_typed(rich_text_section=_SECTION))},
        indent=_integer(0, 8),
        offset=_integer(0, 2**31),
        border=_integer(0, 1),
    ),
)


def _section(value: Any, at: str) -> Iterator[str]:
    if "text" not in value and "fields" not in value:
        yield f"{at} needs text or fields"
    yield from _shape(
        {},
        text=_text(3000),
        fields=_many(_text(2000), 10),
        accessory=_typed(button=_BUTTON),
        expand=_FLAG,
        block_id=_ID,
    )(value, at)


_BLOCK = _typed(
    section=_section,
    header=_shape({"text": _plain(150)}, block_id=_ID),
    divider=_shape({}, block_id=_ID),
    context=_shape({"elements": _many(_text(3000), 10)}, block_id=_ID),
    actions=_shape({"elements": _many(_typed(button=_BUTTON), 25)}, block_id=_ID),
    input=_shape(
        {"label": _plain(2000), "element": _typed(plain_text_input=_TEXT_INPUT)},
        hint=_plain(2000),
        optional=_FLAG,
        dispatch_action=_FLAG,
        block_id=_ID,
    ),
    rich_text=_shape({"elements": _many(_RICH_PART)}, block_id=_ID),
    markdown=_shape({"text": _string(12_000)}, block_id=_ID),
)
