"""The Slack side of a server: signing in, taking requests over HTTP or Socket Mode, and delivering."""

import os
import threading
from collections.abc import Mapping
from functools import partial
from typing import Any

from slack_bolt import App, BoltRequest
from slack_sdk.signature import SignatureVerifier
from slack_sdk.socket_mode import SocketModeClient

from bot.config import Config, ConfigError, Environment
from bot.config.environment import MAKE_KEY
from bot.runs import status
from bot.runs.engine import Engine
from bot.slack import fetch
from bot.slack.connection import Slack
from bot.slack.delivery import redraw, thinking
from bot.slack.delivery.gather import gather
from bot.slack.directory import SlackDirectory
from bot.slack.install import uninstall
from bot.slack.install.oauth import Installer
from bot.slack.install.tokens import REFRESH, OneToken, StoredTokens
from bot.slack.listeners import app, socket_mode
from bot.slack.listeners.payload import Click
from bot.slack.manifest import scopes_for
from bot.slack.questions import job as question_job
from bot.slack.threads import job as thread_job
from bot.slack.warm_groups import keep_warm
from bot.slack.warm_profiles import keep_profiles
from storage.jobs import Handler
from storage.tables import questions

_DESTINATIONS_AT_ONCE = 32
_REFRESHES_AT_ONCE = 8
_THINKING_AT_ONCE = 8


def check_settings(workspaces: tuple[str, ...], environment: Environment) -> None:
    """Raise ConfigError, with each fix, unless the settings are enough to serve Slack."""
    problems = []
    if environment.uses_oauth:
        if environment.slack_bot_token:
            raise ConfigError(
                "SLACK_BOT_TOKEN serves one workspace, and SLACK_CLIENT_ID with SLACK_CLIENT_SECRET lets workspaces "
                "install by OAuth. Set one or the other."
            )
        if not (environment.slack_client_id and environment.slack_client_secret):
            missing = "SLACK_CLIENT_SECRET" if environment.slack_client_id else "SLACK_CLIENT_ID"
            problems.append(f"{missing} is not set. Copy it from Basic Information in your Slack app's settings.")
        if not environment.secret_keys:
            problems.append(f"SAYSO_SECRET_KEY is not set, and OAuth needs a key to encrypt tokens. {MAKE_KEY}")
        if not workspaces:
            problems.append(
                "`slack.workspaces` is not set, and a workspace that installs Sayso can use your tools. "
                "Add `slack: {workspaces: [T012AB3CD]}` with your team ids to the config, or `workspaces: any`."
            )
    elif not environment.slack_bot_token:
        raise ConfigError(
            "SLACK_BOT_TOKEN is not set. Install the Slack app and put its Bot User OAuth Token (xoxb-…) in .env, "
            "or set SLACK_CLIENT_ID for installs by OAuth. To try Sayso without Slack, run `sayso demo`."
        )
    if not (environment.slack_app_token or environment.slack_signing_secret):
        problems.append(
            "Slack has no way to reach Sayso. Set SLACK_APP_TOKEN (xapp-…) for Socket Mode, "
            "or SLACK_SIGNING_SECRET for HTTP."
        )
    if problems:
        raise ConfigError(*problems)


class SlackService:
    """The Bolt app, the job handlers and the installer of one server."""

    def __init__(self, engine: Engine, config: Config, environment: Environment) -> None:
        self._environment, database = environment, engine.database
        self._socket: SocketModeClient | None = None
        self._stopping = threading.Event()
        self.installer: Installer | None = None
        self.handlers: dict[str, Handler] = {}
        tokens: OneToken | StoredTokens
        if environment.uses_oauth:
            tokens = StoredTokens(environment, config.workspaces, database)
            tokens.reencrypt()
            uninstall.stop_unlisted(engine, tokens)
            scopes = tuple(scopes_for(reads_threads=config.reads_threads))
            self.installer = Installer(database, tokens, environment, config.public_url, scopes)
            self.handlers[REFRESH] = Handler(tokens.keep_fresh, _REFRESHES_AT_ONCE)
        else:
            tokens = OneToken(environment, database)
        self.first_workspace = tokens.workspace if isinstance(tokens, OneToken) else config.workspaces[0]
        self._api = tokens.api
        directory = SlackDirectory(
            self._api, database.monotonic, trust_emails=config.trust_emails, profiles=database.profiles
        )
        slack = Slack(engine, self._api, directory, tokens.installation)
        self.connection = slack
        self._app = _build_app(slack, environment)
        self.handlers["deliver"] = Handler(partial(uninstall.deliver_unless_removed, slack), _DESTINATIONS_AT_ONCE)
        self.handlers["show_progress"] = Handler(partial(status.show_progress, database), 1)
        for kind, job in (("show_thinking", thinking.show_thinking), ("stop_thinking", thinking.stop_thinking)):
            self.handlers[kind] = Handler(partial(job, slack), _THINKING_AT_ONCE, finish_on_stop=False)
        self.handlers[questions.JOB] = question_job.handler(engine)
        self.handlers[fetch.JOB] = fetch.handler(slack)
        self.handlers["read_thread"] = thread_job.handler(slack)
        self.handlers["batch"] = Handler(partial(gather, slack), 2)
        self.handlers["show_freeze"] = Handler(partial(redraw.show_freeze, database), 1)
        self.handlers["show_grant_end"] = Handler(partial(redraw.show_grant_end, database), 1)
        self.handlers["show_missed"] = Handler(lambda _workspace: redraw.show_missed(slack), 1)
        redraw.show_missed(slack)  # A new token, or a workspace back on the list, comes with a restart.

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
        """Get ready for clicks, and open the Socket Mode connection if there is an app token."""
        for keep in (keep_warm, keep_profiles):
            threading.Thread(target=keep, args=[self.connection, self._stopping], daemon=True).start()
        if self._environment.slack_app_token:
            self._socket = socket_mode.connect(self._app, self._environment.slack_app_token)

    @property
    def is_cut_off(self) -> bool:
        """Whether Slack should reach this server by Socket Mode, and cannot."""
        return self._socket is not None and not self._socket.is_connected()

    def stop_listening(self) -> None:
        self._stopping.set()
        self.connection.engine.database.profiles.has_news.set()  # Its thread wakes, and ends.
        if self._socket:
            socket_mode.close(self._socket)

    def close(self) -> None:
        self._api.close()

    def _is_signed(self, body: bytes, headers: Mapping[str, str]) -> bool:
        """Check Slack's signature. Bolt does too, but only after it has parsed the body."""
        secret = self._environment.slack_signing_secret
        try:
            return bool(secret and SignatureVerifier(secret).is_valid_request(body, dict(headers)))
        except (ValueError, TypeError, OverflowError):
            return False


def _build_app(slack: Slack, environment: Environment) -> App:
    """Build the app while the client id is hidden.

    If Bolt finds one, it sets up its own OAuth flow, with tokens in plain files. It has no switch for that.
    """
    hidden = os.environ.pop("SLACK_CLIENT_ID", None)
    try:
        return app.build(slack, environment)
    finally:
        if hidden is not None:
            os.environ["SLACK_CLIENT_ID"] = hidden


def _check_shape(body: dict[str, Any]) -> None:
    """Raise for a malformed payload here, where it gets a 400, and not in a listener, with a traceback."""
    if body.get("type") == "block_actions":
        Click.read("", body)
    elif "command" in body and not (body.get("user_id") and body.get("channel_id")):
        raise ValueError("a command from nobody")
