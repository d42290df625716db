import gzip
import json
import logging
import socket
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import AsyncMock
from urllib.parse import parse_qsl

import pytest

from bot import Answer, Context, Model, Runtime
from bot.config import ConfigError, load
from bot.sandbox.scripted import Call, ScriptedModel
from bot.tools import BadArguments, OutcomeUnknown
from bot.tools.definition import NotStarted
from bot.tools.http.exchange import MOST_BYTES, HttpResponse, NotSent

TOKEN = "t0p/{order}+secret"
REFUND = """\
      method: post
      url: ${SHOP}/orders/{order}/refunds?by={order}
      headers:
        Authorization: Bearer ${SHOP_TOKEN}
        X-Note: {note}
      query: {tag: {tags}, key: "${SHOP_TOKEN}"}
      body:
        amount: {amount}
        note: {note}
        fixed: [1, true, null, "2", "{{order}}", "${SHOP_TOKEN} for {order}"]
      parameters:
        required: [order]
        properties:
          order: {type: string}
          amount: {type: number, default: 5}
          note: {type: string}
          tags: {type: array}
"""
CTX = Context(idempotency_key="call-1")
BODIES = {
    "bom": "café".encode("utf-8-sig"),
    "charset-latin-1": "café".encode("latin-1"),
    "charset-utf-16": "café".encode("utf-16"),
    "charset-unheard-of": "café".encode(),
    "broken": b"caf\xff",
    "binary": b"\x89PNG\0",
    "charset-hex": b"cafe",
}


class Shop(BaseHTTPRequestHandler):
    """The order's id says how to answer."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers, body))
        order = self.path.split("/")[2]
        if order == "drop":
            return
        self.send_response(int(order) if order.isdigit() else 200)
        self.send_header("Location", "/orders/elsewhere/refunds")
        if order == "bomb":
            self.send_header("Content-Encoding", "gzip")
        if order.startswith("charset-"):
            self.send_header("Content-Type", f"text/plain; charset={order.removeprefix('charset-')}")
        self.end_headers()
        if order in BODIES:
            self.wfile.write(BODIES[order])
            return
        with suppress(OSError):
            while order == "trickle" and not self.server.closing.wait(0.01):
                self.wfile.write(b" ")
            while order == "endless":
                self.wfile.write(TOKEN.encode() * 1000)
            echo = f"{self.path} {self.headers['Authorization']}".encode()
            self.wfile.write(gzip.compress(b"x" * MOST_BYTES * 20) if order == "bomb" else echo)

    def log_message(self, *_):
        pass


@pytest.fixture
def shop(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        server.seen, server.closing = [], threading.Event()
        monkeypatch.setenv("SHOP", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def configure(tmp_path, monkeypatch, shop):
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)

    def configure(text=REFUND):
        rest = "agents: {support: {prompt: Help.}}\ndefault_approvers: [requester]\n"
        (tmp_path / "sayso.yml").write_text(f"tools:\n  http:\n    refund:\n{text}{rest}")
        return load(tmp_path / "sayso.yml", model=Model(name="m", base_url="http://127.0.0.1:1")).agents[0]

    return configure


def call(agent, **raw):
    [tool] = agent.tools
    return tool.run(tool.validate(raw).values, CTX)


def test_arguments_are_encoded_for_where_they_go_and_variables_stay_literal(configure, shop):
    order = "é @b?c#d&e=${SHOP}{note}"
    assert not call(configure(), order=order, note='a "b" é', tags=["x&y=1", 2, True]).is_error
    [(path, headers, body)] = shop.seen
    path, query = path.split("?")
    assert path == "/orders/%C3%A9%20%40b%3Fc%23d%26e%3D%24%7BSHOP%7D%7Bnote%7D/refunds"
    assert parse_qsl(query) == [("by", order), ("tag", "x&y=1"), ("tag", "2"), ("tag", "true"), ("key", TOKEN)]
    assert (headers["Authorization"], headers["Idempotency-Key"]) == (f"Bearer {TOKEN}", "call-1")
    assert headers["X-Note"].encode("latin-1").decode() == 'a "b" é'
    fixed = [1, True, None, "2", "{order}", f"{TOKEN} for {order}"]
    assert json.loads(body) == {"amount": 5, "note": 'a "b" é', "fixed": fixed}


def test_a_form_is_sent_without_the_arguments_that_were_left_out(configure, shop):
    form = "      headers:\n        Content-Type: application/x-www-form-urlencoded\n"
    call(configure(REFUND.replace("      headers:\n", form)), order="a&b")
    [(path, headers, body)] = shop.seen
    assert "tag" not in path
    assert "X-Note" not in headers
    assert dict(parse_qsl(body.decode())) == {"amount": "5", "fixed": f"{TOKEN} for a&b"}


def test_what_would_climb_the_path_or_add_a_header_is_refused_before_any_card(configure):
    [tool] = configure().tools
    for order in ["", " ", ".", "..", "..;", "../x", "//x", "a\\b", "a%2Fb", "a%252fb", "%2e%2E", "a\nb"]:
        with pytest.raises(BadArguments, match="order is one part of a URL's path"):
            tool.validate({"order": order})
    for note in ["a\r\nX-Admin: 1", "a\0", " a"]:
        with pytest.raises(BadArguments, match="note goes in a header"):
            tool.validate({"order": "a", "note": note})


@pytest.mark.parametrize("status", [200, 307, 404, 503])
def test_a_reply_is_reported_after_one_request_and_without_the_variables(configure, shop, caplog, status):
    agent = configure()
    with caplog.at_level(logging.DEBUG):
        result = call(agent, order=str(status))
    assert (result.is_error, len(shop.seen)) == (status != 200, 1)
    assert result.output.startswith(f"HTTP {status} ")
    assert f"/orders/{status}/refunds" in result.output
    assert "t0p" not in result.output + caplog.text + repr(agent)


@pytest.mark.parametrize("order", ["bomb", "endless"])
def test_a_long_reply_is_cut_and_leaves_no_half_of_a_secret(configure, order):
    result = call(configure(), order=order)
    assert not result.is_error
    assert MOST_BYTES / 2 < len(result.output) < MOST_BYTES + 100
    assert result.output.endswith("cut at about 100 kB.]")
    assert "t0p" not in result.output


@pytest.mark.parametrize("order", ["drop", "502", "504", "520", "524"])
def test_a_write_without_an_answer_from_the_server_has_an_unknown_outcome(configure, shop, order):
    with pytest.raises(OutcomeUnknown):
        call(configure(), order=order)
    assert len(shop.seen) == 1


def test_a_write_waits_for_approval_and_is_repeated_only_by_a_person_and_with_the_same_key(configure, shop, tmp_path):
    agent = replace(configure(), model=ScriptedModel([Call("refund", order="drop"), "{results}"]))
    with Runtime([agent], f"sqlite:///{tmp_path}/runs.db", rules=[]) as runtime:
        run = runtime.run("support", "Refund it.")
        for sent, (kind, output) in enumerate([("approval", "approved"), ("uncertain", "retry"), ("uncertain", "ran")]):
            [request] = run.pending
            assert (request.kind, len(shop.seen)) == (kind, sent)
            assert "t0p" not in request.model_dump_json()
            run = runtime.resume(run.id, Answer.output(request.id, output))
    first, second = (headers["Idempotency-Key"] for _, headers, _ in shop.seen)
    assert (run.status, first) == ("done", second)
    assert first


def test_a_reply_that_trickles_ends_at_the_timeout(configure):
    call(configure(), order="first")  # A process's first request spends part of its time on imports.
    with pytest.raises(OutcomeUnknown, match="had not finished after 1 s"):
        call(configure(REFUND + "      timeout: 1s\n"), order="trickle")


def test_a_read_that_gets_502_is_an_error(configure):
    assert call(configure(REFUND + "      read_only: true\n"), order="502").is_error


def test_a_refused_connection_is_an_error_and_not_an_unknown_outcome(configure, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SHOP", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(NotStarted, match="was not sent"):
            call(configure(), order="a")
        result = call(configure(REFUND + "      read_only: true\n"), order="a")
    assert result.is_error
    assert "was not sent" in result.output


@pytest.mark.parametrize("second", [NotSent("the server could not be reached"), HttpResponse(503, "Restarting")])
def test_a_repeat_that_fails_does_not_hide_that_the_first_attempt_may_have_run(configure, monkeypatch, second):
    monkeypatch.setattr("bot.tools.http.tool.send_once", AsyncMock(side_effect=[OutcomeUnknown("it was lost"), second]))
    model = ScriptedModel([Call("refund", order="a"), "{results}"])
    with Runtime([replace(configure(REFUND + "      idempotent: true\n"), model=model)], "sqlite://") as runtime:
        assert "An earlier attempt at refund may have run" in runtime.run("support", "Refund it.").text


def test_a_rule_may_test_an_argument_whose_schema_is_just_true(configure):
    rules = "rules: [{tool: refund, when: args.note == 'x', action: allow}]\n"
    [tool] = configure(REFUND.replace("note: {type: string}", "note: true") + rules).tools
    assert tool.validate({"order": "a", "note": 1}).values["note"] == 1


@pytest.mark.parametrize(
    ("old", "new", "line", "problem"),
    [
        ("orders/{order}", "orders/{ordr}", 5, "{ordr} is not a parameter. Did you mean 'order'?"),
        ("${SHOP}/", "${SHOP}{order}/", 5, "cannot choose the scheme, host or port"),
        ("${SHOP}/", "http://{order}.localhost/", 5, "cannot choose the scheme, host or port"),
        ("${SHOP}/", "${SHOP_TOKEN}/", 5, "must be an http:// or https:// address"),
        ("orders/{order}", "orders/{note}", 5, "cannot be left out"),
        ("X-Note", "Host", 8, "cannot choose 'Host'"),
        ("amount: {amount}", "amount: 1", 18, "'amount' is sent nowhere"),
        ("type: number", "type: float", 18, "not a valid JSON Schema"),
        ("default: 5", 'default: "${SHOP_TOKEN}"', 18, "cannot hold a variable"),
        ("method: post", "methd: post", 4, "Did you mean 'method'?"),
        ("method: post", "read_only: false", 10, "a body but no method"),
    ],
)
def test_a_mistake_is_reported_once_at_its_line(configure, old, new, line, problem):
    with pytest.raises(ConfigError) as error:
        configure(REFUND.replace(old, new))
    [said] = error.value.problems
    assert f"sayso.yml:{line}: " in said
    assert problem in said
    assert "t0p" not in said


@pytest.mark.parametrize(
    ("order", "text"),
    [
        *((order, "café") for order in ("bom", "charset-latin-1", "charset-utf-16", "charset-unheard-of")),
        ("broken", "caf\ufffd"),
        *((order, "[The reply is not text.]") for order in ("binary", "charset-hex")),
    ],
)
def test_a_reply_is_read_in_the_charset_that_it_declares_or_else_as_utf_8(configure, order, text):
    assert call(configure(), order=order).output == f"HTTP 200 OK\n{text}"
