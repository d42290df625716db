"""The keys of one MCP server, as Claude Desktop, VS Code, Cursor and opencode write them.

Validate an entry with a function that fills in variables as pydantic's `context`.
"""

import json
import re
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from bot.config.document import quoted_key
from bot.text.durations import parse_duration
from bot.text.spelling import closest
from bot.text.urls import web_address
from bot.tools.mcp.settings import Settings

_OTHER_PROGRAMS_KEYS = ("disabledTools", "enabledTools")
"""These look like misspellings of ours, and are not."""


class BadMcpEntry(Exception):
    """A problem that belongs to a key other than the one being validated, or with "" to the whole entry."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def _text(value: Any, info: ValidationInfo) -> Any:
    """Fill in a string's variables, and spell a number or a boolean as JSON does."""
    if isinstance(value, str) and info.context:
        return info.context(value)
    return json.dumps(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _without_nulls(value: Any) -> Any:
    return {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else value


def _true_or_false(value: Any) -> bool | None:
    """Read true or false, and nothing else. Pydantic alone would take "yes" and 1 as well."""
    return {"true": True, "false": False}.get(str(value).lower())


def _seconds(value: Any, info: ValidationInfo) -> float:
    """Read a timeout. Some programs count it in seconds, and others in milliseconds."""
    written = _text(value, info)
    if re.fullmatch(r"\d{1,9}(\.\d+)?", str(written)) and (number := float(written)):
        return number / 1000 if number >= 1000 else number
    try:
        return parse_duration(written).total_seconds()
    except ValueError:
        raise ValueError("`timeout` is not a length of time. Write one such as 30s or 5m.") from None


def _headers(written: dict[str, str]) -> dict[str, str]:
    headers = {name: value.strip() for name, value in written.items()}
    if not all(re.fullmatch(r"[\w-]+: [ -~]*", f"{name}: {value}", re.ASCII) for name, value in headers.items()):
        raise ValueError("A header holds a line break or a character outside ASCII. Remove it.")
    return headers


_Text = Annotated[str, BeforeValidator(_text)]
_Texts = Annotated[list[_Text], BeforeValidator(_as_list)]
_TextsByName = Annotated[dict[str, _Text], BeforeValidator(_without_nulls)]
_Flag = Annotated[bool, BeforeValidator(_true_or_false)]


class McpSwitch(BaseModel):
    """Whether a server is wanted. The rest of an entry that is switched off is never read."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    disabled: _Flag = False
    enabled: _Flag = True

    @model_validator(mode="before")
    @classmethod
    def _drop_unread_keys(cls, written: Any) -> Any:
        entry = _without_nulls(written)
        if isinstance(entry, dict) and _true_or_false(entry.get("disabled")):
            return {"disabled": True}
        return entry


class McpEntry(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    type: Any = None
    command: _Texts = []
    url: _Texts = []
    server_url: _Texts = Field([], alias="serverUrl")
    http_url: _Texts = Field([], alias="httpUrl")
    environment: _TextsByName = {}
    env: _TextsByName = {}
    headers: Annotated[_TextsByName, AfterValidator(_headers)] = {}
    cwd: _Text = ""
    args: _Texts = []
    timeout: Annotated[float, BeforeValidator(_seconds)] = float(Settings.timeout)
    trust_hints: _Flag = False
    legacy: _Flag = False

    @property
    def urls(self) -> list[str]:
        return [*self.url, *self.server_url, *self.http_url]

    @property
    def whole_env(self) -> dict[str, str]:
        """The process's variables, under either of their keys."""
        return self.environment | self.env

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, written: dict[str, Any]) -> dict[str, Any]:
        """Refuse a key that nearly spells one of ours. Other programs keep their own keys in the same file."""
        entry: dict[str, Any] = _without_nulls(written)
        known = [*(field.alias or name for name, field in cls.model_fields.items()), *McpSwitch.model_fields]
        for key in entry:
            if key in known or key in _OTHER_PROGRAMS_KEYS:
                continue
            if key == "envFile":
                raise BadMcpEntry(key, "`envFile` is not read. List the variables under `env`, as NAME: ${NAME}.")
            if meant := closest(key, known):
                raise BadMcpEntry(key, f"Unknown key {quoted_key(key)}. Did you mean {meant!r}?")
        if entry.get("command", []) == []:
            entry.pop("args", None)  # They are not used, so their variables need not be set.
        return entry

    @field_validator("type")
    @classmethod
    def _is_supported(cls, transport: Any) -> Any:
        if transport in ("sse", "ws", "websocket"):
            raise ValueError(
                "Only stdio and streamable HTTP are spoken. Use its HTTP address, which often ends in /mcp."
            )
        return transport

    @model_validator(mode="after")
    def _has_one_way_to_connect(self) -> Self:
        ways = len(self.urls) + (1 if self.command else 0)
        if ways != 1 or self.command[:1] == [""]:
            raise ValueError("It needs either a `command` or a `url`. Give it exactly one.")
        for url in self.urls:
            if re.search(r"\s", url) or not web_address(url):
                raise BadMcpEntry("url", "`url` is not a web address. Write one such as https://example.com/mcp.")
        return self
