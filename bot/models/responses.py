"""OpenAI's Responses API, used without server-side storage. `raw` holds the output items."""

from dataclasses import replace
from typing import Any

from bot.models import transport
from bot.models.conversation import AssistantTurn, ModelReply, ResultsTurn, UserTurn
from bot.models.failures import FailedAttempt
from bot.models.incoming import UNREPORTED, Received, ending_for
from bot.models.outgoing import Bridge, Outgoing, SentTurn
from bot.models.repair import EMPTY, arguments_text, read_call, token_count
from bot.models.settings import ModelSettings

Item = dict[str, Any]

_REASONING_DROPPED = "earlier_reasoning_dropped"
"""Marks the turn that was made without the reasoning before it, so that later turns do not fail on it again."""


def complete(model: ModelSettings, request: Outgoing) -> ModelReply:
    """Ask for the next turn. If the server cannot read earlier reasoning, ask again without it."""
    prompt, turns, tools = request.prompt, request.turns, request.tools

    def ask(reasoning_from: int) -> ModelReply:
        """Send the conversation, leaving out the reasoning of turns before this index."""
        items = [item for index, turn in enumerate(turns) for item in _items(turn, index >= reasoning_from)]
        used_ids = {item["call_id"] for item in items if item.get("type") == "function_call"}
        body = {
            "model": model.name,
            "instructions": prompt if prompt.strip() else None,
            "input": items,
            "tools": [{"type": "function", **vars(tool), "strict": False} for tool in tools] or None,
            "max_output_tokens": model.max_tokens,
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        body = transport.overlay(body, model.extra_body)
        headers = transport.bearer_headers(model)
        return transport.post(
            model, headers, body, lambda response: _read(response, used_ids), has_answered=request.has_answered
        )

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


def text_of(raw: dict[str, Any]) -> str:
    """The words of a turn."""
    messages = [item["content"] for item in raw["output"] if item["type"] == "message"]
    texts = ["".join(part.get("text") or part.get("refusal") or "" for part in parts) for parts in messages]
    return "\n\n".join(filter(None, texts))


def _items(turn: SentTurn, with_reasoning: bool) -> list[Item]:
    """One turn as input items."""
    if isinstance(turn, UserTurn):
        return [{"role": "user", "content": turn.text}]
    if isinstance(turn, Bridge):
        return [{"role": "assistant", "content": turn.text}]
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


def _read(response: Any, used_ids: set[str]) -> Received:
    """The reply in a response, with its calls mended so that it can be sent back."""
    reason = (response.get("incomplete_details") or {}).get("reason") or response.get("status", UNREPORTED)
    ending = ending_for(reason)
    output = [{**item} for item in response["output"] or ()]
    sent_calls = [item for item in output if item["type"] == "function_call"]
    parts = [part for item in output if item["type"] == "message" for part in item["content"]]
    unread = [item["type"] for item in output if item["type"] not in ("message", "reasoning", "function_call")]
    unread += [part["type"] for part in parts if not {"text", "refusal"} & part.keys()]
    reply = ModelReply(
        raw={"output": output},
        text=text_of({"output": output}),
        input_tokens=token_count(response.get("usage"), "input_tokens"),
        output_tokens=token_count(response.get("usage"), "output_tokens"),
    )

    refused = ending == "refused" or any(part["type"] == "refusal" for part in parts)
    cut_off = ending != "complete" or any(item.get("status") == "incomplete" for item in (response, *output))
    if refused or cut_off:
        # The reasoning may have led to a call that is now gone, so only the words are kept, tied to nothing.
        words = [{**item, "id": None} for item in output if item["type"] == "message" and item["content"]]
        reply = replace(reply, raw={"output": words}, ending="refused" if refused else "truncated")
        return Received(reply, reason, unread)

    calls = []
    for item in sent_calls:
        call = read_call(item.get("call_id"), item.get("name"), item.get("arguments"), used_ids)
        calls.append(call)
        item.update(call_id=call.id, name=call.name, arguments=arguments_text(call, item.get("arguments")))
    return Received(replace(reply, calls=tuple(calls)), reason, unread)
