import threading
from dataclasses import replace
from datetime import timedelta

import pytest

from bot import Agent, Answer, Context, Runtime, SaysoError, tool
from bot.agent import history, inline, jobs
from bot.config import load
from bot.testing import Call, ScriptedModel
from storage.tables import calls, runs
from tests.support.loop import answer, decline
from tests.support.model_server import ModelServer
from tests.support.sayso import closed, config, told


def agent(name, *steps, **fields):
    return Agent(name=name, **{"model": ScriptedModel([*steps, f"{name}: {{results}}"]), **fields})


def task(name, prompt="do it"):
    return Call("task", agent=name, prompt=prompt)


@pytest.mark.both_databases
def test_a_childs_card_names_the_chain_survives_a_restart_and_runs_once_for_somebody_else(sayso):
    dropped = []

    @tool
    def drop_index(name: str, ctx: Context):
        dropped.append((name, ctx.requester))
        return "dropped"

    agents = [
        agent("ops", task("dba"), subagents=["dba"]),
        agent("dba", Call("drop_index", name="i"), tools=[drop_index]),
    ]
    rules = [{"tool": "drop_*", "agent": "dba", "action": "ask", "approvers": ["UANA", "UBEN"]}]
    slack = sayso(agents=agents, rules=rules, approvers=["UDEE"])
    slack.command("/agent tidy up")
    card = slack.wait_for("<@UANA> asked ops, which asked dba", button="Approve")
    slack.wait_for("Waiting for an answer")
    slack.restart()
    slack.click(card, "Approve", user="UANA")
    told(slack, "UANA", "your own request")
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("ops: dba: dropped", thread=card)
    assert dropped == [("i", "UANA")]
    assert slack.command("/agent status").text.count(" · run ") == 1


def test_requests_rise_with_their_path_and_parents_spend_nothing_while_a_grandchild_asks_twice(bench):
    with ModelServer([task("mid", "only this"), "top: {results}"]) as server:
        agents = [
            Agent(name="top", model=server.model(), subagents=["mid"]),
            agent("mid", task("leaf"), subagents=["leaf"], description="In the middle"),
            agent("leaf", Call("ask"), Call("ask"), tools=[bench.ask]),
        ]
        with Runtime(agents, bench.url) as runtime:
            run = runtime.run("top", "go")
        with Runtime(agents, bench.url) as runtime:
            assert (run.status, run.pending[0].data) == ("pending", {"path": ["top", "mid", "leaf"]})
            run = answer(runtime, run, "1")
            assert (run.status, len(server.requests)) == ("pending", 1)
            run = answer(runtime, run, "2")
    assert (run.text, server.rejections) == ("top: mid: leaf: got 1\ngot 2", [])
    assert "mid: In the middle" in str(server.requests[0]["tools"])
    stored = bench.read(runs.newest, 10, None)
    assert sorted((each.agent, each.state, each.task) for each in stored) == [
        ("leaf", "done", "do it"),
        ("mid", "done", "only this"),
        ("top", "done", "go"),
    ]


def test_children_work_side_by_side_and_each_acts_when_it_is_answered(bench):
    together = threading.Barrier(2)

    def script(prompt, results):
        if results:
            return results[0]
        together.wait(10)
        return Call("refund", order=prompt)

    agents = [
        agent("top", [task("child", "A"), task("child", "B")], subagents="child"),
        Agent(name="child", model=ScriptedModel(script), tools=[bench.refund]),
    ]
    with Runtime(agents, bench.url, rules=[]) as runtime:
        run = runtime.run("top", "go")
        second = next(request for request in run.pending if request.data["args"]["order"] == "B")
        run = runtime.resume(run.id, Answer.output(second.id, "approved"))
        assert (run.status, bench.ledger) == ("pending", [("B", 5)])
        assert decline(runtime, run).text.endswith("Declined by a person.\nrefunded B")


def test_a_declined_call_is_not_asked_again_by_way_of_a_new_child(bench):
    agents = [
        agent("top", task("child"), task("child"), subagents=["child"]),
        agent("child", Call("refund", order="A"), tools=[bench.refund]),
    ]
    with Runtime(agents, bench.url, rules=[]) as runtime:
        run = decline(runtime, runtime.run("top", "go"), "no")
    assert (run.status, run.text.count("Reason: no"), bench.ledger) == ("done", 2, [])


def test_a_failed_child_is_an_error_result_that_says_what_it_had_done(bench):
    child = Agent(name="child", model=ScriptedModel([Call("refund", order="A")]), tools=[bench.refund])
    with Runtime([agent("top", task("child"), subagents=["child"]), child], bench.url) as runtime:
        run = runtime.run("top", "go")
    assert run.status == "done"
    assert "child did not finish" in run.text and "It had called refund (succeeded)" in run.text


@pytest.mark.parametrize("limit", [{"max_tool_calls": 3}, {"token_budget": 1500}])
def test_a_childs_usage_counts_against_the_top_runs_limits(bench, limit):
    endless = Agent(
        name="child", model=ScriptedModel(lambda *_: Call("refund", order="A")), tools=[bench.refund], max_turns=99
    )
    top = Agent(name="top", model=ScriptedModel(lambda *_: task("child")), subagents=["child"], **limit)
    with Runtime([top, endless], bench.url) as runtime:
        run = runtime.run("top", "go")
    assert (run.status, run.limit) == ("incomplete", *limit)
    assert 0 < len(bench.ledger) <= (2 if "max_tool_calls" in limit else 6)


def test_depth_is_limited_and_an_unknown_sub_agent_is_refused(bench):
    with Runtime([agent("a", task("a"), subagents=["a"])], bench.url) as runtime:
        assert runtime.run("a", "go").text == "a: a: a: a: Not run: sub-agents may be nested only 3 deep."
    with Runtime([agent("a", task("b"), subagents=["a"]), agent("b")], bench.url) as runtime:
        assert "must be one of: a" in runtime.run("a", "go").text
    with pytest.raises(SaysoError, match="'b' is a sub-agent of 'a'"):
        Runtime([agent("a", subagents=["b"])], bench.url)


def test_a_childs_users_still_applies(sayso):
    top = agent("top", [task("open"), task("closed")], subagents=["open", "closed"], users=["UANA", "UGUEST"])
    slack = sayso(agents=[top, agent("open"), agent("closed", users=["UGUEST"])])
    slack.command("/agent go")
    slack.wait_for("top: open:\nNot run: the person who asked may not use closed.")
    slack.command("/agent go", user="UGUEST")
    slack.wait_for("may not use open.\nclosed:")


def test_cancelling_cascades_and_retention_takes_the_children_too(sayso, bench):
    agents = [
        agent("top", task("child"), subagents=["child"]),
        agent("child", Call("refund", order="A"), tools=[bench.refund]),
    ]
    slack = sayso(agents=agents)
    slack.command("/agent go")
    card = slack.wait_for(button="Approve")
    slack.command("/agent cancel")
    closed(slack, card, "Cancelled")
    assert [each.state for each in bench.read(runs.newest, 10, None)] == ["cancelled"] * 2

    slack.restart(replace(config(agents=agents), retention=timedelta(hours=1)))
    slack.wait_until(
        lambda: slack.advance(timedelta(hours=2)) or not any(r.task for r in bench.read(runs.newest, 9, None))
    )


def test_the_config_names_sub_agents_and_rules_may_name_the_task_tool(tmp_path):
    text = "agents:\n  ops: {subagents: %s}\n  dba: {}\ndefault_approvers: [U1]\nrules: [{tool: task, action: ask}]\n"
    path = tmp_path / "sayso.yml"
    path.write_text(text % "dba")
    assert load(path, model=ScriptedModel([])).agents[0].subagents == ("dba",)
    path.write_text(text % "[dbba]")
    with pytest.raises(SaysoError, match=r"sayso.yml:2: 'dbba' is not an agent. Did you mean 'dba'"):
        load(path, model=ScriptedModel([]))


def test_a_follow_up_on_a_cancelled_tree_is_told_what_a_grandchild_had_done(sayso, bench):
    top = ScriptedModel(lambda prompt, results: task("mid") if prompt == "go" else "Noted.")
    leaf = agent("leaf", Call("refund", order="A"), Call("refund", order="B"), tools=[bench.refund])
    agents = [Agent(name="top", model=top, subagents=["mid"]), agent("mid", task("leaf"), subagents=["leaf"]), leaf]
    slack = sayso(agents=agents, rules=[{"tool": "refund", "when": "args.order == 'A'", "action": "allow"}])
    slack.command("/agent go")
    card = slack.wait_for(button="Approve")
    slack.command("/agent cancel")
    closed(slack, card, "Cancelled")
    slack.say("@Sayso what happened?", thread=card)
    slack.wait_for("Noted.")
    [follow_up] = [run for run in bench.read(runs.newest, 9, None) if run.previous]
    [result] = bench.read(history.before, follow_up, top.identity()).exchanges[-1][-1].results
    assert "It had called refund (succeeded)" in result.output and '"A"' in result.output
    assert '"B"' not in result.output


def test_a_retry_after_a_job_gave_up_waits_for_a_person_to_settle_the_childs_lost_call(bench):
    @tool
    def wire():
        raise AssertionError("Its process is to die first.")

    agents = [agent("top", task("child"), subagents=["child"]), agent("child", Call("wire"), tools=[wire])]
    with Runtime(agents, bench.url, rules=[]) as runtime:
        run, engine = runtime.run("top", "go"), runtime._engine
        inline.answer(engine, run.id, Answer.output(run.pending[0].id, "approved"))
        with engine.database.transaction() as tx:
            [call] = [call for call in calls.unfinished(tx, run.id) if call.tool == "wire"]
            calls.move(tx, call, "executing", epoch=1, worker=None)
        jobs.handlers(engine, jobs.shares_of(64))["call"].give_up(call.id, "OSError")
        run = runtime.resume(run.id)
        assert (run.status, [request.kind for request in run.pending]) == ("pending", ["uncertain"])
        assert "It had called wire (it may have run)" in answer(runtime, run, "ran").text


def test_a_childs_call_takes_an_edit_a_quorum_and_a_grant(sayso, bench):
    refunds = [Call("refund", order="A", amount=amount) for amount in (90, 2, 3)]
    agents = [agent("top", task("child"), subagents=["child"]), agent("child", *refunds, tools=[bench.refund])]
    rule = {"tool": "refund", "agent": "child", "action": "ask", "approvers": ["UBEN", "UDEE"], "quorum": 2}
    slack = sayso(agents=agents, rules=[{**rule, "editable": ["amount"], "grant": {"for": "1h", "same": ["order"]}}])
    slack.command("/agent go")
    slack.click(slack.wait_for(button="Edit"), "Edit", user="UBEN")
    slack.submit(slack.modal("UBEN"), user="UBEN", values={"amount": "1"})
    for text, button in [("edited", "Approve"), ("", "Approve for 1 hour")]:
        card = slack.wait_for(text, button=button)
        for user in ("UBEN", "UDEE"):
            slack.click(card, button, user=user)
    slack.wait_for("top: child: refunded A")
    assert bench.ledger == [("A", 1), ("A", 2), ("A", 3)]
