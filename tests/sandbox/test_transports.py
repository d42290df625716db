import threading

import pytest
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from bot.sandbox import transports
from tests.sandbox.tiny_app import over_http, tiny_app


def link_url(workspace, slack):
    return slack.apps_connections_open(app_token=workspace.environment("socket")["SLACK_APP_TOKEN"])["url"]


def test_socket_mode_carries_every_kind_of_payload_across_a_reconnect(workspace):
    handler = SocketModeHandler(tiny_app(workspace), workspace.environment("socket")["SLACK_APP_TOKEN"])
    handler.connect()
    try:
        assert workspace.command("/echo hello").text == "hello"
        assert workspace.command("/ask refund").ok
        workspace.disconnect()
        workspace.wait_until(lambda: workspace.connections)
        assert workspace.click(workspace.wait_for(button="Approve"), "Approve", user="UBEN", reply="fine").ok
        assert workspace.messages()[-1].text == "Approved by <@UBEN>\nfine"
        assert workspace.redeliver(workspace.say("hello", channel="UANA")).ok
        assert workspace.open_home("UANA").ok
        assert workspace.click(workspace.home("UANA"), "Order", user="UANA").ok
        refused = workspace.submit(workspace.modal("UANA"), user="UANA", values={"Name": "Nobody"})
    finally:
        # The SDK takes seconds to close a connection that is quiet.
        handler.client.auto_reconnect_enabled = False
        workspace.disconnect(warn=False)
        handler.close()
    assert [each.text for each in workspace.messages("UANA")] == ["hello", "Heard hello", "Heard hello"]
    assert refused.errors == {"Name": "No such customer"}
    assert [call.method for call in workspace.calls].count("apps.connections.open") == 2


def test_a_link_says_hello_and_opens_only_once(workspace, slack):
    url = link_url(workspace, slack)
    with connect(url, proxy=None) as link:
        assert '"hello"' in link.recv()
        with pytest.raises(InvalidStatus):
            connect(url, proxy=None)
        workspace.wait_until(lambda: workspace.connections)
        workspace.disconnect(warn=False)
        with pytest.raises(ConnectionClosed):
            link.recv()


def test_an_envelope_that_is_never_acknowledged_is_not_ok(workspace, slack, monkeypatch):
    monkeypatch.setattr(transports, "ACK_DEADLINE", 0.05)
    assert workspace.command("/echo").text == "No app is connected."
    with connect(link_url(workspace, slack), proxy=None):
        workspace.wait_until(lambda: workspace.connections)
        ack = workspace.command("/echo")
    assert (ack.ok, ack.status, ack.text) == (False, None, "The app did not answer within 3 seconds.")


def test_a_late_http_reply_is_not_ok_and_is_not_shown(workspace, app, monkeypatch):
    monkeypatch.setattr(transports, "ACK_DEADLINE", 0.05)
    release = threading.Event()
    app.command("/slow")(lambda ack: release.wait() and ack("late"))
    ack = workspace.command("/slow")
    release.set()
    assert (ack.ok, ack.status, workspace.messages()) == (False, None, [])


def test_an_app_with_another_signing_secret_refuses_the_request(workspace, slack):
    with over_http(App(client=slack, signing_secret="another")) as url:
        ack = workspace.command("/echo", via=url)
    assert (ack.ok, ack.status) == (False, 401)


def test_a_dead_app_gives_a_failed_ack_and_can_come_back_elsewhere(workspace):
    with over_http(tiny_app(workspace)) as url:
        workspace.connect(url)
    assert "could not be reached" in workspace.command("/echo").text
    with over_http(tiny_app(workspace)) as url:
        workspace.connect(url)
        assert workspace.command("/echo").ok


def test_replicas_take_turns_unless_one_is_picked(workspace):
    first, second = tiny_app(workspace), tiny_app(workspace)
    with over_http(first) as one, over_http(second) as two:
        workspace.connect(one, two)
        for via in (None, None, two, two):
            workspace.command("/echo", via=via)
    assert (len(first.received), len(second.received)) == (1, 3)
