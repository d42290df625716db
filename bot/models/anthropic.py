"""Anthropic's Messages API. `raw` holds the content blocks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bot.models import transport
from bot.models.conversation import AssistantTurn, CallResult, ModelReply, ResultsTurn, UserTurn
from bot.models.failures import FailedAttempt
from bot.models.incoming import UNREPORTED, Received, ending_for
from bot.models.outgoing import Bridge, Outgoing, SentTurn
from bot.models.repair import EMPTY, read_call, token_count
from bot.models.settings import ModelSettings

Block = dict[str, Any]

_DEFAULT_MAX_TOKENS = 8192
_THINKING = ("thinking", "redacted_thinking")
_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_THINKING_DROPPED = "stale_thinking_dropped"
"""Marks the turn for which the server had to drop thinking. Every later turn must ask for the same."""


def complete(model: ModelSettings, request: Outgoing) -> ModelReply:
    """Ask for the next turn. If the server refuses earlier thinking, ask again and let it drop that."""
    prompt, turns, tools = request.prompt, request.turns, request.tools
    messages = _messages(turns)
    used_ids = {block["id"] for message in messages for block in message["content"] if block["type"] == "tool_use"}
    key = model.api_key.get_secret_value() if model.api_key else None
    headers = transport.headers(model, {"x-api-key": key, "anthropic-version": "2023-06-01"})
    specs = [{"name": tool.name, "description": tool.description, "input_schema": tool.parameters} for tool in tools]
    body: dict[str, Any] = {
        "model": model.name,
        "system": prompt if prompt.strip() else None,
        "messages": messages,
        "tools": specs or None,
        "max_tokens": model.max_tokens or _DEFAULT_MAX_TOKENS,
    }
    body = transport.overlay(body, model.extra_body)

    def ask() -> ModelReply:
        return transport.post(
            model, headers, body, lambda response: _read(response, used_ids), has_answered=request.has_answered
        )

    dropped_before = any(isinstance(turn, AssistantTurn) and _THINKING_DROPPED in turn.raw for turn in turns)
    if not dropped_before:
        try:
            return ask()
        except FailedAttempt as failure:
            if "bound to a different" not in failure.error:
                raise
    headers["anthropic-beta"] = ",".join(filter(None, [headers.get("anthropic-beta"), _BINDING_BETA]))
    thinking = body["thinking"] if isinstance(body.get("thinking"), dict) else {"type": "adaptive"}
    body["thinking"] = {**thinking, "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    reply = ask()
    return replace(reply, raw={**reply.raw, _THINKING_DROPPED: True})


def text_of(raw: dict[str, Any]) -> str:
    """The words of a turn."""
    return "".join(block["text"] for block in raw["content"] if block["type"] == "text")


def _messages(turns: Sequence[SentTurn]) -> list[dict[str, Any]]:
    """The conversation as messages.

    Neighbouring turns of one role share a message, which puts results ahead of any text that follows them.
    """
    messages: list[dict[str, Any]] = []
    for turn in turns:
        role = "assistant" if isinstance(turn, AssistantTurn | Bridge) else "user"
        if not messages or messages[-1]["role"] != role:
            messages.append({"role": role, "content": []})
        messages[-1]["content"] += _blocks(turn)
    return messages


def _blocks(turn: SentTurn) -> list[Block]:
    if isinstance(turn, UserTurn | Bridge):
        return [{"type": "text", "text": turn.text}]
    if isinstance(turn, ResultsTurn):
        return [_result(result) for result in turn.results]
    # The API refuses blank text, an empty message, and a message that ends in thinking.
    blocks = [block for block in turn.raw["content"] if block["type"] != "text" or block["text"].strip()]
    if not blocks or blocks[-1]["type"] in _THINKING:
        blocks.append({"type": "text", "text": EMPTY})
    return blocks


def _result(result: CallResult) -> Block:
    content = EMPTY if result.is_error and not result.output.strip() else result.output
    return {"type": "tool_result", "tool_use_id": result.call_id, "content": content, "is_error": result.is_error}


def _read(response: Any, used_ids: set[str]) -> Received:
    """The reply in a response, with its calls mended so that it can be sent back."""
    reason = response.get("stop_reason", UNREPORTED)
    ending = ending_for(reason)
    content = [{**block} for block in response["content"] or ()]
    unread = [block["type"] for block in content if block["type"] not in ("text", "tool_use", *_THINKING)]
    usage = response.get("usage")
    reply = ModelReply(
        raw={"content": content},
        text=text_of({"content": content}),
        input_tokens=token_count(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
        output_tokens=token_count(usage, "output_tokens"),
    )

    if ending in ("refused", "truncated"):
        # A call that was cut off can look whole, with `input: {}`. Thinking that was cut off has no signature.
        whole = [block for block in content if block["type"] in ("text", "redacted_thinking") or block.get("signature")]
        return Received(replace(reply, raw={"content": whole}, ending=ending), reason, unread)

    calls = []
    for block in content:
        if block["type"] == "tool_use":
            call = read_call(block.get("id"), block.get("name"), block.get("input"), used_ids)
            calls.append(call)
            block.update(id=call.id, name=call.name, input=call.arguments)
    return Received(replace(reply, calls=tuple(calls), ending="complete" if calls else ending), reason, unread)
