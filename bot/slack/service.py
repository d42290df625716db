"""The Slack side of a server: signing in, taking requests over HTTP or Socket Mode, and delivering."""

from collections.abc import Mapping
from functools import partial

from slack_bolt import BoltRequest
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk.errors import SlackApiError
from slack_sdk.signature import SignatureVerifier

from bot.agent.engine import Engine
from bot.config import Environment
from bot.errors import SaysoError
from bot.slack import app
from bot.slack.api import BAD_TOKEN, SlackApi, SlackError
from bot.slack.connection import Slack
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
        self._socket: SocketModeHandler | None = None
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
        slack = Slack(engine, self._api, Directory(self._api, clock), me["team_id"], me["user_id"])
        self._app = app.build(slack, environment)
        self.handlers = {"deliver": Handler(partial(deliver, slack), _LANES_AT_ONCE)}

    def dispatch(self, body: bytes, headers: Mapping[str, str]) -> tuple[int, str, str]:
        """Answer one request from Slack over HTTP with a status, a body and its type."""
        secret = self._environment.slack_signing_secret
        try:
            # Bolt checks this too, but only after it has parsed the body.
            if not secret or not SignatureVerifier(secret).is_valid_request(body, dict(headers)):
                return 401, "The request is not signed with SLACK_SIGNING_SECRET.", "text/plain"
            request = BoltRequest(body=body.decode(), headers=dict(headers))
        except (ValueError, TypeError):
            return 400, "This is not a request from Slack.", "text/plain"
        response = self._app.dispatch(request)
        return response.status, response.body, response.first_headers().get("content-type", "text/plain")

    def listen(self) -> None:
        if not self._environment.slack_app_token:
            return
        self._socket = SocketModeHandler(self._app, self._environment.slack_app_token, concurrency=32)
        try:
            self._socket.connect()  # type: ignore[no-untyped-call]
        except SlackApiError as error:
            raise SaysoError(
                f"Slack refused SLACK_APP_TOKEN ({error.response['error']}). Under Basic Information, make an "
                "app-level token with the scope connections:write."
            ) from None
        except OSError as error:
            raise SaysoError(f"Cannot open a Socket Mode connection: {error}. Check the network.") from None

    def stop_listening(self) -> None:
        if self._socket:
            self._socket.close()  # type: ignore[no-untyped-call]

    def close(self) -> None:
        self._api.close()

    def _token(self, workspace: str) -> str:
        if workspace != self._workspace:
            raise SlackError("SLACK_BOT_TOKEN is for another workspace")
        return self._environment.slack_bot_token or ""
