"""The browser page: its files, what one person can see, and that person's commands and clicks."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ValidationError

from bot.errors import SaysoError
from bot.sandbox.actions import Ack, Actions
from bot.sandbox.message import Message, walk
from bot.sandbox.mrkdwn import Json
from bot.sandbox.server import json_response, until
from bot.sandbox.state import BOT_USER, Post

Route = Callable[[Request], Awaitable[Response]]

_FILES = files("bot.sandbox") / "page"
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    # No frames either: another site could lay a decoy over Approve.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Command(BaseModel):
    user: str
    channel: str
    text: str


class Click(BaseModel):
    user: str
    ts: str
    block_id: str
    action_id: str
    value: str | None = None
    typed: dict[str, str] = {}


@dataclass(frozen=True)
class Page:
    actions: Actions
    notice: str | None
    suggestions: Sequence[str]
    viewer: str

    def mount(self, app: FastAPI, prefix: str = "") -> None:
        for method, path, route in (
            ("GET", "/", _file),
            ("GET", "/archives/{channel}/{message}", _file),
            ("GET", "/page/view", self._watch),
            ("GET", "/page/{name}", _file),
            ("POST", "/page/command", self._command),
            ("POST", "/page/click", self._click),
        ):
            app.router.add_route(prefix + path, _guarded(route), [method])

    async def _watch(self, request: Request) -> Response:
        """Answers once the workspace differs from the version that the page has."""
        state = self.actions.state
        await until(state, lambda: str(state.version) != request.query_params.get("after"), timeout=25)
        user = request.query_params.get("user", "")
        with state.lock:
            return json_response(self._view(state.user(user if user in state.users else self.viewer).id))

    def _view(self, viewer: str) -> Json:
        state = self.actions.state
        return {
            "version": state.version,
            "notice": self.notice,
            "suggestions": list(self.suggestions),
            "viewer": viewer,
            "app": BOT_USER,
            "people": [
                asdict(user) | {"asked": any(_asks(post.message, user.id) for post in state.visible(user.id))}
                for user in state.users.values()
            ],
            "channels": [asdict(channel) for channel in state.channels.values() if viewer in channel.members],
            "channel_names": {channel.id: channel.name for channel in state.channels.values() if not channel.private},
            "messages": [_shown(post, viewer) for post in state.visible(viewer)],
        }

    async def _command(self, request: Request) -> Response:
        sent = Command.model_validate_json(await request.body())
        return _acknowledged(await run_in_threadpool(self.actions.command, sent.text, sent.user, sent.channel))

    async def _click(self, request: Request) -> Response:
        sent = Click.model_validate_json(await request.body())
        with self.actions.state.lock:
            messages = [post.message for post in self.actions.state.visible(sent.user) if post.message.ts == sent.ts]
        for message in messages:
            for button in walk([block for block in message.blocks if block["block_id"] == sent.block_id]):
                if (button["type"], button.get("action_id"), button.get("value")) == (
                    "button",
                    sent.action_id,
                    sent.value,
                ):
                    click = (message, sent.block_id, button, sent.user, sent.typed)
                    return _acknowledged(await run_in_threadpool(self.actions.click, *click))
        raise SaysoError("That button is no longer there.")


def _guarded(route: Route) -> Route:
    """A click here may run a real tool, so only this page may act, and only under a name for this machine."""

    async def guarded(request: Request) -> Response:
        host = request.headers.get("host", "")
        # The port is left open so that a forwarded one works. Browsers omit Origin only when reading.
        origins = (f"http://{host}", None) if request.method in ("GET", "HEAD") else (f"http://{host}",)
        if host.partition(":")[0] not in ("127.0.0.1", "localhost") or request.headers.get("origin") not in origins:
            return Response(
                "The sandbox answers only its own page, at 127.0.0.1 or localhost.", 403, _HEADERS, "text/plain"
            )
        try:
            response = await route(request)
        except SaysoError as error:
            response = json_response({"ok": False, "text": str(error)}, 400)
        except ValidationError:
            response = json_response({"ok": False, "text": "The sandbox could not read that. Reload the page."}, 400)
        response.headers.update(_HEADERS)
        return response

    return guarded


async def _file(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    for file in _FILES.iterdir():
        if file.name == name:
            return Response(file.read_bytes(), media_type=_TYPES.get(name.rpartition(".")[2]))
    return Response(status_code=404)


def _acknowledged(ack: Ack) -> Response:
    refused = f"The app answered with status {ack.status}. {ack.text}" if ack.status not in (None, 200) else ack.text
    return json_response({"ok": ack.ok, "text": refused})


def _waiting(message: Message) -> bool:
    """Whether it looks like a card that wants an answer, and not like a status with a button."""
    return message.has_reply_box or bool(message.buttons and message.thread_ts)


def _asks(message: Message, user: str) -> bool:
    return _waiting(message) and (user in message.pings or message.channel.startswith("D"))


def _shown(post: Post, viewer: str) -> Json:
    message = post.message
    return {
        "channel": message.channel,
        "ts": message.ts,
        "thread": message.thread_ts,
        "author": message.user,
        "blocks": post.drawn,
        "ephemeral": message.only_for is not None,
        "summary": message.text[:300],
        "waiting": _waiting(message),
        "mentions": bool(message.pings & {viewer, "here", "channel", "everyone"}),
    }
