"""OpenAI's Chat Completions, and the many servers that copy it. `raw` is the assistant message."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bot.models import address, transport
from bot.models.conversation import AssistantTurn, ModelReply, UserTurn
from bot.models.failures import FailedAttempt, read_error
from bot.models.incoming import UNREPORTED, Received, ending_for
from bot.models.outgoing import Bridge, Outgoing
from bot.models.repair import EMPTY, arguments_text, read_call, token_count
from bot.models.settings import ModelSettings

# Some servers need these back. Strict ones refuse the other keys of their own replies.
_ECHOED = ("tool_calls", "reasoning_content", "reasoning", "reasoning_details")
_KNOWN_PARTS = ("text", "refusal", "thinking", "reasoning", "reference")
_UNSUPPORTED = re.compile(r"unsupported|not supported|unrecognized|unknown|extra.(forbidden|inputs|parameters)", re.I)


def complete(model: ModelSettings, request: Outgoing) -> ModelReply:
    """Ask for the next turn. If the server knows the token limit by its other name, ask again with that."""
    messages = list(_messages(request))
    used_ids = {call["id"] for message in messages for call in message.get("tool_calls", ())}

    def ask(limit_key: str) -> ModelReply:
        body = {
            "model": model.name,
            "messages": messages,
            "tools": [{"type": "function", "function": vars(tool)} for tool in request.tools] or None,
            limit_key: model.max_tokens,
        }
        body = transport.overlay(body, model.extra_body)
        headers = transport.bearer_headers(model)
        return transport.post(
            model, headers, body, lambda response: _read(response, used_ids), has_answered=request.has_answered
        )

    # OpenAI's reasoning models refuse the old name, and Ollama silently ignores the new one.
    old, new = "max_tokens", "max_completion_tokens"
    likely, other = (new, old) if address.is_openai(model.base_url) else (old, new)
    try:
        return ask(likely)
    except FailedAttempt as failure:
        if not (model.max_tokens and likely in failure.error and _UNSUPPORTED.search(failure.error)):
            raise
    return ask(other)


def text_of(raw: dict[str, Any]) -> str:
    """The words of a turn."""
    return "\n\n".join(filter(None, [_text(raw.get("content")), _text(raw.get("refusal"))]))


def _messages(request: Outgoing) -> Iterator[dict[str, Any]]:
    if request.prompt.strip():
        yield {"role": "system", "content": request.prompt}
    for turn in request.turns:
        if isinstance(turn, UserTurn):
            yield {"role": "user", "content": turn.text}
        elif isinstance(turn, Bridge):
            yield {"role": "assistant", "content": turn.text}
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
    # Mistral's reasoning models send a list of parts.
    return "".join(part[part["type"]] for part in content if part["type"] in ("text", "refusal"))


def _read(response: Any, used_ids: set[str]) -> Received:
    """The reply in a response, with its calls mended so that it can be sent back."""
    if not response["choices"]:
        raise FailedAttempt("sent no reply", retry=True)
    choice = response["choices"][0]
    if choice.get("error"):
        raise read_error(200, choice)
    reason = choice.get("finish_reason", UNREPORTED)
    # OpenRouter can report "stop" for an upstream reason that is no such thing.
    if "malformed" in str(choice.get("native_finish_reason")).lower():
        reason = choice["native_finish_reason"]
    ending = ending_for(reason)

    message = {**(choice.get("message") or {})}
    sent_calls = message.pop("tool_calls", None) or []
    usage = response.get("usage")
    reply = ModelReply(
        raw=message,
        text=text_of(message),
        ending="refused" if message.get("refusal") else ending,
        input_tokens=token_count(usage, "prompt_tokens"),
        output_tokens=_output_tokens(usage),
    )
    parts = message["content"] if isinstance(message.get("content"), list) else []
    unread = [part["type"] for part in parts if part["type"] not in _KNOWN_PARTS]
    unread += [key for key in ("audio", "images") if message.get(key)]
    unread += ["function_call"] if message.get("function_call") and not sent_calls else []
    for further in response["choices"][1:]:  # Some gateways split one reply's text and calls between choices.
        unread.append("tool_call" if further["message"].get("tool_calls") else "another choice")
    if reply.ending != "complete":
        return Received(reply, reason, unread)

    # Calls count whatever `finish_reason` says: some servers send them with "stop".
    calls = []
    for sent in sent_calls:
        function = sent.get("function") or {}
        call = read_call(sent.get("id"), function.get("name"), function.get("arguments"), used_ids)
        calls.append(call)
        function = {**function, "name": call.name, "arguments": arguments_text(call, function.get("arguments"))}
        message.setdefault("tool_calls", []).append({**sent, "id": call.id, "type": "function", "function": function})
    return Received(replace(reply, calls=tuple(calls)), reason, unread)


def _output_tokens(usage: Any) -> int:
    """The tokens that the model wrote. Gemini counts its thinking only in the total."""
    written = token_count(usage, "completion_tokens")
    if prompt := token_count(usage, "prompt_tokens"):
        return max(written, token_count(usage, "total_tokens") - prompt)
    return written
