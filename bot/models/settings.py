"""Which model to call, where, and with which key. This is all that an adapter knows of a model."""

import json
import re
from collections.abc import Mapping
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, SecretStr, ValidationInfo, field_validator

from bot.models.address import normalise

_DEPENDS_ON_STYLE: Any = None
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class ModelSettings(BaseModel):
    """The keys of the config's `model:` section, checked."""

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
        return normalise(url, info.data.get("style"))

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
        if not all(isinstance(name, str) and _HEADER_NAME.fullmatch(name) for name in headers):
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
    """A setting as the text of an HTTP header. `what` names it in an error, which never repeats the value."""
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
