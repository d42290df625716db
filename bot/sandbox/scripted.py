"""A model that follows a script, for tests and the demo. It needs no key and no network."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from bot.models import Model
from bot.models.conversation import (
    AssistantTurn,
    ModelError,
    ModelReply,
    QuestionTurn,
    ResultsTurn,
    ToolSpec,
    Turn,
    UserTurn,
)
from bot.models.incoming import without_reasoning
from bot.models.repair import read_call, storable
from bot.runs.files import ABOUT_A_FILE

STYLE = "scripted"

_CANNOT_ANSWER = "I am a script, not a language model. A model would answer from what the card and Details show."


@dataclass(frozen=True, init=False)
class Call:
    """A tool call in a script: `Call("refund", order_id="1042", amount=20)`."""

    tool: str
    arguments: dict[str, Any]

    def __init__(self, tool: str, /, **arguments: Any) -> None:
        if not isinstance(tool, str):
            raise TypeError('Call takes the name of a tool, as in Call("refund", amount=20).')
        object.__setattr__(self, "tool", tool)
        object.__setattr__(self, "arguments", arguments)


ScriptTurn = str | Call | Sequence[Call]
Script = Sequence[ScriptTurn] | Callable[[str, list[str]], ScriptTurn]


class ScriptedModel(Model):
    """Answers from a list of turns, or from a function `(task, results) -> turn`.

    A turn is the final text, a `Call`, or a list of Calls. `task` is the latest user text, and `results` are the
    outputs of all calls since then. In a listed text, `{results}` stands for those outputs, one to a line.

    The place in the script is read from the conversation, so one model serves many runs, across restarts.
    An approver's question gets a fixed answer, and never reaches the script.
    """

    _script: Script

    def __init__(self, script: Script) -> None:
        if not callable(script):
            if isinstance(script, str) or not isinstance(script, Sequence):
                raise TypeError('A script is a list of turns, such as [Call("refund"), "Done."], or a function.')
            script = [_checked(turn) for turn in script]
        super().__init__(name="scripted", base_url="http://scripted.invalid")
        self._script = script

    def identity(self) -> dict[str, str]:
        # A style of its own, so that a scripted transcript is never sent to a real model.
        return {**super().identity(), "style": STYLE}

    def complete(self, prompt: str, turns: Sequence[Turn], tools: Sequence[ToolSpec]) -> ModelReply:
        task, position = "", 0
        results: list[str] = []
        for turn in turns:
            if isinstance(turn, UserTurn) and task and turn.text.startswith(ABOUT_A_FILE):
                task += f"\n\n{turn.text}"  # It came with that message.
            elif isinstance(turn, UserTurn):
                task, results = turn.text, []
            elif isinstance(turn, ResultsTurn):
                results += [result.output for result in turn.results]
            elif isinstance(turn, AssistantTurn):
                position += 1
        is_question = any(isinstance(turn, QuestionTurn) for turn in turns)
        step = _CANNOT_ANSWER if is_question else next_turn(self._script, position, task, results)
        text, wanted = (storable(step), []) if isinstance(step, str) else ("", step)
        calls = [read_call(f"call_{position}_{n}", call.tool, call.arguments, set()) for n, call in enumerate(wanted)]
        raw = {"text": text, "calls": [asdict(call) for call in calls]}
        return ModelReply(
            raw,
            without_reasoning(text),
            tuple(calls),
            input_tokens=_tokens(prompt, *turns, *tools),
            output_tokens=_tokens(raw),
        )


def stored_text(turn: AssistantTurn) -> str:
    """What a scripted model said in a stored turn."""
    return without_reasoning(turn.raw["text"])


def next_turn(script: Script, position: int, task: str, results: list[str]) -> str | list[Call]:
    """What the script says after `position` earlier turns of the model."""
    if callable(script):
        try:
            return _checked(script(task, results))
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(f"The model's script failed with {type(error).__name__}: {error}") from error
    if position >= len(script):
        raise ModelError(
            f"The model's script ran out: the run needs turn {position + 1}, and it has {len(script)}. "
            "Add a turn, such as a final text."
        )
    turn = _checked(script[position])
    return turn.replace("{results}", "\n".join(results)) if isinstance(turn, str) else turn


def _checked(turn: object) -> str | list[Call]:
    if isinstance(turn, str):
        return turn
    if isinstance(turn, Call):
        return [turn]
    if isinstance(turn, Sequence) and all(isinstance(call, Call) for call in turn):
        return list(turn)
    raise TypeError(f"A turn is a text, a Call or a list of Calls, not {turn!r:.80}.")


def _tokens(*parts: object) -> int:
    return sum(len(str(part)) for part in parts) // 4 + 1
