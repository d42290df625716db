"""What the tests of the loop share: tools that keep a ledger, a clock, and ways to run agents and look at their rows.

Run as a module, this file is a second process that uses the library.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import pytest

from bot import Agent, Answer, Context, Model, Request, Runtime, ToolResult, tool
from bot.sandbox.scripted import ScriptedModel
from storage.audit.read import read_events
from storage.db.database import Database
from storage.tables import calls

ASK_REFUND = [{"tool": "refund", "action": "ask"}]


class Clock:
    def __init__(self):
        self.now = datetime(2030, 1, 1, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


class Bench:
    """Each `open` is a new Runtime on the same database and clock, as after a restart."""

    def __init__(self, url, stack):
        self.url, self.clock, self._stack = url, Clock(), stack
        self.ledger, self.contexts = [], []

        @tool
        def refund(order: str, ctx: Context, amount: float = 5) -> str:
            self.ledger.append((order, amount))
            self.contexts.append(ctx)
            return f"refunded {order}"

        @tool(read_only=True)
        def ask(ctx: Context, id: str = "r1", prompt: str = "Which value?", kind: str = "input"):
            self.contexts.append(ctx)
            if ctx.answer is None:
                return ToolResult.pending(Request(id=id, kind=kind, prompt=prompt))
            return "got " + ctx.answer.data["output"]

        self.refund, self.ask = refund, ask
        self.database = stack.enter_context(closing(Database(url, clock=self.clock)))

    def agent(self, *steps, tools=None, model=None, **fields):
        """After `steps`, the model ends the run by repeating every result."""
        tools = [self.refund, self.ask] if tools is None else tools
        return Agent(name="support", model=model or ScriptedModel([*steps, "{results}"]), tools=tools, **fields)

    def open(self, *steps, rules=None, **fields):
        return self._stack.enter_context(Runtime([self.agent(*steps, **fields)], self.url, rules))

    def read(self, reader, *arguments):
        with self.database.transaction(write=False) as tx:
            return reader(tx, *arguments)

    def events(self, workspace="library"):
        return self.read(lambda tx: list(read_events(tx, workspace)))

    def outcomes(self, run):
        return [call.outcome for call in self.read(calls.of_run, run.id)]


@pytest.fixture
def bench(database_url, monkeypatch):
    with ExitStack() as stack:
        bench = Bench(database_url, stack)
        monkeypatch.setattr("bot.runtime.Database", partial(Database, clock=bench.clock))
        yield bench


def say(output):
    """A `wait_for` that always gives this output."""
    return lambda request: Answer.output(request.id, output)


def answer(runtime, run, output="approved", position=0):
    return runtime.resume(run.id, Answer.output(run.pending[position].id, output))


def decline(runtime, run, reason=None, position=0):
    return runtime.resume(run.id, Answer.declined(run.pending[position].id, reason))


def join(prefix):
    """Wait for the threads whose names start so."""
    for thread in threading.enumerate():
        if thread.name.startswith(prefix):
            thread.join(30)
            assert not thread.is_alive()


def file_agent(base_url, ledger, *, die=False):
    """The same agent in every process. Its tools write to a file; with `die`, `refund` then kills its process."""

    def note(entry):
        with Path(ledger).open("a") as file:
            file.write(json.dumps(entry) + "\n")

    @tool
    def ask(ctx: Context) -> str | ToolResult:
        if ctx.answer is None:
            return ToolResult.pending(Request(id="r1", kind="input", prompt="Which value?"))
        note({"pid": os.getpid(), "id": ctx.answer.id, "data": ctx.answer.data})
        return "got " + ctx.answer.data["output"]

    @tool
    def refund(order: str, ctx: Context) -> str:
        note({"order": order, "key": ctx.idempotency_key})
        if die:
            os.kill(os.getpid(), signal.SIGKILL)
        return f"refunded {order}"

    return Agent(name="support", model=Model(name="test-model", base_url=base_url), tools=[ask, refund])


def entries(ledger):
    return [json.loads(line) for line in ledger.read_text().splitlines()]


def resume_elsewhere(url, base_url, ledger, run, output, *, die=False):
    """A process that opens the database, prints a line, and answers the run's first Request once it reads one."""
    job = json.dumps([url, base_url, str(ledger), run.id, run.pending[0].id, output, die])
    command = [sys.executable, "-m", "tests.support.loop", job]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdin=-1, stdout=-1, text=True)


def _main(url, base_url, ledger, run_id, request_id, output, die):
    with Runtime([file_agent(base_url, ledger, die=die)], url, [*ASK_REFUND, {"tool": "*", "action": "allow"}]) as rt:
        print("ready", flush=True)
        input()
        try:
            print(rt.resume(run_id, Answer.output(request_id, output)).text)
        except ValueError as error:
            print(type(error).__name__)


if __name__ == "__main__":
    _main(*json.loads(sys.argv[1]))
