"""The Bolt app. Listeners only write rows, and acknowledge last, so whatever Slack sees acknowledged is saved."""

import logging
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from slack_bolt import Ack, App, BoltContext, BoltResponse
from slack_bolt.authorization import AuthorizeResult
from slack_sdk import WebClient

from bot.config import Environment
from bot.slack.api import SlackError
from bot.slack.blocks.post import line
from bot.slack.connection import Slack
from bot.slack.delivery import home
from bot.slack.listeners import clicks, commands, edit, messages, revoke
from bot.slack.listeners.payload import Click
from bot.slack.views import controls
from bot.text.urls import is_loopback
from storage.errors import Unavailable
from storage.log import log

_NOT_SAVED = "Sayso cannot reach its database just now, so take this as not saved. Try again in a moment."
_NO_ANSWER = "Slack did not answer me just now, so nothing has changed. Please try again."

_bolt_log = logging.getLogger("slack_bolt")
# Bolt finds SLACK_BOT_TOKEN in the environment, and would warn at every start that it goes unused. SlackApi uses it.
_bolt_log.addFilter(lambda record: "`token` will be unused" not in record.getMessage())


def build(slack: Slack, environment: Environment) -> App:
    def ours(body: dict[str, Any], context: BoltContext, next: Callable[[], BoltResponse]) -> BoltResponse:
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
    app = App(
        name="slack_bolt",  # Bolt resets the level of the logger with this name.
        logger=_bolt_log,
        client=client,
        before_authorize=ours,
        authorize=authorize,
        signing_secret=environment.slack_signing_secret or "",
        request_verification_enabled=bool(environment.slack_signing_secret),
        process_before_response=True,
    )

    # Any name, so that the command can be renamed in the manifest alone.
    @app.command(re.compile(".*"))
    def command(ack: Ack, body: dict[str, Any], context: BoltContext) -> BoltResponse:
        try:
            reply = commands.on_command(slack, context.team_id or "", body)
        except Unavailable:
            reply = line(_NOT_SAVED)
        return ack(text=reply.text, blocks=reply.blocks) if reply else ack()

    def on_event(event: dict[str, Any], context: BoltContext) -> BoltResponse | None:
        workspace = context.team_id or ""
        try:
            if event["type"] != "app_home_opened":
                messages.on_message(slack, workspace, context.bot_user_id or "", event)
            elif event.get("tab") == "home":
                with slack.engine.database.transaction() as tx:
                    home.visit(tx, workspace, event["user"], [0])
        except Unavailable:
            return BoltResponse(status=503, body=_NOT_SAVED)  # Slack sends an event again.
        return None

    app.event("app_mention")(on_event)
    app.event("message")(on_event)
    app.event("app_home_opened")(on_event)

    def listener(handle: Callable[[Slack, Click], None]) -> Callable[..., BoltResponse | None]:
        def on_click(ack: Ack, body: dict[str, Any], context: BoltContext) -> BoltResponse | None:
            click = Click.read(context.team_id or "", body)
            try:
                try:
                    handle(slack, click)
                except SlackError as error:
                    log.warning("click.not_understood", key=click.value, cause=error.code)
                    click.reply_and_commit(slack, _NO_ANSWER)
            except Unavailable as error:
                log.warning("click.not_saved", key=click.value, cause=str(error))
                threading.Thread(target=_say_not_saved, args=[slack, click], daemon=True).start()
                return BoltResponse(status=503, body=_NOT_SAVED)
            return ack()

        return on_click

    app.action(re.compile(f"^({'|'.join(controls.ANSWER_ACTIONS)})$"))(listener(clicks.on_answer))
    app.action(re.compile("^(cancel|cancel_listed|retry)$"))(listener(clicks.on_cancel_or_retry))
    app.action(re.compile("^page_(back|on)$"))(listener(clicks.on_page))
    app.action("edit")(listener(edit.on_edit))
    app.action("revoke")(listener(revoke.on_revoke))

    @app.view(edit.MODAL)
    def submit(ack: Ack, body: dict[str, Any], context: BoltContext) -> BoltResponse:
        try:
            return ack(**edit.on_submit(slack, context.team_id or "", body))
        except Unavailable:
            return ack(**edit.refuse(body["view"], _NOT_SAVED))

    return app


def _say_not_saved(slack: Slack, click: Click) -> None:
    """The outbox is in the database, so this one message goes around it."""
    with suppress(SlackError):
        where: dict[str, Any] = {"channel": click.channel, "thread_ts": click.thread, "user": click.user}
        slack.api.call(click.workspace, "chat.postEphemeral", **where, **line(_NOT_SAVED).arguments())
