"""What all three formats have in common. The server refuses any transcript that a hosted API would."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.models import ModelError
from bot.models.conversation import AssistantTurn, CallResult, ResultsTurn, ToolSpec, UserTurn
from bot.sandbox.scripted import Call
from tests.support.model_server import wire

TOOLS = [ToolSpec("refund", "Refund an order.", {"type": "object", "properties": {"amount": {"type": "number"}}})]
GO = [UserTurn("go")]


def after(turns, reply, output="ok", is_error=False):
    """The conversation once the reply has been stored, loaded and answered."""
    stored = AssistantTurn(json.loads(json.dumps(reply.raw, allow_nan=False, ensure_ascii=False).encode()))
    results = tuple(CallResult(call.id, output, is_error) for call in reply.calls)
    return [*turns, stored, ResultsTurn(results) if results else UserTurn("and now?")]


def test_a_conversation_with_calls_and_a_follow_up_is_accepted_whole(server, style):
    server.script = [[Call("refund", amount=1), Call("refund", amount=2.5)], Call("refund"), "Got {results}", "Bye"]
    model, turns, replies = server.model(style), GO, []
    for output in "abcd":
        replies.append(model.complete("You help.", turns, TOOLS))
        turns = after(turns, replies[-1], output)

    assert [[call.arguments for call in reply.calls] for reply in replies[:2]] == [
        [{"amount": 1}, {"amount": 2.5}],
        [{}],
    ]
    assert [reply.text for reply in replies] == ["", "", "Got a\na\nb", "Bye"]
    assert all(reply.ending == "complete" and reply.input_tokens > reply.output_tokens > 0 for reply in replies)
    assert server.rejections == []
    assert "You help." in json.dumps(server.requests[0])
    assert "Refund an order." in json.dumps(server.requests[0]["tools"])


def test_user_turns_may_follow_results_and_each_other(server, style):
    server.script = lambda task, results: Call("refund") if task == "go" else f"re: {task.split()[-1]}"
    model = server.model(style)
    turns = [*after(GO, model.complete("", GO, TOOLS), "", is_error=True), UserTurn(" "), UserTurn("why?")]
    assert model.complete("", turns, TOOLS).text == "re: why?"


def test_bad_and_repeated_call_ids_are_replaced_across_the_conversation(server, style):
    model, turns, ids = server.model(style), GO, []
    for _ in range(2):
        sent = ["call_0", "call_0", "", None, 7, "functions.refund:0", "x" * 41, "call_1\n"]
        server.respond(wire(style, calls=[(id, "refund", "{}") for id in sent]))
        reply = model.complete("", turns, TOOLS)
        turns = after(turns, reply)
        ids += [call.id for call in reply.calls]

    assert ids[0] == "call_0"
    assert len(set(ids)) == 16
    assert model.complete("", turns, TOOLS).text == "Done."


@pytest.mark.parametrize(
    "arguments",
    ['{"amount": 1', "[1]", '"{}"', "0", '{"a": NaN}', '{"a": [1e999]}', {"a": float("-inf")}, [], "[" * 5000],
    ids=lambda arguments: str(arguments)[:16],
)
def test_broken_arguments_are_reported_and_never_sent_back(server, style, arguments):
    model = server.model(style)
    server.respond(wire(style, calls=[("a", "refund", arguments)]))
    reply = model.complete("", GO, TOOLS)

    assert reply.calls[0].arguments == {}
    assert "JSON" in reply.calls[0].problem
    assert model.complete("", after(GO, reply), TOOLS).text == "Done."


@pytest.mark.parametrize(("sent", "read"), [("", {}), (None, {}), ("null", {}), ({"a": 1}, {"a": 1})])
def test_absent_or_already_parsed_arguments_are_accepted(server, style, sent, read):
    model = server.model(style)
    server.respond(wire(style, calls=[("a", "refund", sent)]))
    reply = model.complete("", GO, TOOLS)

    assert (reply.calls[0].arguments, reply.calls[0].problem) == (read, None)
    assert model.complete("", after(GO, reply), TOOLS).text == "Done."


@pytest.mark.parametrize("name", ["", None, "shop.refund", "re\0fund", "x" * 65])
def test_a_call_with_an_illegal_name_cannot_run_and_does_not_break_the_conversation(server, style, name):
    model = server.model(style)
    server.respond(wire(style, calls=[("a", name, "{}")]))
    reply = model.complete("", GO, TOOLS)

    assert "not the name of a tool" in reply.calls[0].problem
    assert model.complete("", after(GO, reply), TOOLS).text == "Done."


@pytest.mark.parametrize("text", ["", "I will"])
@pytest.mark.parametrize("ending", ["truncated", "refused"])
def test_a_cut_off_turn_has_no_calls_and_can_be_continued(server, style, ending, text):
    model = server.model(style)
    server.respond(wire(style, text, [("a", "refund", {})], ending))
    reply = model.complete("", GO, TOOLS)

    assert (reply.ending, reply.text, reply.calls) == (ending, text, ())
    assert "refund" not in json.dumps(reply.raw)
    assert model.complete("", after(GO, reply), TOOLS).text == "Done."


@pytest.mark.parametrize("text", ["", " \n"])
def test_an_empty_turn_can_be_continued(server, style, text):
    model = server.model(style)
    server.respond(wire(style, "Here it is.", [("a", "refund", "{}")]))
    server.respond(wire(style, text))
    turns = after(GO, model.complete("", GO, []))
    empty = model.complete("", turns, [])
    assert empty.text == text
    assert model.complete("", after(turns, empty), []).text == "Done."


def test_lone_surrogates_and_nul_pass_in_both_directions(server, style):
    odd = "a\ud83d\0😀"
    model, turns = server.model(style), [UserTurn(odd)]
    server.respond(wire(style, odd, [("a", "refund", json.dumps({"note": odd}))]))
    reply = model.complete(odd, turns, TOOLS)

    assert reply.text == "a\ufffd\ufffd😀"
    assert reply.calls[0].arguments == {"note": "a\ufffd\0😀"}
    server.script = lambda task, results: ascii(results[0])
    assert model.complete(odd, after(turns, reply, odd), TOOLS).text == ascii("a\ufffd\0😀")


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@settings(max_examples=80, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data(), junk=st.sampled_from([None, 5, float("nan"), True, "", "x", [], [None], {}, {"a": 1}]))
def test_a_damaged_reply_is_a_model_error_or_a_storable_turn(server, style, data, junk):
    body = wire(style, "hi", [("a", "refund", '{"amount": 1}')]) | {"usage": {"input_tokens": 1, "prompt_tokens": 1}}
    parent, key = data.draw(st.sampled_from(list(places(body))))
    parent[key] = junk
    model = server.model(style)
    server.respond(body)
    try:
        reply = model.complete("", GO, TOOLS)
        assert isinstance(reply.text, str)
        assert isinstance(reply.input_tokens, int)
        model.complete("", after(GO, reply), TOOLS)
    except ModelError as error:
        assert "test-model" in str(error)
