from tests.sandbox.tiny_app import client, error_of


def test_a_sibling_has_its_own_token_messages_and_faults_and_reaches_the_same_app(workspace, app, slack):
    other = workspace.sibling("TOTHER")
    theirs = client(other)
    workspace.fail("chat.postMessage", error="is_archived")
    theirs.chat_postMessage(channel="CSUPPORT", text="theirs")
    assert error_of(slack.chat_postMessage, channel="CSUPPORT", text="ours") == "is_archived"
    assert ([each.text for each in other.messages()], workspace.messages()) == (["theirs"], [])
    assert (theirs.auth_test()["team_id"], theirs.auth_test()["url"]) == ("TOTHER", other.url + "/")

    app.event("app_uninstalled")(lambda: None)
    assert other.send_event({"type": "app_uninstalled"}).ok
    assert other.command("/echo hi").text == "hi"
    assert [each["team_id"] for each in app.received] == ["TOTHER", "TOTHER"]


def test_the_app_hears_only_dms_and_mentions_in_its_channels(workspace, app):
    first = workspace.say("no mention")
    workspace.say("@Sayso not a member here", channel="CGENERAL")
    workspace.say("@Sayso 1 < 2, @ben", user="UOUTSIDE", thread=first)
    workspace.say("@Sayso in private", user="UBEN", channel="UBEN")
    workspace.say("@Sayso beep", user="UROBOT")
    mention, direct, robot = (each["event"] for each in app.received)
    assert (mention["type"], mention["text"]) == ("app_mention", "<@UBOT> 1 &lt; 2, <@UBEN>")
    assert (mention["thread_ts"], mention["user_team"]) == (first.ts, "TOUTSIDE")
    assert (direct["type"], direct["channel_type"], direct["channel"]) == ("message", "im", "DBEN")
    assert (robot["bot_id"], "subtype" in robot, "bot_id" in direct) == ("BROBOT", False, False)
    assert [each.user for each in workspace.messages(thread=first)] == ["UOUTSIDE", "UBOT"]


def test_a_redelivery_is_the_same_event_and_an_edit_is_a_new_one(workspace, app):
    said = workspace.say("@Sayso one")
    assert workspace.redeliver(said).ok
    workspace.edit(said, "@Sayso two")
    first, again, edited = app.received
    assert (again, app.retries) == (first, [None, "1", None])
    assert edited["event_id"] != first["event_id"]
    assert (edited["event"]["ts"], edited["event"]["edited"]["user"]) == (said.ts, "UANA")
    assert workspace.latest(said).text == "<@UBOT> two"

    workspace.edit(workspace.say("old", channel="UANA"), "new")
    change = app.received[-1]["event"]
    assert (change["subtype"], "user" in change) == ("message_changed", False)
    assert (change["previous_message"]["text"], change["message"]["text"]) == ("old", "new")
