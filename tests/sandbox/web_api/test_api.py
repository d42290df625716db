from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from bot.errors import SaysoError
from bot.sandbox.workspace import Workspace
from tests.sandbox.tiny_app import card, client, error_of, section


def test_tokens_are_checked(workspace, slack):
    assert slack.auth_test()["team_id"] == "TSANDBOX"
    assert error_of(WebClient("xoxb-other", base_url=workspace.api_url).auth_test) == "invalid_auth"
    assert error_of(WebClient(base_url=workspace.api_url).auth_test) == "not_authed"
    assert error_of(slack.apps_connections_open, app_token=slack.token) == "not_allowed_token_type"
    assert error_of(slack.emoji_list) == "unknown_method"


def test_scopes_are_enforced():
    with Workspace(scopes=["chat:write", "chat:write.public", "users:read"]) as workspace:
        slack = client(workspace)
        assert error_of(slack.chat_postMessage, channel="CGENERAL", text="hi") is None
        assert error_of(slack.chat_postMessage, channel="CPRIVATE", text="hi") == "channel_not_found"
        assert error_of(slack.conversations_members, channel="CSUPPORT") == "missing_scope"
        assert error_of(slack.usergroups_list) == "missing_scope"
        assert error_of(slack.users_lookupByEmail, email="ana@example.com") == "missing_scope"
        for unheard in (workspace.say("@Sayso hi"), workspace.say("hi", channel="UANA")):
            with pytest.raises(SaysoError, match="No event was sent"):
                workspace.redeliver(unheard)
        assert "email" not in slack.users_info(user="UANA")["user"]["profile"]


def test_a_form_body_means_the_same_as_json(workspace, slack):
    form = {"channel": "CSUPPORT", "blocks": '[{"type": "divider"}]', "unfurl_links": "0"}
    httpx.post(
        workspace.api_url + "chat.postMessage",
        data=form,
        headers={"Authorization": f"Bearer {slack.token}"},
        trust_env=False,
    )
    [message] = workspace.messages()
    assert (message.blocks[0]["type"], message.unfurl_links, message.unfurl_media) == ("divider", False, True)


def test_the_app_can_post_only_where_it_is(workspace, slack):
    def post(channel):
        return error_of(slack.chat_postMessage, channel=channel, text="hi")

    assert [post("CGENERAL"), post("CPRIVATE"), post("CNOWHERE")] == ["not_in_channel", *["channel_not_found"] * 2]
    workspace.invite("CPRIVATE")
    workspace.kick("CSUPPORT")
    workspace.add_channel("COLD")
    workspace.archive("COLD")
    assert [post("CPRIVATE"), post("CSUPPORT"), post("COLD")] == [None, "not_in_channel", "is_archived"]
    assert [call.error for call in workspace.calls[-3:]] == [None, "not_in_channel", "is_archived"]


def test_a_direct_message_is_updated_by_the_channel_that_was_returned(workspace, slack):
    workspace.add_user("U012AB3CD")
    posted = slack.chat_postMessage(channel="U012AB3CD", text="hi")
    assert error_of(slack.chat_update, channel="U012AB3CD", ts=posted["ts"], text="new") == "channel_not_found"
    slack.chat_update(channel=posted["channel"], ts=posted["ts"], text="new")
    assert [(each.channel, each.text) for each in workspace.messages(user="U012AB3CD")] == [("D012AB3CD", "new")]


def test_updates_are_refused_as_slack_refuses_them(workspace, slack):
    where = {"channel": "CSUPPORT", "ts": slack.chat_postMessage(channel="CSUPPORT", text="?", blocks=card("x"))["ts"]}
    assert error_of(slack.chat_update, **where, text="x" * 4001) == "msg_too_long"
    assert error_of(slack.chat_update, **where, text="x", blocks=[section("x")]) == "block_mismatch"
    slack.chat_update(**where, text="only text")
    [message] = workspace.messages()
    assert message.blocks == []
    workspace.delete(message)
    assert error_of(slack.chat_update, **where, text="x") == "message_not_found"


def test_an_ephemeral_message_needs_its_reader_in_the_channel_and_cannot_be_updated(slack):
    assert error_of(slack.chat_postEphemeral, channel="CSUPPORT", user="UCHO", text="x") == "user_not_in_channel"
    ts = slack.chat_postEphemeral(channel="CSUPPORT", user="UANA", text="x")["message_ts"]
    assert error_of(slack.chat_update, channel="CSUPPORT", ts=ts, text="y") == "message_not_found"


def test_people_are_described_as_guests_bots_and_outsiders(slack):
    ana, guest, robot, outsider = (slack.users_info(user=id)["user"] for id in ("UANA", "UGUEST", "UROBOT", "UOUTSIDE"))
    assert (ana["is_restricted"], ana["is_bot"], ana["profile"]["email"]) == (False, False, "ana@example.com")
    assert (guest["is_restricted"], robot["is_bot"], outsider["team_id"]) == (True, True, "TOUTSIDE")
    assert error_of(slack.users_info, user="UNOBODY") == "user_not_found"


def test_people_are_found_by_email_and_by_group(workspace, slack):
    workspace.add_group("SFINANCE", "finance", ["UBEN", "UCHO"])
    assert slack.users_lookupByEmail(email="Dee@example.com")["user"]["id"] == "UDEE"
    assert error_of(slack.users_lookupByEmail, email="oli@example.com") == "users_not_found"
    [group] = slack.usergroups_list(include_users=True)["usergroups"]
    assert (group["id"], group["handle"], group["users"]) == ("SFINANCE", "finance", ["UBEN", "UCHO"])


def test_members_come_in_pages_shorter_than_the_limit(slack):
    pages = [page["members"] for page in slack.conversations_members(channel="CSUPPORT", limit=1000)]
    assert pages == [["UANA", "UBEN", "UDEE", "UGUEST", "UOUTSIDE"], ["UROBOT", "UBOT"]]
    assert slack.conversations_info(channel="CGENERAL")["channel"]["is_member"] is False


def test_a_rate_limit_strikes_only_its_channel_and_only_so_many_times(workspace, slack):
    workspace.fail("chat.postMessage", channel="DCHO", retry_after=7)
    slack.chat_postMessage(channel="CSUPPORT", text="x")
    with pytest.raises(SlackApiError) as raised:
        slack.chat_postMessage(channel="UCHO", text="x")
    assert (raised.value.response.status_code, raised.value.response.headers["retry-after"]) == (429, "7")
    slack.chat_postMessage(channel="UCHO", text="x")
    assert len(workspace.messages()) == 2


def test_a_lasting_fault_strikes_matching_calls_until_cleared(workspace, slack):
    def post(text):
        return error_of(slack.chat_postMessage, channel="CSUPPORT", text=text)

    fault = workspace.fail(
        "chat.postMessage", times=None, error="invalid_blocks", when=lambda args: args["text"] == "a"
    )
    assert [post("a"), post("b"), post("a")] == ["invalid_blocks", None, "invalid_blocks"]
    fault.clear()
    assert post("a") is None


@pytest.mark.parametrize(("drop", "posted"), [("before", 0), ("after", 1)])
def test_a_dropped_call_may_have_taken_effect(workspace, slack, drop, posted):
    workspace.fail("chat.postMessage", drop=drop)
    with pytest.raises(ConnectionError):
        slack.chat_postMessage(channel="CSUPPORT", text="x")
    assert len(workspace.messages()) == posted


def test_a_held_channel_holds_up_no_other(workspace, slack):
    with ThreadPoolExecutor() as pool, workspace.hold("chat.postMessage", "CSUPPORT") as hold:
        pool.submit(slack.chat_postMessage, channel="CSUPPORT", text="held")
        workspace.wait_until(lambda: hold.hits)
        slack.chat_postMessage(channel="UCHO", text="free")
    assert [each.text for each in workspace.messages()] == ["free", "held"]
