"""A plain client of /mcp, which sends one JSON-RPC request at a time as an older client does.

client = GatewayClient(sandbox, sandbox.create_key("coder", tools=["*"]))
pending = client.call("refund", amount=20)
client.call("sayso_wait", id=pending.id).text
"""

import json
import re
from typing import NamedTuple

import httpx


class Reply(NamedTuple):
    text: str
    is_error: bool

    @property
    def id(self):
        """That of a pending call."""
        assert self.is_error and self.text.startswith("Pending: "), self
        return re.search(r'"id": "(\w+)"', self.text)[1]


class GatewayClient:
    def __init__(self, sandbox, key):
        self._sandbox, self.key = sandbox, key

    def post(self, headers=None, **body):
        ours = {"Authorization": f"Bearer {self.key}", "Accept": "application/json, text/event-stream"}
        ours |= {"Content-Type": "application/json"}
        url = f"{self._sandbox.sayso_url}/mcp"
        return httpx.post(url, headers=ours | (headers or {}), trust_env=False, verify=False, timeout=60, **body)

    def request(self, method, **params):
        response = self.post(json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        assert response.status_code == 200, response.text
        return json.loads(re.findall(r"(?m)^data: (.*)", response.text)[-1])["result"]

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list")["tools"]}

    def call(self, tool, /, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        return Reply(result["content"][0]["text"], result["isError"])
