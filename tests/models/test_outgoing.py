"""Whatever Sayso has stored, and whatever a tool's schema is, the strict server accepts the request."""

import copy
import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from bot.models.conversation import AssistantTurn, CallResult, ResultsTurn, ToolSpec, UserTurn
from tests.support.model_server import STYLES, wire

GO = [UserTurn("go")]
SEEDED = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))

texts = st.sampled_from(["", " ", "hi", "a\ud800\0"])
calls = st.tuples(st.sampled_from(["a", "", None]), st.sampled_from(["f", "a.b"]), st.sampled_from(["{}", "{", ""]))
replies = st.tuples(texts, st.lists(calls, max_size=2), st.sampled_from(["complete"] * 3 + ["truncated", "refused"]))
# A reply, or None for a turn that failed or was cancelled; then what people wrote before the next turn.
steps = st.tuples(
    st.none() | replies, st.lists(st.tuples(texts, st.sampled_from(["", "Monday", "Friday"])), max_size=2)
)


@settings(SEEDED, max_examples=25)
@given(steps=st.lists(steps, max_size=5))
@example(steps=[(("", [("a", "f", "{}")], "complete"), [("wait", ""), ("why?", "")])])
def test_any_transcript_that_can_be_reached_is_accepted(server, style, steps):
    model, turns = server.model(style), [UserTurn("go", "Monday")]
    for sent, written in steps:
        if sent:
            server.respond(wire(style, *sent))
            reply = model.complete("", turns, [])
            turns.append(AssistantTurn(reply.raw))
            if reply.calls:
                turns.append(ResultsTurn(tuple(CallResult(call.id, sent[0], True) for call in reply.calls)))
            else:
                written = written or [("more", "")]
        turns += [UserTurn(*each) for each in written]
    stored = copy.deepcopy(turns)

    assert model.complete("", turns, []).text == "Done."
    assert (server.rejections, turns) == ([], stored)


names = st.sampled_from(["a", "b", "items", "$filter", "ids[]", "x" * 65])
leaves = st.sampled_from(
    [
        *(True, False, {}, {"type": "array"}, {"type": ["array", "null"]}, {"enum": [1, "a"]}, {"const": {"$ref": 1}}),
        {"type": "string", "pattern": r"^[\p{L} ]+$"},
        {"type": "number", "minimum": 0, "exclusiveMinimum": True},
        *({"$ref": to} for to in ["#", "#/$defs/a", "#/definitions/a", "#/anyOf/0", "#/properties/a", "urn:other"]),
    ]
)


def objects(inner):
    several, by_name = st.lists(inner, min_size=1, max_size=2), st.dictionaries(names, inner, max_size=2)
    keywords = {
        **dict.fromkeys(["anyOf", "oneOf", "allOf"], several),
        **dict.fromkeys(["properties", "$defs", "definitions"], by_name),
        **dict.fromkeys(["not", "if", "then", "additionalProperties"], inner),
        "items": inner | several,
        "required": st.lists(names, max_size=2, unique=True),
        "type": st.sampled_from(["object", ["object", "null"]]),
        "$ref": st.sampled_from(["#/$defs/a", "#"]),
        "$schema": st.just("http://json-schema.org/draft-07/schema#"),
    }
    entries = st.one_of([st.tuples(st.just(key), values) for key, values in keywords.items()])
    return st.lists(entries, max_size=4).map(dict)


@settings(SEEDED, max_examples=120)
@given(schema=objects(leaves | objects(leaves)), style=st.sampled_from(STYLES))
def test_any_valid_schema_is_accepted(server, schema, style):
    original = copy.deepcopy(schema)
    assert server.model(style).complete("", GO, [ToolSpec("f", "", schema)]).text == "Done."
    assert schema == original


def test_a_root_of_alternatives_keeps_its_arguments_and_says_the_rest_in_words(server):
    by_id = {"properties": {"kind": {"const": "id"}, "id": {"type": "integer"}}, "required": ["kind", "id"]}
    by_name = {"properties": {"kind": {"const": "name"}, "name": {"type": "string"}}, "required": ["kind", "name"]}
    schema = {"type": "object", "anyOf": [{"$ref": "#/definitions/ById"}, by_name], "definitions": {"ById": by_id}}
    server.model().complete("", GO, [ToolSpec("find", "Find one.", schema)])

    sent = server.requests[0]["tools"][0]["function"]
    is_valid = Draft202012Validator(sent["parameters"]).is_valid
    assert is_valid({"kind": "id", "id": 1}) and is_valid({"kind": "name", "name": "a"})
    assert not any(map(is_valid, [{"id": 1}, {"kind": "id", "id": "a"}, {"kind": "other"}]))
    assert sent["description"].startswith("Find one.") and json.dumps(by_name) in sent["description"]


@pytest.mark.parametrize("first", ["", "It is Monday."])
def test_a_later_date_is_told_without_changing_what_was_sent_before(server, first):
    model, turns = server.model("anthropic"), [UserTurn("go", first)]
    for _ in range(2):
        turns += [AssistantTurn(model.complete("Help.", turns, []).raw), UserTurn("more", "It is Friday.")]
    model.complete("Help.", turns, [])

    last = server.requests[-1]
    assert (server.rejections, last["system"]) == ([], f"Help.\n\n{first}".strip())
    assert [each["content"][0]["text"] for each in last["messages"][::2]] == ["go", "[It is Friday.]\n\nmore", "more"]
