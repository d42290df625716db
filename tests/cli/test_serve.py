"""`serve` and `demo`: starting, failing to start, and stopping."""

import json
import signal
import socket

import httpx
import pytest

from bot.sandbox.workspace import Workspace
from tests.support.processes import Process, ServerProcess


@pytest.fixture
def slack():
    with Workspace() as workspace:
        yield workspace


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"SLACK_BOT_TOKEN": ""}, "SLACK_BOT_TOKEN is not set"),
        ({"SLACK_APP_TOKEN": ""}, "Set SLACK_APP_TOKEN"),
        ({"SLACK_BOT_TOKEN": "xoxb-hush"}, "Slack refused SLACK_BOT_TOKEN"),
        ({"SLACK_APP_TOKEN": "xapp-hush"}, "Slack refused SLACK_APP_TOKEN"),
        ({"SLACK_API_URL": "http://127.0.0.1:0/api/"}, "Cannot reach Slack"),
    ],
)
def test_serve_says_which_setting_keeps_it_from_slack(cli, model, slack, changes, said):
    result = cli("serve", "--port", 0, **slack.environment("socket") | changes)
    assert result.code == 1
    assert said in result.err
    assert "hush" not in result.err


@pytest.mark.parametrize(("command", "flag"), [("serve", "--port"), ("serve", "--metrics-port"), ("demo", "--port")])
def test_a_port_that_cannot_be_used_points_to_the_flag(cli, model, slack, command, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli(command, "--port", 0, flag, port, **slack.environment())
    assert result.code == 1
    assert f"port {port}" in result.err
    assert flag in result.err
    assert "65535" in cli(command, flag, 70000).err


def test_serve_is_healthy_logs_json_without_secrets_and_stops_on_ctrl_c(model, slack, tmp_path):
    settings = slack.environment("socket")
    with ServerProcess("serve", "--port", 0, cwd=tmp_path, env=settings) as server:
        assert httpx.get(f"{server.url}/healthz", trust_env=False).status_code == 200
        slack.command("/agent hello")
        slack.wait_for("Done.")
        server.send(signal.SIGINT)
        assert server.wait() == 0
        assert {json.loads(line)["level"] for line in server.output.splitlines()} == {"info"}
        assert '"metrics": null' in server.output
        assert '"event": "run.done"' in server.output
        for secret in (settings["SLACK_BOT_TOKEN"], settings["SLACK_APP_TOKEN"], model.api_key):
            assert secret not in server.output


def test_ctrl_c_ends_a_start_that_is_waiting_for_slack(model, slack, tmp_path):
    with (
        Process("serve", "--port", 0, cwd=tmp_path, env=slack.environment()) as server,
        slack.hold("auth.test") as held,
    ):
        slack.wait_until(lambda: held.hits, timeout=60)
        server.send(signal.SIGINT)
        assert (server.wait(), server.output) == (0, "")


def test_the_demo_works_behind_a_proxy_setting(tmp_path):
    dead = "http://127.0.0.1:0"
    with Process("demo", "--port", 0, cwd=tmp_path, env={"http_proxy": dead, "https_proxy": dead}) as demo:
        demo.wait_for("The sandbox is at")
        assert demo.terminate() == 0
