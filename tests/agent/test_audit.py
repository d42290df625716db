import pytest
from pydantic import SecretStr
from sqlalchemy import select

from bot import tool
from bot.testing import Call
from bot.tools import OutcomeUnknown
from storage import schema
from tests.support.loop import ASK_REFUND, answer, decline, say
from tests.support.model_server import API_KEY, STYLES, ModelServer


def test_every_change_of_state_is_audited_and_code_is_named_as_the_decider(bench):
    runtime = bench.open(Call("refund", order="A"), rules=ASK_REFUND)
    run = answer(runtime, runtime.run("support", "go"))
    events = bench.events()
    assert " ".join(event["event"] for event in events) == (
        "run.started run.running call.waiting request.open run.pending "
        "request.answered call.ready run.running call.executing call.done run.queued run.running run.done"
    )
    assert {event["run"] for event in events} == {run.id}
    assert (events[2]["args"], events[2]["rule"]) == ({"order": "A", "amount": 5}, 1)
    assert (events[0]["by"], events[5]["by"], events[9]["outcome"]) == ("code", "code", "succeeded")


def test_declines_expiries_late_answers_and_limits_are_audited(bench):
    runtime = bench.open([Call("refund", order="A"), Call("refund", order="B")], rules=ASK_REFUND, max_turns=1)
    run = decline(runtime, runtime.run("support", "go"), "No")
    bench.clock.advance(days=1)
    answer(runtime, run)
    events = {event["event"]: event for event in bench.events()}
    assert (events["request.declined"]["by"], events["request.declined"]["reason"]) == ("code", "No")
    assert "by" not in events["request.expired"]
    assert (events["request.refused"]["why"], events["run.incomplete"]["limit"]) == ("late", "max_turns")


def test_a_secret_argument_reaches_the_tool_but_no_request_log_or_audit_event(bench, caplog):
    @tool
    def login(password: SecretStr, port: int = 22):
        bench.ledger.append(password.get_secret_value())
        raise (ValueError if bench.ledger[1:] else OutcomeUnknown)(f"lost {password.get_secret_value()}")

    asked = []
    steps = [Call("login", password="hunter2"), Call("login", password="hunter2", port="x"), Call("no", a="hunter2")]
    runtime = bench.open(steps, tools=[login], rules=[])
    run = runtime.run("support", "go", wait_for=lambda request: asked.append(request) or say("retry")(request))
    assert (bench.ledger, [request.kind for request in asked]) == (["hunter2"] * 2, ["approval", "uncertain"])
    assert "lost" in caplog.text
    assert "hunter2" not in f"{asked} {run} {bench.events()} {caplog.text}"


@pytest.mark.parametrize("style", STYLES)
def test_api_keys_are_in_no_table_even_when_the_model_quotes_them(bench, caplog, style):
    with ModelServer([Call("ask"), "{results}"]) as server:
        runtime = bench.open(model=server.model(style, extra_headers={"x-gateway": "gw-0123456789"}))
        run = runtime.run("support", "go")
        server.fail(401, body={"error": {"message": f"Wrong key {API_KEY} for gw-0123456789"}})
        run = answer(runtime, run)
    rows = bench.read(lambda tx: [tx.execute(select(table)).all() for table in schema.metadata.sorted_tables])
    everything = f"{[tuple(row) for table in rows for row in table]} {run} {caplog.text}"
    assert (run.status, server.rejections) == ("error", [])
    assert server.base_url in everything
    assert API_KEY not in everything
    assert "gw-0123456789" not in everything
