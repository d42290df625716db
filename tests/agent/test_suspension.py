"""The loop's side of the contract."""

from datetime import timedelta

import pytest

from bot import Answer, AnswerError, Context, Request, ToolResult, tool
from bot.testing import Call
from storage.tables import requests
from tests.support.loop import ASK_REFUND, answer, decline, say


def raising(request):
    @tool
    def ask(ctx: Context):
        return ctx.answer.model_dump(exclude_none=True) if ctx.answer else ToolResult.pending(request)

    return [ask]


@pytest.mark.parametrize("output", ["42", "", "expired"])
def test_the_same_tool_runs_once_more_with_the_answer(bench, output):
    run = bench.open(Call("ask")).run("support", "go", wait_for=say(output))
    first, second = bench.contexts
    assert (run.text, first.answer, second.answer) == (f"got {output}", None, Answer.output("r1", output))
    assert (second.run_id, second.requester, second.approvers) == (run.id, None, ())
    assert first.idempotency_key == second.idempotency_key != ""


def test_the_host_gets_the_whole_request_and_the_tool_the_whole_answer(bench):
    request = Request(id="r1", kind="anything", prompt="?", url="https://example.com", data={"schema": {"a": None}})
    runtime = bench.open(Call("ask"), tools=raising(request))
    run = runtime.run("support", "go")
    assert run.pending == [request.model_copy(update={"expires_at": bench.clock.now + timedelta(hours=24)})]
    run = runtime.resume(run.id, Answer(id="r1", ok=True, data={"n": 1, "none": None}, reason="declined"))
    assert run.text == '{"id": "r1", "ok": true, "data": {"n": 1, "none": null}, "reason": "declined"}'


@pytest.mark.parametrize(
    ("given", "second_line"),
    [
        (Answer.declined("r1"), "Declined by a person."),
        (Answer.declined("r1", "expired"), "Declined by a person. Reason: expired"),
        (Answer(id="r1", ok=False, data={"output": "42"}), "Declined by a person."),
    ],
)
def test_after_a_decline_the_tool_does_not_run_and_the_run_goes_on(bench, given, second_line):
    run = bench.open(Call("ask")).run("support", "go", wait_for=lambda _: given)
    assert (run.status, run.text) == ("done", f"declined/expired: Which value?\n{second_line}")
    assert (len(bench.contexts), bench.outcomes(run)) == (1, ["refused"])
    assert [row.state for row in bench.read(requests.of_run, run.id)] == ["declined"]


def test_a_second_suspension_is_unresolved_with_the_first_prompt(bench):
    @tool
    def nag(ctx: Context):
        return ToolResult.pending(Request(kind="input", prompt="Second?" if ctx.answer else "First?"))

    runtime = bench.open(Call("nag"), tools=[nag])
    run = answer(runtime, runtime.run("support", "go"))
    assert (run.status, run.text, bench.outcomes(run)) == ("done", "unresolved: First?", ["failed"])


def test_a_suspension_is_not_an_error_in_the_log_or_the_audit_log(bench, caplog):
    bench.open(Call("ask")).run("support", "go", wait_for=say("42"))
    assert [record for record in caplog.records if record.levelname in ("WARNING", "ERROR")] == []
    assert [event["outcome"] for event in bench.events() if "outcome" in event] == ["succeeded"]


def test_an_answer_must_echo_an_open_request_of_that_run(bench):
    runtime = bench.open([Call("ask", id="a"), Call("ask", id="b")])
    run, other = runtime.run("support", "go"), runtime.run("support", "go")
    run = answer(runtime, run, "1")
    for id, message in [("c", "open Requests are: 'b'"), ("", "no Request ''"), ("a", "already settled")]:
        with pytest.raises(AnswerError, match=message):
            runtime.resume(run.id, Answer.output(id, "2"))
    assert (runtime.resume(run.id), runtime.resume(other.id)) == (run, other)
    assert answer(runtime, run, "3").text == "got 1\ngot 3"


@pytest.mark.parametrize("id", ["", "r1"])
def test_an_empty_or_reused_id_is_replaced_for_the_host_but_not_for_the_tool(bench, id):
    shown = []
    runtime = bench.open([Call("ask", id=id), Call("ask", id=id)], Call("ask", id=id))
    run = runtime.run("support", "go", wait_for=lambda request: shown.append(request.id) or say(request.id)(request))
    assert len(set(shown) - {""}) == 3
    assert shown.count("r1") == (id == "r1")
    assert run.text.splitlines() == [f"got {each}" for each in shown]
    assert [ctx.answer.id for ctx in bench.contexts if ctx.answer] == [id] * 3
    assert len({ctx.idempotency_key for ctx in bench.contexts}) == 3


def test_requests_are_answered_in_any_order_and_each_acts_at_once(bench):
    runtime = bench.open([Call("refund", order=order) for order in "ABC"], rules=ASK_REFUND)
    run = answer(runtime, runtime.run("support", "go"), position=2)
    assert (run.status, bench.ledger) == ("pending", [("C", 5)])
    run = answer(runtime, decline(runtime, run))
    assert bench.ledger == [("C", 5), ("B", 5)]
    assert run.text == "declined/expired: Run refund?\nDeclined by a person.\nrefunded B\nrefunded C"


@pytest.mark.parametrize(("late", "text"), [(-1, "got 42"), (0, "It expired without an answer.")])
def test_an_answer_after_the_deadline_settles_the_request_as_expired(bench, late, text):
    runtime = bench.open(Call("ask"))
    run = runtime.run("support", "go")
    bench.clock.advance(hours=24, seconds=late)
    assert answer(runtime, run, "42").text.splitlines()[-1] == text
    (row,) = bench.read(requests.of_run, run.id)
    expired = ("expired", {"id": "r1", "ok": False, "reason": "expired"}, None)
    assert ((row.state, row.answer, row.decided_by) == expired) == (late == 0)


@pytest.mark.parametrize(("own", "hours"), [(1, 1), (100, 4)])
def test_the_earlier_of_the_tools_and_the_rules_deadline_wins(bench, own, hours):
    request = Request(kind="input", prompt="?", expires_at=bench.clock.now + timedelta(hours=own))
    runtime = bench.open(Call("ask"), tools=raising(request), rules=[{"tool": "*", "action": "allow", "expires": "4h"}])
    assert runtime.run("support", "go").pending[0].expires_at == bench.clock.now + timedelta(hours=hours)


def test_nobody_is_asked_a_request_that_has_already_expired(bench):
    runtime = bench.open(Call("ask"), tools=raising(Request(kind="input", prompt="?", expires_at=bench.clock.now)))
    assert (
        runtime.run("support", "go", wait_for=pytest.fail).text == "declined/expired: ?\nIt expired without an answer."
    )


def test_a_request_that_cannot_be_stored_is_the_tools_error(bench):
    @tool
    def ask():
        return ToolResult.pending(Request(kind="input", prompt="?", data={"grid": {(0, 0): "x"}}))

    run = bench.open(Call("ask"), tools=[ask]).run("support", "go")
    assert (run.status, bench.outcomes(run)) == ("done", ["failed"])
    assert "only what JSON can carry" in run.text
