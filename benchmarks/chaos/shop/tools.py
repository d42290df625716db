"""The tool that the replicas run. It is not idempotent: each execution pays again."""

import os
import socket

from bot import ToolResult, tool


@tool
def pay(order: str, amount: int, account: str) -> str | ToolResult:
    """Pay an order."""
    with socket.create_connection(("127.0.0.1", int(os.environ["LEDGER_PORT"]))) as ledger:
        replies = ledger.makefile()
        ledger.sendall(f"{order} {amount} {os.environ['REPLICA']}\n".encode())
        replies.readline()
        ledger.sendall(b"confirm\n")
        reply = replies.readline().strip()
    return ToolResult(output=reply, is_error=not reply.startswith("receipt"))
