"""A Slack workspace on loopback, for trying and testing an app without Slack.

It follows Slack's documentation and has not been compared with the real service.
"""

import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Literal, Self

from fastapi import FastAPI

from bot.errors import SaysoError
from bot.sandbox.actions import Ack, Actions
from bot.sandbox.driver import Driver
from bot.sandbox.message import ShownMessage
from bot.sandbox.mrkdwn import Json
from bot.sandbox.page_routes import Page
from bot.sandbox.people import example_workspace
from bot.sandbox.server import SandboxServer
from bot.sandbox.state import BOT_USER, ORGANISATION, ApiCall, Channel, Group, User
from bot.sandbox.transports import HttpTransport, SocketMode, Transports
from bot.sandbox.web_api.api import KNOWN, WebApi
from bot.sandbox.web_api.faults import Fault, Hold
from bot.sandbox.web_api.methods import InstalledApp
from bot.sandbox.web_api.oauth import InstallPage
from bot.sandbox.web_api.rate_limits import RateLimits

__all__ = ["Ack", "ApiCall", "ShownMessage", "Workspace"]

SCOPES = (
    "commands",
    "chat:write",
    "users:read",
    "users:read.email",
    "channels:read",
    "groups:read",
    "im:read",
    "im:history",
    "app_mentions:read",
    "usergroups:read",
)


class Workspace(Driver):
    """Serves inside a `with` block. It starts with example people and channels; the app's own user is "UBOT".

    `scopes` are the bot token's. The page at `url` shows `notice`, offers `suggestions` and opens as `viewer`.
    With `latency` each Web API call takes 150 to 400 ms, and with `rate_limits` one too many gets a 429.
    """

    def __init__(
        self,
        *,
        port: int = 0,
        scopes: Iterable[str] = SCOPES,
        notice: str | None = None,
        suggestions: Sequence[str] = (),
        viewer: str = "UANA",
        latency: bool = False,
        rate_limits: bool | RateLimits = False,
    ) -> None:
        state = example_workspace()
        app = self._app = FastAPI(openapi_url=None)
        self._port = port
        self._scopes = frozenset(scopes)
        self._path = ""
        self._teams = {state.team: self}
        self._server = SandboxServer(app)
        self._http, self._sockets = HttpTransport(), SocketMode(state)
        self._api = WebApi(state, self._open_link, self._server.drop)
        self._api.latency = latency
        self._api.rate_limits = RateLimits() if rate_limits is True else rate_limits or None
        super().__init__(Actions(state, Transports(self._http, self._sockets), self._api))
        app.router.add_route("/api/{method}", self._api.call, ["GET", "POST"])
        app.router.add_route("/respond/{secret}", self._api.respond, ["POST"])
        app.router.add_route("/upload/{file}", self._api.upload, ["POST"])
        app.router.add_route("/files-pri/{file}", self._api.download, ["GET"])
        app.router.add_route("/oauth/v2/authorize", self._api.oauth.consent, ["GET", "POST"])
        self._api.oauth.workspaces = lambda: [(each._state, each.url) for each in self._teams.values()]
        app.router.add_websocket_route("/link", self._sockets.link)
        self.page_buttons: dict[str, Callable[[], str]] = {}
        """The demo's own buttons, by label. Each returns what to tell the person."""
        Page(self._actions, notice, suggestions, viewer, self.page_buttons).mount(app)

    def __enter__(self) -> Self:
        if self._actions.url:
            raise SaysoError("A Workspace serves only once. Make a new one.")
        self._actions.url = self._server.start("127.0.0.1", self._port)
        return self

    def __exit__(self, *_: object) -> None:
        for workspace in self._teams.values():
            with workspace._state.changing():
                workspace._state.closed = True
        self._server.stop()

    @property
    def url(self) -> str:
        """The page."""
        if not self._actions.url:
            raise SaysoError("The workspace is not serving yet. Use it as `with Workspace() as workspace:`.")
        return self._actions.url + self._path

    @property
    def api_url(self) -> str:
        return self.url.removesuffix(self._path) + "/api/"

    @property
    def calls(self) -> list[ApiCall]:
        """Every Web API call so far. Other replies have the method "response_url" or, for a command's own, "ack"."""
        with self._state.lock:
            return list(self._state.calls)

    def sibling(self, team: str) -> "Workspace":
        """Another workspace on this Slack, serving until this one stops. Its example people have the same ids.

        The app reaches both in the same way. Messages, tokens, calls and faults are each workspace's own.
        """
        if team in self._teams or not re.fullmatch(r"T[A-Z0-9]+", team):
            raise SaysoError(f'A sibling needs a new team id, such as "TOTHER", not {team!r}.')
        self._teams[team] = _Sibling(self, team)
        return self._teams[team]

    @property
    def siblings(self) -> list["Workspace"]:
        return [workspace for workspace in self._teams.values() if workspace is not self]

    # Connecting an app

    @cached_property
    def _bot_token(self) -> str:
        """Handing out this token is what installs an app that does not use OAuth."""
        token = "xoxb-sandbox-" + secrets.token_hex(12)
        with self._state.changing():
            self._api.installations[token] = InstalledApp(self._state, self._scopes, self.url)
        return token

    def org_wide_token(self) -> str:
        """A bot token for the whole Enterprise Grid organisation."""
        token = "xoxb-sandbox-" + secrets.token_hex(12)
        with self._state.changing():
            self._state.on_grid = True
            self._api.installations[token] = InstalledApp(self._state, self._scopes, self.url, org_wide=True)
        return token

    def environment(self, transport: Literal["http", "socket"] = "http", *, oauth: bool = False) -> dict[str, str]:
        """The variables that point an app here. Over HTTP, also `connect` it."""
        if transport not in ("http", "socket"):
            raise SaysoError(f'The transport is "http" or "socket", not {transport!r}.')
        client = {"SLACK_CLIENT_ID": self._api.oauth.client_id, "SLACK_CLIENT_SECRET": self._api.oauth.client_secret}
        common = (client if oauth else {"SLACK_BOT_TOKEN": self._bot_token}) | {"SLACK_API_URL": self.api_url}
        if transport == "http":
            return common | {"SLACK_SIGNING_SECRET": self._http.signing_secret}
        self._actions.transports.socket_mode = True
        return common | {"SLACK_APP_TOKEN": self._api.app_token}

    def connect(self, url: str, *replicas: str) -> None:
        """Send commands and clicks to this /slack/events URL from now on, or to several in turn."""
        self._http.urls = (url, *replicas)
        self._api.oauth.app_url = url.removesuffix("/slack/events")
        self._actions.transports.socket_mode = False
        for workspace in self._teams.values():
            with workspace._state.changing():
                pass  # an open page may now offer to install the app

    def install(
        self, *, user: str = "UDEE", rotating: bool = False, grid: bool = False, org_wide: bool = False
    ) -> InstallPage:
        """Install the app here by OAuth, as an admin does in a browser. Returns the page on which that ends.

        `rotating` turns token rotation on for the app, and `grid` puts this workspace in an Enterprise Grid. Both last.
        """
        self._api.oauth.rotating |= rotating
        self._state.on_grid |= grid
        return self._api.oauth.install(ORGANISATION if org_wide else self._state.team, self._state.user(user).id)

    def uninstall(self, events: Iterable[str] = ("app_uninstalled", "tokens_revoked")) -> list[Ack]:
        """Remove the app: its tokens here stop working, and it is sent these events."""
        self._api.oauth.remove(self._state)
        details: dict[str, Json] = {"tokens_revoked": {"tokens": {"oauth": [], "bot": [BOT_USER]}}}
        return [self.send_event({"type": event} | details.get(event, {})) for event in events]

    @property
    def connections(self) -> int:
        """How many Socket Mode connections are open."""
        return len(self._sockets.links)

    def disconnect(self, *, warn: bool = True) -> None:
        """Ask each Socket Mode connection to reconnect, as Slack does every few hours, or close it with no warning."""
        self._sockets.disconnect(warn)

    def _open_link(self) -> str:
        self._actions.transports.socket_mode = True
        return f"{self.url.replace('http', 'ws', 1)}/link?ticket={self._sockets.ticket()}"

    # People and channels

    def add_user(
        self,
        id: str,
        name: str | None = None,
        *,
        title: str = "",
        channels: Iterable[str] = ("CSUPPORT",),
        team: str | None = None,
        admin: bool = False,
        guest: bool = False,
        bot: bool = False,
        deleted: bool = False,
        email_confirmed: bool = True,
        organisation: str | None = None,
    ) -> None:
        """Add a person, or replace the one with this id. Another `team` makes them a Slack Connect outsider.

        `organisation` is their Enterprise Grid. "ESANDBOX" puts this workspace on it too, so that theirs is a sibling.
        """
        team = team or self._state.team
        with self._state.changing():
            self._state.on_grid |= organisation == ORGANISATION
            person = User(
                id,
                name or id,
                team,
                title,
                admin=admin,
                guest=guest,
                bot=bot,
                deleted=deleted,
                email_confirmed=email_confirmed,
                organisation=organisation,
            )
            self._state.add_user(person)
            for channel in channels:
                self.invite(channel, id)

    def add_channel(
        self, id: str, name: str | None = None, *, members: Iterable[str] | None = None, private: bool = False
    ) -> None:
        """Add a channel. Unless `members` are given, everyone is in it, the app included."""
        with self._state.changing():
            ids = [self._state.user(member).id for member in (self._state.users if members is None else members)]
            self._state.channels[id] = Channel(id, name or id.lower(), ids, private)

    def add_group(self, id: str, handle: str, members: Iterable[str]) -> None:
        """Add a user group, or replace the one with this id."""
        with self._state.changing():
            ids = tuple(self._state.user(member).id for member in members)
            self._state.groups[id] = Group(id, handle.removeprefix("@").lower(), ids)

    def invite(self, channel: str, user: str = BOT_USER) -> None:
        with self._state.changing():
            members = self._state.channel(channel).members
            if self._state.user(user).id not in members:
                members.append(user)

    def kick(self, channel: str, user: str = BOT_USER) -> None:
        with self._state.changing():
            place, leaver = self._state.channel(channel), self._state.user(user)
            place.members = [member for member in place.members if member != leaver.id]

    def archive(self, channel: str) -> None:
        with self._state.changing():
            self._state.channel(channel).archived = True

    # Faults

    def delete(self, message: ShownMessage) -> None:
        """Delete a message, as an admin can."""
        with self._state.changing():
            del self._state.posts[self.latest(message).ts]

    def fail(
        self,
        method: str,
        *,
        times: int | None = 1,
        channel: str | None = None,
        when: Callable[[Json], object] | None = None,
        status: int | None = None,
        error: str | None = None,
        retry_after: int | None = None,
        drop: Literal["before", "after"] | None = None,
    ) -> Fault:
        """Make the next calls fail; with `times=None`, until the result's `clear()`. `when` sees a call's arguments.

        `error` alone is a 200 with `ok: false`, `retry_after` alone is a 429, and nothing at all is a 500.
        `drop` closes the connection before or after the call takes effect.
        """
        if drop not in (None, "before", "after"):
            raise SaysoError(f'drop is "before" or "after", not {drop!r}.')
        if not status and retry_after is not None:
            status = 429
        status = status or (200 if error else 500)
        if status == 429 and retry_after is None:
            retry_after = 1
        if not error and drop:
            error = "dropped"
        error = error or ("ratelimited" if status == 429 else "internal_error")
        fault = Fault(self._state.team, _method(method), channel, when, times, status, error, retry_after, drop)
        self._api.faults.append(fault)
        return fault

    @contextmanager
    def hold(self, method: str, channel: str | None = None) -> Iterator[Hold]:
        """These calls wait until the block ends, and then take effect, even if their caller has gone."""
        hold = Hold(self._state.team, _method(method), channel)
        with self._state.changing():
            self._api.holds.append(hold)
        try:
            yield hold
        finally:
            with self._state.changing():
                self._api.holds.remove(hold)


class _Sibling(Workspace):
    def __init__(self, first: Workspace, team: str) -> None:
        url = first.url.removesuffix(first._path)
        state = example_workspace(team)
        state.lock = first._state.lock  # the Web API and the transports serve both
        self._app, self._api, self._http, self._sockets = first._app, first._api, first._http, first._sockets
        self._scopes, self._teams, self._path = first._scopes, first._teams, f"/teams/{team}"
        Driver.__init__(self, Actions(state, first._actions.transports, first._api, url))
        Page(self._actions, None, (), "UANA").mount(self._app, self._path)


def _method(name: str) -> str:
    if name not in KNOWN:
        raise SaysoError(f"The sandbox has no method {name!r}. It has {', '.join(KNOWN)}.")
    return name
