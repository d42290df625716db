import socket
import sys

import pytest

from bot import Context
from bot.config import load
from bot.tools import OutcomeUnknown
from bot.tools.definition import NotStarted
from bot.tools.mcp.server import running

NODE = """node:internal/modules/cjs/loader:1228
  throw err;
  ^

Error: Cannot find module '/srv/index.js'
    at Module._resolveFilename (node:internal/modules/cjs/loader:1225:15)
    at node:internal/main/run_main_module:28:49 {
  code: 'MODULE_NOT_FOUND',
  requireStack: []
}

Node.js v20.19.0"""
PYTHON = """Traceback (most recent call last):
  File "server.py", line 1, in <module>
    import shop
ModuleNotFoundError: No module named 'shop'
Shutting down"""
NPM = """npm error code E404
npm error 404 Not Found - GET https://registry.example.com/shop
npm error 404
npm error 404 Note that you can also install from a
npm error 404 tarball, folder, http url, or git url.
npm error A complete log of this run can be found in: /tmp/debug.log"""


@pytest.fixture
def act(ops, remote):
    [server] = load(ops.write(remote.entry)).servers
    with running([server]):
        server.tried.wait()

        def call(reply):
            remote.reply = reply
            return server.tools[0].run({}, Context())

        yield call


def test_a_refusal_is_not_run_and_says_why(act, remote):
    for status in (401, 403, 429, 404, 413):
        with pytest.raises(NotStarted, match=f"HTTP {status}"):
            act(lambda request, status=status: request.send(status, b"No", "text/plain"))
    with pytest.raises(NotStarted, match=r"HTTP 403 Forbidden \(Needs the scope write\)"):
        act(lambda request: request.error(-32000, "Needs the scope write", 403))
    with pytest.raises(NotStarted, match="Unknown tool"):
        act(lambda request: request.error(-32602, "Unknown tool"))


def test_a_call_that_finds_nobody_listening_is_not_run(act, remote):
    remote.shutdown()
    remote.socket.close()
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        deaf.bind(remote.server_address)
        with pytest.raises(NotStarted, match="could not be reached"):
            act(None)


def test_anything_unrecognised_after_sending_is_unknown(act):
    for reply, cause in [
        (lambda request: request.send(202), "202"),
        (lambda request: request.send(504), "HTTP 504"),
        (lambda request: request.error(-32602, "Upstream", 502), "HTTP 502"),
        (lambda request: request.error(-32603, "The database went away"), "The database went away"),
        (lambda request: request.error(7, "Odd"), "Odd"),
        (lambda request: request.error(-32602, "Output validation error"), "Output validation"),
        (lambda request: request.send(200, b"{"), "could not be read"),
        (lambda request: request.send(200, b"<p>", "text/html"), "text/html"),
        (lambda request: request.result(content=7), "could not be read"),
        (lambda request: request.send(200, b"data: {", "text/event-stream"), "was lost"),
        (lambda request: None, "was lost"),
    ]:
        with pytest.raises(OutcomeUnknown, match=cause):
            act(reply)


def test_a_streamed_reply_of_over_a_mebibyte_is_a_success(act):
    result = act(lambda request: request.stream("x" * 1_200_000))
    assert (result.is_error, len(result.output)) == (False, 1_200_000)


def test_a_reply_too_large_to_read_is_unknown(ops, monkeypatch, request):
    monkeypatch.setattr("bot.tools.mcp.connection._LARGEST_EVENT", 1000)
    with pytest.raises(OutcomeUnknown):
        request.getfixturevalue("act")(lambda each: each.stream("x" * 2000))


def test_the_model_gets_text_and_structured_content_unless_they_are_the_same(act):
    def output(text, structured):
        content = [{"type": "text", "text": text}]
        return act(lambda request: request.result(content=content, structuredContent=structured)).output

    assert output("Found 1", {"ids": [7]}) == 'Found 1\n{"ids": [7]}'
    assert output('{"a":1}', {"a": True}) == '{"a":1}\n{"a": true}'
    assert output('{"b":2,\n"a":1}', {"a": 1, "b": 2}) == '{"b":2,\n"a":1}'
    assert output("ready", {"result": "ready"}) == "ready"


@pytest.mark.parametrize(
    ("written", "cause"),
    [(NODE, "(Error: Cannot find module '/srv/index.js')"), (PYTHON, "No module named 'shop'"), (NPM, "Not Found")],
    ids=["node", "python", "npm"],
)
def test_a_server_that_dies_at_start_is_quoted_by_its_error(ops, written, cause):
    dying = {"command": [sys.executable, "-S", "-c", "import sys; sys.exit(sys.argv[1])", written]}
    [server] = load(ops.write(dying), connect=True).servers
    assert cause in server.problem
