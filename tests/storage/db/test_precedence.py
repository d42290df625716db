import threading
from contextlib import ExitStack, closing
from queue import SimpleQueue
from types import SimpleNamespace

import httpx
import pytest

from bot.slack.api import SlackApi
from storage.db import precedence
from storage.db.database import utc_now
from storage.jobs import Handler
from tests.storage.test_jobs import enqueue, working


@pytest.fixture
def endless_waits(monkeypatch):
    for name in ("_BUSY_SECONDS", "_FOR_LISTENERS_SECONDS", "_FOR_A_JOB_SECONDS"):
        monkeypatch.setattr(precedence, name, 600)


def a_job_gets_its_turn(order, within=30):
    passed = threading.Event()

    def job():
        order.works_on_jobs()
        with order.transaction():
            passed.set()

    threading.Thread(target=job, daemon=True).start()
    return passed.wait(within)


def test_a_running_job_starts_no_transaction_until_the_listener_is_done(database, endless_waits):
    started, go, committed = threading.Event(), threading.Event(), threading.Event()

    def job(key):
        started.set()
        go.wait(30)
        database.ping()
        committed.set()

    enqueue(database, "a")
    with working(database, turn=Handler(job, 1)):
        assert started.wait(30)
        with database.precedence.listening():
            go.set()
            database.ping()
            assert not committed.wait(0.1)
        assert committed.wait(30)


def test_a_listener_that_never_ends_stops_no_job(database):
    done = SimpleQueue()
    with database.precedence.listening(), working(database, turn=Handler(lambda key: done.put(key), 1)):
        enqueue(database, "a", "b")
        assert {done.get(timeout=30), done.get(timeout=30)} == {"a", "b"}


def test_a_listener_that_has_had_its_time_holds_up_no_job(monkeypatch, endless_waits):
    now = [0]
    monkeypatch.setattr(precedence, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(precedence, "_BUSY_SECONDS", 6000)
    order = precedence.Precedence()
    with order.listening():
        now[0] = 600
        assert a_job_gets_its_turn(order)


def test_a_listener_that_waits_for_slack_holds_up_no_job(endless_waits):
    order = precedence.Precedence()
    slack = SlackApi("http://127.0.0.1/", lambda _: "", utc_now)
    slack.close()
    answer = httpx.MockTransport(lambda _: httpx.Response(200, json={"ok": True, "turn": a_job_gets_its_turn(order)}))
    slack._http = httpx.Client(base_url="http://127.0.0.1/", transport=answer)
    with closing(slack), order.listening():
        assert slack.call("T1", "users.info", user="U1")["turn"]
        assert not a_job_gets_its_turn(order, within=0.1)


@pytest.mark.parametrize("after_a_listener", [False, True])
def test_one_jobs_slow_transaction_stops_no_other(monkeypatch, after_a_listener):
    monkeypatch.setattr(precedence, "_BUSY_SECONDS", 600)
    if not after_a_listener:
        monkeypatch.setattr(precedence, "_FOR_A_JOB_SECONDS", 600)  # Then it does not wait at all.
    order, passed = precedence.Precedence(), threading.Event()
    if after_a_listener:
        with order.listening():
            pass

    def two_at_once():
        order.works_on_jobs()
        with ExitStack() as stack:
            stack.enter_context(order.transaction())
            stack.enter_context(order.transaction())
            passed.set()

    threading.Thread(target=two_at_once, daemon=True).start()
    assert passed.wait(30)
