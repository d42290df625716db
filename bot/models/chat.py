"""OpenAI's Chat Completions, and the many servers that copy it. `raw` is the assistant message."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from bot.models import address, transport
from bot.models.conversation import AssistantTurn, ModelReply, ToolSpec, Turn, UserTurn
from bot.models.failures import FailedAttempt, read_error
from bot.models.repair import EMPTY, arguments_text, read_call, token_count
from bot.models.settings import ModelSettings

# Some servers need these back. Strict ones refuse the other keys of their own replies.
_ECHOED = ("tool_calls", "reasoning_content", "reasoning", "reasoning_details")
_TRUNCATED = ("length", "model_length", "max_tokens")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


def complete(model: ModelSettings, prompt: str, turns: Sequence[Turn], tools: Sequence[ToolSpec]) -> ModelReply:
    """Ask for the next turn."""
    messages = list(_messages(prompt, turns))
    used_ids = {call["id"] for message in messages for call in message.get("tool_calls", ())}
    # OpenAI's reasoning models refuse the old name, and Ollama silently ignores the new one.
    limit_key = "max_completion_tokens" if address.is_openai(model.base_url) else "max_tokens"
    body = {
        "model": model.name,
        "messages": messages,
        "tools": [{"type": "function", "function": asdict(tool)} for tool in tools] or None,
        limit_key: model.max_tokens,
    }
    body = transport.overlay(body, model.extra_body)
    return transport.post(model, transport.bearer_headers(model), body, lambda response: _read(response, used_ids))


def _messages(prompt: str, turns: Sequence[Turn]) -> Iterator[dict[str, Any]]:
    if prompt.strip():
        yield {"role": "system", "content": prompt}
    for turn in turns:
        if isinstance(turn, UserTurn):
            yield {"role": "user", "content": turn.text if turn.text.strip() else EMPTY}
        elif isinstance(turn, AssistantTurn):
            yield _assistant_message(turn.raw)
        else:
            for result in turn.results:
                yield {"role": "tool", "tool_call_id": result.call_id, "content": result.output}


def _assistant_message(raw: dict[str, Any]) -> dict[str, Any]:
    """A stored turn as it is sent back. Without calls it must have some text."""
    echoed = {key: raw[key] for key in _ECHOED if raw.get(key) is not None}
    content = raw.get("content")
    if "tool_calls" not in echoed and not _text(content).strip():
        content = raw.get("refusal") or EMPTY
    return {"role": "assistant", "content": content, **echoed}


def _text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part["text"] for part in content if part["type"] == "text")  # Mistral's reasoning models


def _read(response: Any, used_ids: set[str]) -> ModelReply:
    """The reply in a response, with its calls mended so that it can be sent back."""
    if not response["choices"]:
        raise FailedAttempt("sent no reply", retry=True)
    choice = response["choices"][0]
    finish = str(choice.get("finish_reason")).lower()
    if choice.get("error"):
        raise read_error(200, choice)
    if finish in _BROKEN_OFF:
        raise FailedAttempt("broke off its reply", retry=True)

    message = {**choice["message"]}
    sent_calls = message.pop("tool_calls", None) or []
    usage = response.get("usage")
    reply = ModelReply(
        raw=message,
        text=_text(message.get("content")) or _text(message.get("refusal")),
        input_tokens=token_count(usage, "prompt_tokens"),
        output_tokens=_output_tokens(usage),
    )
    if message.get("refusal") or finish.startswith("content_filter"):
        return replace(reply, ending="refused")
    if finish in _TRUNCATED:
        return replace(reply, ending="truncated")

    # Calls count whatever `finish_reason` says: some servers send them with "stop".
    calls = []
    for sent in sent_calls:
        function = sent.get("function") or {}
        call = read_call(sent.get("id"), function.get("name"), function.get("arguments"), used_ids)
        calls.append(call)
        function = {**function, "name": call.name, "arguments": arguments_text(call, function.get("arguments"))}
        message.setdefault("tool_calls", []).append({**sent, "id": call.id, "type": "function", "function": function})
    return replace(reply, calls=tuple(calls))


def _output_tokens(usage: Any) -> int:
    """The tokens that the model wrote. Gemini counts its thinking only in the total."""
    written = token_count(usage, "completion_tokens")
    if prompt := token_count(usage, "prompt_tokens"):
        return max(written, token_count(usage, "total_tokens") - prompt)
    return written
