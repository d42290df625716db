from datetime import date

import pytest
from pydantic import ValidationError

from bot.models import Model, ModelError, address, pinned
from bot.models.conversation import UserTurn
from tests.support.model_server import ModelServer

GO = [UserTurn("go")]
AZURE = "https://example.openai.azure.com"


@pytest.mark.parametrize(
    ("style", "typed", "called"),
    [
        ("openai", None, "https://api.openai.com/v1/chat/completions"),
        ("openai", " HTTPS://API.openai.com:443/ ", "https://api.openai.com/v1/chat/completions"),
        ("openai", "http://localhost:11434", "http://localhost:11434/v1/chat/completions"),
        ("openai", "http://[::1]:8080/v1/", "http://[::1]:8080/v1/chat/completions"),
        ("openai", "https://llm.example/chat/completions/", "https://llm.example/chat/completions"),
        ("openai", AZURE, f"{AZURE}/openai/v1/chat/completions"),
        ("openai", f"{AZURE}/d/chat/completions?api-version=1", f"{AZURE}/d/chat/completions?api-version=1"),
        ("openai-responses", None, "https://api.openai.com/v1/responses"),
        ("openai-responses", "https://llm.example/v1/responses", "https://llm.example/v1/responses"),
        ("anthropic", None, "https://api.anthropic.com/v1/messages"),
        ("anthropic", "https://api.anthropic.com", "https://api.anthropic.com/v1/messages"),
        ("anthropic", "https://llm.example/anthropic/v1/", "https://llm.example/anthropic/v1/messages"),
        ("anthropic", "https://llm.example/v1/messages", "https://llm.example/v1/messages"),
    ],
)
def test_base_url_is_read_as_people_type_it(style, typed, called):
    model = Model(style=style, name="m", base_url=typed)
    assert address.endpoint(model.base_url, style) == called
    assert Model(**model.identity()) == model


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        *(
            ({"base_url": url}, "http:// or https://")
            for url in ["", "localhost:8080", "ftp://h", "http://", "http://h:x", "http://h:99999", "http://a b/v1"]
        ),
        ({"base_url": "https://me:hunter2@llm.example"}, "use api_key"),
        ({"base_url": "https://llm.example/v1?key=hunter2"}, "put a key in api_key"),
        ({"base_url": "https://llm.example/v1/messages"}, "style: anthropic"),
        ({"name": " "}, "must name a model"),
        ({"style": "gemini"}, "openai-responses"),
        ({"max_tokens": 0}, "greater than or equal to 1"),
        ({"apikey": "hunter2"}, "Extra inputs"),
        ({"api_key": "hunter2\nmore"}, "line break"),
        ({"api_key": "“hunter2”"}, "not ASCII"),
        ({"api_key": ["hunter2"]}, "must be text"),
        ({"extra_headers": {"X-Key": "hunter2\r\nHost: x"}}, "line break"),
        ({"extra_headers": {"X-Key:hunter2": None}}, "header name"),
        ({"extra_body": {"stream": True}}, "remove `stream`"),
        ({"extra_body": {"tools": []}}, "`tools` is filled in"),
        ({"extra_body": {"temperature": float("nan")}}, "only JSON"),
    ],
)
def test_a_bad_setting_is_explained_without_repeating_a_secret(fields, words):
    with pytest.raises(ValidationError, match=words) as raised:
        Model(**{"name": "m"} | fields)
    assert raised.value.error_count() == 1
    assert "hunter2" not in str(raised.value)


def test_secrets_stay_out_of_everything_that_shows_a_model():
    model = Model(name="m", api_key="hunter2", extra_headers={"X-Key": "hunter2"})
    assert "hunter2" not in f"{model} {model!r} {model.model_dump()} {model.model_dump_json()}"
    assert model.identity() == {"style": "openai", "name": "m", "base_url": "https://api.openai.com/v1"}


def test_a_pasted_key_is_stripped(server, style):
    assert server.model(style, api_key=f" {server.api_key}\n").complete("", GO, []).text == "Done."


@pytest.mark.parametrize("key", [None, ""])
def test_without_a_key_no_header_is_sent_and_the_error_asks_for_one(server, style, key):
    with pytest.raises(ModelError, match="Set the model's api_key"):
        server.model(style, api_key=key).complete("", GO, [])
    assert not {"authorization", "x-api-key"} & set(server.headers[0])


def test_extra_headers_replace_and_remove_whatever_their_case(server):
    extra = {"X-API-Key": None, "Authorization": f"Bearer {server.api_key}", "Anthropic-Version": date(2026, 10, 21)}
    server.model("anthropic", extra_headers=extra).complete("", GO, [])
    assert "x-api-key" not in server.headers[0]
    assert server.headers[0]["anthropic-version"] == "2026-10-21"


def test_extra_body_adds_and_removes_keys(server):
    server.model(max_tokens=9, extra_body={"max_tokens": None, "temperature": 0}).complete("", GO, [])
    assert "max_tokens" not in server.requests[0]
    assert server.requests[0]["temperature"] == 0


def test_a_run_gets_the_first_configured_model_with_its_identity():
    other, first, second = Model(name="other"), Model(name="m", api_key="1"), Model(name="m", api_key="2")
    assert pinned(second.identity(), [other, first, second]) is first


def test_a_run_keeps_its_style_and_name_and_takes_the_current_key_of_its_address(server):
    began = server.model("anthropic", name="old", api_key="revoked").identity()
    elsewhere = Model(style="anthropic", name="old", api_key="not-for-this-address")
    model = pinned(began, [elsewhere, server.model("openai", name="new")])

    assert model.identity() == began
    assert model.complete("", GO, []).text == "Done."
    assert server.requests[0]["model"] == "old"


def test_nothing_configured_for_a_new_address_goes_to_the_old_one(server, style):
    began = server.model(style).identity()
    with ModelServer(api_key="hunter2") as new:
        current = new.model(style, extra_headers={"X-Key": "hunter2"}, extra_body={"user": "hunter2"})
        with pytest.raises(ModelError, match="began under another base_url"):
            pinned(began, [current]).complete("", GO, [])

    assert len(server.requests) == 1
    assert "hunter2" not in f"{server.headers} {server.requests}"
    assert new.requests == []
