import pytest

from bot.models import ModelError, transport
from bot.models.conversation import AssistantTurn, CallResult, ResultsTurn, UserTurn
from bot.sandbox.scripted import Call

GO = [UserTurn("go")]


def answered(reply):
    return [AssistantTurn(reply.raw), ResultsTurn((CallResult(reply.calls[0].id, "no", True),))]


def test_an_error_result_is_flagged(server):
    server.script = [Call("f"), "Done."]
    model = server.model("anthropic")
    model.complete("", GO + answered(model.complete("", GO, [])), [])
    assert server.requests[1]["messages"][2]["content"][0]["is_error"] is True


def test_thinking_bound_to_another_conversation_is_dropped_once_and_for_all(server):
    server.script = [Call("f"), Call("f"), "Done."]
    thinking = {"type": "enabled", "budget_tokens": 1024}
    model = server.model("anthropic", extra_body={"thinking": thinking}, extra_headers={"Anthropic-Beta": "mine"})
    turns = GO + answered(model.complete("Old prompt", GO, []))
    turns += answered(model.complete("New prompt", turns, []))

    assert model.complete("New prompt", turns, []).text == "Done."
    assert server.rejections == ["The block is bound to a different conversation"]
    assert server.headers[-1]["anthropic-beta"] == "mine,thinking-binding-controls-2026-08-01"
    assert server.requests[-1]["thinking"] == thinking | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
    assert model.extra_body == {"thinking": thinking}


@pytest.mark.parametrize("signature", ["", "signed"])
def test_a_turn_cut_off_while_thinking_can_be_continued(server, signature):
    model = server.model("anthropic")
    content = [{"type": "thinking", "thinking": "Hm", "signature": signature}]
    server.respond({"content": content, "stop_reason": "max_tokens"})
    turns = [*GO, AssistantTurn(model.complete("", GO, []).raw), UserTurn("more")]
    assert model.complete("", turns, []).text == "Done."


def test_a_paused_turn_goes_back_as_it_is(server):
    model = server.model("anthropic")
    content = [{"type": "redacted_thinking", "data": "x"}, {"type": "server_tool_use", "id": "s", "input": {}}]
    server.respond({"content": content, "stop_reason": "pause_turn"})
    reply = model.complete("", GO, [])
    model.complete("", [*GO, AssistantTurn(reply.raw)], [])

    assert reply.ending == "paused"
    assert server.requests[1]["messages"][-1] == {"role": "assistant", "content": content}


def test_a_turn_that_failed_its_schema_is_discarded(server):
    content = [{"type": "tool_use", "id": "a", "name": "f", "input": {}}]
    server.fail(200, body={"content": content, "stop_reason": "schema_enforcement_failed"}, times=transport.ATTEMPTS)
    with pytest.raises(ModelError, match="could not keep to a tool's schema"):
        server.model("anthropic").complete("", GO, [])


def test_cached_tokens_count_as_input(server):
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300, "output_tokens": 4}
    server.respond({"content": [{"type": "text", "text": "Hi"}], "stop_reason": "end_turn", "usage": usage})
    reply = server.model("anthropic").complete("", GO, [])
    assert (reply.input_tokens, reply.output_tokens) == (321, 4)
