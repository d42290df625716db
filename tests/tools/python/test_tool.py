from __future__ import annotations

import asyncio
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial, wraps

import pytest
from pydantic import BaseModel, SecretStr

from bot.contract import Request, ToolResult
from bot.errors import SaysoError
from bot.tools import BadArguments, Context, OutcomeUnknown, Tool, tool


def run(function, **values):
    return function.run(values, Context())


def test_a_tool_describes_itself_and_is_still_a_function():
    @tool(read_only=True, timeout=30)
    def add(a: int, b: int = 1) -> int:
        """Add two numbers.

        Exactly."""
        return a + b

    assert isinstance(add, Tool)
    assert (add.name, add.description) == ("add", "Add two numbers.\n\nExactly.")
    assert (add.read_only, add.idempotent, add.timeout) == (True, False, 30)
    assert add(2, b=3) == 5


def test_the_context_is_injected_and_is_not_the_models_to_send():
    @tool
    def who(first: Context, ctx, last: Context | None = None):
        return [first.requester, ctx.run_id, last.approvers]

    assert who.run({}, Context(requester="U1", run_id="r", approvers=("U2",))).output == '["U1", "r", ["U2"]]'
    assert who.parameters["properties"] == {}
    with pytest.raises(BadArguments, match="first: Unknown key"):
        who.validate({"first": {"requester": "U9"}})


def test_annotations_may_name_local_types_and_an_unknown_return_type():
    class Order(BaseModel):
        id: int

    @tool(idempotent=True)
    def read(order: Order) -> Missing:  # noqa: F821
        return order.id

    assert run(read, order={"id": "7"}).output == "7"


def test_methods_and_partials_are_tools():
    class Shop:
        name = "corner"

        @tool(read_only=True)
        def greet(self, who: str):
            return f"{self.name} {who}"

    def query(database: socket.socket, sql: str, region: str):
        """Query."""
        return f"{database} {sql} {region}"

    fixed = tool(partial(query, "db", region="eu"))
    assert run(Shop().greet, who="dee").output == Shop().greet("dee") == "corner dee"
    assert Shop().greet.read_only
    assert (fixed.name, fixed.description, run(fixed, sql="s").output) == ("query", "Query.", "db s eu")
    assert run(fixed, sql="s", region="us").is_error


@dataclass
class Row:
    day: date
    total: Decimal


class Account(BaseModel):
    key: SecretStr


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize(
    ("result", "output"),
    [
        ('say "é"', 'say "é"'),
        (None, "null"),
        ({"name": "é"}, '{"name": "é"}'),
        ([Row(date(2030, 1, 2), Decimal("1.10"))], '[{"day": "2030-01-02", "total": "1.10"}]'),
        (Account(key="hunter2"), '{"key": "**********"}'),
        (b"\xff", "b'\\xff'"),
        (LOOP, "[[...]]"),
        ("file\udcff", "file\\udcff"),
    ],
)
def test_every_result_becomes_text_and_never_an_error(result, output):
    @tool
    def give():
        return result

    assert run(give) == ToolResult(output=output)


def test_a_tool_result_is_passed_on_as_it_is():
    pending = ToolResult.pending(Request(kind="input", prompt="Which?"))

    @tool
    def ask():
        return pending

    assert run(ask) is pending


@pytest.mark.parametrize(
    "error", [ValueError("no"), SystemExit("no"), TimeoutError("no"), asyncio.CancelledError("no")]
)
def test_an_exception_is_an_error_result(error):
    @tool
    def plain():
        raise error

    @tool(timeout=60)
    async def awaited():
        raise error

    assert run(plain) == run(awaited) == ToolResult(output=f"{type(error).__name__}: no", is_error=True)


def test_a_failure_is_logged_without_its_secrets(caplog):
    @tool
    def login(password: SecretStr):
        raise KeyError(password.get_secret_value())

    result = run(login, password="hunter\n2")
    logs = [record.msg for record in caplog.records]
    assert result.output.startswith("KeyError")
    assert "in login" in logs[0]["exception"]
    assert "hunter" not in result.output + repr(logs)


def test_async_tools_share_one_loop_and_run_side_by_side():
    barrier = asyncio.Barrier(2)

    @tool(timeout=30)
    async def meet():
        return await barrier.wait()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda _: run(meet).output, range(2))) == ["0", "1"]


def test_the_loop_outlives_a_task_that_exits():
    async def leave():
        sys.exit(3)

    @tool
    async def spawn():
        await asyncio.create_task(leave())

    assert [run(spawn).output, run(spawn).output] == ["SystemExit: 3"] * 2


def test_an_async_tool_behind_a_plain_decorator_is_awaited():
    async def double(n: int):
        return n * 2

    assert run(tool(wraps(double)(lambda *args, **kwargs: double(*args, **kwargs))), n="2").output == "4"


def test_an_async_tool_is_cancelled_at_its_timeout_and_its_outcome_is_unknown():
    stopped = []

    @tool(timeout=0.01)
    async def hang():
        try:
            await asyncio.Event().wait()
        finally:
            stopped.append(True)

    with pytest.raises(OutcomeUnknown, match=r"hang was stopped at its timeout of 0\.01 s"):
        run(hang)
    assert stopped == [True]


def fine(): ...
def größe(): ...
def starred(*names): ...
def loose(**options): ...
def unsendable(connection: socket.socket): ...
def unknown(order: Missing): ...  # noqa: F821
def stream():
    yield 1


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (größe, {}, "ASCII letters"),
        (lambda: None, {}, "'<lambda>'"),
        (starred, {}, r"takes \*names"),
        (loose, {}, r"takes \*\*options"),
        (stream, {}, "generator"),
        (unsendable, {}, "cannot send as JSON.*socket"),
        (unknown, {}, "'order'.*Missing"),
        ("refund", {}, "takes a function"),
        (fine, {"read_only": "false"}, "True or False"),
        (fine, {"timeout": 0}, "above zero"),
        (fine, {"timeout": "30s"}, "number of seconds"),
    ],
)
def test_what_cannot_be_a_tool_is_refused_with_the_reason(function, options, message):
    with pytest.raises(SaysoError, match=message):
        tool(function, **options)
