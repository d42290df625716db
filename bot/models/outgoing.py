"""The one step between a stored transcript and a request. It changes what is sent, and never what is stored.

Each turn is sent the same way in every later request, since providers bind reasoning and caches to what came before.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.models.conversation import AssistantTurn, ResultsTurn, ToolSpec, Turn, UserTurn
from bot.models.repair import EMPTY
from bot.models.schemas import acceptable

MOST_TOOLS = 128
"""How many tools OpenAI, Azure, Groq and several others take in one request."""

_SHARE_KEPT = 0.7


@dataclass(frozen=True)
class Bridge:
    """A stand-in for the model's turn, where the user wrote before the model could answer its results."""

    text: str = "(Results received.)"


SentTurn = Turn | Bridge


@dataclass(frozen=True)
class Outgoing:
    """What an adapter puts into its provider's format."""

    prompt: str
    turns: list[SentTurn]
    tools: list[ToolSpec]
    has_answered: bool
    """Whether the model has said anything beside its calls since the user last wrote."""


def normalise(
    prompt: str, turns: Sequence[Turn], tools: Sequence[ToolSpec], *, results_are_user: bool, has_answered: bool
) -> Outgoing:
    """Make a conversation into one that strict providers accept.

    `results_are_user` is for a format in which results and the user's text are parts of one message.
    """
    prompt, told = _with_context(prompt, turns)
    ordered: list[SentTurn] = [*told] if results_are_user else _alternating(told)
    return Outgoing(prompt, ordered, [acceptable(tool) for tool in tools], has_answered)


def _with_context(prompt: str, turns: Sequence[Turn]) -> tuple[str, list[Turn]]:
    """Put the first turn's context in the prompt. A later one goes ahead of its own text, if it is news."""
    known = turns[0].context if turns and isinstance(turns[0], UserTurn) else ""
    prompt = "\n\n".join(filter(None, [prompt, known]))
    told: list[Turn] = []
    for turn in turns:
        if isinstance(turn, UserTurn):
            text = turn.text if turn.text.strip() else EMPTY
            if turn.context and turn.context != known:
                known = turn.context
                text = f"[{known}]\n\n{text}"
            turn = UserTurn(text)
        told.append(turn)
    return prompt, told


def _alternating(turns: Sequence[Turn]) -> list[SentTurn]:
    """Let a user's turn follow only one of the model's. Mistral and many chat templates refuse any other order."""
    sent: list[SentTurn] = []
    for turn in turns:
        last = sent[-1] if sent else None
        if isinstance(turn, UserTurn) and isinstance(last, UserTurn):
            sent[-1] = UserTurn(f"{last.text}\n\n{turn.text}")
        elif isinstance(turn, UserTurn) and isinstance(last, ResultsTurn):
            sent += [Bridge(), turn]
        else:
            sent.append(turn)
    return sent


def how_many_to_leave_out(earlier: Sequence[Sequence[Turn]], current: Sequence[Turn]) -> int:
    """How many of the oldest exchanges to leave out of a conversation that was too long. At least one, if there is any.

    Providers do not agree on how to say by how much it was too long, so a fixed share goes, which also leaves room.
    """
    sizes = [_size(exchange) for exchange in earlier]
    remaining = sum(sizes) + _size(current)
    wanted = remaining * _SHARE_KEPT
    for count, size in enumerate(sizes, 1):
        remaining -= size
        if remaining <= wanted:
            return count
    return len(sizes)


def _size(turns: Sequence[Turn]) -> int:
    return sum(len(str(turn.raw if isinstance(turn, AssistantTurn) else turn)) for turn in turns)
