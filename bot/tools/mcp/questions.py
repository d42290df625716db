"""A call that stopped to ask a question: the ways in which its answer can go back, and how they are stored."""

from dataclasses import dataclass
from typing import Any

from bot.tools.definition import Suspension
from bot.tools.mcp.content import Question, request_of


@dataclass(frozen=True)
class AnswerInNewRequest:
    """From protocol 2026-07-28 on: the tool is called again, with the answer and the server's own state."""

    question: Question
    key: str
    request_state: str | None


@dataclass(frozen=True)
class AnswerInOpenCall:
    """Before that: the call is still open, parked in the process that made it."""

    question: Question
    call_key: str


@dataclass(frozen=True)
class CallEnded:
    """The server ended the call to ask, so finishing means calling again from the start."""

    question: Question


PendingQuestion = AnswerInNewRequest | AnswerInOpenCall | CallEnded


def suspend(pending: PendingQuestion) -> Suspension:
    """The result that puts the question to a person, with what to store on the call's row meanwhile."""
    stored: dict[str, Any] = {"question": pending.question}
    if isinstance(pending, AnswerInNewRequest):
        stored |= {"key": pending.key, "state": pending.request_state}
    elif isinstance(pending, AnswerInOpenCall):
        stored |= {"exchange": pending.call_key}
    return Suspension(metadata={"pending": request_of(pending.question)}, resume_state=stored)


def read_pending(stored: dict[str, Any]) -> PendingQuestion:
    """Read back what `suspend` stored."""
    if "key" in stored:
        return AnswerInNewRequest(stored["question"], stored["key"], stored["state"])
    if "exchange" in stored:
        return AnswerInOpenCall(stored["question"], stored["exchange"])
    return CallEnded(stored["question"])
