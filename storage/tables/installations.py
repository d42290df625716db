"""The workspaces that installed the app, and the installs under way. Tokens arrive here already encrypted."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, select

from storage import schema, states
from storage.db.rows import InsertOnce, Rows, hashed
from storage.db.transaction import Tx
from storage.tables.outbox import OUTDATED


@dataclass(frozen=True, kw_only=True)
class InstallationRow:
    """One workspace's installation of the app."""

    workspace: str
    bot_user: str
    url: str
    token: str
    """NULL once uninstalled. Such a row is read only by `was_removed`."""
    refresh_token: str | None = None
    expires_at: datetime | None = None
    refresher: str | None = None
    """The attempt that is spending the refresh token."""
    installed_by: str
    installed_at: datetime


_table = schema.installations
_oauth_states = schema.install_states
_rows = Rows(_table, InstallationRow)
update = _rows.update

_add = InsertOnce(_table)
_ALL = select(_table).where(_table.c.token.is_not(None)).order_by(_table.c.workspace)
_FIND = _ALL.where(_table.c.workspace == bindparam("workspace"))
_REMOVED = select(1).where(_table.c.workspace == bindparam("workspace"), _table.c.token.is_(None))


def save(tx: Tx, row: InstallationRow) -> None:
    """Store an installation, in place of an earlier one in the same workspace."""
    if not _add(tx, **vars(row)):
        update(tx, row, **vars(row))


def find(tx: Tx, workspace: str) -> InstallationRow | None:
    """The workspace's installation, unless it was removed."""
    return _rows.first(tx, _FIND, workspace=workspace)


def lock(tx: Tx, workspace: str) -> InstallationRow | None:
    """Like `find`, and lock the row. Take this lock before any run's."""
    return _rows.first(tx, _FIND.with_for_update(), workspace=workspace)


def every(tx: Tx) -> list[InstallationRow]:
    """All installations that have not been removed."""
    return _rows.all(tx, _ALL)


def remove(tx: Tx, row: InstallationRow) -> None:
    """Delete the tokens. The row stays, as a sign that the workspace removed the app."""
    update(tx, row, token=None, refresh_token=None, expires_at=None, refresher=None)


def was_removed(tx: Tx, workspace: str) -> bool:
    """Whether the workspace removed the app. False if it has yet to install, as when one bot token served it."""
    return tx.execute(_REMOVED.with_for_update(), {"workspace": workspace}).first() is not None


def live_runs(tx: Tx, workspace: str) -> list[str]:
    """The ids of the server's top runs in the workspace that have not ended."""
    run = schema.runs.c
    live = select(run.id).where(
        run.workspace == workspace, run.owner == "server", run.top.is_(None), run.state.in_(states.LIVE)
    )
    return list(tx.execute(live.order_by(run.id)).scalars())


def drop_unsent(tx: Tx, workspace: str) -> None:
    """Give up on the workspace's unsent messages.

    A message that is in Slack keeps its row, and so does a run's status, which its other rows hang from.
    """
    outbox = schema.outbox
    unsent = (outbox.c.workspace == workspace) & outbox.c.due.is_not(None)
    tx.execute(outbox.delete().where(unsent, outbox.c.ts.is_(None), outbox.c.kind != "status"))
    tx.execute(outbox.update().where(unsent, outbox.c.ts.is_not(None)).values(drawn=OUTDATED))
    tx.execute(outbox.update().where(unsent).values(due=None))


def add_state(tx: Tx, state: str, expires_at: datetime) -> None:
    """Remember the OAuth `state` of an install that has begun, and forget those that have expired."""
    tx.execute(_oauth_states.delete().where(_oauth_states.c.expires_at <= tx.now))
    tx.execute(_oauth_states.insert(), {"hash": hashed(state), "workspace": "*", "expires_at": expires_at})


def spend_state(tx: Tx, state: str) -> bool:
    """Use up an OAuth `state`. True once, and only until it expires."""
    is_valid = (_oauth_states.c.hash == hashed(state)) & (_oauth_states.c.expires_at > tx.now)
    return tx.execute(_oauth_states.delete().where(is_valid)).rowcount > 0
