"""The route /mcp. It checks each request's Origin, key and size, and then hands it to the MCP SDK."""

import json
import re

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from bot.tools.mcp.sdk import import_with_sdk
from bot.web.api.long_poll import LongPolls
from bot.web.api.operations import Operations
from bot.web.api.routes import read_api_body
from bot.web.api.schemas import Refused, read_json
from bot.web.gateway.calls import Calls
from storage.errors import Unavailable
from storage.log import log

_LOOPBACK = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
_PARSE_ERROR, _REFUSED = -32700, -32000
"""JSON-RPC's codes."""


class Endpoint:
    """An ASGI app. It keeps nothing between requests, so any replica can serve any of them."""

    def __init__(self, operations: Operations, waiting: LongPolls) -> None:
        self._operations, self._waiting = operations, waiting
        self._has_sdk = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._operations.engine.database.keep_to("api")
        try:
            calls, body = await self._admit(Request(scope, receive))
        except Refused as refused:
            await _error(refused)(scope, receive, send)
            return
        if not self._has_sdk:
            await import_with_sdk("bot.web.gateway.protocol")
            self._has_sdk = True
        from bot.web.gateway.protocol import Protocol

        try:
            await Protocol(calls, self._waiting).serve(scope, _with_body(body, receive), send)
        except* ClientDisconnect:
            log.info("gateway.disconnected", key=calls.key.name)

    async def _admit(self, request: Request) -> tuple[Calls, bytes]:
        """The calls of the request's key, and its body. Raises Refused."""
        origin = request.headers.get("origin")
        if origin is not None and not _LOOPBACK.fullmatch(origin):
            raise Refused(403, "Web pages may not use /mcp. Send the request without an Origin header.")
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        secret = credentials.strip() if scheme.lower() == "bearer" else ""
        try:
            key = await run_in_threadpool(self._operations.identify, secret)
        except Unavailable as error:
            log.warning("api.unavailable", cause=str(error))
            raise Refused(503, "The database is unavailable. Send this again.", {"Retry-After": "1"}) from None
        if request.method != "POST":
            raise Refused(405, "/mcp takes only POST. Choose Streamable HTTP as the transport.", {"Allow": "POST"})
        limits = self._operations.engine.limits
        body = await read_api_body(request, limits.api_body_bytes)
        try:
            await run_in_threadpool(read_json, body, limits)
        except Refused as unreadable:
            raise Refused(400, str(unreadable)) from None
        return Calls(self._operations, key), body


def _with_body(body: bytes, receive: Receive) -> Receive:
    """Give a body that has been read once more, and after it whatever the client does next."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again


def _error(refused: Refused) -> Response:
    code = _PARSE_ERROR if refused.status == 400 else _REFUSED
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": str(refused)}}
    headers = {"WWW-Authenticate": "Bearer"} if refused.status == 401 else refused.headers
    return Response(json.dumps(body), refused.status, headers, "application/json")
