"""The browser page: its files, what one person can see, and what that person does."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from bot.errors import SaysoError
from bot.sandbox import alerts, inputs, views
from bot.sandbox.actions import Ack, Actions
from bot.sandbox.message import ShownMessage, walk
from bot.sandbox.mrkdwn import Json
from bot.sandbox.server import json_response, until
from bot.sandbox.state import BOT_USER, DrawnMessage
from bot.tools.file import File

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


class PageAction(BaseModel):
    """The body of a POST from the page."""

    user: str


class ChosenFile(BaseModel):
    name: str = Field(pattern=r"\S")
    data: Base64Bytes


class TextAction(PageAction):
    channel: str
    text: str
    thread: str | None = None
    files: list[ChosenFile] = []


class AlertAction(PageAction):
    channel: str


class ButtonAction(PageAction):
    label: str


class FormAction(PageAction):
    ts: str
    typed: dict[str, str | list[str]] = {}


class ClickAction(FormAction):
    block_id: str
    action_id: str
    value: str | None = None


@dataclass(frozen=True)
class Page:
    actions: Actions
    notice: str | None
    suggestions: Sequence[str]
    viewer: str
    buttons: Mapping[str, Callable[[], str]] = field(default_factory=dict)

    def mount(self, app: FastAPI, prefix: str = "") -> None:
        for method, path, route in (
            ("GET", "/", _file),
            ("GET", "/archives/{channel}/{message}", _file),
            ("GET", "/files/{user}/{file}/{name:path}", self._open_file),
            ("GET", "/page/view", self._watch),
            ("GET", "/page/{name}", _file),
            ("POST", "/page/command", self._command),
            ("POST", "/page/say", self._say),
            ("POST", "/page/alert", self._alert),
            ("POST", "/page/press", self._press),
            ("POST", "/page/home", self._home),
            ("POST", "/page/click", self._click),
            ("POST", "/page/submit", self._submit),
            ("POST", "/page/close", self._close),
        ):
            app.router.add_route(prefix + path, _guarded(route), [method])

    async def _watch(self, request: Request) -> Response:
        """Answers once the workspace differs from the version that the page has."""
        state = self.actions.state
        await until(state, lambda: str(state.version) != request.query_params.get("after"), timeout=25)
        user = request.query_params.get("user", "")
        with state.lock:
            if user not in state.users:
                # A link to somebody's DM, say, opens as a person who can see it.
                linked = state.channels.get(request.query_params.get("linked", ""))
                members = [id for id in linked.members if not state.users[id].bot] if linked else []
                remembered = request.query_params.get("remembered", "")
                usual = remembered if remembered in state.users else self.viewer
                user = members[0] if members and usual not in members else usual
            return json_response(self._view(state.user(user).id))

    def _view(self, viewer: str) -> Json:
        state = self.actions.state
        return {
            "version": state.version,
            "notice": self.notice,
            "suggestions": list(self.suggestions),
            "buttons": list(self.buttons),
            "viewer": viewer,
            "app": BOT_USER,
            "origin": self.actions.url,
            "install": self._install_url(),
            "home": _surface(state.homes.get(viewer)),
            "modal": _surface(state.modals.get(viewer)),
            "group_names": {group.id: group.handle for group in state.groups.values()},
            "people": [
                asdict(user) | {"asked": any(_asks(post.message, user.id) for post in state.visible(user.id))}
                for user in state.users.values()
            ],
            "channels": [asdict(channel) for channel in state.channels.values() if viewer in channel.members],
            "channel_names": {channel.id: channel.name for channel in state.channels.values() if not channel.private},
            "messages": [
                _shown(post, viewer) | {"thinking": state.thread_status(post.message.channel, post.message.ts)}
                for post in state.visible(viewer)
            ],
        }

    async def _open_file(self, request: Request) -> Response:
        """Show a shared file as plain text, or else have it saved. Whatever it holds, it never runs as a page."""
        state, wanted = self.actions.state, request.path_params["file"]
        with state.lock:
            file = next(
                (each for post in state.posts.values() for each in post.message.files if each.id == wanted), None
            )
        if file is None:
            return Response("That file is no longer there.", 404, media_type="text/plain")
        return Response(file.data, media_type="application/octet-stream" if b"\0" in file.data else "text/plain")

    def _install_url(self) -> str | None:
        urls = self.actions.transports.http.urls
        if urls and self.actions.api.scopes(self.actions.state) is None:
            return urls[0].removesuffix("/slack/events") + "/slack/install"
        return None

    async def _command(self, request: Request) -> Response:
        sent = TextAction.model_validate_json(await request.body())
        return _acknowledged(await run_in_threadpool(self.actions.command, sent.text, sent.user, sent.channel))

    async def _say(self, request: Request) -> Response:
        sent = TextAction.model_validate_json(await request.body())
        attached = [File(each.name, each.data) for each in sent.files]
        message, ack = await run_in_threadpool(
            self.actions.say, sent.text, sent.user, sent.channel, sent.thread, files=attached
        )
        place, trouble = self.actions.state.channels[message.channel], ""
        if ack:
            trouble = _trouble(ack)
        elif BOT_USER in message.pings and BOT_USER not in place.members:
            trouble = "The app is not in this channel, so it did not hear that."
        elif BOT_USER in message.pings or place.direct:
            trouble = "The app did not hear that: it is not installed, or it lacks the scope."
        return json_response({"ok": True, "text": trouble})  # the message is posted, whatever the app does

    async def _alert(self, request: Request) -> Response:
        sent = AlertAction.model_validate_json(await request.body())
        alerts.post_alert(self.actions.state, "", (), [alerts.EXAMPLE_ALERT], "UROBOT", sent.channel)
        about = "That is only a bot's message, and starts no run. To bring an agent in, mention the app in its thread."
        return json_response({"ok": True, "text": about})

    async def _press(self, request: Request) -> Response:
        sent = ButtonAction.model_validate_json(await request.body())
        if sent.label not in self.buttons:
            raise SaysoError("That button is no longer there.")
        return json_response({"ok": True, "text": await run_in_threadpool(self.buttons[sent.label])})

    async def _home(self, request: Request) -> Response:
        sent = PageAction.model_validate_json(await request.body())
        return _acknowledged(await run_in_threadpool(self.actions.open_home, sent.user))

    async def _click(self, request: Request) -> Response:
        sent = ClickAction.model_validate_json(await request.body())
        message = self._seen(sent)
        for node in walk([block for block in message.blocks if block["block_id"] == sent.block_id]):
            is_clickable = node["type"] in ("button", "checkboxes")
            if is_clickable and (node.get("action_id"), node.get("value")) == (sent.action_id, sent.value):
                ack = await run_in_threadpool(self.actions.click, message, sent.block_id, node, sent.user, sent.typed)
                return _acknowledged(ack)
        raise SaysoError("That button is no longer there.")

    async def _submit(self, request: Request) -> Response:
        sent = FormAction.model_validate_json(await request.body())
        return _acknowledged(await run_in_threadpool(self.actions.submit, self._seen(sent), sent.user, sent.typed))

    async def _close(self, request: Request) -> Response:
        sent = FormAction.model_validate_json(await request.body())
        with self.actions.state.changing():
            views.close(self.actions.state, sent.user, sent.ts)
        return json_response({"ok": True})

    def _seen(self, sent: FormAction) -> ShownMessage:
        state = self.actions.state
        with state.lock:
            for post in [*state.visible(sent.user), state.homes.get(sent.user), state.modals.get(sent.user)]:
                if post and post.message.ts == sent.ts:
                    return post.message
        raise SaysoError("That is no longer there.")


def _guarded(route: Route) -> Route:
    """Let a route answer only this page, under a name for this machine: a click here may run a real tool."""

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
    return json_response({"ok": ack.ok, "text": _trouble(ack), "errors": ack.errors})


def _trouble(ack: Ack) -> str:
    if ack.status not in (None, 200):
        return f"The app answered with status {ack.status}. {ack.text}"
    return "" if ack.ok else ack.text


def _surface(post: DrawnMessage | None) -> Json | None:
    if post is None or post.message.view is None:
        return None
    labels = {key: inputs.words(text) for key in ("title", "submit", "close") if (text := post.message.view.get(key))}
    return {"ts": post.message.ts, "blocks": post.drawn} | labels


def _waiting(message: ShownMessage) -> bool:
    """Whether it looks like a card that wants an answer, and not like a status with a button."""
    return message.has_reply_box or bool(set(message.buttons) - {"Revoke", "Cancel"} and message.thread_ts)


def _asks(message: ShownMessage, user: str) -> bool:
    return _waiting(message) and (user in message.pings or message.channel.startswith("D"))


def _shown(post: DrawnMessage, viewer: str) -> Json:
    message = post.message
    return {
        "channel": message.channel,
        "ts": message.ts,
        "thread": message.thread_ts,
        "author": message.user,
        "blocks": post.drawn,
        "files": [{"name": file.name, "size": len(file.data), "link": file.link} for file in message.files],
        "ephemeral": message.only_for is not None,
        "summary": message.text[:300],
        "waiting": _waiting(message),
        "mentions": bool(message.pings & {viewer, "here", "channel", "everyone"}),
    }
