"""Turning what a dry run gave into a Preview, whichever kind of tool made it."""

import hmac
import json
from dataclasses import dataclass
from typing import Any

from bot.text.encoding import encodable
from bot.tools.definition import Context
from storage.records import Preview

FAILED = "[The preview failed, so what this call would do is not known.]"

_MOST_CHARACTERS = 10_000


@dataclass(frozen=True)
class DryRun:
    """How a dry run ended. Only `whole` may hold a secret."""

    text: str
    whole: str
    """What must be the same for two dry runs to count as the same."""
    result: str | None = None
    refusal: str | None = None

    @classmethod
    def gave(cls, masked: Any, whole: str) -> "DryRun":
        text = masked if isinstance(masked, str) else json.dumps(masked, indent=2, ensure_ascii=False)
        return cls(text if text.strip() else "[The preview is empty.]", whole, result=text)

    @classmethod
    def failed(cls, why: str, same_as: str | None = None) -> "DryRun":
        """A dry run that failed. Those with one `same_as` count as the same, however they are worded."""
        return cls(f"{FAILED}\n{why}", json.dumps({"failure": same_as or why}))

    @classmethod
    def refused(cls, why: str) -> "DryRun":
        return cls(why, json.dumps({"refusal": why}), refusal=why.strip() or "It gave no reason.")

    def as_preview(self, values: dict[str, Any], ctx: Context) -> Preview:
        """The Preview of the call that has these arguments."""
        # Keyed by the call and all its arguments, so that the text and the digest are not enough to test a guess.
        key = json.dumps([ctx.idempotency_key, values], sort_keys=True).encode()
        digest = hmac.new(key, self.whole.encode(), "sha256").hexdigest()
        return Preview(_cut(self.text), digest, result=self.result, refusal=self.refusal and _cut(self.refusal))


def _cut(text: str) -> str:
    text = encodable(text)
    if (more := len(text) - _MOST_CHARACTERS) > 0:
        return f"{text[:_MOST_CHARACTERS]}\n[Cut here: {more:,} more characters of the preview are not shown.]"
    return text
