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
