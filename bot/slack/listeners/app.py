"""The Bolt app. Listeners only write rows, and acknowledge last, so whatever Slack sees acknowledged is saved."""

import logging
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from slack_bolt import Ack, App, BoltContext, BoltRequest, BoltResponse
from slack_bolt.authorization import AuthorizeResult
from slack_sdk import WebClient

from bot.config import Environment
from bot.slack.api import SlackError
from bot.slack.blocks.post import line
from bot.slack.connection import Slack
from bot.slack.delivery.posting import Place, post_message
from bot.slack.install import uninstall
from bot.slack.listeners import (
    batch_clicks,
    clicks,
    commands,
    details,
    edit,
    home_tab,
    messages,
    revoke,
    run_buttons,
    show_masked,
)
from bot.slack.listeners.payload import Click
from bot.slack.views import batch, card_context, controls, edit_modal
from bot.text.urls import is_loopback
from storage.db.precedence import Precedence
from storage.errors import Unavailable
from storage.log import log

_NOT_SAVED = "Sayso cannot reach its database just now, so take this as not saved. Try again in a moment."
_NO_ANSWER = "Slack did not answer me just now, so nothing has changed. Please try again."

ClickListener = Callable[[Slack, Click], None]
_CLICK_LISTENERS: dict[str, ClickListener] = {
    **dict.fromkeys(controls.ANSWER_ACTIONS, clicks.on_answer),
    **dict.fromkeys(batch.BUTTONS, batch_clicks.on_answer),
    batch.TICK: batch_clicks.on_tick,
    "edit": edit.on_edit,
    card_context.DETAILS: details.on_details,
    "show_masked": show_masked.on_show_masked,
    "revoke": revoke.on_revoke,
    "cancel": run_buttons.on_cancel,
    "cancel_listed": run_buttons.on_cancel,
    "retry": run_buttons.on_retry,
    **dict.fromkeys(home_tab.PAGE_ACTIONS, home_tab.on_page),
    "home_outcome": home_tab.on_outcome,
}
"""By the action id of the button."""

_bolt_log = logging.getLogger("slack_bolt")
# Bolt finds SLACK_BOT_TOKEN in the environment, and would warn at every start that it goes unused. SlackApi uses it.
_bolt_log.addFilter(lambda record: "`token` will be unused" not in record.getMessage())


class _AppBeforeJobs(App):
    """A Bolt app that has jobs give way to each request, whether it came over HTTP or Socket Mode."""

    def __init__(self, precedence: Precedence, **settings: Any) -> None:
        super().__init__(**settings)
        self._precedence = precedence

    def dispatch(self, req: BoltRequest) -> BoltResponse:
        with self._precedence.listening():
            return super().dispatch(req)


def build(slack: Slack, environment: Environment) -> App:
    """Make the app, with every listener."""
    app = _new_app(slack, environment)
    _listen_to_clicks(app, slack)
    _listen_to_commands(app, slack)
    _listen_to_events(app, slack)
    return app


def _new_app(slack: Slack, environment: Environment) -> App:
    """Make an app that serves only the workspaces where Sayso is installed."""

    def require_installation(
        body: dict[str, Any], context: BoltContext, next: Callable[[], BoltResponse]
    ) -> BoltResponse:
        # Bolt's own refusal goes to the response_url, where it would take the place of the card that was clicked.
        if slack.installation(context.team_id or "") or body.get("type") == "url_verification":
            return next()
        if body.get("event", {}).get("type") in ("app_uninstalled", "tokens_revoked"):
            return next()  # A workspace that is no longer served may still have tokens to delete.
        status = 200 if "command" in body or "event" in body else 403
        return BoltResponse(status=status, body="Sayso is not installed in this workspace.")

    def authorize(team_id: str | None) -> AuthorizeResult:
        installed = slack.installation(team_id or "")
        return AuthorizeResult(
            enterprise_id=None, team_id=team_id, bot_user_id=installed.bot_user if installed else None
        )

    client = WebClient(base_url=environment.slack_api_url)
    if is_loopback(environment.slack_api_url):
        client.proxy = None
    return _AppBeforeJobs(
        slack.engine.database.precedence,
        name="slack_bolt",  # Bolt resets the level of the logger with this name.
        logger=_bolt_log,
        client=client,
        before_authorize=require_installation,
        authorize=authorize,
        signing_secret=environment.slack_signing_secret or "",
        request_verification_enabled=bool(environment.slack_signing_secret),
        process_before_response=True,
    )


def _listen_to_clicks(app: App, slack: Slack) -> None:
    @app.action(re.compile(rf"^({'|'.join(_CLICK_LISTENERS)})\Z"))
    def on_click(ack: Ack, body: dict[str, Any], context: BoltContext) -> BoltResponse:
        click = Click.read(context.team_id or "", body)
        try:
            _handle_click(slack, click)
        except Unavailable as error:
            log.warning("click.not_saved", key=click.value, cause=str(error))
            threading.Thread(target=_say_not_saved, args=[slack, click], daemon=True).start()
            return BoltResponse(status=503, body=_NOT_SAVED)
        return ack()

    @app.view(edit_modal.MODAL)
    def on_edit_saved(ack: Ack, body: dict[str, Any], context: BoltContext) -> BoltResponse:
        try:
            return ack(**edit.on_submit(slack, context.team_id or "", body))
        except Unavailable:
            return ack(**edit.show_error(body["view"], _NOT_SAVED))


def _listen_to_commands(app: App, slack: Slack) -> None:
    # Any name, so that the command can be renamed in the manifest alone.
    @app.command(re.compile(".*"))
    def on_command(ack: Ack, body: dict[str, Any], context: BoltContext) -> BoltResponse:
        try:
            reply = commands.on_command(slack, context.team_id or "", body)
        except Unavailable:
            reply = line(_NOT_SAVED)
        return ack(text=reply.text, blocks=reply.blocks) if reply else ack()


def _listen_to_events(app: App, slack: Slack) -> None:
    """Listen to messages, Home and uninstalls. An event that cannot be saved gets a 503, so Slack sends it again."""

    @app.event("app_mention")
    @app.event("message")
    def on_message(event: dict[str, Any], context: BoltContext) -> BoltResponse | None:
        try:
            messages.on_message(slack, context.team_id or "", context.bot_user_id or "", event)
        except Unavailable:
            return BoltResponse(status=503, body=_NOT_SAVED)
        return None

    @app.event("app_home_opened")
    def on_home_opened(event: dict[str, Any], context: BoltContext) -> BoltResponse | None:
        if event.get("tab") != "home":
            return None
        try:
            home_tab.on_opened(slack, context.team_id or "", event["user"])
        except Unavailable:
            return BoltResponse(status=503, body=_NOT_SAVED)
        return None

    @app.event("app_uninstalled")
    @app.event("tokens_revoked")
    def on_uninstalled(body: dict[str, Any], context: BoltContext) -> BoltResponse | None:
        try:
            uninstall.remove_workspace(slack, context.team_id or "", body)
        except (SlackError, Unavailable) as error:
            log.warning("uninstall.postponed", workspace=context.team_id, cause=str(error))
            return BoltResponse(status=503, body="Send it again.")
        return None


def _handle_click(slack: Slack, click: Click) -> None:
    try:
        _CLICK_LISTENERS[click.action](slack, click)
    except SlackError as error:
        log.warning("click.not_understood", key=click.value, cause=error.code)
        click.reply_and_commit(slack, _NO_ANSWER)


def _say_not_saved(slack: Slack, click: Click) -> None:
    """Tell a person that their click was lost. It goes straight to Slack, since the outbox is in the database."""
    with suppress(SlackError):
        if click.in_home:  # Home cannot be drawn without the database.
            post_message(slack, click.workspace, Place(click.user), line(_NOT_SAVED))
            return
        where: dict[str, Any] = {"channel": click.channel, "thread_ts": click.thread, "user": click.user}
        slack.api.call(click.workspace, "chat.postEphemeral", **where, **line(_NOT_SAVED).arguments())
