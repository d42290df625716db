"""The Python interface, against a model server and across processes."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot import Agent, Answer, AnswerError, Model, Runtime, SaysoError, tool
from bot.config.checks.library import read_rules
from bot.testing import Call
from tests.support.loop import ASK_REFUND, answer, bench, decline, entries, file_agent, resume_elsewhere, say
from tests.support.model_server import API_KEY, STYLES, ModelServer

__all__ = ["bench"]


@pytest.fixture
def server():
    with ModelServer(api_key=None) as server:
        yield server
    assert server.rejections == []


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger"


def test_wait_for_is_called_once_and_the_tool_sees_its_answer(server, database_url, ledger):
    server.script = [Call("ask"), "{results}"]
    asked = []
    with Runtime([file_agent(server.base_url, ledger)], database_url) as runtime:
        run = runtime.run("support", "go", wait_for=lambda request: asked.append(request) or Answer.output("r1", "42"))
    assert (run.status, run.text, run.pending) == ("done", "got 42", [])
    assert [(request.id, request.kind, request.prompt) for request in asked] == [("r1", "input", "Which value?")]
    assert [entry["data"] for entry in entries(ledger)] == [{"output": "42"}]
    assert len(server.requests) == 2
    assert [message["role"] for message in server.requests[1]["messages"][1:]] == ["user", "assistant", "tool"]


def test_of_two_new_processes_that_resume_at_once_one_runs_the_tool(server, database_url, ledger):
    server.script = [Call("ask"), "{results}"]
    with Runtime([file_agent(server.base_url, ledger)], database_url) as runtime:
        run = runtime.run("support", "go")
    assert (run.status, run.pending[0].id, len(server.requests)) == ("pending", "r1", 1)

    start = lambda: resume_elsewhere(database_url, server.base_url, ledger, run, "42")  # noqa: E731
    with start() as first, start() as second:
        assert first.stdout.readline() == second.stdout.readline() == "ready\n"
        for process in (first, second):
            print(file=process.stdin, flush=True)
        pids = {process.stdout.read().strip(): process.pid for process in (first, second)}
    assert set(pids) == {"got 42", "AnswerError"}
    assert entries(ledger) == [{"pid": pids["got 42"], "id": "r1", "data": {"output": "42"}}]
    assert len(server.requests) == 2


def test_a_call_whose_process_was_killed_runs_again_only_when_someone_says_so(server, database_url, ledger):
    server.script = [Call("refund", order="A"), "{results}"]
    with Runtime([file_agent(server.base_url, ledger)], database_url, ASK_REFUND) as runtime:
        run = runtime.run("support", "go")
        with resume_elsewhere(database_url, server.base_url, ledger, run, "approved", die=True) as process:
            process.communicate("\n")
        assert process.returncode == -signal.SIGKILL

        while (run := runtime.resume(run.id)).status == "running":
            time.sleep(0.2)  # PostgreSQL knows that a worker is gone only once its heartbeats have stayed away.
        assert [(each.kind, each.data) for each in run.pending] == [
            ("uncertain", {"tool": "refund", "args": {"order": "A"}})
        ]
        assert runtime.resume(run.id) == run
        (first,) = entries(ledger)
        assert answer(runtime, run, "retry").text == "refunded A"
    assert entries(ledger) == [first, first]


@pytest.mark.parametrize("style", STYLES)
def test_every_style_accepts_a_transcript_of_approval_decline_and_expiry(bench, server, style):
    server.script = [[Call("refund", order=order) for order in "ABC"], Call("ask"), "{results}"]
    restart = lambda: bench.open(model=server.model(style), prompt="You help.", rules=ASK_REFUND)  # noqa: E731
    run = restart().run("support", "go")
    run = answer(restart(), run, position=1)
    run = decline(restart(), run, "Too much")
    bench.clock.advance(hours=24)
    run = restart().resume(run.id, wait_for=say("42"))
    assert run.text.splitlines() == [
        "declined/expired: Run refund?",
        "Declined by a person. Reason: Too much",
        "refunded B",
        "declined/expired: Run refund?",
        "It expired without an answer.",
        "got 42",
    ]
    assert (bench.ledger, len(server.requests)) == ([("B", 5)], 3)


@pytest.mark.parametrize("style", STYLES)
def test_resuming_after_an_outage_of_the_model_repeats_no_tool(bench, server, style):
    server.script = [Call("refund", order="A"), "{results}"]
    runtime = bench.open(model=server.model(style), rules=ASK_REFUND)
    run = runtime.run("support", "go")
    server.fail(503, headers={"x-should-retry": "false"})
    run = answer(runtime, run)
    assert run.status == "error"
    assert "503" in run.error
    run = runtime.resume(run.id)
    assert (run.status, run.text, run.error, bench.ledger) == ("done", "refunded A", None, [("A", 5)])
    assert runtime.resume(run.id) == run
    assert len(server.requests) == 3


def test_a_parked_run_keeps_its_model_and_prompt_and_gets_todays_key(bench, server):
    server.script = [Call("ask"), "{results}"]
    run = bench.open(model=server.model(api_key="sk-old"), prompt="Old.").run("support", "go")
    today = bench.open(model=server.model(name="other", api_key="sk-new"), prompt="New.", tools=[bench.ask])
    assert answer(today, run, "42").text == "got 42"
    before, after = server.requests
    assert (after["model"], after["tools"], after["messages"][0]) == (
        "test-model",
        before["tools"],
        before["messages"][0],
    )
    assert after["messages"][0]["content"].startswith("Old.\n\n")
    assert server.headers[1]["authorization"] == "Bearer sk-new"


def test_a_key_is_sent_only_to_the_address_it_is_configured_for(bench, server):
    server.script = [Call("ask"), "{results}"]
    run = bench.open(model=server.model()).run("support", "go")
    with ModelServer() as other:
        assert answer(bench.open(model=other.model(extra_headers={"x-team": API_KEY})), run, "42").text == "got 42"
    assert other.requests == []
    assert API_KEY not in str(server.headers[1])


def test_of_many_threads_that_answer_one_request_one_wins(bench):
    runtimes = [bench.open(Call("refund", order="A"), rules=ASK_REFUND) for _ in range(2)] * 2
    run = runtimes[0].run("support", "go")
    together = threading.Barrier(4, timeout=30)

    def approve(runtime):
        together.wait()
        try:
            return answer(runtime, run).text
        except AnswerError:
            return "too late"

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(approve, runtimes)) == ["refunded A", "too late", "too late", "too late"]
    assert bench.ledger == [("A", 5)]


def test_threads_that_answer_different_requests_cause_one_next_turn(bench, server):
    server.script = [[Call("refund", order=order) for order in "ABCD"], "{results}"]
    runtimes = [bench.open(model=server.model(), rules=ASK_REFUND) for _ in range(2)]
    run = runtimes[0].run("support", "go")
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda n: answer(runtimes[n % 2], run, position=n).status, range(4)))
    assert "done" in statuses
    assert (sorted(order for order, _ in bench.ledger), len(server.requests)) == (list("ABCD"), 2)


def test_no_thread_is_left_behind(bench):
    @tool(timeout=30)
    def timed():
        return "in time"

    before = set(threading.enumerate())
    runtime = bench.open([Call("ask"), Call("timed"), Call("timed")], tools=[bench.ask, timed])
    run = runtime.run("support", "go")
    assert run.status == "pending"
    assert {thread.name for thread in set(threading.enumerate()) - before} <= {"sayso-heartbeat"}
    assert answer(runtime, run).status == "done"
    runtime.close()
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    ("wait_for", "error"),
    [(lambda _: 1 / 0, ZeroDivisionError), (lambda _: "42", TypeError), (lambda _: Answer.declined("x"), AnswerError)],
)
def test_a_failing_wait_for_leaves_the_run_pending_and_names_it(bench, wait_for, error):
    runtime = bench.open(Call("ask"))
    with pytest.raises(error) as caught:
        runtime.run("support", "go", wait_for=wait_for)
    run_id = bench.contexts[0].run_id
    assert run_id in caught.value.__notes__[0]
    assert runtime.resume(run_id, wait_for=say("42")).text == "got 42"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda bench: bench.open().run("sales", "go"), "The agents are: support"),
        (lambda bench: bench.open().run("support", " "), "task is empty"),
        (lambda bench: bench.open().resume("nope"), "no run 'nope'"),
        (lambda bench: bench.open().resume("\0\ud800"), "no run"),
        (lambda bench: bench.open(rules=[{"tool": "x", "action": "maybe"}]), "Rule 1 is not valid. action"),
        (lambda bench: bench.open(rules=[{"tool": "x", "action": "ask", "approvers": []}]), "would admit nobody"),
        (lambda bench: bench.open(rules=ASK_REFUND[0]), "Put it in brackets"),
        (lambda bench: bench.open(rules=[{"tool": "refnud", "action": "ask"}]), "no tool 'refnud'. Write 'refund'"),
        (lambda bench: bench.open(rules=[{"tool": "Ref*", "action": "deny"}]), "no tool 'Ref.'. Write 'refund'"),
        (lambda bench: bench.open(rules=[{"tool": "*", "agent": "supo*", "action": "deny"}]), "no agent 'supo.'"),
        (lambda bench: bench.open(rules=[{"tool": "*", "agent": "suport", "action": "deny"}]), "no agent 'suport'"),
        (lambda bench: bench.open(rules=[ASK_REFUND[0] | {"secret": "ordr"}]), "no argument 'ordr'.*amount, order"),
        (lambda bench: Runtime([bench.agent(), bench.agent()], bench.url), "same name"),
    ],
)
def test_a_mistake_is_explained(bench, mistake, message):
    with pytest.raises(SaysoError, match=message):
        mistake(bench)


def test_a_secret_that_an_open_schema_does_not_list_is_accepted_as_in_the_config():
    @tool
    def login(user: str) -> str:
        """Log in."""

    del login.parameters["additionalProperties"]
    agent = Agent(name="a", prompt="p", model=Model(name="m", base_url="http://127.0.0.1:9"), tools=[login])
    rules = read_rules([{"tool": "login", "action": "allow", "secret": "password"}], [agent])
    assert rules[0].secret == ("password",)


def test_an_agent_that_could_not_run_is_refused_when_it_is_defined(bench):
    for limit in ({"max_turns": None}, {"max_turns": 0}, {"max_tool_calls": "3"}, {"token_budget": True}):
        with pytest.raises(ValueError, match="whole number of at least 1"):
            bench.agent(**limit)
    with pytest.raises(TypeError, match="prompt must be a str, not NoneType"):
        bench.agent(prompt=None)
    with pytest.raises(TypeError, match="needs a Model"):
        Agent(name="support", model="gpt-4o-mini")
    with pytest.raises(TypeError, match="Decorate it"):
        bench.agent(tools=[print])
    with pytest.raises(ValueError, match="2 tools named 'ask'"):
        bench.agent(tools=[bench.ask, bench.ask])


def test_tools_may_come_from_a_generator(bench):
    assert bench.open(Call("refund", order="A"), tools=iter([bench.refund])).run("support", "go").text == "refunded A"
