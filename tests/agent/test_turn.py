import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot import Context, Request, ToolResult, tool
from bot.testing import Call, ScriptedModel
from storage.tables import runs
from tests.support.loop import ASK_REFUND, answer, decline
from tests.support.model_server import STYLES, ModelServer

ODD = "a\0b\ud800c"


def test_the_calls_of_a_turn_run_side_by_side_and_answer_in_order(bench):
    together = threading.Barrier(3, timeout=10)

    @tool
    def meet(name: str):
        together.wait()
        return name

    assert bench.open([Call("meet", name=name) for name in "abc"], tools=[meet]).run("support", "go").text == "a\nb\nc"


@pytest.mark.parametrize(
    ("limit", "value", "ran"),
    [("max_turns", 3, 6), ("max_tool_calls", 4, 4), ("max_tool_calls", 3, 2), ("token_budget", 1, 2)],
)
def test_a_limit_ends_the_run_as_incomplete_and_is_named(bench, limit, value, ran):
    runtime = bench.open(model=ScriptedModel(lambda *_: [Call("refund", order="A")] * 2), **{limit: value})
    run = runtime.run("support", "go")
    assert (run.status, run.limit, len(bench.ledger)) == ("incomplete", limit, ran)
    assert None not in bench.outcomes(run)
    assert runtime.resume(run.id) == run


def test_a_run_may_use_its_limits_to_the_full_and_waiting_uses_none(bench):
    runtime = bench.open(Call("ask"), max_turns=2, max_tool_calls=1)
    run = answer(runtime, runtime.run("support", "go"), "42")
    assert (run.status, run.limit, run.text) == ("done", None, "got 42")


@pytest.mark.parametrize(("finish", "limit"), [("length", "max_tokens"), ("content_filter", "content_filter")])
def test_no_call_of_a_reply_that_was_cut_short_runs(bench, finish, limit):
    call = {"id": "c1", "function": {"name": "refund", "arguments": '{"order": "A"}'}}
    with ModelServer() as server:
        server.respond({"choices": [{"finish_reason": finish, "message": {"content": "So", "tool_calls": [call]}}]})
        run = bench.open(model=server.model()).run("support", "go")
    assert (run.status, run.limit, run.text, bench.ledger) == ("incomplete", limit, "So", [])


def test_bad_arguments_unknown_tools_and_exceptions_are_errors_for_the_model(bench):
    @tool(read_only=True)
    def broken(quietly: bool = False):
        if quietly:
            return ToolResult(is_error=True)
        raise KeyError("no such order")

    bad = [
        Call("refund"),
        Call("refund", order="A", extra=1),
        Call("refnud"),
        Call("broken"),
        Call("broken", quietly=1),
    ]
    with ModelServer([bad, "Sorry."]) as server:
        runtime = bench.open(model=server.model("anthropic"), tools=[bench.refund, broken], rules=ASK_REFUND)
        run = runtime.run("support", "go", wait_for=pytest.fail)
    assert (run.status, bench.ledger, server.rejections) == ("done", [], [])
    results = server.requests[1]["messages"][-1]["content"]
    assert [result["is_error"] for result in results] == [True] * 5
    told = ["order: Field required", "extra: Unknown key", "The tools are: refund, broken", "KeyError: 'no such order'"]
    for result, words in zip(results, told, strict=False):
        assert words in result["content"]


@pytest.mark.parametrize("style", STYLES)
def test_nul_and_lone_surrogates_survive_in_every_text(bench, style):
    @tool
    def odd(text: str, ctx: Context):
        bench.contexts.append(ctx)
        if text == "raise":
            raise ValueError(ODD)
        if ctx.answer:
            return ToolResult(output=ODD)
        return ToolResult.pending(Request(id=ODD, kind=ODD, prompt=ODD, url=ODD, data={ODD: [ODD]}))

    odd.description = ODD
    with ModelServer([Call("odd", text=ODD), Call("odd", text="raise"), Call("odd", text=""), ODD]) as server:
        runtime = bench.open(model=server.model(style), tools=[odd], prompt=ODD, rules=[])
        run = answer(runtime, runtime.run("support", ODD), ODD)
        (request,) = run.pending
        assert [request.id, request.kind, request.prompt, request.url, request.data] == [*[ODD] * 4, {ODD: [ODD]}]
        run = answer(runtime, run, ODD)
        assert (bench.contexts[-1].answer.id, bench.contexts[-1].answer.data) == (ODD, {"output": ODD})
        run = decline(runtime, answer(runtime, run), ODD)
    assert (run.status, run.text, server.rejections) == ("done", "a\ufffdb\ufffdc", [])
    assert bench.outcomes(run) == ["succeeded", "failed", "refused"]
    assert bench.read(runs.get, run.id).task == ODD
    assert [event["reason"] for event in bench.events() if "reason" in event] == [ODD]


def test_a_turn_that_another_caller_is_waiting_for_is_left_alone(bench):
    with ModelServer([Call("ask"), "{results}"]) as server, ThreadPoolExecutor() as pool:
        first, second = bench.open(model=server.model()), bench.open(model=server.model())
        run = first.run("support", "go")
        release = server.hold()
        resumed = pool.submit(answer, first, run, "42")
        server.wait_for_requests(2)
        seen = [first.resume(run.id).status, second.resume(run.id).status]
        release.set()
        assert (seen, resumed.result().text, len(server.requests)) == (["running", "running"], "got 42", 2)


def test_an_interrupted_turn_is_taken_again_without_repeating_a_tool(bench):
    interruptions = [KeyboardInterrupt]

    def script(_, results):
        if results and interruptions:
            raise interruptions.pop()
        return results[0] if results else Call("refund", order="A")

    runtime = bench.open(model=ScriptedModel(script))
    with pytest.raises(KeyboardInterrupt):
        runtime.run("support", "go")
    assert (runtime.resume(bench.contexts[0].run_id).text, bench.ledger) == ("refunded A", [("A", 5)])
