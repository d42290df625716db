"""A small MCP server that writes what happens to it in a ledger: `mcp_server.py LEDGER old|new`.

It uses only the standard library, so it starts at once. Its state is valid only in the process that gave it out,
unless STATE is set.
"""

import json
import os
import sys
import time

SCHEMA = {
    "type": "object",
    "properties": {"region": {"type": "string", "enum": ["eu", "us"]}, "confirm": {"type": "boolean"}},
    "required": ["region", "confirm"],
}
STATE = os.environ.get("STATE", f"private-state-{os.getpid()}")
LINK = {"mode": "url", "message": "Sign in", "url": "https://example.com/in"}
TOOLS = ["deploy", "twice", "varying", "sign_in", "look", "look.up", "look_up", "environment", "die", "hang"]
HINTS = {"look": {"readOnlyHint": True}, "varying": {"idempotentHint": True}}
PARAMETERS = {"type": "object", "properties": {"app": {"type": "string", "default": "shop"}}}
ROUNDS = 500


class Server:
    def __init__(self, ledger, new):
        self.ledger, self.new, self.parked, self.rounds = ledger, new, {}, 0

    def note(self, *entry):
        with open(self.ledger, "a") as file:
            file.write(json.dumps(entry) + "\n")

    def send(self, id, **message):
        print(json.dumps({"jsonrpc": "2.0", "id": id, **message}), flush=True)

    def finish(self, id, **result):
        self.send(id, result={"resultType": "complete", **result} if self.new else result)

    def say(self, id, text):
        self.finish(id, content=[{"type": "text", "text": text}])

    def ask(self, id, tool, app):
        message = f"Where to, {os.getpid()}?" if tool == "varying" else f"Where does {app} go?"
        params = LINK if tool == "sign_in" else {"mode": "form", "message": message, "requestedSchema": SCHEMA}
        if self.new:
            asked = {"q": {"method": "elicitation/create", "params": params}}
            self.send(id, result={"resultType": "input_required", "inputRequests": asked, "requestState": STATE})
        else:
            self.parked[key := f"q{len(self.parked)}"] = (id, tool, app)
            params = {**params, "elicitationId": key} if tool == "sign_in" else params
            self.send(key, method="elicitation/create", params=params)

    def answered(self, id, tool, app, reply):
        self.note(reply["action"], reply.get("content"))
        if tool == "twice" and reply["action"] == "accept":
            self.ask(id, tool, "it really")
        else:
            self.say(id, f"{app}: {reply['action']}")

    def put_off(self, id, app):
        self.rounds += 1
        if self.rounds > ROUNDS:
            return self.say(id, f"done in {ROUNDS} rounds")
        self.send(id, result={"resultType": "input_required", "requestState": STATE})
        return os._exit(1) if app == "call back and die" else None

    def call(self, id, params):
        tool, app = params["name"], params["arguments"].get("app", "shop")
        if "requestState" in params and params["requestState"] != STATE:
            return self.send(id, error={"code": -32602, "message": "Invalid or expired requestState"})
        if tool == "hang" and app.startswith("call back"):
            return self.put_off(id, app)
        if "inputResponses" in params:
            return self.answered(id, tool, app, params["inputResponses"]["q"])
        self.note("called", tool)
        if os.path.exists("talkative"):
            print(f"got {app}", file=sys.stderr, flush=True)
        if tool in TOOLS[:4]:
            self.ask(id, tool, app)
        elif tool == "look_up" and not os.path.exists("signed-in"):
            data = {"elicitations": [{**LINK, "elicitationId": "e"}]}
            self.send(id, error={"code": -32042, "message": "Sign in first", "data": data})
        elif app == "missing":
            self.finish(id, content=[{"type": "text", "text": "There is no such app."}], isError=True)
        elif tool == "die":
            os._exit(1)
        elif tool != "hang":
            self.say(id, json.dumps(sorted(os.environ)) if tool == "environment" else f"{tool} {app} {os.getpid()}")
        return None

    def handle(self, id=None, method=None, params=None, result=None, **_):
        fresh = {"ttlMs": 0, "cacheScope": "private"} if self.new else {}
        if result:
            self.answered(*self.parked[id], result)
        elif method == "server/discover" and self.new:
            self.finish(id, supportedVersions=["2026-07-28"], capabilities={"tools": {}}, **fresh)
        elif method == "initialize":
            about = {"name": "example", "version": "1"}
            self.finish(id, protocolVersion="2025-11-25", capabilities={"tools": {}}, serverInfo=about)
        elif method == "tools/list":
            at = int((params or {}).get("cursor", 0))
            page = [{"name": n, "inputSchema": PARAMETERS, "annotations": HINTS.get(n, {})} for n in TOOLS[at : at + 4]]
            self.finish(id, tools=page, **({"nextCursor": str(at + 4)} if TOOLS[at + 4 :] else {}), **fresh)
        elif method == "tools/call":
            self.call(id, params)
        elif method and id is not None:
            self.send(id, error={"code": -32601, "message": "Method not found"})


if __name__ == "__main__":
    server = Server(sys.argv[1], sys.argv[2] == "new")
    while os.path.exists("slow"):
        time.sleep(0.02)
    if os.path.exists("broken"):
        sys.exit(f"Bad token {os.environ.get('TOKEN')}")
    for line in sys.stdin:
        server.handle(**json.loads(line))
