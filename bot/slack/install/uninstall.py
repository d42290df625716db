"""The end of a workspace's service: it removed the app, revoked the token, or was taken off `slack.workspaces`."""

import time
from datetime import datetime, timedelta
from typing import Any

from bot.agent import ending
from bot.runs.engine import Engine
from bot.slack.api import LISTENER_SECONDS, SlackError, within
from bot.slack.connection import Slack
from bot.slack.delivery.job import deliver
from bot.slack.install.tokens import StoredTokens
from storage.db.transaction import Tx
from storage.log import log
from storage.tables import installations, keys, runs
from storage.tables.installations import InstallationRow

_DEAD_TOKEN = {"invalid_auth", "account_inactive", "token_revoked"}
_CLOCKS_DIFFER = timedelta(minutes=1)


def stop_unlisted(engine: Engine, tokens: StoredTokens) -> None:
    """Stop serving workspaces that are not in the config. Their tokens stay, in case they are put back."""
    with engine.database.transaction(write=False) as tx:
        unlisted = [row.workspace for row in installations.every(tx) if not tokens.admits(row.workspace)]
    for workspace in unlisted:
        log.warning("workspace.not_listed", workspace=workspace)
        with engine.database.transaction() as tx:
            _cancel_everything(tx, workspace, "config")


def deliver_unless_removed(slack: Slack, key: str) -> datetime | None:
    """Run the job "deliver". In a removed workspace, stop instead what was under way during the uninstall."""
    workspace = key.partition("/")[0]
    if slack.installation(workspace) is None:
        with slack.engine.database.transaction() as tx:
            if installations.was_removed(tx, workspace):
                _cancel_everything(tx, workspace, "uninstall")
                return None
    return deliver(slack, key)


def remove_workspace(slack: Slack, workspace: str, body: dict[str, Any]) -> None:
    """Act on `app_uninstalled` or `tokens_revoked`: forget the tokens, revoke the keys and cancel the runs."""
    event, database = body["event"], slack.engine.database
    if event["type"] == "tokens_revoked" and not event.get("tokens", {}).get("bot"):
        return  # A person's own token, which Sayso never holds.
    with database.transaction(write=False) as tx:
        row = installations.find(tx, workspace)
    if slack.installation(workspace):
        is_current = row is not None and _is_surely_about(row, body)
        if not is_current and _token_works(slack, workspace):
            return
    elif row is None:
        return
    with database.transaction() as tx:
        latest = installations.lock(tx, workspace)
        if (latest and latest.installed_at) != (row and row.installed_at):
            return  # Installed again, or removed by the other of the two events, while Slack was being asked.
        if latest:
            installations.remove(tx, latest)
            tx.audit(workspace, "workspace.uninstalled", why=event["type"])
        keys.revoke(tx, workspace, "uninstall")
        _cancel_everything(tx, workspace, "uninstall")


def _is_surely_about(row: InstallationRow, body: dict[str, Any]) -> bool:
    """Whether the event can only mean this installation.

    An event can come late, after a new install. And with rotation, a revoked token may be one of the old ones.
    """
    if body["event"]["type"] == "tokens_revoked" and row.refresh_token:
        return False
    return bool(body.get("event_time", 0) > (row.installed_at + _CLOCKS_DIFFER).timestamp())


def _token_works(slack: Slack, workspace: str) -> bool:
    try:
        slack.api.call(workspace, "auth.test", timeout=within(time.monotonic() + LISTENER_SECONDS))
    except SlackError as error:
        if error.code in _DEAD_TOKEN:
            return False
        raise
    return True


def _cancel_everything(tx: Tx, workspace: str, by: str) -> None:
    # All locks first: cancelling writes outbox rows, which others reach only through their run's lock.
    for run in [runs.lock(tx, id) for id in installations.live_runs(tx, workspace)]:
        if run and run.live:
            ending.cancel(tx, run, by)
    installations.drop_unsent(tx, workspace)
