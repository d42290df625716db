"""The one step that judges a reply, in whichever format it came. A reply is complete only if it is known to be."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.models.conversation import Ending, ModelReply
from bot.models.failures import FailedAttempt

UNREPORTED = "unreported"
"""The reason of a server whose replies have no field for one. A field that is there, but null, means unfinished."""

_WITH_CALLS = ("tool_calls", "tool_call", "tool_use", "function_call")
_REASONS: dict[Ending, tuple[str, ...]] = {
    "complete": (
        *("stop", "stop_sequence", "end", "end_turn", "eos", "eos_token", "complete", "completed", UNREPORTED),
        *_WITH_CALLS,
    ),
    "paused": ("pause_turn",),
    "truncated": (
        *("length", "model_length", "max_tokens", "max_output_tokens", "incomplete"),
        "model_context_window_exceeded",
    ),
    "refused": (
        *("refusal", "content_filter", "content_filtered", "guardrail_intervened", "sensitive"),
        *("safety", "recitation", "blocklist", "prohibited_content", "spii"),
    ),
}
_TRY_AGAIN = "Retry. If it keeps happening, reword the task or use another model."
_THINKING_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)THINK\]|◁(/?)think▷", re.IGNORECASE)


@dataclass(frozen=True)
class Received:
    """A reply as an adapter has read it, before it is judged."""

    reply: ModelReply
    reason: object
    """The provider's own word for why the model stopped."""
    unread: Sequence[object]
    """The types of the parts that are neither text, reasoning nor calls."""


def ending_for(reason: object) -> Ending:
    """What a provider's reason for stopping means. Raises `FailedAttempt` for one that is not known to be sound."""
    word = str(reason).lower()
    if word == "schema_enforcement_failed":
        raise FailedAttempt("could not keep to a tool's schema", "Retry, or simplify the tool's arguments.", retry=True)
    if "malformed" not in word:
        for ending, reasons in _REASONS.items():
            if word.partition(":")[0] in reasons:  # Gemini adds its own reason after a colon.
                return ending
    detail = "it gave no reason for stopping" if reason is None else str(reason)
    raise FailedAttempt("broke off its reply", _TRY_AGAIN, retry=True, detail=detail)


def judge(received: Received, *, has_answered: bool) -> ModelReply:
    """The reply as the loop may use it. Raises `FailedAttempt` if the model should be asked again.

    `has_answered` says that the model has already said something beside a call, so it may have nothing to add.
    """
    reply, reason, unread = received.reply, received.reason, received.unread
    text = without_reasoning(reply.text)
    if reply.ending == "complete" and not reply.calls:
        if str(reason).lower() in _WITH_CALLS:
            raise FailedAttempt("announced a tool call and sent none", _TRY_AGAIN, retry=True)
        if any(str(kind).endswith("_call") for kind in unread):
            raise FailedAttempt("sent a tool call in a form that Sayso did not offer", _TRY_AGAIN, retry=True)
        if not text.strip() and not has_answered:
            raise FailedAttempt("sent an empty reply", _TRY_AGAIN, retry=True)
    if unread:
        kinds = ", ".join(dict.fromkeys(f"{kind!s:.40}" for kind in unread))
        text = f"{text}\n\n(The model also sent what Sayso cannot show: {kinds}.)".lstrip()
    return replace(reply, text=text)


def without_reasoning(text: str) -> str:
    """The text without the `<think>` sections that open models write into it.

    A tag inside code, or between spaces in a sentence, is being talked about, and stays.
    """
    kept: list[str] = []
    start = scanned = backticks = 0
    opened: re.Match[str] | None = None
    for tag in _THINKING_TAG.finditer(text):
        closes = any(tag.groups())
        if opened:
            if closes:
                kept.append(text[start : opened.start()])
                start = scanned = tag.end()
                opened = None
            continue
        backticks += text.count("`", scanned, tag.start())
        scanned = tag.end()
        in_a_sentence = text.endswith(" ", 0, tag.start()) and text.startswith((" ", ".", ","), tag.end())
        if backticks % 2 or in_a_sentence:
            continue
        if not closes:
            opened = tag
        elif start == 0:  # The chat template wrote the opening tag, as part of the prompt.
            start = tag.end()
    if opened and not "".join([*kept, text[start : opened.start()]]).strip():
        return ""  # It never finished thinking.
    return "".join([*kept, text[start:]]).strip() if start else text
