"""Clients of the HTTP port cannot shut Slack out. The process is told that it may open only 64 files."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from bot.testing import Call
from bot.web.api.operations import Status
from tests.support import postgres
from tests.support.sayso import config
from tests.support.served import Refunds, get, serving, workspace

HALF_SENT = [
    b"",
    b"POST /slack/events HTTP/1.1\r\nHost:",
    b"POST /slack/events HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{",
]


@pytest.fixture
def connect(monkeypatch):
    """Opens a connection to a URL of the test's own server, and sends it some bytes."""
    monkeypatch.setattr("bot.web.connections._MOST_FILES", 64)
    with ExitStack() as stack:

        def connect(url, sent):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=15))
            connection.sendall(sent)
            return connection

        yield connect


def is_dropped(connection):
    try:
        return connection.recv(1) == b""
    except ConnectionResetError:
        return True


def test_idle_connections_and_long_polls_leave_room_for_a_click(api, connect):
    served = api()
    call = served.post("/v1/calls", {"tool": "rm", "args": {}}).json()
    card = served.slack.wait_for(button="Approve")
    poll = f"GET /v1/calls/{call['id']}?wait=60 HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {served.key}\r\n\r\n"

    def poll_until_refused():
        held.append(connect(served.url, poll.encode()))
        return served.get(f"/v1/calls/{call['id']}?wait=0.001").headers.get("Retry-After")

    held = []
    served.slack.wait_until(poll_until_refused)
    assert len(held) >= 15  # One key's part of the 20 long polls.
    idle = [connect(served.url, HALF_SENT[number % 3]) for number in range(60)]
    assert all(map(is_dropped, idle[:28]))  # There is room for 32 connections.

    other_key = served.new_key("other")
    other = served.post("/v1/calls?wait=0.001", {"tool": "ls", "args": {}}, key=other_key)
    assert (other.status_code, other.headers.get("Retry-After")) == (200, None)
    assert get(f"{served.url}/readyz").status_code == 200
    assert served.slack.click(card, "Approve", user="UBEN").ok
    assert held[0].recv(1000).startswith(b"HTTP/1.1 200")


def test_a_request_has_a_deadline_to_arrive_and_a_long_poll_outlasts_it(api, connect, monkeypatch):
    served = api()
    call = served.post("/v1/calls", {"tool": "rm", "args": {}}).json()
    monkeypatch.setattr("bot.web.connections.READ_SECONDS", 0.1)
    assert all(map(is_dropped, [connect(served.url, sent) for sent in HALF_SENT]))
    assert served.get(f"/v1/calls/{call['id']}?wait=0.3").json()["state"] == "open"


def test_a_click_is_saved_while_jobs_and_api_clients_hold_all_the_connections_they_may(
    postgres_server, postgres_template, connect, monkeypatch
):
    """However far away the database is, this is the worst that they can do."""
    inside, release = [], threading.Event()

    def hold(database):
        with database.transaction(write=False):
            inside.append(1)
            release.wait(60)

    def job(database):
        database.keep_to("jobs")
        hold(database)

    refunds = Refunds()
    app = config(Call("refund", amount=5), "{results}", tools=refunds.tools)
    with (
        postgres.new_database(postgres_server, postgres_template) as url,
        workspace() as slack,
        serving(slack, url, app) as server,
        ThreadPoolExecutor(20) as jobs,
    ):
        slack.command("/agent go")
        card = slack.wait_for(button="Approve")
        monkeypatch.setattr("bot.web.api.operations.Operations.identify", lambda *_: hold(server.database))
        monkeypatch.setattr("bot.web.api.operations.Operations.look", lambda *_: Status({}, final=True))
        try:
            for _ in range(24):
                connect(server.url, b"GET /v1/calls/x HTTP/1.1\r\nHost: x\r\n\r\n")
            for _ in range(20):
                jobs.submit(job, server.database)
            slack.wait_until(lambda: len(inside) >= 7 and get(f"{server.url}/readyz").status_code == 200)
            assert slack.click(card, "Approve", user="UBEN").ok
            turned_away = get(f"{server.url}/v1/calls/x")
            assert (len(inside), turned_away.status_code, turned_away.headers["Retry-After"]) == (7, 503, "1")
        finally:
            release.set()
        slack.wait_for("paid 5")
