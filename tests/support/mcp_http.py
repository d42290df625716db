"""A 2026-07-28 MCP server on loopback, whose tools and replies a test changes as it goes."""

import json
import queue
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.mcp import HUNG

SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"


def listed(name, properties=None, **more):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties or {}}, **more}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message, server = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.server
        self.id, fresh = message.get("id"), {"ttlMs": server.ttl_ms, "cacheScope": "private"}
        if message["method"] == "server/discover":
            tools = {"listChanged": server.announces}
            self.result(supportedVersions=["2026-07-28"], capabilities={"tools": tools}, **fresh)
        elif message["method"] == "tools/list":
            self.result(tools=server.tools, **fresh)
        elif message["method"] == "subscriptions/listen":
            self.listen()
        else:
            server.calls.append(message["params"]["arguments"])
            server.reply(self)

    def send(self, status, body=b"", kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    def encode(self, **message):
        return json.dumps({"jsonrpc": "2.0", **message}).encode()

    def result(self, **result):
        self.send(200, self.encode(id=self.id, result={"resultType": "complete", **result}))

    def error(self, code, message, status=200):
        self.send(status, self.encode(id=self.id, error={"code": code, "message": message}))

    def stream(self, text):
        result = {"resultType": "complete", "content": [{"type": "text", "text": text}]}
        self.send(200, b"data: %b\n\n" % self.encode(id=self.id, result=result), "text/event-stream")

    def listen(self):
        self.send(200, kind="text/event-stream")
        method, params = "notifications/subscriptions/acknowledged", {"notifications": {"toolsListChanged": True}}
        while method:
            event = self.encode(method=method, params={**params, "_meta": {SUBSCRIPTION: self.id}})
            self.wfile.write(b"data: %b\n\n" % event)
            method, params = self.server.notifications.get(), {}

    def log_message(self, *_):
        pass


@pytest.fixture
def remote():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.tools, server.calls, server.notifications = [listed("act")], [], queue.Queue()
        server.ttl_ms, server.announces = 3_600_000, False
        server.reply = lambda request: request.stream("done")
        server.entry = {"url": f"http://127.0.0.1:{server.server_port}/mcp", "timeout": HUNG, "trust_hints": True}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.notifications.put(None)
        server.shutdown()
