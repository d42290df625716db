import threading

import pytest
from slack_sdk.webhook import WebhookClient

from bot.errors import SaysoError
from bot.sandbox.workspace import Workspace
from tests.sandbox.tiny_app import card


def test_a_command_arrives_escaped_as_slack_sends_it(workspace, app):
    workspace.command(
        "/echo  a<b & @Ben, #support #leads #1042 @nobody @here https://example.com/?a=1&b=2. x@example.com"
    )
    assert app.received[0]["text"] == (
        "a&lt;b &amp; <@UBEN|ben>, <#CSUPPORT|support> <#CPRIVATE|> #1042 @nobody <!here> "
        "<https://example.com/?a=1&amp;b=2>. <mailto:x@example.com|x@example.com>"
    )


def test_the_body_of_an_ack_is_seen_only_by_whoever_typed(workspace, app):
    assert workspace.command("/echo 1 < 2", user="UBEN", channel="CPRIVATE").text == "1 < 2"
    assert [(each.channel, each.text) for each in workspace.messages(user="UBEN")] == [("CPRIVATE", "1 < 2")]
    assert workspace.messages(user="UANA") == []


def test_an_ack_with_broken_blocks_fails(workspace, app):
    app.command("/broken")(lambda ack: ack(blocks=[{"type": "section"}]))
    ack = workspace.command("/broken")
    assert not ack.ok
    assert "needs text or fields" in ack.text


def test_an_in_channel_ack_shows_the_command_to_everyone(workspace, app):
    app.command("/loud")(lambda ack: ack("heard", response_type="in_channel"))
    workspace.command("/loud hello")
    assert [each.text for each in workspace.messages(user="UDEE")] == ["/loud hello", "heard"]


def test_a_click_carries_the_reply_the_button_and_the_clickers_team(workspace, app):
    workspace.command("/ask refund")
    asked = workspace.wait_for(button="Approve")
    assert workspace.click(asked, "Approve", user="UOUTSIDE", reply="a & <b>").ok
    click = app.received[-1]
    assert (click["user"]["team_id"], click["team"]["id"]) == ("TOUTSIDE", "TSANDBOX")
    assert (click["actions"][0]["value"], click["container"]["thread_ts"]) == ("r1", asked.thread_ts)
    assert workspace.latest(asked).text == "Approved by <@UOUTSIDE>\na & <b>"
    assert workspace.messages(thread=asked) == [workspace.latest(asked)]


def test_an_old_snapshot_gives_a_stale_click(workspace, app):
    workspace.command("/ask refund")
    asked = workspace.wait_for(button="Approve")
    workspace.click(asked, "Approve", user="UBEN")
    assert workspace.click(asked, "Approve", user="UDEE", reply="").ok
    assert app.received[-1]["state"]["values"] == {"reply": {"text": {"type": "plain_text_input", "value": None}}}
    with pytest.raises(SaysoError, match="no button 'Approve'"):
        workspace.click(workspace.latest(asked), "Approve", user="UDEE")


def test_a_click_on_an_ephemeral_message_has_no_message(workspace, app, slack):
    slack.chat_postEphemeral(channel="CSUPPORT", user="UBEN", text="?", blocks=card("x"))
    workspace.click(workspace.wait_for(button="Decline"), "Decline", user="UBEN")
    assert "message" not in app.received[-1]
    assert app.received[-1]["container"]["is_ephemeral"]


def test_a_response_url_replaces_the_card_unless_told_not_to_and_works_five_times(workspace, app):
    workspace.command("/ask refund")
    asked = workspace.wait_for(button="Decline")
    workspace.click(asked, "Decline", user="UDEE")
    assert workspace.wait_for("Not yours").only_for == "UDEE"
    assert workspace.latest(asked) == asked
    hook = WebhookClient(app.received[-1]["response_url"])
    assert [hook.send(text=str(use)).status_code for use in range(2, 7)] == [200, 200, 200, 200, 404]
    assert workspace.latest(asked).text == "5"


def test_people_see_their_own_channels_and_direct_messages(workspace, slack):
    for channel in ("CSUPPORT", "UCHO"):
        slack.chat_postMessage(channel=channel, text=f"to {channel}")
    assert [each.text for each in workspace.messages(user="UCHO")] == ["to UCHO"]
    assert [each.text for each in workspace.messages(user="UANA")] == ["to CSUPPORT"]
    assert workspace.messages("UCHO") == workspace.messages("DCHO") == workspace.messages(user="UCHO")


def test_waiting_ends_when_the_message_comes(workspace, slack):
    poster = threading.Thread(target=slack.chat_postMessage, kwargs={"channel": "CSUPPORT", "text": "here it is"})
    poster.start()
    assert workspace.wait_for("it is").text == "here it is"
    poster.join()


def test_waiting_in_vain_prints_the_workspace(workspace, slack):
    slack.chat_postMessage(channel="CSUPPORT", text="something else")
    with pytest.raises(AssertionError, match=r"(?s)text='missing'.*something else"):
        workspace.wait_for("missing", timeout=0)


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda workspace: workspace.command("hello"), "starts with a slash"),
        (lambda workspace: workspace.command("/a", user="UNOBODY"), "add_user"),
        (lambda workspace: workspace.messages("CNOWHERE"), "add_channel"),
        (lambda workspace: workspace.fail("chat_postMessage"), "It has .*chat.postMessage"),
        (lambda workspace: Workspace().url, "not serving"),
        (lambda workspace: Workspace(port=int(workspace.url.rpartition(":")[2])).__enter__(), "Choose another"),
    ],
)
def test_a_mistake_says_how_to_fix_it(workspace, mistake, advice):
    with pytest.raises(SaysoError, match=advice):
        mistake(workspace)
