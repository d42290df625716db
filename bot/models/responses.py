"""OpenAI's Responses API, used without server-side storage. `raw` holds the output items."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from bot.models import transport
from bot.models.conversation import AssistantTurn, ModelReply, ResultsTurn, ToolSpec, Turn, UserTurn
from bot.models.failures import FailedAttempt
from bot.models.repair import EMPTY, arguments_text, read_call, token_count
from bot.models.settings import ModelSettings

Item = dict[str, Any]

_REASONING_DROPPED = "earlier_reasoning_dropped"
"""Marks the turn that was made without the reasoning before it, so that later turns do not fail on it again."""


def complete(model: ModelSettings, prompt: str, turns: Sequence[Turn], tools: Sequence[ToolSpec]) -> ModelReply:
    """Ask for the next turn. If the server cannot read earlier reasoning, ask again without it."""

    def ask(reasoning_from: int) -> ModelReply:
        """Send the conversation, leaving out the reasoning of turns before this index."""
        items = [item for index, turn in enumerate(turns) for item in _items(turn, index >= reasoning_from)]
        used_ids = {item["call_id"] for item in items if item.get("type") == "function_call"}
        body = {
            "model": model.name,
            "instructions": prompt if prompt.strip() else None,
            "input": items,
            "tools": [{"type": "function", **asdict(tool), "strict": False} for tool in tools] or None,
            "max_output_tokens": model.max_tokens,
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        body = transport.overlay(body, model.extra_body)
        return transport.post(model, transport.bearer_headers(model), body, lambda response: _read(response, used_ids))

    drops = [
        index for index, turn in enumerate(turns) if isinstance(turn, AssistantTurn) and _REASONING_DROPPED in turn.raw
    ]
    try:
        return ask(max(drops, default=0))
    except FailedAttempt as failure:
        # Reasoning is encrypted for one organisation, and the key may have changed while the run was parked.
        if "invalid_encrypted_content" not in failure.error:
            raise
    reply = ask(len(turns))
    return replace(reply, raw={**reply.raw, _REASONING_DROPPED: True})


def _items(turn: Turn, with_reasoning: bool) -> list[Item]:
    """One turn as input items."""
    if isinstance(turn, UserTurn):
        return [{"role": "user", "content": turn.text if turn.text.strip() else EMPTY}]
    if isinstance(turn, ResultsTurn):
        return [
            {"type": "function_call_output", "call_id": result.call_id, "output": result.output}
            for result in turn.results
        ]
    output = turn.raw["output"]
    # Reasoning is refused without its content, or without an item that it led to.
    items = [item for item in output if item["type"] != "reasoning" or (with_reasoning and _has_content(item))]
    while items and items[-1]["type"] == "reasoning":
        items.pop()
    # An item's id ties it to its reasoning, so the ids go when any reasoning does.
    omitted = () if len(items) == len(output) else ("id",)
    items = [{key: value for key, value in item.items() if value is not None and key not in omitted} for item in items]
    return items or [{"role": "assistant", "content": EMPTY}]


def _has_content(reasoning: Item) -> bool:
    return bool(reasoning.get("encrypted_content") or reasoning.get("content"))  # Open models send it in the clear.


def _read(response: Any, used_ids: set[str]) -> ModelReply:
    """The reply in a response, with its calls mended so that it can be sent back."""
    if response.get("status") not in ("completed", "incomplete", None):
        raise FailedAttempt("broke off its reply", retry=True)
    output = [{**item} for item in response["output"]]
    sent_calls = [item for item in output if item["type"] == "function_call"]
    parts = [[*item["content"]] for item in output if item["type"] == "message"]
    texts = ["".join(part.get("text") or part.get("refusal") or "" for part in message) for message in parts]
    reply = ModelReply(
        raw={"output": output},
        text="\n\n".join(filter(None, texts)),
        input_tokens=token_count(response.get("usage"), "input_tokens"),
        output_tokens=token_count(response.get("usage"), "output_tokens"),
    )

    reason = (response.get("incomplete_details") or {}).get("reason")
    refused = reason == "content_filter" or any(part["type"] == "refusal" for message in parts for part in message)
    cut_off = any(item.get("status") == "incomplete" for item in (response, *output))
    if refused or cut_off:
        # The reasoning may have led to a call that is now gone, so only the words are kept, tied to nothing.
        words = [{**item, "id": None} for item in output if item["type"] == "message" and item["content"]]
        return replace(reply, raw={"output": words}, ending="refused" if refused else "truncated")

    calls = []
    for item in sent_calls:
        call = read_call(item.get("call_id"), item.get("name"), item.get("arguments"), used_ids)
        calls.append(call)
        item.update(call_id=call.id, name=call.name, arguments=arguments_text(call, item.get("arguments")))
    return replace(reply, calls=tuple(calls))
