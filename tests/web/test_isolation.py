"""No one run, tool or preview takes every slot, a replica leaves what it cannot do, and `/readyz` tells the truth."""

import threading
from datetime import timedelta

import pytest

from bot import Agent, tool
from bot.testing import Call, ScriptedModel
from tests.support import postgres
from tests.support.sayso import config
from tests.support.served import Refunds, get, open_cards, outside_agent, scrape, serving, workspace

ALLOW_HANGING = [{"tool": "hang", "action": "allow"}, {"tool": "task", "action": "allow"}]


class Hanging:
    """Code that notes each start, and returns only once `release` is set."""

    def __init__(self):
        self.started, self.release = [], threading.Event()

    def __call__(self, note):
        self.started.append(note)
        self.release.wait(60)
        return "released"


@pytest.fixture
def hanging():
    hanging = Hanging()
    yield hanging
    hanging.release.set()


@pytest.fixture
def hang(hanging):
    @tool
    def hang(run: str, number: int) -> str:
        return hanging(run)

    return hang


def by_task(**replies):
    """A model that gives the reply that the task names, and then finishes."""
    return ScriptedModel(lambda task, results: f"Finished {task}" if results else replies[task])


def eight(name, run):
    return [Call(name, run=run, number=number) for number in range(8)]


def why_not_ready(server):
    return get(f"{server.url}/readyz").json().get("why", "")


def slots(server, kind):
    """How many jobs of a kind hold a slot, and how many wait for their share."""
    metrics = scrape(server)
    return metrics[f"sayso_busy_slots {kind}"], metrics[f"sayso_over_share {kind}"]


@pytest.mark.both_databases
def test_a_run_and_a_tool_keep_to_their_shares_even_once_cancelled(database_url, hang, hanging, monkeypatch):
    monkeypatch.setattr("bot.agent.steps.WAIT_FOR_SHARE", timedelta(hours=1))  # So only a wake-up brings one back.
    refunds = Refunds()
    model = by_task(pay=Call("refund", amount=1), **{run: eight("hang", run) for run in "abc"})
    app = config(model=model, tools=[hang, *refunds.tools], rules=ALLOW_HANGING)
    with workspace() as slack, serving(slack, database_url, app, concurrency=8) as server:
        for run, expected in [("a", (2, 6)), ("b", (4, 12)), ("c", (4, 20))]:
            slack.command(f"/agent {run}")
            slack.wait_until(lambda expected=expected: slots(server, "call") == expected)
        slack.click(slack.wait_for(button="Cancel"), "Cancel", user="UANA")
        slack.command("/agent pay")
        slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN")
        slack.wait_for("Finished pay")
        assert sorted(hanging.started) == ["a", "a", "b", "b"]

        hanging.release.set()
        slack.wait_until(lambda: sum("Finished" in message.text for message in slack.messages()) == 3)


def test_cards_and_verdicts_need_no_slot_of_the_tools_and_long_calls_are_reported(
    database_url, hang, hanging, monkeypatch, caplog
):
    @tool(preview=lambda: "3 rows")
    def purge(): ...

    model = by_task(a=eight("hang", "a"), purge=Call("purge"))
    app = config(model=model, tools=[hang, purge], rules=ALLOW_HANGING)
    with workspace() as slack, serving(slack, database_url, app, concurrency=1) as server:
        slack.command("/agent a")
        slack.wait_until(lambda: hanging.started)
        slack.command("/agent purge")
        assert "3 rows" in slack.wait_for(button="Approve").text

        with outside_agent(server) as http:
            call = http.post("/v1/calls", json={"tool": "rm", "args": {}}).json()
            slack.click(open_cards(slack, 2)[1], "Approve", user="UBEN")
            assert http.get(f"/v1/calls/{call['id']}?wait=20").json()["answer"]["ok"]

        assert why_not_ready(server) == ""
        before = scrape(server).get("sayso_long_calls_total hang", 0)
        monkeypatch.setattr("bot.web.watch.LONG_SECONDS", 0)
        slack.wait_until(lambda: scrape(server).get("sayso_long_calls_total hang") == before + 1)
        assert sum("call.long" in line and "'hang'" in line for line in caplog.messages) == 1
        assert "Long calls hold every slot" in why_not_ready(server)
        hanging.release.set()
        slack.wait_until(lambda: not why_not_ready(server))


def test_one_runs_previews_and_sub_agents_leave_slots_for_other_runs(database_url, hanging):
    @tool(preview=lambda run: hanging(run) if run == "slow" else "3 rows")
    def purge(run: str, number: int): ...

    model = by_task(
        slow=eight("purge", "slow"),
        fan=[Call("task", agent="child", prompt=f"part {number}") for number in range(8)],
        quick=Call("purge", run="quick", number=0),
    )
    parent = Agent(name="support", model=model, tools=[purge], subagents=["child"])
    child = Agent(name="child", model=ScriptedModel(lambda task, results: hanging("child")))
    app = config(agents=[parent, child], rules=ALLOW_HANGING)
    with workspace() as slack, serving(slack, database_url, app, concurrency=4) as server:
        slack.command("/agent support slow")
        slack.command("/agent support fan")
        slack.wait_until(lambda: slots(server, "preview") == slots(server, "turn") == (1, 7))
        slack.command("/agent support quick")
        assert "3 rows" in slack.wait_for(button="Approve").text
        assert sorted(hanging.started) == ["child", "slow"]
        hanging.release.set()
        slack.wait_for("Finished fan")


def test_an_old_replica_leaves_turns_and_calls_to_one_that_has_the_tool(postgres_url, monkeypatch):
    refunds = Refunds()
    script = Call("refund", amount=5), "Finished: {results}"
    with workspace() as slack, serving(slack, postgres_url, config(*script)) as old:
        taken_by_old = record_finished_jobs(old, monkeypatch)
        with serving(slack, postgres_url, config(*script, tools=refunds.tools)) as new:

            def old_replica_first(kind, act):
                """The new replica takes nothing until the old one has had a job of this kind."""
                with monkeypatch.context() as patch:
                    patch.setattr(new.database.queue, "take", lambda *_: [])
                    taken_by_old.clear()
                    act()
                    slack.wait_until(lambda: kind in taken_by_old)

            old_replica_first("turn", lambda: slack.command("/agent first"))
            card = slack.wait_for(button="Approve")
            old_replica_first("call", lambda: slack.click(card, "Approve", user="UBEN"))
            slack.wait_for("Finished: paid 5")
            slack.command("/agent second")
            card = open_cards(slack, 1)[0]

        slack.connect(f"{old.url}/slack/events")
        slack.click(card, "Approve", user="UBEN")
        slack.wait_for("Finished: Not run: the tool refund is no longer available.")
    assert refunds.paid == [5]


def record_finished_jobs(server, monkeypatch):
    kinds, finish = [], server.database.queue.finish

    def noting(tx, taken, *outcome):
        kinds.append(taken.job.kind)
        finish(tx, taken, *outcome)

    monkeypatch.setattr(server.database.queue, "finish", noting)
    return kinds


@pytest.fixture
def postgres_url(postgres_server, postgres_template):
    with postgres.new_database(postgres_server, postgres_template) as url:
        yield url


def test_a_queue_that_has_lost_a_function_is_not_ready_until_it_is_back(postgres_url, monkeypatch):
    monkeypatch.setattr("storage.jobs.workers.FAULT_SECONDS", 0.5)
    with workspace() as slack, serving(slack, postgres_url, config()) as server:
        for function, why in [
            ("procrastinate_fetch_job_v2", "No job can be fetched"),
            ("procrastinate_defer_jobs_v1", "refuses Sayso's statements"),
        ]:
            postgres.execute(postgres_url, f"ALTER FUNCTION {function} RENAME TO gone")
            slack.wait_until(lambda why=why: why in why_not_ready(server))
            postgres.execute(postgres_url, f"ALTER FUNCTION gone RENAME TO {function}")
            slack.wait_until(lambda: not why_not_ready(server))


def test_a_dead_socket_mode_link_is_not_ready(sayso, monkeypatch):
    monkeypatch.setattr("bot.slack.listeners.socket_mode._PING_SECONDS", 0.3)
    slack = sayso(transport="socket")
    assert why_not_ready(slack._sayso) == ""
    with slack.hold("apps.connections.open"):
        slack.disconnect(warn=False)
        slack.wait_until(lambda: "Socket Mode" in why_not_ready(slack._sayso))
    slack.wait_until(lambda: not why_not_ready(slack._sayso))
