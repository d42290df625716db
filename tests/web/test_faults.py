"""A running server whose database fails, whose jobs fail, whose model is slow, or which is told to stop."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta

import pytest
from sqlalchemy import make_url, text

from bot import Context, Request, ToolResult, tool
from bot.agent import jobs
from bot.testing import Call, ScriptedModel
from storage.jobs import MOST_FAILURES
from storage.tables import runs
from tests.support import postgres
from tests.support.sayso import closed, config, hurry, told
from tests.support.served import Refunds, get, open_cards, scrape, serving, workspace

LONG = "x" * 20_000  # More than the room that is left in a full file's pages.


def pragma(server, setting):
    server.database.retry_transaction(lambda tx: tx.execute(text(f"PRAGMA {setting}")).all(), seconds=30)


@contextmanager
def locked(server, url, request):
    pragma(server, "busy_timeout = 10")  # To be quick.
    with closing(sqlite3.connect(make_url(url).database, isolation_level=None, timeout=30)) as other:
        other.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def full(server, url, request):
    pragma(server, "max_page_count = 1")  # It is never set below the present size.
    yield
    pragma(server, "max_page_count = 1000000")


@contextmanager
def down(server, url, request):
    admin, name = request.getfixturevalue("postgres_server"), make_url(url).database
    postgres.execute(admin, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    postgres.execute(admin, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
    yield
    postgres.execute(admin, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@pytest.fixture
def url(outage, request, tmp_path):
    if outage is down:
        with postgres.new_database(*map(request.getfixturevalue, ["postgres_server", "postgres_template"])) as url:
            yield url
    else:
        yield f"sqlite:///{shutil.copy(request.getfixturevalue('sqlite_template'), tmp_path)}"


@pytest.mark.parametrize("outage", [locked, full, down])
def test_an_outage_acknowledges_nothing_loses_no_result_and_needs_no_restart(outage, url, request, caplog):
    paid, release = [], threading.Event()

    @tool
    def refund(amount: int) -> str:
        """Pay money back."""
        paid.append(amount)
        release.wait(60)
        return f"paid {amount} {LONG}"

    def script(task, results):
        return f"Finished: {results[0][:6]}" if results else Call("refund", amount=int(task))

    app = config(model=ScriptedModel(script), tools=[refund])
    with workspace() as slack, serving(slack, url, app) as server:
        slack.command("/agent 1")
        running = slack.wait_for(button="Approve")
        slack.command("/agent 2")
        parked = open_cards(slack, 2)[1]
        slack.click(running, "Approve", user="UBEN")
        slack.wait_until(lambda: paid and scrape(server).get("sayso_unsent_messages") == 0)

        with outage(server, url, request):
            assert slack.click(parked, "Approve", user="UBEN", reply=LONG).status == 503
            told(slack, "UBEN", "database")
            assert "database" in slack.command(f"/agent 3 {LONG}").text
            assert get(f"{server.url}/healthz").status_code == 200
            assert get(f"{server.url}/readyz").status_code == (200 if outage is full else 503)
            assert scrape(server)["sayso_database_up"] == (outage is not down)
            caplog.clear()
            release.set()
            slack.wait_until(lambda: any("database.waiting" in line and "'call'" in line for line in caplog.messages))

        slack.wait_for("Finished: paid 1")
        assert (paid, "Approve" in slack.latest(parked).buttons) == ([1], True)
        assert get(f"{server.url}/readyz").status_code == 200
        assert slack.click(parked, "Approve", user="UBEN").ok
        slack.wait_for("Finished: paid 2")
        assert paid == [1, 2]
        assert len(server.database.retry_transaction(lambda tx: runs.newest(tx, 9, None), seconds=30)) == 2


@pytest.mark.both_databases
def test_a_job_that_keeps_failing_ends_its_run_in_view_and_holds_up_no_other(sayso, monkeypatch):
    failures, run_call = [], jobs.run_call

    def failing(engine, key, shares):
        if key in failures or not failures:
            failures.append(key)
            raise KeyError("hush")
        return run_call(engine, key, shares)

    monkeypatch.setattr(jobs, "run_call", failing)
    refunds = Refunds()
    slack = sayso(Call("refund", amount=5), "{results}", tools=refunds.tools, rules=[{"tool": "*", "action": "allow"}])
    slack.command("/agent doomed")
    slack.wait_until(lambda: failures)
    slack.command("/agent fine")
    slack.wait_for("paid 5")

    failure = hurry(slack, "kept failing with KeyError", button="Retry")
    assert "doomed" in closed(slack, slack.messages()[0], "Failed").text
    assert failures[0] in failure.text
    assert "hush" not in failure.text
    assert (len(failures), refunds.paid) == (MOST_FAILURES, [5])


@pytest.mark.both_databases
def test_64_runs_wait_on_the_model_at_once_while_clicks_cards_and_deadlines_go_through(sayso):
    thinking, think = [], threading.Event()

    @tool(read_only=True)
    def ask(ctx: Context) -> str | ToolResult:
        """Ask a person."""
        return "told" if ctx.answer else ToolResult.pending(Request(kind="input", prompt="Which value?"))

    def script(task, results):
        if task == "slow":
            thinking.append(task)
            think.wait(60)
        return "Finished" if results or task == "slow" else [Call("ask"), Call("refund", amount=5)]

    rules = [{"tool": "ask", "action": "ask", "approvers": ["UDEE"]}]
    slack = sayso(model=ScriptedModel(script), tools=[ask, *Refunds().tools], rules=rules)
    try:
        slack.command("/agent quick", channel="CGENERAL")
        asking, expiring = (slack.wait_for(name, button="Approve", channel="CGENERAL") for name in ("ask", "refund"))
        for _ in range(65):
            assert slack.command("/agent slow").ok
        slack.wait_until(lambda: len(thinking) >= 64, timeout=60)

        assert slack.click(asking, "Approve", user="UDEE").ok
        slack.wait_for("Which value?", button="Send")
        slack.advance(timedelta(days=2))
        closed(slack, expiring, "xpired")
        assert len(thinking) == 64
    finally:
        think.set()
    slack.wait_until(lambda: len(thinking) == 65)


def test_a_stopping_server_is_not_ready_saves_clicks_and_starts_no_tool(database_url):
    refunds = Refunds(held=True)
    app = config([Call("refund", amount=1), Call("refund", amount=2)], "{results}", tools=refunds.tools)
    with workspace() as slack, ThreadPoolExecutor() as pool:
        with serving(slack, database_url, app) as server:
            slack.command("/agent go")
            cards = open_cards(slack, 2)
            slack.click(cards[0], "Approve", user="UBEN")
            slack.wait_until(lambda: refunds.paid)

            def meanwhile():
                try:
                    slack.wait_until(lambda: get(f"{server.url}/readyz").status_code == 503)
                    return slack.click(cards[1], "Approve", user="UBEN").ok
                finally:
                    refunds.release.set()

            saved = pool.submit(meanwhile)
        assert (saved.result(), refunds.paid) == (True, [1])
        with serving(slack, database_url, app):
            slack.wait_for("paid 2")
    assert refunds.paid == [1, 2]
    assert not any("Run again" in message.buttons for message in slack.messages())


@pytest.mark.both_databases
def test_a_tool_that_outlasts_the_grace_goes_to_a_person(database_url):
    refunds = Refunds(held=True)
    app = config(Call("refund", amount=1), "{results}", tools=refunds.tools, rules=[{"tool": "*", "action": "allow"}])
    with workspace() as slack:
        with serving(slack, database_url, app, shutdown_grace=timedelta(milliseconds=10)):
            slack.command("/agent go")
            slack.wait_until(lambda: refunds.paid)
        with serving(slack, database_url, app):
            slack.wait_for(button="Run again")
    refunds.release.set()
    assert refunds.paid == [1]


@pytest.mark.both_databases
def test_nul_and_lone_surrogates_wedge_no_run(sayso):
    odd, seen = "a\0b\ud83dc", []

    @tool
    def echo(text: str, ctx: Context) -> str | ToolResult:
        """Ask, and repeat the reply."""
        if ctx.answer is None:
            return ToolResult.pending(Request(id=odd, kind=odd, prompt=f"Which {odd}?", data={odd: odd}))
        return ctx.answer.data["output"]

    @tool(read_only=True)
    def crash() -> str:
        """Fail."""
        raise ValueError(odd)

    def script(task, results):
        seen[:] = [task, *results]
        if results:
            raise RuntimeError(odd)
        return [Call("echo", text=odd), Call("crash"), Call(odd)]

    slack = sayso(model=ScriptedModel(script), tools=[echo, crash], transport="socket")
    assert slack.command(f"/agent {odd}").ok
    assert slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN", reply=odd).ok
    assert slack.click(slack.wait_for(button="Send"), "Send", user="UANA", reply=odd).ok
    slack.wait_for("RuntimeError", button="Retry")
    task, echoed, crashed, unknown = seen
    assert task == odd
    assert echoed == f"a\0b\\ud83dc\n\nApproved by UBEN, who added: {odd}"  # A tool's output has surrogates spelt out.
    assert "ValueError" in crashed
    assert "Unknown tool" in unknown
