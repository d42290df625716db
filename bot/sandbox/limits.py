"""What Slack refuses in a message or a view: its documented Block Kit shapes and limits, as one table."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from bot.sandbox.inputs import inputs, is_date, options
from bot.sandbox.message import walk
from bot.sandbox.mrkdwn import BROADCASTS, Json

MAX_BLOCKS = 50
# Slack does not document the total. People have met it between 11,000 and 13,000 characters.
MAX_SERIALIZED = 12_000
MAX_VIEW_BLOCKS = 100
MAX_VIEW_BYTES = 250_000

Rule = Callable[[Any, str], Iterator[str]]
"""Yields what is wrong with the value at a JSON pointer."""


class ApiError(Exception):
    """Slack's `ok: false`, with whatever else the reply holds."""

    def __init__(self, error: str, **extra: Any) -> None:
        super().__init__(error)
        self.error = error
        self.extra = extra


def length(text: str) -> int:
    """A text's length in UTF-16 units. Slack does not say how it counts, and this is stricter than code points."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def check_content(content: Json) -> None:
    """Raise the ApiError that Slack would give to this `text` and these `blocks`."""
    text, blocks = content.get("text"), content.get("blocks")
    if not isinstance(text, str | None):
        raise ApiError("invalid_arguments")
    if not isinstance(blocks, list | None):
        raise ApiError("invalid_blocks_format")
    if not blocks:
        if not text:
            raise ApiError("no_text")
        return
    if problems := list(_many(_BLOCK, MAX_BLOCKS)(blocks, "/blocks")) or list(_repeated_ids(blocks)):
        raise ApiError("invalid_blocks", errors=problems, response_metadata={"messages": problems})
    if length(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) > MAX_SERIALIZED:
        raise ApiError("msg_blocks_too_long")


def check_view(view: Any, kind: str) -> None:
    """Raise the ApiError that Slack would give to this "home" or "modal"."""
    problems = list(_typed(**{kind: _VIEWS[kind]})(view, "/view")) or list(_repeated_ids(view["blocks"]))
    if not problems and kind == "modal" and "submit" not in view and inputs(view["blocks"]):
        problems = ["/view/submit is missing, and the modal has an input"]
    if problems:
        raise ApiError("invalid_arguments", errors=problems, response_metadata={"messages": problems})
    if len(json.dumps(view, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")) > MAX_VIEW_BYTES:
        raise ApiError("view_too_large")


def _repeated_ids(blocks: list[Json]) -> Iterator[str]:
    for key, nodes in [("block_id", blocks), *(("action_id", list(walk(block))) for block in blocks)]:
        ids = [node[key] for node in nodes if key in node]
        yield from (f"{key} {id!r} is used twice" for id in sorted(set(ids)) if ids.count(id) > 1)


def _must(test: Callable[[Any], bool], wanted: str) -> Rule:
    def rule(value: Any, at: str) -> Iterator[str]:
        if not test(value):
            yield f"{at} must be {wanted}"

    return rule


def _string(most: int = 40_000, least: int = 1) -> Rule:
    return _must(
        lambda value: isinstance(value, str) and least <= length(value) <= most, f"{least} to {most} characters"
    )


def _integer(least: int, most: int) -> Rule:
    return _must(lambda value: type(value) is int and least <= value <= most, f"a number from {least} to {most}")


def _one_of(*choices: str) -> Rule:
    return _must(lambda value: value in choices, "one of " + ", ".join(choices))


def _many(item: Rule, most: int = 10_000, least: int = 1) -> Rule:
    def rule(value: Any, at: str) -> Iterator[str]:
        if not isinstance(value, list) or not least <= len(value) <= most:
            yield f"{at} must be a list of {least} to {most} items"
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
        if kind not in shapes:
            yield f"{at} has the type {kind}; here the sandbox takes {', '.join(shapes)}"
        else:
            yield from shapes[kind]({key: child for key, child in value.items() if key != "type"}, at)

    return rule


def _plain(most: int) -> Rule:
    return _typed(plain_text=_shape({"text": _string(most)}, emoji=_FLAG))


def _text(most: int) -> Rule:
    text = {"text": _string(most)}
    return _typed(plain_text=_shape(text, emoji=_FLAG), mrkdwn=_shape(text, verbatim=_FLAG))


def _choice(*, menu: bool, many: bool) -> Rule:
    """A menu holds 100 plain options, or groups of them. Checkboxes and radio buttons hold 10, which may be mrkdwn."""
    label = _plain(75) if menu else _text(75)
    option = _shape({"text": label, "value": _string(150)}, description=label)
    keys = {"action_id": _ID, "focus_on_load": _FLAG, "options": _many(option, 100 if menu else 10)}
    keys |= {"initial_options": _many(option)} if many else {"initial_option": option}
    if menu:
        group = _shape({"label": label, "options": keys["options"]})
        keys |= {"placeholder": _plain(150), "option_groups": _many(group, 100)}
    if menu and many:
        keys["max_selected_items"] = _integer(1, 2**31)

    def rule(value: Any, at: str) -> Iterator[str]:
        if problems := list(_shape({}, **keys)(value, at)):
            yield from problems
            return
        offered = options(value)
        initial = [value["initial_option"]] if "initial_option" in value else value.get("initial_options", [])
        if ("options" in value) == ("option_groups" in value):
            yield f"{at} needs options or, in a menu, option_groups, and not both"
        if len({option["value"] for option in offered}) < len(offered):
            yield f"{at} has two options with one value"
        if any(option not in offered for option in initial):
            yield f"{at} has an initial option that is not exactly one of its options"

    return rule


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
_ELEMENT = _typed(
    plain_text_input=_TEXT_INPUT,
    static_select=_choice(menu=True, many=False),
    multi_static_select=_choice(menu=True, many=True),
    radio_buttons=_choice(menu=False, many=False),
    checkboxes=_choice(menu=False, many=True),
    datepicker=_shape(
        {}, action_id=_ID, initial_date=_must(is_date, "YYYY-MM-DD"), placeholder=_plain(150), focus_on_load=_FLAG
    ),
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


_ANYWHERE = {
    "section": _section,
    "header": _shape({"text": _plain(150)}, block_id=_ID),
    "divider": _shape({}, block_id=_ID),
    "context": _shape({"elements": _many(_text(3000), 10)}, block_id=_ID),
    "actions": _shape(
        {"elements": _many(_typed(button=_BUTTON, checkboxes=_choice(menu=False, many=True)), 25)}, block_id=_ID
    ),
    "input": _shape(
        {"label": _plain(2000), "element": _ELEMENT},
        hint=_plain(2000),
        optional=_FLAG,
        dispatch_action=_FLAG,
        block_id=_ID,
    ),
    "rich_text": _shape({"elements": _many(_RICH_PART)}, block_id=_ID),
}
_BLOCK = _typed(**_ANYWHERE, markdown=_shape({"text": _string(12_000)}, block_id=_ID))

_VIEW_BLOCKS = {"blocks": _many(_typed(**_ANYWHERE), MAX_VIEW_BLOCKS, least=0)}
_VIEW_KEYS = {"private_metadata": _string(3000, 0), "callback_id": _string(255, 0), "external_id": _string(255, 0)}
_VIEWS = {
    "home": _shape(_VIEW_BLOCKS, **_VIEW_KEYS),
    "modal": _shape(
        _VIEW_BLOCKS | {"title": _plain(24)}, submit=_plain(24), close=_plain(24), clear_on_close=_FLAG, **_VIEW_KEYS
    ),
}
