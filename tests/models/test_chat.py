import pytest

from bot.models import Model, transport
from bot.models.conversation import AssistantTurn, CallResult, ResultsTurn, UserTurn

GO = [UserTurn("go")]


def test_a_plain_request_holds_nothing_that_a_server_might_refuse(server):
    server.model().complete("", GO, [])
    assert server.requests == [{"model": "test-model", "messages": [{"role": "user", "content": "go"}]}]


@pytest.mark.parametrize(
    ("base_url", "key"),
    [
        (None, "max_completion_tokens"),
        ("https://example.openai.azure.com", "max_completion_tokens"),
        ("https://example.services.ai.azure.com/openai/v1", "max_completion_tokens"),
        ("http://localhost:11434", "max_tokens"),
    ],
)
def test_the_token_limit_has_the_name_that_the_server_obeys(monkeypatch, base_url, key):
    monkeypatch.setattr(transport, "post", lambda model, headers, body, read, **_: body)
    body = Model(name="m", base_url=base_url, max_tokens=50).complete("", GO, [])
    assert {name: value for name, value in body.items() if name.startswith("max_")} == {key: 50}


def test_a_server_that_refuses_the_name_of_the_limit_gets_the_other(server):
    server.fail(400, body={"error": {"message": "Unsupported parameter: 'max_tokens'"}})
    assert server.model(max_tokens=50).complete("", GO, []).text == "Done."
    assert server.requests[1]["max_completion_tokens"] == 50


def test_reasoning_and_the_spelling_of_arguments_go_back_untouched(server):
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": '{ "b":1.50,"a" : 2}'}, "x": {"y": 1}}
    echoed = {"role": "assistant", "content": None, "tool_calls": [call], "reasoning": "r", "reasoning_details": [{}]}
    server.respond({"choices": [{"message": echoed | {"annotations": [], "reasoning_content": None}}]})
    reply = server.model().complete("", GO, [])
    server.model().complete("", [*GO, AssistantTurn(reply.raw), ResultsTurn((CallResult("a", "ok", False),))], [])
    assert server.requests[1]["messages"][1] == echoed


def test_a_refusal_is_the_text_of_a_refused_turn(server):
    server.respond({"choices": [{"message": {"content": None, "refusal": "No."}, "finish_reason": "stop"}]})
    reply = server.model().complete("", GO, [])
    assert (reply.ending, reply.text) == ("refused", "No.")


def test_text_is_read_from_parts_and_hidden_thinking_is_counted(server):
    content = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Hi"}]
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 50}
    server.respond({"choices": [{"message": {"content": content}}], "usage": usage})
    reply = server.model().complete("", GO, [])
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("Hi", 10, 40)
