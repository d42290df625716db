"""The two ways in which Slack reaches an app: signed HTTP requests, and Socket Mode."""

import asyncio
import hashlib
import hmac
import json
import secrets
import ssl
import time
import uuid
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal
from urllib.parse import urlencode

import httpx
from fastapi import WebSocket, WebSocketDisconnect

from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import APP_ID, State

ACK_DEADLINE = 3.0

Kind = Literal["slash_commands", "interactive", "events_api"]


@dataclass(frozen=True)
class AppResponse:
    """What came back. With no `status` nothing did, and `body["text"]` says why."""

    status: int | None
    body: Json


def _no_response(why: str) -> AppResponse:
    return AppResponse(None, {"text": why})


_LATE = "The app did not answer within 3 seconds."


class HttpTransport:
    def __init__(self) -> None:
        self.signing_secret = secrets.token_hex(16)
        self.urls: tuple[str, ...] = ()
        self._turn = count()

    def send(self, kind: Kind, payload: Json, url: str | None, retry: int) -> AppResponse:
        urls = (url,) if url else self.urls
        if not urls:
            return _no_response("No app is connected.")
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            body, content_type = urlencode(form, errors="replace"), "application/x-www-form-urlencoded"
        timestamp = str(int(time.time()))
        digest = hmac.new(self.signing_secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256)
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": timestamp,
            "X-Slack-Signature": "v0=" + digest.hexdigest(),
        }
        if retry:
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"}
        started = time.monotonic()
        try:
            response = httpx.post(
                urls[next(self._turn) % len(urls)],
                content=body,
                headers=headers,
                timeout=ACK_DEADLINE,
                trust_env=False,
                verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # loading certificates is slow, and the app is local
            )
        except httpx.TimeoutException:
            return _no_response(_LATE)
        except httpx.HTTPError as error:
            return _no_response(f"The app could not be reached: {error}")
        if time.monotonic() - started > ACK_DEADLINE:
            return _no_response(_LATE)
        if "json" in response.headers.get("content-type", ""):
            with suppress(ValueError):
                if isinstance(answer := response.json(), dict):
                    return AppResponse(response.status_code, answer)
        return AppResponse(response.status_code, {"text": response.text} if response.text else {})


class SocketMode:
    def __init__(self, state: State) -> None:
        self.links: list[WebSocket] = []
        self._state = state
        self._tickets: set[str] = set()
        self._acks: dict[str, Json | None] = {}  # by envelope id; None until it comes
        self._open: set[WebSocket] = set()  # also those that were told to reconnect, which may still acknowledge
        self._turn = count()

    def ticket(self) -> str:
        ticket = secrets.token_hex(16)
        self._tickets.add(ticket)
        return ticket

    async def link(self, socket: WebSocket) -> None:
        ticket = socket.query_params.get("ticket", "")
        if ticket not in self._tickets:
            await socket.close()
            return
        self._tickets.remove(ticket)
        self._loop = asyncio.get_running_loop()
        try:
            await socket.accept()
            hello = {"type": "hello", "num_connections": len(self.links) + 1, "connection_info": {"app_id": APP_ID}}
            await socket.send_json(hello)
            with self._state.changing():
                for replaced in self._open.difference(self.links):
                    self._soon(replaced.close())  # the SDK reads its new connection only once the old one stirs
                self.links.append(socket)
                self._open.add(socket)
            while True:
                ack = await socket.receive_json()
                with self._state.changing():
                    if ack.get("envelope_id") in self._acks:
                        self._acks[ack["envelope_id"]] = ack.get("payload") or {}
        except (WebSocketDisconnect, RuntimeError):  # the second is a socket that `disconnect` closed
            pass
        finally:
            with self._state.changing():
                self.links = [link for link in self.links if link is not socket]
                self._open.discard(socket)

    def send(self, kind: Kind, payload: Json, retry: int) -> AppResponse:
        id, lock = str(uuid.uuid4()), self._state.lock
        envelope: Json = {"type": kind, "envelope_id": id, "payload": payload}
        envelope["accepts_response_payload"] = kind == "slash_commands" or payload["type"] == "view_submission"
        if kind == "events_api":
            envelope |= {"retry_attempt": retry, "retry_reason": "timeout" if retry else ""}
        deadline = time.monotonic() + ACK_DEADLINE
        with lock:
            if not lock.wait_for(lambda: self.links or self._state.closed, ACK_DEADLINE) or self._state.closed:
                return _no_response("No app is connected.")
            socket = self.links[next(self._turn) % len(self.links)]
            self._acks[id] = None
            self._soon(socket.send_text(json.dumps(envelope)))
            lock.wait_for(lambda: self._acks[id] is not None or not self._open, deadline - time.monotonic())
            if (body := self._acks.pop(id)) is not None:
                return AppResponse(200, body)
            return _no_response(_LATE if self._open else "The app's connection closed before it answered.")

    def disconnect(self, warn: bool) -> None:
        with self._state.changing():
            for socket in self.links:
                refresh = {"type": "disconnect", "reason": "refresh_requested"}
                self._soon(socket.send_json(refresh) if warn else socket.close(1011))
            self.links = []

    def _soon(self, sending: Coroutine[Any, Any, None]) -> None:
        # If sending fails the socket has closed, which `link` reports.
        asyncio.run_coroutine_threadsafe(sending, self._loop)


@dataclass
class Transports:
    """Sends by whichever transport the app uses. An app has one setting for all of its workspaces."""

    http: HttpTransport
    sockets: SocketMode
    socket_mode: bool = False

    def send(self, kind: Kind, payload: Json, via: str | None = None, retry: int = 0) -> AppResponse:
        if self.socket_mode and not via:
            return self.sockets.send(kind, payload, retry)
        return self.http.send(kind, payload, via, retry)
