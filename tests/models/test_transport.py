import socket
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest

from bot.models import ModelError, connection, transport
from bot.models.conversation import ToolSpec, UserTurn
from tests.support.model_server import ModelServer


def ask(model):
    return model.complete("", [UserTurn("go")], []).text


def error_of(model):
    with pytest.raises(ModelError) as raised:
        ask(model)
    return str(raised.value)


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503, 529])
def test_a_passing_fault_is_retried_with_the_same_request(server, status):
    server.fail(status)
    server.drop()
    assert ask(server.model()) == "Done."
    assert server.requests == [server.requests[0]] * 3


def test_an_outage_backs_off_and_then_says_why(server, style, sleeps):
    server.fail(503, body={"error": {"message": "Overloaded"}}, times=9)
    assert "HTTP 503 (tried 5 times): Overloaded. The fault is on the provider's side" in error_of(server.model(style))
    assert len(server.requests) == 5
    assert all(least < wait <= least * 1.25 for least, wait in zip([0.5, 1, 2, 4], sleeps, strict=True))


@pytest.mark.parametrize(
    ("headers", "least"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "0"}, 0),
        ({"Retry-After": "7", "retry-after-ms": "1500"}, 1.5),
        *(({"Retry-After": junk}, 0.5) for junk in ["soon", "nan", "inf", "-3", "Thu, 01 Jan 1970 00:00:00 GMT"]),
    ],
)
def test_the_wait_is_what_the_server_asks_for_if_that_makes_sense(server, sleeps, headers, least):
    server.fail(429, headers=headers)
    ask(server.model())
    assert least <= sleeps[0] <= least * 1.25


@pytest.mark.parametrize(
    "wait", ["3600", format_datetime(datetime.now(UTC) + timedelta(days=9), usegmt=True)], ids="sd"
)
def test_a_long_wait_is_left_to_a_person(server, sleeps, wait):
    server.fail(429, headers={"Retry-After": wait})
    assert "Retry in " in error_of(server.model())
    assert sleeps == []


def test_x_should_retry_overrides_the_status(server):
    server.fail(400, headers={"x-should-retry": "true"})
    server.fail(500, headers={"x-should-retry": "false"})
    assert "HTTP 500" in error_of(server.model())
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (402, {"message": "Pay up"}),
        (429, {"code": "insufficient_quota"}),
        (400, {"type": "billing_error"}),
        (429, {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}),
        (200, {"code": 402}),
    ],
)
def test_billing_errors_are_never_retried(server, status, error):
    server.fail(status, body={"error": error}, headers={"x-should-retry": "true"})
    assert "Add credit" in error_of(server.model())
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("style", "body"),
    [
        ("openai", {"error": {"code": 502, "message": "Upstream"}}),
        ("openai", {"choices": None}),
        ("openai", {"choices": [{"message": {"content": "half"}, "finish_reason": "error"}]}),
        ("openai", {"choices": [{"message": {"content": "half"}, "error": {"code": 429}}]}),
        ("openai-responses", {"status": "failed", "error": {"code": "server_error"}, "output": []}),
        ("openai-responses", {"status": "failed", "output": []}),
        ("anthropic", {"type": "error", "error": {"type": "overloaded_error"}}),
    ],
)
def test_a_fault_inside_a_200_is_retried(server, style, body):
    server.respond(body)
    assert ask(server.model(style)) == "Done."


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (400, [{"error": {"message": "Bad\nschema"}}], "HTTP 400: Bad schema. Check"),
        (400, {"error": {"type": "exceed_context_size_error"}}, "too long"),
        (400, {"error": {"message": "To use function tools, use /v1/responses"}}, "style: openai-responses"),
        (403, b"<html>Forbidden</html>", "HTTP 403. Check api_key"),
        (404, b"404 page not found", "404 page not found. Check the model's name, style and base_url"),
        (422, {"detail": "x" * 9000}, "xx…"),
        (400, {"error": "a\0\ud800b"}, ": ab."),
        (200, {"error": {"type": "invalid_request_error", "message": "No"}}, "reported an error: No."),
        (200, b"<html>Welcome</html>", "did not answer with JSON"),
        (200, {"hello": 1}, "unexpected format"),
        (200, [], "unexpected format"),
    ],
)
def test_a_lasting_fault_is_explained_at_once_and_briefly(server, status, body, words):
    server.fail(status, body=body)
    message = error_of(server.model())
    assert words in message
    assert len(message) < 500
    assert len(server.requests) == 1


def test_secrets_that_the_server_repeats_stay_out_of_the_error(server):
    model = server.model(extra_headers={"X-Gateway": "Bearer gw-secret", "X-Pin": "42"})
    said = f"{server.api_key}, sk-te*****6789, token=gw-secret, pin 42, line 142 {'.' * 230} {server.api_key}"
    server.fail(401, body={"error": {"message": said}})
    with pytest.raises(ModelError) as raised:
        ask(model)

    assert "[hidden], [hidden] token=[hidden], pin [hidden], line 142" in str(raised.value)
    shown = "".join(traceback.format_exception(raised.value)) + repr(raised.value.__context__)
    assert "sk-te" not in shown
    assert "gw-secret" not in shown


def test_a_server_that_is_down_is_named():
    with ModelServer() as server:
        model = server.model()
    assert f"{server.base_url} could not be reached" in error_of(model)


def test_a_timeout_is_retried_only_once(server, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT", httpx.Timeout(10, read=0.05))
    server.hold()
    assert "did not answer in time (tried 2 times)" in error_of(server.model())


def test_a_reply_that_drips_has_a_deadline(server, monkeypatch):
    monkeypatch.setattr(transport, "TIMEOUT", httpx.Timeout(10, read=0.3))
    server.drip(times=2)
    assert "did not answer in time (tried 2 times)" in error_of(server.model())
    assert server.hung_up.wait(30)


def test_a_reply_that_never_ends_is_cut_off(server, monkeypatch):
    monkeypatch.setattr(connection, "LARGEST_REPLY", 3)
    server.drip()
    assert "sent more than" in error_of(server.model())


def test_connections_are_kept_alive(server, monkeypatch):
    options = []
    real = socket.socket.setsockopt
    monkeypatch.setattr(socket.socket, "setsockopt", lambda own, *option: options.append(option) or real(own, *option))
    ask(server.model())
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in options


@pytest.mark.parametrize(
    ("status", "body", "least"),
    [
        (400, {"error": {"code": "tool_use_failed", "failed_generation": "the context window, billing_error"}}, 0.5),
        (
            429,
            [{"error": {"details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"}]}}],
            37,
        ),
        (429, {"error": {"message": "Rate limit reached. Please try again in 6.5s."}}, 6.5),
    ],
)
def test_an_error_whose_body_says_that_it_will_pass_is_waited_out(server, sleeps, status, body, least):
    server.fail(status, body=body)
    assert ask(server.model()) == "Done."
    assert least <= sleeps[0] <= least * 1.25


def test_too_many_tools_are_named_as_the_cause(server):
    with pytest.raises(ModelError, match="more tools than this provider takes"):
        server.model().complete("", [UserTurn("go")], [ToolSpec(f"t{n}", "", {"type": "object"}) for n in range(140)])


def test_a_redirect_is_not_followed(server):
    with ModelServer() as elsewhere:
        server.fail(307, headers={"Location": elsewhere.base_url + "/messages"})
        assert "Redirects are not followed" in error_of(server.model("anthropic"))
    assert elsewhere.requests == []


def test_loopback_never_goes_through_a_proxy(server, monkeypatch):
    with ModelServer() as proxy:
        connection.shared.reset()
        monkeypatch.setenv("http_proxy", proxy.base_url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert ask(server.model()) == "Done."
    assert proxy.requests == []


def test_cookies_are_not_kept(server):
    server.fail(500, headers={"Set-Cookie": "session=1"})
    ask(server.model())
    assert "cookie" not in server.headers[1]


def test_a_schema_that_is_not_json_is_a_model_error(server):
    with pytest.raises(ModelError, match="schema"):
        server.model().complete("", [UserTurn("go")], [ToolSpec("f", "", {"maximum": float("inf")})])


def test_hundreds_of_slow_calls_wait_side_by_side(server):
    release = server.hold()
    with ThreadPoolExecutor(200) as pool:
        replies = pool.map(ask, [server.model()] * 200)
        try:
            server.wait_for_requests(200)
        finally:
            release.set()
    assert list(replies) == ["Done."] * 200
