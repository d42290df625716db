import asyncio
import json
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import anyio
import pytest

from bot import Agent, Answer, Client, NotApproved, Request, Runtime, SaysoError, tool
from bot import client as module
from bot.sandbox import harness
from bot.testing import Call, ScriptedModel
from tests.support.processes import ROOT
from tests.support.sayso import closed

KEY = "example-key-0123456789"
ASK = Request(id="r1", kind="approval", prompt="Deploy?")
OPEN = (200, {"id": "k1", "state": "open", "answer": None})
YES = (200, {"id": "k1", "state": "answered", "answer": {"id": "r1", "ok": True, "data": {"output": "yes"}}})


@pytest.fixture
def scripted(monkeypatch):
    """A server that gives these replies in turn. None drops the connection, and a function is called first."""
    replies, seen = [], []

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            seen.append(SimpleNamespace(line=f"{self.command} {self.path}", headers=self.headers, body=body))
            reply = replies.pop(0) if replies else (400, {"error": "The script ran out."})
            if callable(reply):
                reply = reply()
            if reply:
                self.send_response(reply[0])
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(json.dumps(reply[1]).encode())

        do_GET = do_POST = do_DELETE = reply

        def log_message(self, *_):
            pass

    def start(*script):
        replies.extend(script)
        return Client(f"http://127.0.0.1:{server.server_port}/", f"{KEY}\n"), seen

    monkeypatch.setattr(module, "random", SimpleNamespace(uniform=lambda *_: 0))  # no backoff
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield start
        server.shutdown()


@pytest.mark.parametrize("use", [Client.wait_for, lambda *args: asyncio.run(Client.wait_for_async(*args))])
def test_failures_are_retried_under_one_idempotency_key_and_the_next_call_gets_another(scripted, use):
    client, seen = scripted(None, (503, {}), (429, {}), OPEN, None, (502, "Bad gateway"), YES, YES)
    assert use(client, ASK) == use(client, ASK) == Answer.output("r1", "yes")
    post, get = "POST /v1/requests?wait=0", "GET /v1/requests/k1?wait=30"
    assert [each.line for each in seen] == [post] * 4 + [get] * 3 + [post]
    *first, second = [each.headers["idempotency-key"] for each in seen if each.line == post]
    assert len(set(first)) == 1 and second not in first
    assert {each.headers["authorization"] for each in seen} == {f"Bearer {KEY}"}


def test_a_dict_and_a_dataclass_are_sent_as_a_request_is(scripted):
    @dataclass
    class Foreign:
        id: str
        kind: str
        prompt: str
        url: None = None
        expiresAt: str = "2030-01-01T01:00:00+01:00"

    client, seen = scripted(YES, YES, YES)
    foreign = Foreign("r1", "approval", "Deploy?")
    for request in (foreign, vars(foreign), Request(**vars(foreign))):
        client.wait_for(request)
    assert [json.loads(each.body)["expiresAt"] for each in seen] == ["2030-01-01T00:00:00Z"] * 3
    with pytest.raises(SaysoError, match="kind: Field required"):
        client.wait_for({"prompt": "Deploy?"})


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {"error": f"Unknown key {KEY}"}), r"HTTP 401, Unknown key \[key\]"),
        ((307, {}), "redirect"),
        ((200, "<html>"), "did not reply as Sayso does"),
        ((200, {"id": "k1", "state": "answered", "answer": {"id": "call", "ok": True}}), "without giving its arg"),
    ],
)
def test_a_refusal_or_a_strange_reply_is_an_error_at_once_and_holds_no_key(scripted, reply, message):
    client, seen = scripted(reply)
    with pytest.raises(SaysoError, match=message) as raised:
        client.gate("refund", {})
    assert len(seen) == 1
    assert KEY not in f"{raised.value!r} {client!r}"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (KEY, "http://127.0.0.1:0"),
        (f"http://me:{KEY}@127.0.0.1:0", KEY),
        ("http://127.0.0.1:0", ""),
        ("http://127.0.0.1:65536", KEY),
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(url, key):
    with pytest.raises(SaysoError, match=r"Sayso's (URL|key)") as raised:
        Client(url, key)
    assert KEY not in str(raised.value)


def test_an_idempotency_key_that_is_not_text_is_refused_before_anything_is_sent(scripted):
    client, seen = scripted(YES)
    with pytest.raises(SaysoError, match="must be a str, not int"):
        client.gate("refund", {}, idempotency_key=1042)
    assert seen == []


@pytest.mark.parametrize("url", ["sayso.example", "http://localhost:99999", "https://me:pw@sayso.example", None])
def test_an_address_that_the_key_should_not_go_to_is_refused(url):
    with pytest.raises(SaysoError, match="URL must look like"):
        Client(url, KEY)


def test_patience_limits_only_the_wait_for_the_server_to_accept(scripted):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(SaysoError, match=r"could not be reached in 0\.01 s .* `sayso serve`"):
            Client(f"http://127.0.0.1:{silent.getsockname()[1]}", KEY, patience=0.01).wait_for(ASK)
    client, _ = scripted(OPEN, None, (503, {}), YES)
    assert Client(client._url, KEY, patience=0).wait_for(ASK).ok


def test_an_interrupt_withdraws_even_a_request_whose_id_has_not_come_back(scripted):
    interrupted = threading.Event()

    def interrupt():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        interrupted.wait(30)

    def handler(*_):
        interrupted.set()
        raise KeyboardInterrupt

    client, seen = scripted(interrupt, OPEN, OPEN)
    before = signal.signal(signal.SIGUSR1, handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            client.wait_for(ASK)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert [each.line for each in seen] == ["POST /v1/requests?wait=0"] * 2 + ["DELETE /v1/requests/k1"]
    assert seen[0].headers["idempotency-key"] == seen[1].headers["idempotency-key"]


def test_importing_the_client_leaves_the_servers_libraries_alone():
    code = "import sys; from bot import Client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split())
    assert "bot.client" in loaded
    assert not loaded & {"sqlalchemy", "fastapi", "slack_sdk", "structlog", "mcp", "bot.agent", "typer"}


def test_a_library_run_is_approved_in_slack_across_a_restart_of_the_server(api, tmp_path, monkeypatch):
    refunded = []

    @tool
    def refund(amount: int) -> str:
        """Pay money back."""
        refunded.append(amount)
        return "paid"

    served = api()
    slack, client = served.slack, Client(served.url, served.key)
    same_address = ("127.0.0.1", int(served.url.rpartition(":")[2]))
    monkeypatch.setattr(harness, "Server", partial(harness.Server, address=same_address))
    agent = Agent(name="shop", model=ScriptedModel([Call("refund", amount=80), "{results}"]), tools=[refund])
    rules = [{"tool": "refund", "action": "ask"}]
    with Runtime(agents=[agent], database=f"sqlite:///{tmp_path}/own.db", rules=rules) as runtime:
        run = in_background(runtime.run, "shop", "go", wait_for=client.wait_for)
        card = slack.wait_for("80", button="Approve", timeout=30)
        slack.restart()
        assert refunded == []
        slack.click(card, "Approve", user="UBEN")
        assert (run.result(30).text, refunded) == ("paid", [80])


def test_a_gate_gives_the_arguments_or_why_not_and_a_cancelled_task_withdraws_its_card(api):
    served = api(rules=[{"tool": "ls", "action": "allow"}])
    slack, client = served.slack, Client(served.url, served.key)
    assert client.gate("ls", {"path": "é"}) == {"path": "é"}

    declined = in_background(client.gate, "rm", {"path": "first"})
    slack.click(slack.wait_for("first", button="Approve", timeout=30), "Decline", user="UBEN", reply="expired")
    refusal = declined.exception(30)
    assert (type(refusal), refusal.state, refusal.reason) == (NotApproved, "declined", "expired")

    async def cancel():
        # anyio, which several frameworks run on, cancels again at every await.
        async with anyio.create_task_group() as group:
            group.start_soon(client.gate_async, "rm", {"path": "second"})
            card = await asyncio.to_thread(slack.wait_for, "second", button="Approve", timeout=30)
            group.cancel_scope.cancel()
        return card

    closed(slack, asyncio.run(cancel()), "ancelled")


def test_a_gate_says_on_whose_behalf_it_asks_and_never_drops_an_empty_name(api):
    served = api(approvers=["UBEN", "UCHO"])
    client = Client(served.url, served.key)
    with pytest.raises(SaysoError, match="on_behalf_of is neither"):
        asyncio.run(client.gate_async("rm", {}, on_behalf_of=""))
    asked = in_background(client.gate, "rm", {"path": "x"}, on_behalf_of="UCHO")
    card = served.slack.wait_for("for <@UCHO>", button="Approve", timeout=30)
    served.slack.click(card, "Approve", user="UCHO")
    served.slack.click(card, "Decline", user="UBEN")
    assert asked.exception(30).state == "declined"


def in_background(function, *args, **keywords):
    """In a daemon thread: after a failure the client would wait for the stopped server for ever."""
    future = Future()

    def work():
        try:
            future.set_result(function(*args, **keywords))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future
