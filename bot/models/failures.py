"""Why a request to a model failed, whether to try again, and what to tell a person."""

import re
from dataclasses import dataclass, field
from typing import Any

from bot.models.settings import ModelSettings
from storage.redaction import replace_secrets

_BILLING = re.compile(r"insufficient_quota|billing_error|billing_hard_limit|spend_limit_reached|credit balance is")
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) is too long|request_too_large|reduce the length"
    r"|maximum (prompt|model|input) length|input token count|model token limit|too many (input )?tokens",
    re.IGNORECASE,
)
_TOO_MANY_TOOLS = re.compile(
    r"tools\W.{0,40}(too long|maximum)|(too many|maximum( number of)?) (tools|functions)", re.I
)
# Groq and Ollama answer with an error when the model wrote a call that they cannot parse.
_BAD_GENERATION = re.compile(r"tool_use_failed|output_parse_failed|json_validate_failed|error parsing tool call")
_IMPLIED_STATUS = {"rate_limit": 429, "authentication": 401, "invalid_api_key": 401, "invalid_": 400}


@dataclass(eq=False)
class FailedAttempt(Exception):
    """One failed request. It may hold secrets that the server repeated, so only `explain` may put it in words."""

    cause: str
    fix: str = ""
    retry: bool = False
    detail: str = field(default="", repr=False)
    """The server's own words."""
    error: str = field(default="", repr=False)
    """The server's whole error as text, because each provider keeps its codes somewhere else."""
    status: int | None = None
    retry_after: float | None = None
    """The seconds that the server asked Sayso to wait."""
    attempts: int = 1
    too_long: bool = False
    """Whether a shorter conversation may be accepted."""

    def __str__(self) -> str:
        return self.cause


def read_error(status: int, body: Any, should_retry: str | None = None) -> FailedAttempt:
    """The failure that an error reply stands for. `should_retry` is its `x-should-retry` header."""
    error = _error_in(body)
    text = str(error)
    cause = f"answered HTTP {status}"
    if status == 200:
        cause, status = "reported an error", _implied_status(error)
    if _BAD_GENERATION.search(text):  # First, since such an error quotes the model, which may have written anything.
        fix = "Retry. If it keeps happening, simplify the tool's arguments or use another model."
        return FailedAttempt("wrote a tool call that its provider refused", fix, retry=True, detail=_message_in(error))
    too_long = status == 413 or (status != 429 and _TOO_LONG.search(text) is not None)
    if status == 402 or _BILLING.search(text):
        status, retry, too_long = 402, False, False
    elif should_retry in ("true", "false"):
        retry = should_retry == "true"
    else:
        retry = not too_long and (status in (408, 409, 429) or status >= 500)
    return FailedAttempt(
        cause,
        retry=retry,
        detail=_message_in(error),
        error=text,
        status=status,
        retry_after=_delay_in(text),
        too_long=too_long,
    )


def _delay_in(error: str) -> float | None:
    """The seconds that an error's body asks for: in Google's `RetryInfo`, or else in words."""
    if found := re.search(r"retry_?delay\W+(?:seconds\W+)?(\d{1,9}(?:\.\d+)?)", error, re.IGNORECASE):
        return float(found[1])
    if found := re.search(r"(?:try again|retry) (?:in|after) (\d{1,9}(?:\.\d+)?) ?(ms|s|seconds?)\b", error, re.I):
        return float(found[1]) / (1000 if found[2] == "ms" else 1)
    return None


def _error_in(body: Any) -> Any:
    """The part of a body that describes the error, or else all of it."""
    if isinstance(body, list) and body:  # Gemini
        body = body[0]
    if isinstance(body, dict) and body.get("error"):
        return body["error"]
    return body


def _implied_status(error: Any) -> int:
    """The status that an error inside a 200 stands for, by its code or else its type."""
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return next((status for word, status in _IMPLIED_STATUS.items() if word in str(error)), 500)


def _message_in(error: Any) -> str:
    """The server's own words, unless they are a proxy's HTML page."""
    message = (error.get("message") or error.get("detail")) if isinstance(error, dict) else error
    if not isinstance(message, str) or message.lstrip().startswith("<"):
        return ""
    return message


def explain(failure: FailedAttempt, model: ModelSettings, *, unconfigured: bool) -> str:
    """Say what failed and how to fix it, without the model's secrets."""
    message = f"The model {model.name} at {model.base_url} {failure.cause}"
    if failure.attempts > 1:
        message += f" (tried {failure.attempts} times)"
    if detail := _quotable(failure.detail, model):
        message += f": {detail.rstrip('.')}"
    return f"{message}. {failure.fix or _fix(failure, model, unconfigured)}"


def _fix(failure: FailedAttempt, model: ModelSettings, unconfigured: bool) -> str:
    status = failure.status or 500
    if status in (401, 403) and unconfigured:
        return (
            "This run began under another base_url than those configured now, so no key was sent. "
            "Configure that base_url again, or start a new run."
        )
    if status in (401, 403):
        return "Check api_key, and that it may use this model." if model.api_key else "Set the model's api_key."
    if status == 402:
        return "Add credit or raise the spending limit with the provider, then retry."
    if status == 429:
        pause = f"in {failure.retry_after:.0f} seconds" if failure.retry_after and failure.retry_after >= 2 else "later"
        return f"Retry {pause}, or raise the rate limit with the provider."
    if failure.too_long:
        return "The conversation is too long: start a new run, or have tools return less."
    if status in (408, 409) or status >= 500:
        return "The fault is on the provider's side: retry later."
    if status < 400:
        return "Redirects are not followed: set base_url to the final address."
    if status in (404, 405):
        return "Check the model's name, style and base_url, which usually ends in /v1."
    if _TOO_MANY_TOOLS.search(failure.error):
        return "The agent has more tools than this provider takes: narrow its `tools`, and start a new run."
    if model.style == "openai" and "/v1/responses" in failure.error:
        return "Set `style: openai-responses` for this model, and start a new run."
    return "Check the model's name, style, max_tokens and extra_body."


def _quotable(detail: str, model: ModelSettings) -> str:
    values = [secret.get_secret_value() for secret in (model.api_key, *model.extra_headers.values()) if secret]
    tokens = [value.split()[-1] for value in values]  # The token of "Bearer token" may come back alone.
    # A value as short as "1" is hidden only where it stands alone, or no sentence would survive.
    detail = replace_secrets(detail, dict.fromkeys([*values, *tokens], "[hidden]"), shortest_inside_a_word=6)
    # OpenAI repeats both ends of a wrong key, around asterisks.
    words = ["[hidden]" if "****" in word else word for word in detail.split()]
    text = "".join(character for character in " ".join(words)[:301] if character.isprintable())
    return text if len(text) <= 300 else text[:299] + "…"
