"""What goes to a model and what comes back, in no provider's format."""

from dataclasses import dataclass, field
from typing import Any, Literal

from bot.errors import SaysoError


class ModelError(SaysoError):
    """The model gave no usable reply, and retrying has stopped. The message is safe to show in Slack."""


class TooLong(ModelError):
    """The conversation does not fit the model's window."""


@dataclass(frozen=True)
class ToolSpec:
    """A tool, as it is offered to a model."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class UserTurn:
    text: str
    context: str = field(default="", repr=False)
    """What Sayso tells the model about this message, such as its date. It is no part of the task."""


@dataclass(frozen=True)
class QuestionTurn(UserTurn):
    """An approver's question, with what it is about. It stands alone, and is part of no run's transcript."""


@dataclass(frozen=True)
class AssistantTurn:
    raw: Any
    """JSON, as `ModelReply.raw` gave it. Only the adapter that made it reads it."""


@dataclass(frozen=True)
class CallResult:
    call_id: str
    output: str
    is_error: bool


@dataclass(frozen=True)
class ResultsTurn:
    """One result for each call of the assistant turn before it, in call order."""

    results: tuple[CallResult, ...]


Turn = UserTurn | AssistantTurn | ResultsTurn
Ending = Literal["complete", "paused", "truncated", "refused"]


@dataclass(frozen=True)
class ToolCall:
    """A call that a model asked for."""

    id: str
    """Unique in the conversation, and accepted by every provider."""
    name: str
    arguments: dict[str, Any]
    problem: str | None = None
    """Why the arguments could not be read. Such a call gets an error result and never runs."""


@dataclass(frozen=True)
class ModelReply:
    """One turn of a model."""

    raw: Any
    """The turn as the provider sent it, to be stored and sent back. Its calls are exactly `calls`."""
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    ending: Ending = "complete"
    """`paused` asks to be sent back and continued. Only a `complete` reply has calls."""
    input_tokens: int = 0
    output_tokens: int = 0
