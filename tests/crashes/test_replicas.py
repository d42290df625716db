"""Two replicas on one PostgreSQL database. `make chaos` does the same with real processes, and kills them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

import httpx
import psycopg
import pytest

from bot import tool
from bot.config import Environment
from bot.sandbox.harness import SCOPES
from bot.sandbox.workspace import Workspace
from bot.testing import Call, ScriptedModel
from bot.web.server import Server
from storage.audit.read import read_events
from storage.db.database import Database, utc_now
from tests.support import postgres
from tests.support.sayso import config

PATIENCE = 60
RACES = 6
TEN_MINUTES = timedelta(minutes=10)


@pytest.fixture
def url(postgres_server, postgres_template):
    with postgres.new_database(postgres_server, postgres_template) as url:
        yield url


@pytest.fixture
def slack():
    with Workspace(scopes=SCOPES) as slack:
        yield slack


def replica(slack, url, settings, clock=utc_now):
    return Server(settings, Environment.of(slack.environment() | {"DATABASE_URL": url}, Path.cwd()), clock=clock)


def events(server):
    return f"{server.url}/slack/events"


def test_two_approves_and_a_decline_at_once_on_two_replicas_have_one_outcome(slack, url):
    paid, resumed = [], []

    @tool
    def refund(order: str) -> str:
        """Pay money back."""
        paid.append(order)
        return "paid"

    def script(task, results):
        if not results:
            return Call("refund", order=task)
        resumed.append(task)
        return f"Finished: {results[0]}"

    clicks = [("UBEN", "Approve"), ("UCHO", "Approve"), ("UDEE", "Decline")]
    together = threading.Barrier(len(clicks))

    def click(card, user, button, server):
        """The status of each try. On a busy machine one may be too slow, and the person clicks again."""
        together.wait(PATIENCE)
        tries = []
        while len(tries) < 10 and set(tries) <= {None, 503}:
            tries.append(slack.click(card, button, user=user, via=events(server)).status)
        return tries

    def whispers(card):
        return {each.only_for: each.text for each in slack.messages(thread=card) if "already settled" in each.text}

    slack.invite("CSUPPORT", "UCHO")
    settings = config(model=ScriptedModel(script), tools=[refund], approvers=[user for user, _ in clicks])
    orders, approved = [f"order{n}" for n in range(RACES)], []
    with replica(slack, url, settings) as one, replica(slack, url, settings) as two, ThreadPoolExecutor(3) as pool:
        for n, order in enumerate(orders):
            slack.command(f"/agent {order}", via=events(one))
            card = slack.wait_for(order, button="Approve", timeout=PATIENCE)
            # Each of the three has its turn at being alone on a replica.
            sent = [pool.submit(click, card, *each, two if i == n % 3 else one) for i, each in enumerate(clicks)]
            tries = {user: each.result() for (user, _), each in zip(clicks, sent, strict=True)}
            assert [statuses[-1] for statuses in tries.values()] == [200] * 3

            result = slack.wait_for("Finished", thread=card, timeout=PATIENCE).text
            slack.wait_until(lambda card=card: not slack.latest(card).buttons, timeout=PATIENCE)
            verdict = slack.latest(card).text.splitlines()[0]
            [(winner, button)] = [each for each in clicks if each[0] in verdict]
            assert verdict.startswith(button)
            assert result.startswith("Finished: paid" if button == "Approve" else "Finished: declined/expired")
            approved += [order] * (button == "Approve")
            slack.wait_until(
                lambda card=card, won=winner: {*whispers(card), won} == set(dict(clicks)), timeout=PATIENCE
            )
            assert winner not in whispers(card) or len(tries[winner]) > 1
            assert all(verdict in text for text in whispers(card).values())
    assert (paid, resumed) == (approved, orders)


def test_a_slow_tool_and_a_slow_model_stay_with_their_replica_for_ten_minutes_and_while_it_drains(slack, url):
    started, release, ahead = [], threading.Event(), timedelta(0)

    def slowly(what):
        started.append(what)
        assert release.wait(PATIENCE)
        return f"slow {what}"

    @tool
    def export() -> str:
        """Take a long time."""
        return slowly("tool")

    def script(task, results):
        if task == "export" and not results:
            return Call("export")
        return f"Finished: {slowly('model') if task == 'think' else results[0] if results else task}"

    def clock():
        return utc_now() + ahead

    def look_from_a_new_replica(task):
        """It sweeps before it takes its first job, so it has judged the other by the time that this run ends."""
        with replica(slack, url, settings, clock) as other:
            other.database.clock_moved(TEN_MINUTES)
            slack.command(f"/agent {task}", via=events(other))
            slack.wait_for(f"Finished: {task}", timeout=PATIENCE)
        assert postgres.execute(url, "SELECT id FROM procrastinate_jobs WHERE attempts > 0") == []
        assert sorted(started) == ["model", "tool"]

    def pass_ten_minutes():
        """PostgreSQL's clock cannot be moved, so the heartbeat is put back instead. Only a new beat brings it up."""
        nonlocal ahead
        ahead += TEN_MINUTES
        postgres.execute(url, "UPDATE procrastinate_workers SET last_heartbeat = now() - %s", [TEN_MINUTES])
        fresh = "SELECT id FROM procrastinate_workers WHERE last_heartbeat > now() - interval '1 minute'"
        slack.wait_until(lambda: postgres.execute(url, fresh), timeout=PATIENCE)

    settings = config(model=ScriptedModel(script), tools=[export], rules=[{"tool": "export", "action": "allow"}])
    with ExitStack() as running, ThreadPoolExecutor(1) as pool:
        slow = running.enter_context(replica(slack, url, settings, clock))
        try:
            for task in ("export", "think"):
                slack.command(f"/agent {task}", via=events(slow))
            slack.wait_until(lambda: len(started) == 2, timeout=PATIENCE)
            pass_ten_minutes()
            look_from_a_new_replica("first look")

            draining = pool.submit(running.close)
            slack.wait_until(lambda: httpx.get(f"{slow.url}/readyz", trust_env=False).status_code == 503)
            pass_ten_minutes()
            look_from_a_new_replica("second look")
            assert not draining.done()
        finally:
            release.set()

    with replica(slack, url, settings, clock):
        slack.wait_for("Finished: slow tool", timeout=PATIENCE)
        slack.wait_for("Finished: slow model", timeout=PATIENCE)
    assert started.count("tool") == 1
    assert not [message for message in slack.messages() if "Outcome unknown" in message.text]


def test_no_write_uses_a_pipeline_in_which_a_frozen_replica_would_keep_its_locks(url, monkeypatch):
    monkeypatch.setattr(psycopg.Cursor, "executemany", lambda *_, **__: pytest.fail("executemany opens a pipeline"))
    with closing(Database(url)) as database:
        with database.transaction() as tx:
            tx.audit("T1", "first")
            tx.audit("T1", "second")
        with database.transaction(write=False) as tx:
            assert [event["event"] for event in read_events(tx, "T1")] == ["first", "second"]
