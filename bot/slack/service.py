"""The Slack side of a server: signing in, taking requests over HTTP or Socket Mode, and delivering."""

import os
import threading
from collections.abc import Mapping
from functools import partial
from typing import Any

from slack_bolt import App, BoltRequest
from slack_sdk.signature import SignatureVerifier
from slack_sdk.socket_mode import SocketModeClient

from bot.config import Config, Environment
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
        self.handlers |= _job_handlers(slack)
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


def _job_handlers(slack: Slack) -> dict[str, Handler]:
    """The jobs that every server with Slack runs, by kind."""
    database = slack.engine.database
    return {
        "deliver": Handler(partial(uninstall.deliver_unless_removed, slack), _DESTINATIONS_AT_ONCE),
        "show_progress": Handler(partial(status.show_progress, database), 1),
        "show_thinking": Handler(partial(thinking.show_thinking, slack), _THINKING_AT_ONCE, finish_on_stop=False),
        "stop_thinking": Handler(partial(thinking.stop_thinking, slack), _THINKING_AT_ONCE, finish_on_stop=False),
        questions.JOB: question_job.handler(slack.engine),
        fetch.JOB: fetch.handler(slack),
        "read_thread": thread_job.handler(slack),
        "batch": Handler(partial(gather, slack), 2),
        "show_freeze": Handler(partial(redraw.show_freeze, database), 1),
        "show_grant_end": Handler(partial(redraw.show_grant_end, database), 1),
        "show_missed": Handler(lambda _workspace: redraw.show_missed(slack), 1),
    }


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
