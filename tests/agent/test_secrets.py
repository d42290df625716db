"""A secret is as safe when a rule declares it as when its type does."""

import threading
from typing import Annotated

import pytest
from pydantic import AfterValidator, SecretStr

from bot import Context, Request, ToolResult, tool
from bot.cli.runs.details import details
from bot.testing import Call
from bot.tools import BadArguments
from storage.redaction.tokens import MASK
from storage.tables import calls, requests, runs
from tests.support.loop import answer, join

PASSWORD = 'hunter"2/é'
LOGIN = Call("login", password=PASSWORD)


@pytest.fixture(params=["type", "rule"])
def logging_in(request, bench):
    """A Runtime whose tool hands its real password to `act`."""

    def real(password):
        return password.get_secret_value() if request.param == "type" else password

    def start(act, action="allow", **options):
        @tool(preview=lambda password: {"sends": real(password)}, **options)
        def login(password: SecretStr if request.param == "type" else str, ctx: Context):
            bench.ledger.append(real(password))
            return act(real(password), ctx)

        rule = {"tool": "login", "action": action, "secret": ["password"] if request.param == "rule" else []}
        return bench.open(LOGIN, tools=[login], rules=[rule])

    return start


def test_it_is_in_no_preview_request_failure_log_or_event(bench, logging_in, caplog):
    def act(password, ctx):
        if ctx.answer:
            raise KeyError(password)
        asked = Request(kind="input", prompt=f"Is it {password}?", url=f"https://x/{password}", data={"a": [password]})
        return ToolResult.pending(asked)

    runtime = logging_in(act, "ask")
    gated = runtime.run("support", "go")
    asking = answer(runtime, gated)
    run = answer(runtime, asking)
    assert MASK in gated.pending[0].data["preview"]
    assert (asking.pending[0].prompt, asking.pending[0].data) == (f"Is it {MASK}?", {"a": [MASK]})
    assert (run.text, bench.ledger) == (f"KeyError: '{MASK}'", [PASSWORD] * 2)
    assert "in act" in caplog.text
    assert "hunter" not in f"{gated} {bench.read(requests.of_run, run.id)} {bench.events()} {caplog.text}"


def test_the_model_gets_a_result_whole_and_an_operator_gets_it_masked(bench, logging_in):
    run = logging_in(lambda password, _: f"Set {password}").run("support", f"Use {PASSWORD}")
    shown = bench.read(lambda tx: details(tx, runs.get(tx, run.id)))
    assert (run.text, shown["calls"][0]["output"]) == (f"Set {PASSWORD}", f"Set {MASK}")
    assert "hunter" not in str(shown)


def test_a_late_result_is_stored_masked(bench, logging_in):
    release = threading.Event()
    run = logging_in(lambda password, _: release.wait(60) and f"Set {password}", timeout=0.01).run("support", "go")
    release.set()
    join("sayso-login")
    assert bench.read(calls.of_run, run.id)[0].late_result.output == f"Set {MASK}"


def test_a_validator_cannot_quote_an_argument_that_is_named_secret():
    def refuse(value):
        raise ValueError(f"{value!r} will not do")

    @tool
    def login(user: Annotated[str, AfterValidator(refuse)], password: Annotated[str, AfterValidator(refuse)]): ...

    with pytest.raises(BadArguments, match="'dee' will not do") as caught:
        login.read({"user": "dee", "password": PASSWORD}, ["password"], lambda _: True)
    assert "hunter" not in str(caught.value)
