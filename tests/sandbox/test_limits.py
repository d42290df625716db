import pytest

from bot.sandbox.limits import ApiError, check_content, check_view
from tests.sandbox.tiny_app import (
    FORM,
    MODAL,
    actions,
    box,
    button,
    card,
    field,
    home,
    mrkdwn,
    option,
    plain,
    rich,
    section,
)
from tests.support import blockkit_check

ITEM = rich("item")["elements"][0]
CONFIRM = {"title": plain("Sure?"), "text": plain("Really"), "confirm": plain("Yes"), "deny": plain("No")}
GOOD = [
    {"type": "header", "text": plain("Title")},
    {"type": "divider"},
    {"type": "section", "fields": [mrkdwn("*a*"), plain("b")], "accessory": button("Open", url="https://example.com")},
    {"type": "context", "elements": [mrkdwn("<@UANA>"), plain("b")]},
    rich(
        {"type": "text", "text": "x", "style": {"bold": True, "italic": True, "strike": True, "code": True}},
        {"type": "link", "url": "https://example.com", "text": "x", "style": {"bold": True}},
        {"type": "user", "user_id": "UANA"},
        {"type": "usergroup", "usergroup_id": "S1"},
        {"type": "channel", "channel_id": "CSUPPORT"},
        {"type": "broadcast", "range": "here"},
        {"type": "emoji", "name": "tada"},
        {"type": "date", "timestamp": 1800000000, "format": "{date_short}", "fallback": "then"},
    ),
    rich("quoted", kind="quote"),
    {
        "type": "rich_text",
        "elements": [{"type": "rich_text_list", "style": "ordered", "indent": 1, "elements": [ITEM]}],
    },
    actions(button("Drop", style="danger", confirm=CONFIRM)),
    section("x" * 3000),
    *FORM,
    field("Group", "static_select", option_groups=[{"label": plain("A"), "options": [option("B")]}]),
    *card("x" * 3001),
]
BROKEN = {
    "long section": [section("x" * 3001)],
    "empty section": [section("")],
    "empty rich text": [rich("")],
    "unknown style": [rich({"type": "text", "text": "x", "style": {"loud": True}})],
    "list style": [{"type": "rich_text", "elements": [{"type": "rich_text_list", "style": "x", "elements": [ITEM]}]}],
    "mrkdwn header": [{"type": "header", "text": mrkdwn("x")}],
    "unknown key": [{"type": "divider", "colour": "red"}],
    "unknown type": [{"type": "carousel"}],
    "long label": [actions(button("x" * 76))],
    "button style": [actions(button("Go", style="default"))],
    "long box": [box(max_length=3001)],
    "11 checkboxes": [field("A", "checkboxes", *"abcdefghijk")],
    "101 options": [field("A", "static_select", *map(str, range(101)))],
    "long option": [field("A", "radio_buttons", "x" * 76)],
    "initial option not offered": [field("A", "static_select", "a", initial_option=option("b"))],
    "no such day": [field("A", "datepicker", initial_date="2030-02-30")],
    "full context": [{"type": "context", "elements": [plain("x")] * 11}],
}
MISSED_BY_BLOCKKIT = {
    "mention in code": [rich({"type": "user", "user_id": "UANA"}, kind="preformatted")],
    "51 blocks": [{"type": "divider"}] * 51,
    "emoji count twice": [section("😀" * 1501)],
    "same block id": [box(), box()],
    "same action id": [actions(button("Go"), button("Go"))],
    "modal only": [box(type="number_input")],
    "not an object": ["divider"],
}


def refusal(**content):
    with pytest.raises(ApiError) as raised:
        check_content(content)
    return raised.value.error


def test_every_kind_of_block_is_posted_and_passes_blockkit(workspace, slack):
    slack.chat_postMessage(channel="CSUPPORT", text="x", blocks=GOOD)
    [message] = workspace.messages()
    blockkit_check.check(message.fallback, message.blocks)
    assert message.buttons == ["Open", "Drop", "Approve", "Decline"]


@pytest.mark.parametrize("name", BROKEN | MISSED_BY_BLOCKKIT)
def test_the_sandbox_refuses_broken_blocks(name):
    assert refusal(blocks=(BROKEN | MISSED_BY_BLOCKKIT)[name]) == "invalid_blocks"


@pytest.mark.parametrize("name", BROKEN)
def test_blockkit_refuses_broken_blocks(name):
    with pytest.raises(AssertionError, match="blockkit refuses"):
        blockkit_check.check("x", BROKEN[name])


@pytest.mark.parametrize(
    "change", [{"title": plain("x" * 25)}, {"private_metadata": "x" * 3001}, {"blocks": [{"type": "divider"}] * 101}]
)
def test_the_sandbox_and_blockkit_refuse_a_view_beyond_the_limits(change):
    for view in (MODAL, home("Inbox")):
        check_view(view, view["type"])
        blockkit_check.check_view(view)
    with pytest.raises(ApiError, match="invalid_arguments"):
        check_view(MODAL | change, "modal")
    with pytest.raises(AssertionError, match="blockkit refuses"):
        blockkit_check.check_view(MODAL | change)


def test_a_message_must_be_neither_empty_nor_too_big_in_all():
    assert refusal(text="", blocks=[]) == "no_text"
    assert refusal(blocks="[") == "invalid_blocks_format"
    assert refusal(blocks=[section("x" * 3000)] * 4) == "msg_blocks_too_long"
