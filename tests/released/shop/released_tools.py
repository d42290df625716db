"""The example shop's Python tools. Each writes what it did to `ran.jsonl`, beside this file."""

import json
from pathlib import Path

from pydantic import SecretStr

from bot import Context, Request, ToolResult, tool


def note(*what):
    with Path(__file__).with_name("ran.jsonl").open("a") as file:
        file.write(json.dumps(what) + "\n")
    return "did " + " ".join(map(str, what))


@tool(read_only=True)
def get_order(order_id: str) -> str:
    """Look up an order."""
    return f"Order {order_id} is a blue kettle."


@tool
def refund(order_id: str, amount: float, ctx: Context) -> str:
    """Refund an order."""
    return note("refund", order_id, amount, sorted(ctx.approvers))


def count_sessions(user: str) -> str:
    return f"Ends 2 sessions of {user}."


@tool(preview=count_sessions)
def set_password(user: str, password: SecretStr) -> str:
    """Set a password, and end the user's sessions."""
    note("set_password", user, password.get_secret_value())
    return "did set_password"


@tool
def restart(service: str, pod: str) -> str:
    """Restart a pod."""
    return note("restart", service, pod)


@tool
def change_address(order_id: str, ctx: Context) -> str | ToolResult:
    """Ask for an order's new address, and set it."""
    if ctx.answer is None:
        return ToolResult.pending(Request(kind="input", prompt="What is the new address?"))
    return note("change_address", order_id, ctx.answer.data["output"])
