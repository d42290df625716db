from dataclasses import replace
from datetime import timedelta

import pytest

from bot import Answer
from bot.agent import inline
from bot.config import load
from bot.runs.engine import Engine
from bot.testing import Call, ScriptedModel
from bot.tools.mcp.server import running
from tests.support.loop import bench  # noqa: F401
from tests.support.mcp import PatientSandbox

both = pytest.mark.parametrize("protocol", ["old", "new"])
CALLED, ACCEPTED = ["called", "deploy"], ["accept", {"region": "eu", "confirm": True}]


def send(slack, text="Where"):
    slack.click(slack.wait_for(text, button="Send"), "Send", user="UANA", values={"region": "eu", "confirm": "Yes"})


@both
def test_the_server_gets_accept_with_typed_values_then_decline_then_cancel(ops, protocol):
    calls = [Call("ops_deploy", app=app) for app in ("one", "two", "three")]
    slack = ops.start(*calls, server=ops.own(protocol))
    send(slack, "does one go")
    slack.click(slack.wait_for("does two go", button="Decline"), "Decline", user="UANA", reply="expired")
    slack.wait_for("does three go", button="Send")
    slack.wait_until(lambda: ["decline", None] in ops.ledger)
    slack.advance(timedelta(hours=25))
    assert "one: accept" in slack.wait_for("Got:").text
    slack.wait_until(lambda: len(ops.ledger) == 6)
    assert [each for each in ops.ledger if each != CALLED] == [ACCEPTED, ["decline", None], ["cancel", None]]
    assert "private-state" not in repr(slack.calls)


@both
def test_a_link_is_an_authorization_and_a_second_question_is_unresolved(ops, protocol):
    slack = ops.start(Call("ops_sign_in"), Call("ops_twice"), server=ops.own(protocol))
    slack.click(slack.wait_for(button="Done"), "Done", user="UANA")
    send(slack)
    slack.wait_for("unresolved: Where does shop go?")
    slack.wait_until(lambda: len(ops.ledger) == 5)
    assert ops.ledger == [["called", "sign_in"], ["accept", None], ["called", "twice"], ACCEPTED, ["cancel", None]]


@both
def test_after_a_restart_a_person_decides_whether_to_call_afresh(ops, protocol):
    slack = ops.start(Call("ops_deploy"), server=ops.own(protocol))
    slack.wait_for(button="Send")
    slack.restart()
    send(slack)
    card = slack.wait_for(button="Run again")
    assert ops.ledger.count(CALLED) == 1 and ACCEPTED not in ops.ledger
    slack.click(card, "Run again", user="UANA")
    slack.wait_for("shop: accept")
    assert ops.ledger[-2:] == [CALLED, ACCEPTED]


def test_a_state_that_the_server_still_accepts_survives_a_restart(ops):
    slack = ops.start(Call("ops_deploy"), server=ops.own("new", env={"STATE": "lasting"}))
    slack.wait_for(button="Send")
    slack.restart()
    send(slack)
    slack.wait_for("shop: accept")
    assert ops.ledger == [CALLED, ACCEPTED]


def test_a_call_that_ended_to_ask_for_a_sign_in_is_repeated_only_if_a_person_says_so(ops):
    slack = ops.start(Call("ops_look_up"))
    card = slack.wait_for(button="Done")
    (ops.folder / "signed-in").touch()
    slack.click(card, "Done", user="UANA")
    slack.click(slack.wait_for(button="Run again"), "Run again", user="UANA")
    slack.wait_for("Got: look_up shop")
    assert ops.ledger == [["called", "look_up"]] * 2


def test_an_idempotent_tool_is_called_afresh_but_another_question_never_gets_the_stored_answer(ops):
    slack = ops.start(Call("ops_varying"), server=ops.own("new", trust_hints=True))
    slack.wait_for(button="Send")
    slack.restart()
    send(slack)
    slack.wait_for("unresolved: Where to")
    slack.wait_until(lambda: len(ops.ledger) == 3)
    assert ops.ledger == [["called", "varying"], ["called", "varying"], ["cancel", None]]


def test_a_parked_call_holds_no_thread_and_cancelling_its_run_tells_the_server(ops):
    slack = ops.start(Call("ops_deploy"))
    slack.wait_for(button="Send")
    slack.restart(replace(ops.config, concurrency=1))
    for _ in range(2):
        before = len([each for each in slack.messages() if "Send" in each.buttons])
        slack.command("/agent again")
        slack.wait_until(lambda n=before: len([each for each in slack.messages() if "Send" in each.buttons]) > n)
    slack.click([each for each in slack.messages() if "Cancel" in each.buttons][-1], "Cancel", user="UANA")
    slack.wait_until(lambda: ops.ledger[-2:] == [CALLED, ["cancel", None]])


def test_without_a_server_of_jobs_the_caller_tells_the_server_of_a_decline(ops, bench):  # noqa: F811
    config = load(ops.write())
    agent = replace(config.agents[0], model=ScriptedModel([Call("ops_deploy"), "{results}"]))
    engine = Engine(bench.database, [agent], config.policy, "library")
    with running(config.servers):
        run, _ = inline.drive(engine, inline.start(engine, "support", "go"), lambda q: Answer.declined(q.request.id))
    assert run.text.startswith("declined/expired: Where does shop go?")
    assert ops.ledger == [CALLED, ["decline", None]]


def test_a_sub_agents_question_outlasts_a_restart_and_a_freeze_beats_running_it_again(ops):
    def script(prompt, results):
        if results:
            return f"{prompt}: {results[0]}"
        return Call("task", agent="support", prompt="child") if prompt == "go" else Call("ops_deploy")

    config = load(ops.write(subagents=["support"]))
    config = replace(config, policy=replace(config.policy, admins=("UDEE",)))
    with PatientSandbox(config, model=ScriptedModel(script)) as slack:
        slack.command("/agent go")
        slack.wait_for("which asked support", button="Send")
        slack.restart()
        send(slack)
        card = slack.wait_for("which asked support", button="Run again")
        slack.command("/agent freeze", user="UDEE")
        slack.click(card, "Run again", user="UANA")
        result = slack.wait_for("go: child: Not run: UDEE has frozen")
    assert "may have run" in result.text
    assert ops.ledger == [CALLED]


def test_a_server_may_ask_to_be_called_back_any_number_of_times(ops, monkeypatch):
    monkeypatch.setattr("bot.tools.mcp.tool._CALL_BACK_SECONDS", 0)
    slack = ops.start(Call("ops_hang", app="call back"), server=ops.own("new"))
    slack.wait_for("Got: done in 500 rounds")


def test_a_server_that_is_lost_before_it_is_called_back_may_have_done_the_work(ops):
    slack = ops.start(Call("ops_hang", app="call back and die"), server=ops.own("new"))
    slack.wait_for("connection to its server was lost", button="Run again")
