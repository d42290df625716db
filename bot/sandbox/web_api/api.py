"""The Web API over HTTP: bodies, tokens, response_urls, faults and the record of calls."""

import asyncio
import json
import random
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import parse_qsl

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from bot.sandbox.limits import ApiError
from bot.sandbox.mrkdwn import Json
from bot.sandbox.server import json_response, until
from bot.sandbox.state import ApiCall, State
from bot.sandbox.web_api import downloads, methods, uploads
from bot.sandbox.web_api.faults import Fault, Hold, matches
from bot.sandbox.web_api.methods import InstalledApp
from bot.sandbox.web_api.oauth import OAuth
from bot.sandbox.web_api.rate_limits import RateLimits
from bot.sandbox.web_api.responses import Responder
from bot.sandbox.web_api.threads import THREAD_METHODS
from bot.sandbox.web_api.uploads import UPLOAD_METHODS, UPLOAD_URL

METHODS = methods.METHODS | UPLOAD_METHODS | downloads.DOWNLOAD_METHODS | THREAD_METHODS
RESPONSE_URL = "response_url"
"""Stands for a method's name in faults and in the record of calls."""
KNOWN = (*METHODS, "apps.connections.open", "auth.revoke", "oauth.v2.access", RESPONSE_URL, UPLOAD_URL)

LATENCY = (0.15, 0.4)
"""The least and the most seconds that a call takes, where latency is on."""

_FLAGS = (
    "exclude_archived",
    "include_users",
    "unfurl_links",
    "unfurl_media",
    "link_names",
    "replace_original",
    "delete_original",
)


class WebApi:
    def __init__(
        self, state: State, open_link: Callable[[], str], drop: Callable[[Request], Awaitable[Response]]
    ) -> None:
        self.state = state  # the first workspace, which also records the calls that have no bot token
        self.app_token = "xapp-sandbox-" + secrets.token_hex(12)
        self.installations: dict[str, InstalledApp] = {}  # by bot token
        self.oauth = OAuth(self.installations)
        self.responders: dict[str, Responder] = {}  # by the secret in the response_url
        self.faults: list[Fault] = []
        self.holds: list[Hold] = []
        self.latency = False
        self.rate_limits: RateLimits | None = None
        self._open_link = open_link
        self._drop = drop

    def scopes(self, state: State) -> frozenset[str] | None:
        """What the app may do in a workspace, or None if it is not installed there."""
        installed = [each for each in list(self.installations.values()) if each.state is state]
        return installed[-1].scopes if installed else None

    async def call(self, request: Request) -> Response:
        method = request.path_params["method"]
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        installation = self.installations.get(token)
        headers = {"x-oauth-scopes": ",".join(sorted(installation.scopes))} if installation else {}

        def act(args: Json) -> Json:
            if method not in KNOWN or method in (RESPONSE_URL, UPLOAD_URL):
                raise ApiError("unknown_method")
            if method == "oauth.v2.access":
                return self.oauth.access(args)
            self.oauth.check(token)
            if method == "auth.revoke":
                return self.oauth.revoke(token)
            if installation and method in METHODS:
                return METHODS[method](installation, args)
            if token == self.app_token and method not in METHODS:
                return {"url": self._open_link()}
            if installation or token == self.app_token:
                raise ApiError("not_allowed_token_type")
            raise ApiError("invalid_auth" if token else "not_authed")

        return await self._serve(request, installation.state if installation else self.state, method, act, headers)

    async def respond(self, request: Request) -> Response:
        responder = self.responders.get(request.path_params["secret"])
        if responder is None:
            return json_response({"ok": False, "error": "invalid_token"}, 404)
        return await self._serve(request, responder.state, RESPONSE_URL, responder.use, {}, channel=responder.channel)

    async def upload(self, request: Request) -> Response:
        """Take a file's bytes. The address is all that this needs, so it asks for no token."""
        file_id = request.path_params["file"]
        states = [each.state for each in list(self.installations.values())]
        state = next((each for each in states if file_id in each.unfinished_uploads), self.state)
        try:
            data = await request.body()
        except ClientDisconnect:
            return Response()
        return await self._serve(request, state, UPLOAD_URL, lambda _: uploads.receive(state, file_id, data), {})

    async def download(self, request: Request) -> Response:
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        return downloads.download(self.installations.get(token), request.path_params["file"])

    async def _serve(
        self,
        request: Request,
        state: State,
        method: str,
        act: Callable[[Json], Json],
        headers: dict[str, str],
        **implied: str,
    ) -> Response:
        try:
            args = {} if method == UPLOAD_URL else await _arguments(request) | implied
        except ClientDisconnect:
            return Response()
        except ValueError:
            return json_response({"ok": False, "error": "invalid_json"})
        each_way = random.uniform(*LATENCY) / 2 if self.latency else 0
        await _travel(each_way)
        await self._wait_while_held(state, method, args)
        if self.state.closed:
            return await self._drop(request)
        if self.rate_limits and (retry_after := self.rate_limits.admit(state.team, method, args)):
            with state.changing():
                state.calls.append(ApiCall(method, args, "ratelimited"))
            await _travel(each_way)
            return json_response({"ok": False, "error": "ratelimited"}, 429, {"Retry-After": str(retry_after)})

        # Unlocked, since `when` is the test's own code. Calls are served one at a time, so the count is still exact.
        fault = next((fault for fault in self.faults if fault.strikes(state.team, method, args)), None)
        with state.changing():
            reply: Json = {}
            status = 200
            if fault is None or fault.drop == "after":
                try:
                    reply = {"ok": True} | act(args)
                except ApiError as error:
                    reply = {"ok": False, "error": error.error} | error.extra
                    status = 404 if method in (RESPONSE_URL, UPLOAD_URL) else 200
            if fault:
                fault.hits += 1
                reply, status = {"ok": False, "error": fault.error}, fault.status
                if fault.retry_after is not None:
                    headers["Retry-After"] = str(fault.retry_after)
            state.calls.append(ApiCall(method, args, reply.get("error")))
        await _travel(each_way)
        return await self._drop(request) if fault and fault.drop else json_response(reply, status, headers)

    async def _wait_while_held(self, state: State, method: str, args: Json) -> None:
        with self.state.lock:
            holds = [hold for hold in self.holds if matches(hold, state.team, method, args)]
        if holds:
            with self.state.changing():
                for hold in holds:
                    hold.hits += 1
            await until(self.state, lambda: not any(hold in self.holds for hold in holds))


async def _travel(seconds: float) -> None:
    if seconds:
        await asyncio.sleep(seconds)


async def _arguments(request: Request) -> Json:
    """The same arguments whether they came as JSON, as a form or in the query."""
    body = await request.body()
    is_json = "json" in request.headers.get("content-type", "")
    sent = json.loads(body or b"{}") if is_json else dict(parse_qsl(body.decode(), keep_blank_values=True))
    if not isinstance(sent, dict):
        raise ValueError("not an object")
    args = {key: value for key, value in {**request.query_params, **sent}.items() if value is not None}
    args.pop("token", None)
    for key in ("blocks", "view"):
        if isinstance(args.get(key), str):
            with suppress(ValueError):  # left as a string, it is refused later
                args[key] = json.loads(args[key])
    return args | {flag: args[flag] in (True, "true", "1") for flag in _FLAGS if flag in args}
