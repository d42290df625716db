"""Other tests lean on the server's strictness, so it is shown here to refuse."""

import json

import httpx
import pytest

from bot.models import ModelError
from bot.models.conversation import AssistantTurn, CallResult, ResultsTurn, UserTurn
from bot.sandbox.scripted import Call

GO = [UserTurn("go")]


def results(*ids):
    return ResultsTurn(tuple(CallResult(id, "ok", False) for id in ids))


def test_unmatched_misordered_and_repeated_calls_are_refused(server, style):
    server.script = [[Call("f"), Call("g")], "Done.", "Done."]
    model = server.model(style)
    reply = model.complete("", GO, [])
    turn, (a, b) = AssistantTurn(reply.raw), [call.id for call in reply.calls]
    for rest in (
        [],
        [results(a)],
        [results(b, a)],
        [results(a, b, b)],
        [UserTurn("wait"), results(a, b)],
        [results(a, b), turn, results(a, b)],
    ):
        with pytest.raises(ModelError, match=r"HTTP 400: .*[Tt]ool call"):
            model.complete("", [*GO, turn, *rest], [])
    assert model.complete("", [*GO, turn, results(a, b)], []).text == "Done."


@pytest.mark.parametrize(
    ("style", "path", "lose"),
    [
        ("openai", "/chat/completions", lambda body: body["messages"][1].pop("reasoning_content")),
        ("openai", "/chat/completions", lambda body: body["messages"][1]["tool_calls"][0].pop("extra_content")),
        ("openai-responses", "/responses", lambda body: body["input"].pop(1)),
        ("openai-responses", "/responses", lambda body: body["input"][1].pop("encrypted_content")),
        ("anthropic", "/messages", lambda body: body["messages"][1]["content"].pop(0)),
        ("anthropic", "/messages", lambda body: body["messages"][1]["content"][0].update(signature="forged")),
    ],
)
def test_a_lost_opaque_field_is_refused(server, style, path, lose):
    server.script = [Call("f"), "Done."]
    reply = server.model(style).complete("", GO, [])
    server.model(style).complete("", [*GO, AssistantTurn(reply.raw), results(reply.calls[0].id)], [])
    body = json.loads(json.dumps(server.requests[1]))
    lose(body)
    headers = {name: value for name, value in server.headers[1].items() if name != "content-length"}

    response = httpx.post(server.base_url + path, json=body, headers=headers, trust_env=False)
    assert response.is_client_error
    assert "Malformed" not in response.text


@pytest.mark.parametrize(("fields", "words"), [({"api_key": "wrong"}, "401"), ({"extra_body": {"x": 1}}, "Unknown")])
def test_a_wrong_key_or_an_unknown_parameter_is_refused(server, style, fields, words):
    with pytest.raises(ModelError, match=words):
        server.model(style, **fields).complete("", GO, [])
