import threading

import pytest

from bot import Context, Request, ToolResult, tool
from bot.testing import Call


@pytest.fixture
def ledger():
    """The amount of each refund that ran."""
    return []


@pytest.fixture
def refund(ledger):
    @tool
    def refund(amount: int, note: str = "none") -> str:
        """Refund an order."""
        ledger.append(amount)
        return f"refunded {amount}"

    return refund


@pytest.fixture
def shop(sayso, refund):
    """Starts an app whose every run asks for one refund, which Ben approves unless the settings say otherwise."""
    return lambda **settings: sayso(Call("refund", amount=20), "Result: {results}", tools=[refund], **settings)


@pytest.fixture
def asking(sayso):
    """Starts an app and a run whose tool raises this Request, and then reports its Answer."""

    def start(request=None, **settings):
        @tool(read_only=True)
        def ask(ctx: Context) -> str | ToolResult:
            """Ask a person."""
            if ctx.answer is None:
                return ToolResult.pending(request or Request(id="r1", kind="input", prompt="Which value?"))
            return f"got [{ctx.answer.data['output']}]"

        slack = sayso(Call("ask"), "Result: {results}", tools=[ask], **settings)
        slack.command("/agent go")
        return slack

    return start


@pytest.fixture
def gate():
    """For a tool to wait on. Ask for it after `sayso`, so that it opens before the app stops."""
    event = threading.Event()
    yield event
    event.set()
