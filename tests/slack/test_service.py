import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from slack_sdk.socket_mode.builtin.connection import Connection

from bot import Context, Request, ToolResult, tool
from bot.config import Environment
from bot.errors import SaysoError
from bot.sandbox.workspace import Workspace
from bot.testing import Call
from bot.web.server import Server
from tests.support.model_server import ModelServer
from tests.support.sayso import config


@pytest.mark.parametrize("transport", ["http", "socket"])
def test_a_reply_on_a_card_resumes_the_tool_after_exactly_two_model_calls(sayso, transport):
    answers = []

    @tool(read_only=True)
    def ask(ctx: Context) -> str | ToolResult:
        """Ask a person."""
        if ctx.answer is None:
            return ToolResult.pending(Request(id="r1", kind="input", prompt="Which value?"))
        answers.append((ctx.answer.id, ctx.answer.data["output"], ctx.requester))
        return "got " + ctx.answer.data["output"]

    with ModelServer([Call("ask"), "It {results}"]) as server:
        slack = sayso(model=server.model("openai"), tools=[ask], transport=transport)
        assert "starts a run" in slack.command("/agent help").text
        assert slack.command("/agent go").ok
        card = slack.wait_for("Which value?", button="Send")
        assert slack.click(card, "Send", user="UANA", reply="42").ok
        slack.wait_for("It got 42", thread=card)
    assert answers == [("r1", "42", "UANA")]
    assert (len(server.requests), server.rejections) == (2, [])


@pytest.mark.parametrize("interruption", ["refresh", "close", "restart"])
def test_socket_mode_carries_on_over_a_new_connection(shop, ledger, interruption, monkeypatch):
    monkeypatch.setattr("bot.slack.listeners.socket_mode._PING_SECONDS", 0.5)
    slack = shop(transport="socket")
    slack.command("/agent refund")
    card = slack.wait_for(button="Approve")
    if interruption == "restart":
        slack.restart()
    else:
        slack.disconnect(warn=interruption == "refresh")
    assert slack.click(card, "Approve", user="UBEN").ok
    slack.wait_for("Result: refunded 20")
    assert ledger == [20]


@pytest.fixture
def workspace():
    with Workspace() as workspace:
        yield workspace


@pytest.fixture
def settings(workspace, database_url):
    return Environment.of({**workspace.environment("socket"), "DATABASE_URL": database_url}, Path.cwd())


def test_stopping_does_not_wait_for_a_read_to_time_out(workspace, settings, monkeypatch):
    # With reads that never time out and no pings of the SDK's own, a stop that waited for one would hang.
    def patient(**options):
        return Connection(**options, receive_timeout=3600)

    monkeypatch.setattr("slack_sdk.socket_mode.builtin.client.Connection", patient)
    monkeypatch.setattr(Connection, "check_state", lambda self: None)
    with Server(config(), settings):
        assert workspace.command("/agent help").ok
    workspace.wait_until(lambda: not workspace.connections)


def test_a_command_in_flight_is_acknowledged_before_the_connection_closes(workspace, settings):
    with ThreadPoolExecutor(1) as pool, Server(config(), settings), workspace.hold("users.info") as hold:
        ack = pool.submit(workspace.command, "/agent go")
        workspace.wait_until(lambda: hold.hits)
    assert ack.result().ok


def test_a_normal_start_logs_no_warning_and_sends_no_loopback_traffic_to_a_proxy(
    workspace, settings, monkeypatch, caplog
):
    monkeypatch.setenv("SLACK_BOT_TOKEN", settings.slack_bot_token)
    with Workspace() as not_a_proxy:
        monkeypatch.setenv("HTTPS_PROXY", not_a_proxy.url)
        with Server(config(), settings):
            assert workspace.command("/agent help").ok
    assert [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING] == []


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"slack_bot_token": None}, "SLACK_BOT_TOKEN is not set"),
        ({"slack_app_token": None}, "Set SLACK_APP_TOKEN .* or SLACK_SIGNING_SECRET"),
        ({"slack_bot_token": "xoxb-wrong"}, r"refused SLACK_BOT_TOKEN \(invalid_auth\)"),
        ({"slack_app_token": "xapp-wrong"}, r"refused SLACK_APP_TOKEN \(invalid_auth\)"),
    ],
)
def test_missing_or_wrong_credentials_are_named(settings, change, advice):
    with pytest.raises(SaysoError, match=advice) as raised, Server(config(), replace(settings, **change)):
        pass
    assert "-wrong" not in str(raised.value)


def test_an_unreachable_slack_is_named(workspace, settings):
    workspace.fail("auth.test", drop="before")
    with pytest.raises(SaysoError, match="Cannot reach Slack"), Server(config(), settings):
        pass


def test_a_websocket_that_does_not_open_stops_the_start(workspace, settings, monkeypatch):
    monkeypatch.setattr("bot.sandbox.transports.SocketMode.ticket", lambda self: "never-issued")
    with pytest.raises(SaysoError, match="Cannot open a Socket Mode connection"), Server(config(), settings):
        pass


def test_a_token_for_a_whole_organisation_is_refused_at_start(tmp_path):
    with Workspace() as slack:
        variables = slack.environment() | {"SLACK_BOT_TOKEN": slack.org_wide_token()}
        server = Server(config(), Environment.of(variables, tmp_path))
        with pytest.raises(SaysoError, match="Install the app in one workspace"), server:
            pass


@pytest.mark.parametrize("transport", ["http", "socket"])
def test_jobs_give_way_to_a_listener_except_while_it_waits_for_slack(sayso, transport, monkeypatch):
    at_work = []

    def on_command(slack, workspace, body):
        def count(*_):
            at_work.append(slack.engine.database.precedence._listeners)

        slack.api._http.event_hooks["request"] = [lambda sent: sent.url.path.endswith("auth.test") and count()]
        count()
        slack.api.call(workspace, "auth.test")
        count()

    monkeypatch.setattr("bot.slack.listeners.commands.on_command", on_command)
    assert sayso("Done.", transport=transport).command("/agent go").ok
    assert at_work == [1, 0, 1]
