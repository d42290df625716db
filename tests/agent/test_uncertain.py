"""Calls that started, and whose outcome nobody knows. A real SIGKILL is in tests/test_runtime.py."""

import asyncio
import multiprocessing
import threading

import pytest

from bot import AnswerError, Context, Request, ToolResult, tool
from bot.testing import Call
from bot.tools import OutcomeUnknown
from tests.support.loop import answer, decline, join, say

PAY = Call("pay", order="A")


def dropping(bench, times=1, **options):
    """A tool that loses its connection the first few times."""

    @tool(**options)
    def pay(order: str, ctx: Context):
        bench.contexts.append(ctx)
        if len(bench.contexts) <= times:
            raise OutcomeUnknown("the connection dropped")
        return "paid"

    return [pay]


@pytest.fixture
def slow(bench):
    """A plain function whose first attempt overruns until `finish` is called."""
    release = threading.Event()

    @tool(timeout=0.05)
    def pay(order: str):
        bench.ledger.append("start")
        release.wait(30)
        bench.ledger.append("end")
        return "paid"

    def finish():
        pay.timeout = 30
        release.set()
        join("sayso-pay")
        join("sayso-close")

    pay.finish = finish
    yield pay
    finish()


@pytest.mark.parametrize("output", ["ran", "approved", "Retry", "retry "])
def test_any_yes_but_exactly_retry_means_that_it_ran(bench, output):
    run = bench.open(PAY, tools=dropping(bench)).run("support", "go", wait_for=say(output))
    assert (run.text, len(bench.contexts)) == ("pay ran, as confirmed by a person. Its output is unknown.", 1)


def test_each_run_again_allows_one_more_attempt_under_the_same_key(bench):
    runtime = bench.open(PAY, tools=dropping(bench, times=2))
    run = runtime.run("support", "go")
    for attempts in (1, 2):
        assert ([request.kind for request in run.pending], len(bench.contexts)) == (["uncertain"], attempts)
        run = answer(runtime, run, "retry")
    assert (run.text, len(set(bench.contexts)), bench.contexts[0].answer) == ("paid", 1, None)


@pytest.mark.parametrize("ending", ["decline", "expiry"])
def test_after_no_verdict_only_the_identical_call_needs_a_card(bench, ending):
    runtime = bench.open(PAY, [Call("pay", order="B"), PAY], tools=dropping(bench))
    run = runtime.run("support", "go")
    bench.clock.advance(hours=24 if ending == "expiry" else 1)
    run = decline(runtime, run)
    (request,) = run.pending
    assert (request.kind, request.data["args"], len(bench.contexts)) == ("approval", {"order": "A"}, 2)
    assert "may already have run" in request.prompt
    run = answer(runtime, run)
    assert run.text.startswith("declined/expired: The outcome of pay is unknown: the connection dropped.")
    assert "may have run" in run.text
    assert bench.outcomes(run) == ["unknown", "succeeded", "succeeded"]


@pytest.mark.parametrize("change", ["deny", "ask", "gone", "signature"])
def test_a_repeat_that_is_refused_still_says_that_the_first_attempt_may_have_run(bench, change):
    @tool
    def pay(order: str, twice: bool = True): ...

    run = bench.open(PAY, tools=dropping(bench)).run("support", "go")
    tools = {"gone": [], "signature": [pay]}.get(change, dropping(bench))
    today = bench.open(PAY, tools=tools, rules=[{"tool": "*", "action": change}] if change in ("deny", "ask") else None)
    run = answer(today, run, "retry")
    run = decline(today, run) if change == "ask" else run
    assert "An earlier attempt at pay may have run" in run.text
    assert (bench.outcomes(run), len(bench.contexts)) == (["unknown"], 1)


@pytest.mark.parametrize(
    ("option", "times", "text", "kinds"),
    [
        ("read_only", 2, "paid", []),
        ("idempotent", 2, "paid", []),
        ("read_only", 99, "pay failed 3 times: the connection dropped.", []),
        ("idempotent", 99, "", ["uncertain"]),
    ],
)
def test_a_tool_that_is_safe_to_repeat_gets_three_attempts(bench, option, times, text, kinds):
    run = bench.open(PAY, tools=dropping(bench, times, **{option: True})).run("support", "go")
    assert (run.text, [request.kind for request in run.pending], len(bench.contexts)) == (text, kinds, 3)


def test_asking_does_not_use_up_an_attempt_and_every_repeat_has_the_answer(bench):
    @tool(read_only=True)
    def pay(order: str, ctx: Context):
        if ctx.answer is None:
            return ToolResult.pending(Request(kind="input", prompt="?"))
        bench.ledger.append(ctx.answer.data["output"])
        raise OutcomeUnknown("the connection dropped")

    bench.open(PAY, tools=[pay]).run("support", "go", wait_for=say("42"))
    assert bench.ledger == ["42"] * 3


def test_an_interrupted_call_is_uncertain(bench):
    @tool
    def pay(order: str, ctx: Context):
        bench.contexts.append(ctx)
        raise KeyboardInterrupt

    runtime = bench.open(PAY, tools=[pay])
    with pytest.raises(KeyboardInterrupt):
        runtime.run("support", "go")
    assert (runtime.resume(bench.contexts[0].run_id).pending[0].kind, len(bench.contexts)) == ("uncertain", 1)


def test_a_call_that_is_only_slow_is_left_alone(bench):
    @tool
    def pay(order: str, ctx: Context):
        bench.clock.advance(days=7)
        return [each.resume(ctx.run_id).status for each in runtimes]

    runtimes = [bench.open(PAY, tools=[pay]) for _ in range(2)]
    assert runtimes[0].run("support", "go").text == '["running", "running"]'


def test_an_async_tool_has_stopped_by_the_time_its_timeout_is_reported(bench):
    @tool(timeout=0.02)
    async def pay(order: str):
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.05)
            bench.ledger.append("cleaned up")

    run = bench.open(PAY, tools=[pay]).run("support", "go")
    assert bench.ledger == ["cleaned up"]
    assert "stopped at its timeout of 0.02 s" in run.pending[0].prompt
    assert "sayso-pay" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_async_tools_work_in_a_forked_process():
    @tool
    async def ping():
        return "pong"

    def check():
        assert ping.run({}, Context()).output == "pong"

    check()
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(10)
    assert child.exitcode == 0


@pytest.mark.parametrize("reopened", [False, True])
def test_run_again_never_starts_beside_the_first_attempt(bench, slow, monkeypatch, reopened):
    monkeypatch.setattr("bot.agent.inline._PATIENCE_SECONDS", 0)
    runtime = bench.open(PAY, tools=[slow])
    run = runtime.run("support", "go")
    assert "had not finished after 0.05 s" in run.pending[0].prompt
    if reopened:
        runtime.close()
        runtime = bench.open(PAY, tools=[slow])
    with pytest.raises(AnswerError, match="still running"):
        answer(runtime, run, "retry")
    slow.finish()
    assert (answer(runtime, run, "retry").text, bench.ledger) == ("paid", ["start", "end", "start", "end"])


def test_run_again_waits_for_the_first_attempt(bench, slow, monkeypatch):
    runtime = bench.open(PAY, tools=[slow])
    run = runtime.run("support", "go")
    monkeypatch.setattr("bot.agent.inline.time.sleep", lambda _: slow.finish())
    assert (answer(runtime, run, "retry").text, bench.ledger) == ("paid", ["start", "end", "start", "end"])


@pytest.mark.parametrize(("reply", "last_line"), [("ran", "paid"), (None, "pay did finish in the end, with: paid")])
def test_a_late_result_reaches_the_model_once_a_person_has_decided(bench, slow, reply, last_line):
    with bench.open(PAY, tools=[slow]) as runtime:
        run = runtime.run("support", "go")
    slow.finish()
    runtime = bench.open(PAY, tools=[slow])
    assert runtime.resume(run.id) == run
    assert (answer(runtime, run, reply) if reply else decline(runtime, run)).text.splitlines()[-1] == last_line


def test_a_late_result_does_not_replace_the_one_the_model_was_given(bench, slow):
    runtime = bench.open(PAY, tools=[slow])
    run = decline(runtime, runtime.run("support", "go"))
    slow.finish()
    assert (runtime.resume(run.id), bench.outcomes(run)) == (run, ["unknown"])
    assert bench.events()[-1]["event"] == "call.stopped_late"


def test_the_result_of_an_attempt_that_was_repeated_is_dropped(bench):
    release, outputs = threading.Event(), ["first", "second"]

    @tool(read_only=True, timeout=0.3)
    def pay(order: str):
        if (output := outputs.pop(0)) == "first":
            release.wait(30)
        return output

    run = bench.open(PAY, tools=[pay]).run("support", "go")
    release.set()
    join("sayso-pay")
    assert (run.text, bench.events()[-1]["event"]) == ("second", "call.superseded")
