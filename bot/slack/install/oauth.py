"""Installing by OAuth: sending an admin to Slack, and deciding what to do with what comes back."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode, urljoin

from bot.config import Environment
from bot.slack.api import SlackError
from bot.slack.blocks.post import line
from bot.slack.blocks.text import mention
from bot.slack.delivery import ephemeral
from bot.slack.install.tokens import StoredTokens
from bot.slack.manifest import REDIRECT_PATH
from storage.db.database import Database
from storage.db.transaction import Job, Tx
from storage.log import log
from storage.tables import installations

STATE_LASTS = timedelta(minutes=10)

_ADVICE = {
    "invalid_client_id": "Whoever runs Sayso must check SLACK_CLIENT_ID and SLACK_CLIENT_SECRET.",
    "bad_client_secret": "Whoever runs Sayso must check SLACK_CLIENT_SECRET.",
    "bad_redirect_uri": "Whoever runs Sayso must check the app's Redirect URLs, and slack.url in the config.",
}


@dataclass(frozen=True)
class InstallOutcome:
    """What to tell the person in the browser, as plain text."""

    status: int
    title: str
    text: str
    link: tuple[str, str] = ("Start again", "install")


@dataclass(frozen=True)
class Installer:
    database: Database
    tokens: StoredTokens
    environment: Environment
    public_url: str | None
    """Without it, Slack sends people back to the app's first Redirect URL."""
    scopes: tuple[str, ...]

    def begin(self) -> tuple[str, str]:
        """Start an install. Returns Slack's consent page, and the state that the browser must come back with."""
        state = secrets.token_urlsafe(32)
        with self.database.transaction() as tx:
            installations.add_state(tx, state, tx.now + STATE_LASTS)
        query = {"client_id": self.environment.slack_client_id, "scope": ",".join(self.scopes), "state": state}
        consent = urljoin(self.environment.slack_api_url, "../oauth/v2/authorize")
        return f"{consent}?{urlencode(query | self._redirect())}", state

    def finish(self, query: Mapping[str, str], cookie: str | None) -> InstallOutcome:
        """Check what the browser came back with, exchange its code for tokens, and save them."""
        state = query.get("state", "")
        if not cookie or not secrets.compare_digest(state.encode(errors="replace"), cookie.encode(errors="replace")):
            return InstallOutcome(
                400,
                "This install cannot be finished here",
                "It began in another browser or tab, or too long ago, or it is already done. Nothing was changed. "
                "Installing needs cookies.",
            )
        with self.database.transaction() as tx:
            if not installations.spend_state(tx, state):
                return InstallOutcome(
                    400, "This link has expired", "It works once, and for ten minutes. Nothing was changed."
                )
        if query.get("error") == "access_denied":
            return InstallOutcome(200, "The install was cancelled", "Nothing was changed.")
        if not query.get("code"):
            return _failed(400, query.get("error", "no code")[:100])
        try:
            granted = self.tokens.exchange("", code=query["code"], **self._redirect())
        except SlackError as error:
            return _failed(502, error.code)
        if refusal := self._refusal(granted):
            self._revoke(granted)
            return refusal
        return self._install(granted)

    def _redirect(self) -> dict[str, str]:
        return {"redirect_uri": self.public_url + REDIRECT_PATH} if self.public_url else {}

    def _refusal(self, granted: dict[str, Any]) -> InstallOutcome | None:
        """The page that says why this install is not accepted, or None if it is."""
        team = granted.get("team")
        if granted.get("is_enterprise_install") or not team:
            return InstallOutcome(
                403,
                "Sayso cannot be installed for a whole organisation",
                "Start again, and choose one workspace at the top right of Slack's page. Sayso has kept no token.",
            )
        if not self.tokens.admits(team["id"]):
            return InstallOutcome(
                403,
                "This workspace may not install Sayso",
                f"{team.get('name') or 'It'} is not on this server's list, so Sayso has kept no token. "
                f"Whoever runs Sayso can add {team['id']} to slack.workspaces in its config.",
            )
        return None

    def _revoke(self, granted: dict[str, Any]) -> None:
        workspace = (granted.get("team") or granted.get("enterprise") or {}).get("id", "")
        log.warning("install.refused", workspace=workspace)
        for token in filter(None, map(granted.get, ("access_token", "refresh_token"))):
            try:
                self.tokens.api.call(workspace, "auth.revoke", token=token)
            except SlackError as error:
                log.warning("install.not_revoked", workspace=workspace, cause=error.code)

    def _install(self, granted: dict[str, Any]) -> InstallOutcome:
        workspace, installer = granted["team"]["id"], granted["authed_user"]["id"]
        # The address is only for links, and no reason to lose a token that Slack has already issued.
        url = urljoin(self.environment.slack_api_url, "/")
        with suppress(SlackError):
            url = self.tokens.api.call(workspace, "auth.test", token=granted["access_token"])["url"]
        welcome = (
            "Sayso is installed. It runs agents, and holds each risky step until the right people say so.\n"
            f"Write a task here to try it, or mention {mention(granted['bot_user_id'])} in a channel. "
            "Whatever waits for your answer is on the Home tab."
        )

        def save(tx: Tx) -> None:
            self.tokens.save(tx, granted, url)
            tx.audit(workspace, "workspace.installed", by=installer, scopes=granted.get("scope"))
            tx.enqueue(Job("show_missed", workspace, workspace))
            ephemeral.tell(tx, workspace, installer, line(welcome))

        self.database.retry_transaction(save, seconds=10)
        name = granted["team"].get("name") or workspace
        return InstallOutcome(
            200, f"Sayso is installed in {name}", "A message in Slack shows how to start.", ("Open Slack", url)
        )


def _failed(status: int, cause: str) -> InstallOutcome:
    log.warning("install.failed", cause=cause)
    advice = _ADVICE.get(cause, "Nothing was changed.")
    return InstallOutcome(status, "Slack did not finish the install", f"The cause: {cause}. {advice}")
