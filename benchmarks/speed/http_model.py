"""A model on loopback that asks for the refund, and then repeats its result.

The tests' model checks every request, which takes longer than either contender's own work. This one only answers.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.speed.contenders import ARGUMENTS

_CALL = {"id": "call_1", "type": "function", "function": {"name": "refund", "arguments": json.dumps(ARGUMENTS)}}


@contextmanager
def http_model():
    """Its base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _ChatCompletions) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


class _ChatCompletions(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Connections stay open, as a provider's do.
    disable_nagle_algorithm = True

    def do_POST(self):
        last = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][-1]
        if last["role"] == "tool":
            choice = {"message": {"role": "assistant", "content": last["content"]}, "finish_reason": "stop"}
        else:
            choice = {"message": {"role": "assistant", "tool_calls": [_CALL]}, "finish_reason": "tool_calls"}
        body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}})
        head = f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
        self.wfile.write((head + body).encode())
