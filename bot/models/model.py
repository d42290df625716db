"""Which model to call, where, and with which key."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, SecretStr, ValidationInfo, field_validator

from bot.models import address, anthropic, chat, responses
from bot.models.conversation import ModelError, ModelReply, ToolSpec, Turn
from bot.models.failures import Failure, explain

_ADAPTERS = {"openai": chat.complete, "openai-responses": responses.complete, "anthropic": anthropic.complete}
_DEPENDS_ON_STYLE: Any = None


class Model(BaseModel):
    """A model behind an HTTP API. This is also the `model:` section of the config."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    style: Literal["openai", "openai-responses", "anthropic"] = "openai"
    name: str
    base_url: str = Field(default=_DEPENDS_ON_STYLE, validate_default=True)
    api_key: SecretStr | None = None
    max_tokens: int | None = Field(default=None, ge=1)
    """The limit for one reply, reasoning included."""
    extra_body: dict[str, JsonValue] = Field(default_factory=dict, repr=False)
    """Top-level keys laid over each request. `None` removes a key."""
    extra_headers: dict[str, SecretStr | None] = Field(default_factory=dict)
    """Laid over the headers of each request, whatever their case. `None` removes a header."""

    _unconfigured: bool = False

    def complete(self, prompt: str, turns: Sequence[Turn], tools: Sequence[ToolSpec]) -> ModelReply:
        """Wait for the model's next turn. Raises only `ModelError`."""
        if self.style not in _ADAPTERS:
            raise ModelError(f"This run began with a {self.style} model that is no longer configured. Start a new run.")
        try:
            return _ADAPTERS[self.style](self, prompt, turns, tools)
        except Failure as failure:
            raise ModelError(explain(failure, self, unconfigured=self._unconfigured)) from None

    def identity(self) -> dict[str, str]:
        """All that is stored with a run. `pinned` turns it back into a model."""
        return {"style": self.style, "name": self.name, "base_url": self.base_url}

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not name.strip():
            raise ValueError("must name a model, such as gpt-4o-mini")
        return name.strip()

    @field_validator("base_url", mode="before")
    @classmethod
    def _normalise_base_url(cls, url: Any, info: ValidationInfo) -> Any:
        if url is not None and not isinstance(url, str):
            return url
        return address.normalise(url, info.data.get("style"))

    @field_validator("api_key", mode="before")
    @classmethod
    def _read_key(cls, key: Any) -> str | None:
        return _header_value(key, "the key") or None

    @field_validator("extra_headers", mode="before")
    @classmethod
    def _read_headers(cls, headers: Any) -> Any:
        if not isinstance(headers, Mapping):
            return {} if headers is None else headers
        # A bad name is not repeated: it may be a whole pasted header, secret included.
        if not all(isinstance(name, str) and re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) for name in headers):
            raise ValueError("a header name has a space, colon or other illegal character; write `X-Name: value`")
        return {name: _header_value(value, f"the value of {name}") for name, value in headers.items()}

    @field_validator("extra_body", mode="before")
    @classmethod
    def _read_body(cls, body: Any) -> Any:
        if not isinstance(body, Mapping):
            return {} if body is None else body
        if body.get("stream"):
            raise ValueError("replies are read whole; remove `stream`")
        for key in ("messages", "input", "tools"):
            if key in body:
                raise ValueError(f"`{key}` is filled in from each run; remove it")
        try:
            return json.loads(json.dumps(dict(body), allow_nan=False))
        except (TypeError, ValueError):
            raise ValueError("must hold only JSON values; put dates in quotes") from None


def _header_value(value: Any, what: str) -> str | None:
    if value is None:
        return None
    if isinstance(value, SecretStr):
        value = value.get_secret_value()
    elif isinstance(value, int | date):  # How YAML reads `1234`, `true` and `2023-06-01`.
        value = str(value).lower()
    if not isinstance(value, str):
        raise ValueError(f"{what} must be text; put it in quotes")
    text = value.strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError(f"{what} has a line break or a character that is not ASCII; copy it again")
    return text


def pinned(identity: Mapping[str, str], configured: Sequence[Model]) -> Model:
    """The model that a stored run began with, under a config that may have changed since.

    Keys, headers and `extra_body` only ever come from a model that is configured for the same `base_url`.
    """
    neighbours = [model for model in configured if model.identity()["base_url"] == identity["base_url"]]
    for model in neighbours:
        if model.identity() == identity:
            return model
    if neighbours:
        closest = next((model for model in neighbours if model.style == identity["style"]), neighbours[0])
        return closest.model_copy(update={"style": identity["style"], "name": identity["name"]})
    stored: dict[str, Any] = {key: identity[key] for key in ("style", "name", "base_url")}
    model = Model.model_construct(**stored)
    model._unconfigured = True
    return model
