"""A person's command or click, from the payload to its acknowledgement. The driver and the page both act here."""

import secrets
from dataclasses import dataclass

from bot.errors import SaysoError
from bot.sandbox import payloads
from bot.sandbox.api import WebApi
from bot.sandbox.limits import Refusal
from bot.sandbox.message import Message
from bot.sandbox.mrkdwn import Json
from bot.sandbox.responses import Responder
from bot.sandbox.state import Call, State
from bot.sandbox.transports import Reply, Transports


@dataclass(frozen=True)
class Ack:
    """How the app took a command or click."""

    ok: bool
    """It acknowledged within three seconds."""
    status: int | None
    """The HTTP status (200 for an acknowledgement over Socket Mode), or None if nothing came in time."""
    text: str
    """What the acknowledgement said, or what went wrong."""


@dataclass
class Actions:
    state: State
    transports: Transports
    api: WebApi
    url: str = ""

    def command(self, typed: str, user: str, channel: str, via: str | None = None) -> Ack:
        typed = typed.strip()
        if not typed.startswith("/"):
            raise SaysoError("A command starts with a slash and its name, such as /agent.")
        with self.state.lock:
            person, place = self.state.user(user), self.state.channel(channel)
            responder = Responder(self.state, user, place.id)
            payload = payloads.command(self.state, person, place, typed, self._response_url(responder))
        reply = self.transports.send("slash_commands", payload, via)
        if reply.status != 200:
            return _ack(reply)
        with self.state.changing():
            if reply.body.get("response_type") == "in_channel":
                self.state.post(place.id, {"text": payloads.as_sent(typed, self.state.names())}, author=user)
            if not (reply.body.get("text") or reply.body.get("blocks")):
                return _ack(reply)
            try:
                said = responder.say(reply.body)
            except Refusal as refusal:
                self.state.calls.append(Call("ack", reply.body, refusal.error))
                return Ack(
                    False, 200, f"The app's reply was refused: {refusal.error} {refusal.extra.get('errors', '')}"
                )
            self.state.calls.append(Call("ack", reply.body, None))
            return Ack(True, 200, said.text)

    def click(
        self, message: Message, block_id: str, button: Json, user: str, typed: dict[str, str], via: str | None = None
    ) -> Ack:
        with self.state.lock:
            url = self._response_url(Responder(self.state, user, message.channel, message))
            payload = payloads.click(self.state, self.state.user(user), message, block_id, button, typed, url)
        return _ack(
            self.transports.send("interactive", payload, via)
        )  # Slack shows nothing of a click's acknowledgement

    def event(self, event: Json, via: str | None = None) -> Ack:
        return _ack(self.transports.send("events_api", payloads.event(self.state, event), via))

    def _response_url(self, responder: Responder) -> str:
        secret = secrets.token_hex(16)
        self.api.responders[secret] = responder
        return f"{self.url}/respond/{secret}"


def _ack(reply: Reply) -> Ack:
    return Ack(reply.status == 200, reply.status, str(reply.body.get("text") or reply.body.get("error") or ""))
