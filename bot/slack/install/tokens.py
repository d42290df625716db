"""Where bot tokens come from: SLACK_BOT_TOKEN for one workspace, or the database for those that installed by OAuth."""

import time
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from bot.config import Environment
from bot.config.definition import ANY_WORKSPACE
from bot.errors import SaysoError
from bot.slack.api import BAD_TOKEN, NOT_INSTALLED, SlackApi, SlackError
from bot.slack.installation import Installation
from storage.db.database import Database
from storage.db.precedence import stepping_aside
from storage.db.transaction import Job, Tx
from storage.errors import Unavailable
from storage.log import log
from storage.tables import installations
from storage.tables.installations import InstallationRow

REFRESH = "refresh"
"""The job that replaces a rotating token. Its key is the workspace."""
NEEDS_REINSTALL = {"invalid_refresh_token", "invalid_grant", *BAD_TOKEN}
ORG_WIDE = (
    "SLACK_BOT_TOKEN is for a whole Enterprise Grid organisation, and Sayso serves workspaces. "
    "Install the app in one workspace, and use that token."
)

_REFRESH_AHEAD = timedelta(hours=2)
_IN_FLIGHT = timedelta(seconds=30)  # A token with less than this left may expire on its way to Slack.
_WAIT_SECONDS = 0.8  # What a listener can spare, with a look-up and a transaction still to come.
_OUTAGE_SECONDS = 2


def is_org_wide(me: dict[str, Any]) -> bool:
    """Whether a reply from `auth.test` is about an organisation's token, and not a workspace's."""
    return bool(me.get("is_enterprise_install")) or not me.get("team_id") or me["team_id"].startswith("E")


class OneToken:
    """The token in SLACK_BOT_TOKEN, which serves one workspace."""

    def __init__(self, environment: Environment, database: Database) -> None:
        self._token, self.workspace = environment.slack_bot_token or "", ""
        self.api = SlackApi(environment.slack_api_url, self.token, database.clock, database.monotonic)
        try:
            me = self.api.call("", "auth.test")
        except SlackError as error:
            self.api.close()
            if error.code in BAD_TOKEN:
                raise SaysoError(
                    f"Slack refused SLACK_BOT_TOKEN ({error}). Copy it again from OAuth & Permissions."
                ) from None
            raise SaysoError(
                f"Cannot reach Slack at {environment.slack_api_url}: {error}. Check the network."
            ) from None
        if is_org_wide(me):
            self.api.close()
            raise SaysoError(ORG_WIDE)
        self.workspace = me["team_id"]
        self._installation = Installation(me["user_id"], me["url"])

    def installation(self, workspace: str) -> Installation | None:
        return self._installation if workspace == self.workspace else None

    def token(self, workspace: str) -> str:
        if workspace != self.workspace:
            raise SlackError("SLACK_BOT_TOKEN is for another workspace")
        return self._token


class StoredTokens:
    """The encrypted tokens of the workspaces that installed by OAuth.

    Each use reads the row, so an install, a refresh or an uninstall on one replica holds on all at once.
    """

    def __init__(self, environment: Environment, workspaces: tuple[str, ...], database: Database) -> None:
        self._workspaces, self._database = workspaces, database
        self._client: dict[str, Any] = {
            "client_id": environment.slack_client_id,
            "client_secret": environment.slack_client_secret,
        }
        keys = [Fernet(key) for key in environment.secret_keys]
        self._first_key, self._keys = keys[0], MultiFernet(keys)
        self._last_read: dict[str, InstallationRow] = {}
        self._outage_until = 0.0
        self.api = SlackApi(environment.slack_api_url, self.token, database.clock, database.monotonic)

    def admits(self, workspace: str) -> bool:
        return workspace in self._workspaces or ANY_WORKSPACE in self._workspaces

    def can_read(self, row: InstallationRow) -> bool:
        return _decrypts(self._keys, row.token)

    def installation(self, workspace: str) -> Installation | None:
        row = self._served(workspace)
        return Installation(row.bot_user, row.url) if row else None

    def token(self, workspace: str) -> str:
        """Give a workspace's bot token.

        A job refreshes each token well ahead. If it is behind, this waits for it no longer than a listener may.
        """
        row = self._served(workspace)
        if row and self.has_expired(row):
            with self._database.transaction() as tx:
                tx.enqueue(Job(REFRESH, workspace, workspace))
            give_up = time.monotonic() + _WAIT_SECONDS
            while (row := self._served(workspace)) and self.has_expired(row):
                if time.monotonic() > give_up:
                    raise SlackError("token_expired")
                with stepping_aside():
                    time.sleep(0.02)
        if row is None:
            raise SlackError(NOT_INSTALLED)
        return self._keys.decrypt(row.token).decode()

    def has_expired(self, row: InstallationRow) -> bool:
        return row.expires_at is not None and row.expires_at - _IN_FLIGHT <= self._database.clock()

    def exchange(self, workspace: str, **grant: Any) -> dict[str, Any]:
        """Exchange a code or a refresh token for new tokens."""
        return self.api.call(workspace, "oauth.v2.access", token="", **self._client, **grant)

    def save(self, tx: Tx, granted: dict[str, Any], url: str) -> None:
        row = InstallationRow(
            workspace=granted["team"]["id"],
            bot_user=granted["bot_user_id"],
            url=url,
            installed_by=granted["authed_user"]["id"],
            installed_at=tx.now,
            **self._encrypted(granted),
        )
        installations.save(tx, row)
        if due := _refresh_due(row):
            tx.enqueue(Job(REFRESH, row.workspace, row.workspace), due)

    def reencrypt(self) -> None:
        """Put every token under the first key, so that the others can be dropped."""
        with self._database.transaction(write=False) as tx:
            rows = installations.every(tx)
        for listed in rows:
            self._last_read[listed.workspace] = listed
            if not self.can_read(listed):
                # Not a refusal to start: if the key is lost, the cure is to install again, which needs a server.
                fix = "Put the key that encrypted it back in SAYSO_SECRET_KEY, or install again."
                log.error("token.unreadable", workspace=listed.workspace, fix=fix)
            elif not _decrypts(self._first_key, listed.token):
                with self._database.transaction() as tx:
                    if (row := installations.lock(tx, listed.workspace)) and self.can_read(row):
                        stored = {"token": row.token, "refresh_token": row.refresh_token}
                        rotated = {name: self._keys.rotate(value).decode() for name, value in stored.items() if value}
                        installations.update(tx, row, **rotated)

    def keep_fresh(self, workspace: str) -> datetime | None:
        """Run the job "refresh". Returns when to run it again."""
        try:
            return self.refresh(workspace)
        except SlackError as error:
            log.error("token.not_refreshed", workspace=workspace, cause=error.code, fix="Run `sayso doctor`.")
            wait = timedelta(hours=1) if error.code in NEEDS_REINSTALL else timedelta(minutes=1)
            return error.until or self._database.clock() + wait

    def refresh(self, workspace: str) -> datetime | None:
        """Replace a rotating token if that is due, and return when to look again.

        A refresh token works once. The row names who is spending it, and nobody else does while that one lives.
        """
        database = self._database
        with database.attempt() as attempt:
            with database.transaction() as tx:
                row = installations.lock(tx, workspace)
                if not (row and row.refresh_token and self.admits(workspace) and self.can_read(row)):
                    return None
                if (due := _refresh_due(row)) and due > tx.now:
                    return due
                if tx.is_running(row.refresher):
                    return tx.now + timedelta(seconds=2)
                installations.update(tx, row, refresher=attempt)
            fresh: dict[str, Any] = {}

            def store(tx: Tx) -> None:
                latest = installations.lock(tx, workspace)
                if latest and latest.installed_at == row.installed_at:  # else a newer install has newer tokens
                    other = latest.refresher if latest.refresher != attempt else None
                    installations.update(tx, latest, refresher=other, **fresh)

            try:
                spent = self._keys.decrypt(row.refresh_token).decode()
                fresh = self._encrypted(self.exchange(workspace, grant_type="refresh_token", refresh_token=spent))
            finally:
                database.retry_transaction(store, seconds=None)
        log.info("token.refreshed", workspace=workspace)
        return _refresh_due(replace(row, **fresh))

    def _encrypted(self, granted: dict[str, Any]) -> dict[str, Any]:
        rotating = granted.get("refresh_token")
        return {
            "token": self._keys.encrypt(granted["access_token"].encode()).decode(),
            "refresh_token": self._keys.encrypt(rotating.encode()).decode() if rotating else None,
            "expires_at": self._database.clock() + timedelta(seconds=int(granted["expires_in"])) if rotating else None,
        }

    def _served(self, workspace: str) -> InstallationRow | None:
        row = self._read(workspace) if workspace.isalnum() and self.admits(workspace) else None
        return row if row and self.can_read(row) else None

    def _read(self, workspace: str) -> InstallationRow | None:
        """Read an installation. In an outage the last one read stands in, so people can be told nothing was saved."""
        known = self._last_read.get(workspace)
        if known and time.monotonic() < self._outage_until:
            return known  # Waiting for the database again would use up the listener's time.
        try:
            with self._database.transaction(write=False) as tx:
                row = installations.find(tx, workspace)
        except Unavailable:
            if known is None:
                raise
            self._outage_until = time.monotonic() + _OUTAGE_SECONDS
            return known
        if row:
            self._last_read[workspace] = row
        else:
            self._last_read.pop(workspace, None)
        return row


def _refresh_due(row: InstallationRow) -> datetime | None:
    return row.expires_at and row.expires_at - _REFRESH_AHEAD


def _decrypts(key: Fernet | MultiFernet, encrypted: str) -> bool:
    try:
        key.decrypt(encrypted)
    except InvalidToken:
        return False
    return True
