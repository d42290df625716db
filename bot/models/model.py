"""A model that can be asked for its next turn, and finding the one that a stored run began with."""

from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from bot.models import anthropic, chat, responses
from bot.models.conversation import AssistantTurn, ModelError, ModelReply, TooLong, ToolSpec, Turn, UserTurn
from bot.models.failures import FailedAttempt, explain
from bot.models.incoming import without_reasoning
from bot.models.outgoing import Outgoing, normalise
from bot.models.repair import storable
from bot.models.settings import ModelSettings


class _Adapter(NamedTuple):
    complete: Callable[[ModelSettings, Outgoing], ModelReply]
    text_of: Callable[[Any], str]
    results_are_user: bool = False


_ADAPTERS = {
    "openai": _Adapter(chat.complete, chat.text_of),
    "openai-responses": _Adapter(responses.complete, responses.text_of),
    "anthropic": _Adapter(anthropic.complete, anthropic.text_of, results_are_user=True),
}


class Model(ModelSettings):
    """A model behind an HTTP API. This is also the `model:` section of the config."""

    _unconfigured: bool = False
    """Whether it was rebuilt from a stored run whose `base_url` is no longer in the config."""

    def complete(self, prompt: str, turns: Sequence[Turn], tools: Sequence[ToolSpec]) -> ModelReply:
        """Wait for the model's next turn. Raises `ModelError`, or `Abandoned` inside `only_while`."""
        if self.style not in _ADAPTERS:
            raise ModelError(f"This run began with a {self.style} model that is no longer configured. Start a new run.")
        adapter = _ADAPTERS[self.style]
        since_user = takewhile(lambda turn: not isinstance(turn, UserTurn), reversed(turns))
        has_answered = any(self.text_of(turn) for turn in since_user if isinstance(turn, AssistantTurn))
        request = normalise(prompt, turns, tools, results_are_user=adapter.results_are_user, has_answered=has_answered)
        try:
            return adapter.complete(self, request)
        except FailedAttempt as failure:
            error = TooLong if failure.too_long else ModelError
            raise error(explain(failure, self, unconfigured=self._unconfigured)) from None

    def text_of(self, turn: AssistantTurn) -> str:
        """What this model said in a stored turn, without its reasoning."""
        adapter = _ADAPTERS.get(self.identity()["style"])
        return storable(without_reasoning(adapter.text_of(turn.raw))).strip() if adapter else ""

    def identity(self) -> dict[str, str]:
        """All that is stored with a run. `pinned` turns it back into a model."""
        return {"style": self.style, "name": self.name, "base_url": self.base_url}


def pinned(identity: Mapping[str, str], configured: Sequence[Model]) -> Model:
    """The model that a stored run began with, under a config that may have changed since.

    Keys, headers and `extra_body` only ever come from a model that is configured for the same `base_url`.
    """
    same_address = [model for model in configured if model.identity()["base_url"] == identity["base_url"]]
    for model in same_address:
        if model.identity() == identity:
            return model
    if same_address:
        closest = next((model for model in same_address if model.style == identity["style"]), same_address[0])
        return closest.model_copy(update={"style": identity["style"], "name": identity["name"]})
    stored: dict[str, Any] = {key: identity[key] for key in ("style", "name", "base_url")}
    model = Model.model_construct(**stored)
    model._unconfigured = True
    return model
