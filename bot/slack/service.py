"""The Slack side of a server: signing in, taking requests over HTTP or Socket Mode, and delivering."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from slack_bolt import BoltRequest
from slack_sdk.signature import SignatureVerifier
from slack_sdk.socket_mode import SocketModeClient

from bot.agent.engine import Engine
from bot.config import Environment
from bot.errors import SaysoError
from bot.slack import app, socket_mode
from bot.slack.api import BAD_TOKEN, SlackApi, SlackError
from bot.slack.clicks import Click
from bot.slack.connection import Installation, Slack
from bot.slack.delivery import deliver
from bot.slack.directory import Directory
from storage.jobs import Handler

_LANES_AT_ONCE = 32


def check_settings(environment: Environment) -> None:
    if not environment.slack_bot_token:
        raise SaysoError(
            "SLACK_BOT_TOKEN is not set. Install the Slack app and put its Bot User OAuth Token (xoxb-…) in .env. "
            "To try Sayso without Slack, run `sayso demo`."
        )
    if not (environment.slack_app_token or environment.slack_signing_secret):
        raise SaysoError(
            "Slack has no way to reach Sayso. Set SLACK_APP_TOKEN (xapp-…) for Socket Mode, "
            "or SLACK_SIGNING_SECRET for HTTP."
        )


class SlackService:
    def __init__(self, engine: Engine, environment: Environment) -> None:
        self._environment = environment
        self._socket: SocketModeClient | None = None
        self._workspace = ""
        clock = engine.database.clock
        self._api = SlackApi(environment.slack_api_url, self._token, clock)
        try:
            me = self._api.call("", "auth.test")
        except SlackError as error:
            self._api.close()
            if error.code in BAD_TOKEN:
                raise SaysoError(
                    f"Slack refused SLACK_BOT_TOKEN ({error}). Copy it again from OAuth & Permissions."
                ) from None
            raise SaysoError(
                f"Cannot reach Slack at {environment.slack_api_url}: {error}. Check the network."
            ) from None
        self._workspace = me["team_id"]
        slack = Slack(
            engine, self._api, Directory(self._api, clock), {me["team_id"]: Installation(me["user_id"], me["url"])}.get
        )
        self._app = app.build(slack, environment)
        self.handlers = {"deliver": Handler(partial(deliver, slack), _LANES_AT_ONCE)}

    def dispatch(self, body: bytes, headers: Mapping[str, str]) -> tuple[int, str, str]:
        """Answer one request from Slack over HTTP with a status, a body and its type."""
        if not self._is_signed(body, headers):
            # Slack's probe of the certificate need not be signed.
            if b"ssl_check=1" in body.split(b"&"):
                return 200, "", "text/plain"
            return 401, "The request is not signed with SLACK_SIGNING_SECRET.", "text/plain"
        try:
            request = BoltRequest(body=body.decode(), headers=dict(headers))
            _check_shape(request.body)
        except (ValueError, TypeError, AttributeError, LookupError):
            return 400, "This is not a request from Slack.", "text/plain"
        response = self._app.dispatch(request)
        return response.status, response.body, response.first_headers().get("content-type", "text/plain")

    def listen(self) -> None:
        if self._environment.slack_app_token:
            self._socket = socket_mode.connect(self._app, self._environment.slack_app_token)

    def stop_listening(self) -> None:
        if self._socket:
            socket_mode.close(self._socket)

    def close(self) -> None:
        self._api.close()

    def _is_signed(self, body: bytes, headers: Mapping[str, str]) -> bool:
        """Bolt checks this too, but only after it has parsed the body."""
        secret = self._environment.slack_signing_secret
        try:
            return bool(secret and SignatureVerifier(secret).is_valid_request(body, dict(headers)))
        except (ValueError, TypeError, OverflowError):
            return False

    def _token(self, workspace: str) -> str:
        if workspace != self._workspace:
            raise SlackError("SLACK_BOT_TOKEN is for another workspace")
        return self._environment.slack_bot_token or ""


def _check_shape(body: dict[str, Any]) -> None:
    """Raises what a listener would raise later, with a traceback."""
    if body.get("type") == "block_actions":
        Click.read("", body)
    elif "command" in body and not (body.get("user_id") and body.get("channel_id")):
        raise ValueError("a command from nobody")
