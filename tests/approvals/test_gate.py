"""Rules in the library, and a config that changes while a run is parked."""

from typing import Annotated

import pytest
from pydantic import AfterValidator

from bot import tool
from bot.testing import Call
from tests.support.loop import ASK_REFUND, answer, decline, say

REFUND = Call("refund", order="A", amount="20")


def rule(action, tool="*"):
    return [{"tool": tool, "action": action}]


@pytest.mark.parametrize(
    ("rules", "status", "text"),
    [
        (None, "done", "refunded A"),
        (rule("allow", "ref*") + rule("deny"), "done", "refunded A"),
        (rule("allow", "other") + rule("deny"), "done", "Not run: rule 2 does not allow refund."),
        (rule("ask"), "pending", ""),
        (rule("allow", "other"), "pending", ""),
        ([], "pending", ""),
    ],
)
def test_without_rules_nothing_is_gated_and_with_them_the_first_match_wins(bench, rules, status, text):
    run = bench.open(REFUND, rules=rules).run("support", "go")
    assert (run.status, run.text, len(bench.ledger)) == (status, text, text == "refunded A")


def test_the_gate_shows_what_the_tool_will_get_and_passes_a_reply_to_the_model(bench):
    runtime = bench.open([REFUND, Call("refund", order="B")], rules=ASK_REFUND)
    run = runtime.run("support", "go")
    assert [(request.kind, repr(request.data["args"])) for request in run.pending] == [
        ("approval", "{'order': 'A', 'amount': 20.0}"),
        ("approval", "{'order': 'B', 'amount': 5.0}"),
    ]
    run.pending[0].data["args"]["amount"] = 5000
    run = answer(runtime, answer(runtime, run, "Just this once"))
    assert run.text == "refunded A\n\nApproved by a person, who added: Just this once\nrefunded B"
    assert (bench.ledger, [ctx.answer for ctx in bench.contexts]) == ([("A", 20), ("B", 5)], [None, None])


def test_after_the_gate_the_tool_may_still_ask_once(bench):
    runtime = bench.open(Call("ask"), rules=rule("ask"))
    run = runtime.run("support", "go")
    assert (run.pending[0].kind, bench.contexts) == ("approval", [])
    run = answer(runtime, run)
    assert (run.pending[0].kind, bench.contexts[0].answer) == ("input", None)
    assert answer(runtime, run, "42").text == "got 42"


def test_an_approval_is_for_one_call_only(bench):
    runtime = bench.open(REFUND, REFUND, rules=ASK_REFUND)
    run = answer(runtime, runtime.run("support", "go"))
    assert (run.status, len(bench.ledger)) == ("pending", 1)


def other_type(order: str, amount: int = 5):
    pytest.fail("It ran")


def new_default(order: str, amount: float = 5, notify_everyone: bool = True):
    pytest.fail("It ran")


def renamed(order_id: str, amount: float = 5):
    pytest.fail("It ran")


@pytest.mark.parametrize("function", [other_type, new_default, renamed])
def test_a_tool_that_would_now_read_the_arguments_differently_does_not_run(bench, function):
    run = bench.open(REFUND, rules=ASK_REFUND).run("support", "go")
    changed = tool(function)
    changed.name = "refund"
    run = answer(bench.open(REFUND, tools=[changed], rules=ASK_REFUND), run)
    assert run.text == "Not run: refund has changed, and would now read these arguments differently."


def test_the_approved_value_runs_although_the_default_has_changed(bench):
    @tool
    def refund(order: str, amount: float = 5000):
        return amount

    run = bench.open(Call("refund", order="A"), rules=ASK_REFUND).run("support", "go")
    assert answer(bench.open(REFUND, tools=[refund], rules=ASK_REFUND), run).text == "5.0"


@pytest.mark.parametrize(
    ("today", "text"),
    [
        ({"tools": []}, "Not run: the tool refund is no longer available."),
        ({"rules": rule("deny")}, "Not run: rule 1 does not allow refund."),
    ],
)
def test_an_approval_does_not_outlive_its_tool_or_beat_a_deny(bench, today, text):
    run = bench.open(REFUND, rules=ASK_REFUND).run("support", "go")
    assert (answer(bench.open(REFUND, **today), run).text, bench.ledger) == (text, [])


def test_an_open_request_still_needs_its_answer_after_the_rule_is_dropped(bench):
    run = bench.open(REFUND, rules=ASK_REFUND).run("support", "go")
    today = bench.open(REFUND)
    assert today.resume(run.id) == run
    assert (decline(today, run).status, bench.ledger) == ("done", [])


def test_a_tool_that_has_become_gated_waits_for_approval_and_keeps_its_answer(bench):
    run = bench.open(Call("ask")).run("support", "go")
    today = bench.open(Call("ask"), rules=rule("ask"))
    run = answer(today, run, "42")
    assert (run.pending[0].kind, len(bench.contexts)) == ("approval", 1)
    assert answer(today, run).text == "got 42"


def test_a_tool_added_since_the_run_began_is_unknown_to_it(bench):
    run = bench.open(Call("ask"), REFUND, tools=[bench.ask]).run("support", "go")
    run = bench.open(Call("ask"), REFUND).resume(run.id, wait_for=say("42"))
    assert (run.text, bench.ledger) == ("got 42\nUnknown tool 'refund'. The tools are: ask, question.", [])


def test_a_validation_error_does_not_quote_an_argument_that_a_rule_calls_secret(bench):
    def strong(password):
        raise ValueError(f"{password} is too weak")

    @tool
    def login(password: Annotated[str, AfterValidator(strong)]):
        pytest.fail("It ran")

    rules = [{"tool": "login", "action": "ask", "secret": ["password"]}]
    run = bench.open(Call("login", password="correct-horse"), tools=[login], rules=rules).run("support", "go")
    assert ("is too weak" in run.text, "correct-horse" in run.text) == (True, False)
