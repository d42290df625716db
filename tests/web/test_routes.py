import json
import logging
import socket
import time
from pathlib import Path
from urllib.parse import urlencode

import httpx
import pytest
from slack_sdk.signature import SignatureVerifier

from bot import tool
from bot.config import Environment
from bot.sandbox.harness import SCOPES
from bot.sandbox.workspace import Workspace
from bot.testing import Call
from bot.web.server import Server
from tests.support.sayso import check_messages, config, told

FORM = "application/x-www-form-urlencoded"
COMMAND = {"team_id": "TSANDBOX", "user_id": "UANA", "channel_id": "CSUPPORT", "command": "/agent", "text": "forged"}


class Served:
    """The app over HTTP, to be sent requests of the test's own making."""

    def __init__(self, slack, client, ran):
        self.slack, self.client, self.ran = slack, client, ran

    def signed(self, body, *, age=0, secret=None):
        stamp = str(int(time.time()) - age)
        verifier = SignatureVerifier(secret or self.slack.environment()["SLACK_SIGNING_SECRET"])
        signature = verifier.generate_signature(timestamp=stamp, body=body)
        return {"x-slack-request-timestamp": stamp, "x-slack-signature": signature}

    def post(self, body, headers=None, kind=FORM):
        headers = self.signed(body) if headers is None else headers
        return self.client.post("/slack/events", content=body, headers={"content-type": kind, **headers})

    def card(self):
        self.slack.command("/agent real")
        return self.slack.wait_for(button="Approve")

    def click(self, card, **changes):
        button = card.blocks[-1]["elements"][0]
        payload = {
            "type": "block_actions",
            "team": {"id": "TSANDBOX"},
            "user": {"id": "UBEN"},
            "container": {"type": "message", "channel_id": card.channel, "message_ts": card.ts},
            "actions": [{"type": "button", "action_id": button["action_id"], "value": button["value"]}],
            "response_url": f"{self.slack.url}/respond/none",
        }
        return urlencode({"payload": json.dumps(payload | changes)})


@pytest.fixture
def served(database_url):
    ran = []

    @tool
    def deploy() -> str:
        """Deploy."""
        ran.append(True)
        return "live"

    with Workspace(scopes=SCOPES) as slack:
        environment = Environment.of({**slack.environment(), "DATABASE_URL": database_url}, Path.cwd())
        with (
            Server(config(Call("deploy"), "Finished", tools=[deploy]), environment) as server,
            httpx.Client(base_url=server.url, trust_env=False, verify=False) as client,
        ):
            slack.connect(f"{server.url}/slack/events")
            yield Served(slack, client, ran)
    check_messages(slack)


def test_only_a_request_signed_just_now_with_the_secret_counts(served):
    card = served.card()
    for body in (urlencode(COMMAND), served.click(card)):
        good = served.signed(body)
        for headers in [
            {},
            {"x-slack-signature": good["x-slack-signature"]},
            served.signed(body, secret="another"),
            served.signed(body + "&x=1"),
            served.signed(body, age=310),
            served.signed(body, age=-310),
            good | {"x-slack-request-timestamp": "soon"},
            good | {"x-slack-request-timestamp": "9" * 400},
            good | {"x-slack-signature": "v0=é".encode()},
        ]:
            assert served.post(body, headers).status_code == 401, headers
    served.slack.click(card, "Decline", user="UBEN")
    served.slack.wait_for("Finished")
    assert served.ran == []
    assert not any("forged" in message.text for message in served.slack.messages())


def test_a_replayed_command_or_click_acts_once(served):
    command = urlencode(COMMAND | {"trigger_id": "1.2.3"})
    headers = served.signed(command)
    assert [served.post(command, headers).status_code for _ in range(2)] == [200, 200]
    click = served.click(served.slack.wait_for(button="Approve"))
    headers = served.signed(click)
    assert [served.post(click, headers).status_code for _ in range(2)] == [200, 200]
    served.slack.wait_for("Finished")
    told(served.slack, "UBEN", "already settled")
    assert sum("forged" in message.text and not message.thread_ts for message in served.slack.messages()) == 1
    assert served.ran == [True]


def test_a_malformed_body_is_refused_without_a_traceback(served, caplog):
    card = served.card()
    forms = ["", "payload=%7B", "payload=%5B%5D", "payload=null", "a=b", "team_id=TSANDBOX&command=/agent&text=go"]
    forms += [served.click(card, **{key: None}) for key in ("container", "user", "actions")]
    for body, kind in [*((form, FORM) for form in forms), *((text, "application/json") for text in ("{", "[1]", "{}"))]:
        assert 400 <= served.post(body, kind=kind).status_code < 500, body
    assert served.post(b"\xff\xfe", {}).status_code == 401
    assert served.post(b"x" * 1_000_001, {}).status_code == 413
    with socket.create_connection((served.client.base_url.host, served.client.base_url.port)) as half:
        half.sendall(b"POST /slack/events HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\nabc")
    served.slack.click(card, "Decline", user="UBEN")
    served.slack.wait_for("Finished")
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []


def test_a_click_that_names_no_request_or_the_wrong_button_changes_nothing(served):
    card = served.card()
    key = card.blocks[-1]["elements"][0]["value"]
    for action, value in [("approve", "nope"), ("approve", "'; --\0"), ("cancel", key), ("again", key)]:
        assert served.post(served.click(card, actions=[{"action_id": action, "value": value}])).status_code == 200
    served.slack.wait_until(lambda: sum("no record" in each.text for each in served.slack.messages()) == 4)
    assert (served.slack.latest(card), served.ran) == (card, [])


def test_another_workspace_can_neither_start_a_run_nor_touch_a_card(served):
    card = served.card()
    assert "not installed" in served.post(urlencode(COMMAND | {"team_id": "TOTHER"})).text
    assert served.post(served.click(card, team={"id": "TOTHER"})).status_code == 403
    assert (served.slack.latest(card), served.ran) == (card, [])


def test_probes_are_answered(served):
    assert served.client.get("/healthz").json() == {"ok": True}
    assert served.post("ssl_check=1&token=x", {}).status_code == 200
    assert served.post("ssl_check=1&token=x").status_code == 200
    challenge = json.dumps({"type": "url_verification", "challenge": "abc"})
    assert served.post(challenge, kind="application/json").json() == {"challenge": "abc"}
    assert served.client.get("/slack/events").status_code == 405


def test_with_socket_mode_alone_nothing_is_taken_over_http(database_url):
    with Workspace() as slack:
        environment = Environment.of({**slack.environment("socket"), "DATABASE_URL": database_url}, Path.cwd())
        with Server(config(), environment) as server:
            assert slack.command("/agent go", via=f"{server.url}/slack/events").status == 401
