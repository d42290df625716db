"""Sayso: agents that hold each risky step until the right people say so."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bot.client import Client
    from bot.contract import Answer, Request, ToolResult
    from bot.errors import AnswerError, NotApproved, Refuse, SaysoError
    from bot.models import Model
    from bot.runs.definition import Agent
    from bot.runtime import Run, Runtime
    from bot.tools import Context, File, tool

__all__ = [
    "Agent",
    "Answer",
    "AnswerError",
    "Client",
    "Context",
    "File",
    "Model",
    "NotApproved",
    "Refuse",
    "Request",
    "Run",
    "Runtime",
    "SaysoError",
    "ToolResult",
    "tool",
]

# Imported on first use, so that `sayso --help` does not wait for SQLAlchemy and httpx.
_HOMES = {
    "bot.runs.definition": ["Agent"],
    "bot.client": ["Client"],
    "bot.errors": ["AnswerError", "NotApproved", "Refuse", "SaysoError"],
    "bot.models": ["Model"],
    "bot.runtime": ["Run", "Runtime"],
    "bot.tools": ["Context", "File", "tool"],
    "bot.contract": ["Answer", "Request", "ToolResult"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'bot' has no attribute {name!r}")
