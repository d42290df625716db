"""How a tool's run ends when the config calls it, and a program reads the answer in place of a model."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Output:
    """The tool gave a result. It may quote secrets, so mask it before it is stored or shown."""

    text: str

    @property
    def value(self) -> Any:
        """What expressions see: parsed JSON where it is JSON, else the text."""
        try:
            value = json.loads(self.text)
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            return self.text
        return value


@dataclass(frozen=True)
class ErrorResult:
    """The tool was reached, and its answer is an error."""

    why: str
    is_refusal: bool = False
    """Whether it raised `bot.Refuse`."""


@dataclass(frozen=True)
class Outage:
    """The tool gave no answer: a timeout, HTTP 5xx or 429, or a lost connection. It may have had its effect."""

    why: str
    try_again: bool = False
    """Whether another attempt, at once, could end differently."""


@dataclass(frozen=True)
class NotCallable:
    """The call cannot be made as the config has it, which says nothing about what the tool would answer."""

    why: str


Outcome = Output | ErrorResult | Outage | NotCallable


def of_http_error(status: int, why: str) -> ErrorResult | Outage:
    """What an HTTP status other than success means."""
    if status >= 500:
        return Outage(why, try_again=True)
    return Outage(why) if status in (408, 429) else ErrorResult(why)
