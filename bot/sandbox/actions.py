"""What a person does, from the payload to its acknowledgement. The driver and the page both act here."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.errors import SaysoError
from bot.sandbox import attachments, events, inputs, payloads, views
from bot.sandbox.limits import ApiError
from bot.sandbox.message import ShownMessage
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import ApiCall, State
from bot.sandbox.transports import AppResponse, Transports
from bot.sandbox.web_api.api import WebApi
from bot.sandbox.web_api.responses import Responder
from bot.tools.file import File


@dataclass(frozen=True)
class Ack:
    """How the app took a command, click, submission or event."""

    ok: bool
    """It acknowledged within three seconds."""
    status: int | None
    """The HTTP status (200 for an acknowledgement over Socket Mode), or None if nothing came in time."""
    text: str
    """What the acknowledgement said, or what went wrong."""
    errors: dict[str, str] = field(default_factory=dict, hash=False)
    """Why a modal stays open: what is wrong with each input."""


@dataclass
class Actions:
    state: State
    transports: Transports
    api: WebApi
    url: str = ""
    _sent: dict[ShownMessage, tuple[Json, int]] = field(default_factory=dict)  # each message's event, and its retries

    def command(self, typed: str, user: str, channel: str, via: str | None = None) -> Ack:
        typed = typed.strip()
        if not typed.startswith("/"):
            raise SaysoError("A command starts with a slash and its name, such as /agent.")
        with self.state.lock:
            person, place = self.state.user(user), self.state.channel(channel)
            responder = Responder(self.state, user, place.id)
            payload = payloads.command(self.state, person, place, typed, self._response_url(responder))
        response = self.transports.send("slash_commands", payload, via)
        if response.status != 200:
            return _ack(response)
        with self.state.changing():
            if response.body.get("response_type") == "in_channel":
                self.state.post(place.id, {"text": payloads.as_sent(typed, self.state.names())}, author=user)
            if not (response.body.get("text") or response.body.get("blocks")):
                return _ack(response)
            try:
                said = responder.say(response.body)
            except ApiError as error:
                return self._refused(response, error)
            self.state.calls.append(ApiCall("ack", response.body, None))
            return Ack(True, 200, said.text)

    def click(
        self, message: ShownMessage, block_id: str, button: Json, user: str, typed: inputs.Typed, via: str | None = None
    ) -> Ack:
        with self.state.lock:
            payload = payloads.click(self.state, self.state.user(user), message, block_id, button, typed)
            if not message.view:
                payload["response_url"] = self._response_url(Responder(self.state, user, message.channel, message))
        return _ack(self.transports.send("interactive", payload, via))  # Slack shows nothing of its acknowledgement

    def submit(self, modal: ShownMessage, user: str, typed: inputs.Typed, via: str | None = None) -> Ack:
        """Submit a modal. The Ack's errors are by block id."""
        if not modal.view or "submit" not in modal.view:
            raise SaysoError(f"{modal} is not a modal with a submit button.")
        if mistakes := inputs.mistakes(modal.blocks, typed):
            return Ack(False, None, "Slack would not submit this.", mistakes)
        with self.state.lock:
            payload = payloads.submission(self.state, self.state.user(user), modal, typed)
        response = self.transports.send("interactive", payload, via)
        if response.status != 200:
            return _ack(response)
        with self.state.changing():
            try:
                errors = views.submitted(self.state, user, modal, response.body)
            except ApiError as error:
                return self._refused(response, error)
            if "view" in response.body:
                self.state.calls.append(ApiCall("ack", response.body, None))
            return Ack(True, 200, "", errors)

    def say(
        self,
        text: str,
        user: str,
        channel: str,
        thread: str | None,
        via: str | None = None,
        carried: Json | None = None,
        files: Sequence[File] = (),
    ) -> tuple[ShownMessage, Ack | None]:
        """Post a person's message. There is no Ack if the app does not hear of it."""
        with self.state.changing():
            person, place = self.state.user(user), self.state.channel(channel)
            if place.direct and person.id not in place.members:
                raise SaysoError(f"{channel} is somebody else's DM. Use channel={user!r}, or that person as the user.")
            if place.archived:
                raise SaysoError(f"#{place.name} is archived. Post in another channel.")
            if thread and not self.state.thread(place.id, thread):
                raise SaysoError("There is no such thread. It starts from a message that the whole channel can see.")
            content = {} if files and not text.strip() else self._content(text)
            shared = [attachments.share(file, user, self.url) for file in files]
            message = self.state.post(place.id, content | {"thread_ts": thread}, author=user, files=shared)
            self.state.carried[message.ts] = carried or {}
        return message, self._send_message_event(message, None, via, carried)

    def edit(self, before: ShownMessage, text: str, via: str | None = None) -> ShownMessage:
        with self.state.changing():
            message = self.state.update(before, self._content(text))
        self._send_message_event(message, before, via)
        return message

    def redeliver(self, message: ShownMessage, via: str | None = None) -> Ack:
        with self.state.lock:
            if message not in self._sent:
                raise SaysoError(f"No event was sent for {message}. The app hears of DMs, and mentions where it is.")
            payload, retries = self._sent[message]
            self._sent[message] = payload, retries + 1
        return _ack(self.transports.send("events_api", payload, via, retry=min(retries + 1, 3)))

    def open_home(self, user: str, via: str | None = None) -> Ack:
        with self.state.lock:
            event = events.home_opened(self.state, self.state.user(user).id)
        return self.event(event, via)

    def event(self, event: Json, via: str | None = None) -> Ack:
        return _ack(self.transports.send("events_api", events.wrapped(self.state, event), via))

    def _content(self, text: str) -> Json:
        if not text.strip():
            raise SaysoError("A message needs some text.")
        return {"text": payloads.as_sent(text.strip(), self.state.names())}

    def _send_message_event(
        self, message: ShownMessage, before: ShownMessage | None, via: str | None, carried: Json | None = None
    ) -> Ack | None:
        with self.state.lock:
            event = events.about(self.state, self.api.scopes(self.state) or frozenset(), message, before)
            if event is None:
                return None
            for key, more in (carried or {}).items():
                event[key] = [*event.get(key, ()), *more]
            payload = events.wrapped(self.state, event)
            self._sent[message] = payload, 0
        return _ack(self.transports.send("events_api", payload, via))

    def _refused(self, response: AppResponse, error: ApiError) -> Ack:
        self.state.calls.append(ApiCall("ack", response.body, error.error))
        return Ack(False, 200, f"The app's reply was refused: {error.error} {error.extra.get('errors', '')}")

    def _response_url(self, responder: Responder) -> str:
        secret = secrets.token_hex(16)
        self.api.responders[secret] = responder
        return f"{self.url}/respond/{secret}"


def _ack(response: AppResponse) -> Ack:
    return Ack(
        response.status == 200, response.status, str(response.body.get("text") or response.body.get("error") or "")
    )
