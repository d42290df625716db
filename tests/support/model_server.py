"""A model API on loopback, in all three styles, that refuses what hosted APIs refuse.

    with ModelServer([Call("refund", amount=20), "Done: {results}"]) as server:
        model = server.model("anthropic")

The script is that of `ScriptedModel`. Replies carry signed opaque fields that must come back unchanged. Nothing is
remembered between requests, so a second server can carry on a conversation that the first began.
"""

import hashlib
import json
import re
import socketserver
import threading
import time
from collections import deque
from functools import cache
from http.server import BaseHTTPRequestHandler
from itertools import groupby, pairwise

from jsonschema import Draft202012Validator

from bot.models import Model, ModelError
from bot.models.outgoing import Bridge
from bot.sandbox.scripted import next_turn

STYLES = ["openai", "openai-responses", "anthropic"]
API_KEY = "sk-test-0123456789"


class ModelServer:
    def __init__(self, script=("Done.",), *, api_key=API_KEY, window=None):
        """With `api_key=None`, any key or none is accepted. `window` is the most characters that a request may have."""
        self.script, self.api_key, self.window = script, api_key, window
        self.hung_up = threading.Event()  # A client has left a reply that was dripping.
        self.requests = []  # The body of every request, refused and failed ones too.
        self.headers = []  # Their headers, named in lower case.
        self.rejections = []  # Why requests were refused. Queued faults are not listed.
        self._queued = deque()
        self._gate = None
        self._gates = []
        self._arrived = threading.Condition()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        self.base_url = f"http://127.0.0.1:{self._server.server_address[1]}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for gate in self._gates:
            gate.set()
        self._server.shutdown()
        self._server.server_close()

    def model(self, style="openai", **fields):
        return Model(
            **{"style": style, "name": "test-model", "base_url": self.base_url, "api_key": self.api_key} | fields
        )

    def fail(self, status=500, *, body=None, headers=None, times=1):
        """Queue faults. The header `retry-after: 0` skips the backoff; `x-should-retry: false` skips retries."""
        body = {"error": {"message": "A queued fault"}} if body is None else body
        self._queued.extend([(status, headers or {}, body)] * times)

    def respond(self, body):
        """Queue a 200 with exactly this JSON or these bytes, for a request that passes the checks."""
        self._queued.append((200, {}, body))

    def drop(self, times=1):
        """Queue connections that close without a reply."""
        self._queued.extend([None] * times)

    def drip(self, times=1):
        """Queue replies that send a space now and then, until the client hangs up."""
        self._queued.extend([(200, {}, self.hung_up)] * times)

    def hold(self, event=None):
        """Record requests from now on as usual, but answer none until the returned Event is set."""
        self._gate = event or threading.Event()
        self._gates.append(self._gate)
        return self._gate

    def wait_for_requests(self, count, timeout=30):
        with self._arrived:
            arrived = self._arrived.wait_for(lambda: len(self.requests) >= count, timeout)
        assert arrived, f"The model got {len(self.requests)} of {count} requests"

    def _answer(self, path, headers, body):
        with self._arrived:
            self.requests.append(body)
            self.headers.append(headers)
            queued = [self._queued.popleft()] if self._queued else []
            gate = self._gate
            self._arrived.notify_all()
        if gate:
            gate.wait()
        try:
            path = path.partition("?")[0]
            _require(path in _ROUTES, f"Unknown path {path}", 404)
            key = headers.get("authorization", "").removeprefix("Bearer ")
            key = headers.get("x-api-key", key) if path == "/v1/messages" else key
            _require(self.api_key in (None, key), f"Incorrect API key provided: {key}", 401)
            _require(isinstance(body["model"], str), "model must be a string")
            json.dumps(body, ensure_ascii=False, allow_nan=False).encode()  # Raises on NaN and lone surrogates.
            _require(not self.window or len(json.dumps(body)) <= self.window, _TOO_LONG[path])
            events, write = _ROUTES[path](body, headers)
            position, task, results = _follow(events)
            if queued:
                return queued[0]
            turn = next_turn(self.script, position, task, results)
            text, calls = (turn, []) if isinstance(turn, str) else ("", turn)
            calls = [(f"call_srv_{position}_{n}", call.tool, call.arguments) for n, call in enumerate(calls)]
            return 200, {}, write(text, calls, len(json.dumps(body)) // 4, len(repr(turn)) // 4 + 1)
        except (_Refused, ModelError, LookupError, TypeError, AttributeError, ValueError) as error:
            message = str(error) if isinstance(error, _Refused | ModelError) else f"Malformed request: {error!r}"
            self.rejections.append(message)
            return getattr(error, "status", 400), {}, {"error": {"type": "invalid_request_error", "message": message}}


def wire(style, text="", calls=(), ending="complete"):
    """A reply as the provider writes it, from calls given as (id, name, arguments)."""
    if style == "openai":
        sent = [{"id": id, "function": {"name": name, "arguments": arguments}} for id, name, arguments in calls]
        finish = {"complete": "stop", "truncated": "length", "refused": "content_filter"}[ending]
        return {"choices": [{"message": {"content": text, "tool_calls": sent}, "finish_reason": finish}]}
    if style == "anthropic":
        sent = [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
        stop = {"complete": "end_turn", "truncated": "max_tokens", "refused": "refusal"}[ending]
        return {"content": [{"type": "text", "text": text}, *sent], "stop_reason": stop}
    sent = [{"type": "function_call", "call_id": id, "name": name, "arguments": args} for id, name, args in calls]
    said = (
        [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}] if text else []
    )
    reason = {"truncated": "max_output_tokens", "refused": "content_filter"}.get(ending)
    status = "incomplete" if reason else "completed"
    return {"status": status, "incomplete_details": reason and {"reason": reason}, "output": said + sent}


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        except (ValueError, ConnectionError):
            return None  # The client was killed while it wrote.
        answer = self.server.answer(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        if answer is None:
            return None
        status, headers, body = answer
        if isinstance(body, threading.Event):
            return self.drip(hung_up=body)
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(content), **headers}.items():
            self.send_header(name, value)
        try:
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # The client was killed while it waited.

    def drip(self, hung_up):
        self.send_response(200)
        try:
            self.end_headers()
            while True:
                self.wfile.write(b" ")
                time.sleep(0.005)
        except ConnectionError:
            hung_up.set()

    def log_message(self, *_):
        pass


class _Refused(Exception):
    def __init__(self, message, status):
        super().__init__(message)
        self.status = status


def _require(condition, message, status=400):
    if not condition:
        raise _Refused(message, status)


def _only(value, keys):
    unknown = set(value) - set(keys.split())
    _require(not unknown, f"Unknown parameter: {', '.join(sorted(unknown))}")


def _sign(*parts):
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def _check_tools(body, unwrap, keys, schema):
    _require(body.get("tools") != [], "tools must not be empty")
    tools = [unwrap(tool) for tool in body.get("tools", [])]
    _require(schema == "input_schema" or len(tools) <= 128, "Invalid 'tools': array too long. Maximum length 128")
    _require(len({tool["name"] for tool in tools}) == len(tools), "Tool names must be unique")
    for tool in tools:
        _only(tool, keys)
        _require(re.fullmatch(r"[\w-]{1,64}", tool["name"], re.ASCII), f"Invalid tool name {tool['name']!r}")
        _require(tool[schema].get("type") == "object", f"The schema of {tool['name']} must have type object")
        _check_schema(json.dumps(tool[schema]))


@cache
def _check_schema(text):
    """What OpenAI, Anthropic and Gemini refuse in a tool's schema, taken together."""
    root = json.loads(text)
    _require(not root.keys() & {"anyOf", "oneOf", "allOf", "enum", "const", "not", "$ref"}, "Not at the top level")
    _require("properties" in root, "object schema missing properties")
    _require(all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in root["properties"]), "Invalid property key")
    meta = Draft202012Validator(Draft202012Validator.META_SCHEMA, format_checker=Draft202012Validator.FORMAT_CHECKER)
    _require(meta.is_valid(root), "JSON schema is invalid. It must match JSON Schema draft 2020-12")
    pending = [root]
    while pending:
        node = pending.pop()
        _require(isinstance(node, dict), "A schema must be an object")
        _require("$schema" not in node, 'Unknown name "$schema"')
        _require("array" not in node.get("type", ()) or "items" in node, "array schema missing items")
        _require(set(node.get("required", ())) <= set(node.get("properties", ())), "required: property is not defined")
        _require("$ref" not in node or node["$ref"].removeprefix("#/$defs/") in root.get("$defs", ()), "Bad reference")
        pending += [node[key] for key in ("items", "not") if key in node]
        pending += [each for key in ("anyOf", "oneOf", "allOf", "prefixItems") for each in node.get(key, ())]
        pending += [each for key in ("properties", "$defs") for each in node.get(key, {}).values()]


def _check_alternation(events):
    """Mistral's rule, which many chat templates share. Gives the events without Sayso's stand-in turns."""
    for (before, _), (role, _) in pairwise(events):
        _require((before, role) != ("result", "user"), "Unexpected role 'user' after role 'tool' (tool call result)")
        _require(before != role or role == "result", "Conversation roles must alternate user/assistant")
    _require(not events or events[-1][0] not in ("assistant", "bridge"), "Expected last role User or Tool (tool call)")
    return [event for event in events if event[0] != "bridge"]


def _follow(events):
    """Check the order of ("user", text), ("assistant", calls) and ("result", (id, output)); find the script's place."""
    position, task, results, waiting, seen = 0, "", [], [], set()
    _require(events and events[0][0] == "user", "The conversation must start with a user message")
    for kind, value in events:
        if kind == "result":
            _require(waiting[:1] == [value[0]], f"Result for {value[0]!r} does not answer the next open tool call")
            _require(isinstance(value[1], str), "A tool result must be a string")
            results.append(value[1])
            waiting.pop(0)
            continue
        _require(not waiting, f"Tool calls without results: {waiting}")
        if kind == "user":
            _require(value.strip(), "User text must not be blank")
            task, results = value, []
            continue
        position += 1
        for call_id, name, arguments in value:
            _require(re.fullmatch(r"[\w-]{1,40}", call_id, re.ASCII), f"Invalid tool call id {call_id!r}")
            _require(call_id not in seen, f"Tool call id {call_id!r} is not unique")
            _require(re.fullmatch(r"[\w-]{1,64}", name, re.ASCII), f"Invalid tool name {name!r}")
            _require(isinstance(arguments, dict), "Tool arguments must be an object")
            json.dumps(arguments, allow_nan=False)
            seen.add(call_id)
            waiting.append(call_id)
    _require(not waiting, f"Tool calls without results: {waiting}")
    return position, task, results


def _chat(body, _headers):
    _only(body, "model messages tools tool_choice max_tokens max_completion_tokens temperature reasoning_effort")
    _check_tools(body, lambda tool: tool["function"], "name description parameters strict", "parameters")
    events = []
    for index, message in enumerate(body["messages"]):
        if message["role"] == "assistant":
            _only(message, "role content tool_calls reasoning_content reasoning reasoning_details")
            _require(message.get("tool_calls") != [], "tool_calls must not be empty")
            _require(message.get("content") or message.get("tool_calls"), "An assistant message must not be empty")
            calls = []
            for call in message.get("tool_calls", []):
                _require(call["type"] == "function", "A tool call must have type function")
                calls.append((call["id"], call["function"]["name"], json.loads(call["function"]["arguments"])))
                if call["id"].startswith("call_srv_"):
                    signature = {"google": {"thought_signature": _sign(call["id"])}}
                    _require(call.get("extra_content") == signature, "A call is missing its thought_signature")
                    _require(message.get("reasoning_content") == "Thinking.", "reasoning_content must be passed back")
            events.append(("bridge" if message.get("content") == Bridge.text else "assistant", calls))
        elif message["role"] == "tool":
            _only(message, "role tool_call_id content")
            events.append(("result", (message["tool_call_id"], message["content"])))
        elif index or message["role"] != "system":
            _only(message, "role content")
            _require(message["role"] == "user", f"Unexpected role {message['role']}")
            events.append(("user", message["content"]))

    def write(text, calls, tokens_in, tokens_out):
        message = {"role": "assistant", "content": text or None, "reasoning_content": "Thinking."}
        message |= {"refusal": None, "annotations": []}
        for call_id, name, arguments in calls:
            call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            call["extra_content"] = {"google": {"thought_signature": _sign(call_id)}}
            message.setdefault("tool_calls", []).append(call)
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
        return {"choices": [choice], "usage": {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}}

    return _check_alternation(events), write


def _responses(body, headers):
    _only(body, "model instructions input tools tool_choice max_output_tokens store include temperature reasoning")
    _check_tools(body, dict, "type name description parameters strict", "parameters")
    items, events = body["input"], []
    encrypted = _sign(headers.get("authorization"))  # Another key cannot read it.

    def side(item):
        return "result" if item.get("type") == "function_call_output" else item.get("role", "assistant")

    for kind, group in groupby(items, side):
        group = list(group)
        _require(all(None not in item.values() for item in group), "Input items must hold no null")
        if kind == "user":
            events += [("user", item["content"]) for item in group]
        elif kind == "result":
            events += [("result", (item["call_id"], item["output"])) for item in group]
        elif group == [{"role": "assistant", "content": Bridge.text}]:
            events.append(("bridge", []))
        else:
            _require(kind == "assistant", f"Unexpected role {kind}")
            _require(group[-1].get("type") != "reasoning", "Reasoning was provided without its following item")
            reasoning = [item for item in group if item.get("type") == "reasoning"]
            for item in reasoning:
                _require(item.get("encrypted_content"), f"Item with id {item.get('id')} not found", 404)
                _require(item["encrypted_content"] == encrypted, "invalid_encrypted_content")
            for item in group:
                _require(reasoning or "_srv_" not in item.get("id", ""), "An item came without its reasoning item")
                _require(not item.get("id", "").startswith("msg_srv_") or item.get("phase"), "A message lost its phase")
            calls = [item for item in group if item.get("type") == "function_call"]
            events.append(("assistant", [(c["call_id"], c["name"], json.loads(c["arguments"])) for c in calls]))

    def write(text, calls, tokens_in, tokens_out):
        blob = encrypted if "reasoning.encrypted_content" in body.get("include", []) else None
        output = [{"type": "reasoning", "id": f"rs_srv_{len(items)}", "summary": [], "encrypted_content": blob}]
        for call_id, name, arguments in calls:
            call = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name}
            output.append(call | {"arguments": json.dumps(arguments), "status": "completed"})
        if not calls:
            message = {"type": "message", "id": f"msg_srv_{len(items)}", "role": "assistant", "phase": "final_answer"}
            output.append(message | {"content": [{"type": "output_text", "text": text, "annotations": []}]})
        usage = {"input_tokens": tokens_in, "output_tokens": tokens_out}
        return {"status": "completed", "error": None, "incomplete_details": None, "output": output, "usage": usage}

    return _check_alternation(events), write


def _anthropic(body, headers):
    _only(body, "model system messages tools tool_choice max_tokens temperature thinking cache_control")
    _require(headers.get("anthropic-version"), "anthropic-version: header is required")
    _require(body["max_tokens"] > 0, "max_tokens must be positive")
    _check_tools(body, dict, "name description input_schema", "input_schema")
    messages, events = body["messages"], []
    unbound = body.get("thinking", {}).get("block_binding") == {"prefix_mismatch_behavior": "drop_block"}
    _require(not unbound or "thinking-binding-controls" in headers.get("anthropic-beta", ""), "Unknown: block_binding")
    _require(all(a["role"] != b["role"] for a, b in pairwise(messages)), "Roles must alternate")

    def thinking(before):
        signature = _sign(body["model"], body.get("system"), body.get("tools"), before)
        return {"type": "thinking", "thinking": "Thinking.", "signature": signature}

    for index, message in enumerate(messages):
        _only(message, "role content")
        blocks = message["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        _require(blocks, "A message must not be empty")
        _require(all(b["text"].strip() for b in blocks if b["type"] == "text"), "Text blocks must not be blank")
        if message["role"] == "assistant":
            _require("thinking" not in blocks[-1]["type"], "The final block cannot be thinking")
            _require(all(b.get("signature") for b in blocks if b["type"] == "thinking"), "Thinking needs its signature")
            calls = [(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
            if blocks[0].get("thinking") == "Thinking." or any(call[0].startswith("call_srv_") for call in calls):
                _require(blocks[0]["type"] == "thinking", "The turn must start with its thinking block")
                bound = blocks[0] == thinking(messages[:index])
                _require(bound or unbound, "The block is bound to a different conversation")
            events.append(("assistant", calls))
            continue
        _require(message["role"] == "user", f"Unexpected role {message['role']}")
        for block in blocks:
            if block["type"] == "tool_result":
                _only(block, "type tool_use_id content is_error")
                _require(block["content"] or not block.get("is_error"), "An error result must not be empty")
                events.append(("result", (block["tool_use_id"], block["content"])))
            else:
                events.append(("user", block["text"]))

    def write(text, calls, tokens_in, tokens_out):
        blocks = [{"type": "tool_use", "id": call_id, "name": name, "input": input} for call_id, name, input in calls]
        content = [thinking(messages), *(blocks or [{"type": "text", "text": text}])]
        usage = {"input_tokens": tokens_in, "output_tokens": tokens_out}
        return {
            "role": "assistant",
            "content": content,
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": usage,
        }

    return events, write


_TOO_LONG = {
    "/v1/chat/completions": "This model's maximum context length is 8192 tokens.",
    "/v1/responses": "Your input exceeds the context window of this model.",
    "/v1/messages": "prompt is too long: 200082 tokens > 200000 maximum",
}
_ROUTES = {"/v1/chat/completions": _chat, "/v1/responses": _responses, "/v1/messages": _anthropic}
