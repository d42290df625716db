"""A model that can be asked for its next turn, and finding the one that a stored run began with."""

from collections.abc import Mapping, Sequence
from typing import Any

from bot.models import anthropic, chat, responses
from bot.models.conversation import ModelError, ModelReply, ToolSpec, Turn
from bot.models.failures import FailedAttempt, explain
from bot.models.settings import ModelSettings

_ADAPTERS = {"openai": chat.complete, "openai-responses": responses.complete, "anthropic": anthropic.complete}


class Model(ModelSettings):
    """A model behind an HTTP API. This is also the `model:` section of the config."""

    _unconfigured: bool = False
    """Whether it was rebuilt from a stored run whose `base_url` is no longer in the config."""

    def complete(self, prompt: str, turns: Sequence[Turn], tools: Sequence[ToolSpec]) -> ModelReply:
        """Wait for the model's next turn. Raises only `ModelError`."""
        if self.style not in _ADAPTERS:
            raise ModelError(f"This run began with a {self.style} model that is no longer configured. Start a new run.")
        try:
            return _ADAPTERS[self.style](self, prompt, turns, tools)
        except FailedAttempt as failure:
            raise ModelError(explain(failure, self, unconfigured=self._unconfigured)) from None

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
