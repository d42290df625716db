"""A workspace's freeze, during which no tool that changes anything starts."""

from sqlalchemy import bindparam, select

from storage.db.prepared import Prepared
from storage.db.rows import InsertOnce
from storage.db.transaction import Job, Tx
from storage.schema import freezes
from storage.tables import grants

_add = InsertOnce(freezes)
_WHO = Prepared(select(freezes.c.by).where(freezes.c.workspace == bindparam("workspace")))


def frozen_by(tx: Tx, workspace: str) -> str | None:
    """Who froze the workspace, or None if it is not frozen.

    The answer holds until the commit, so no tool starts after a freeze has been acknowledged.
    """
    tx.lock(f"{workspace}/freeze", shared=True)
    return peek(tx, workspace)


def peek(tx: Tx, workspace: str) -> str | None:
    """Who froze the workspace, for showing. It takes no lock, so nothing may be decided by it."""
    rows = _WHO(tx, {"workspace": workspace})
    return rows[0]["by"] if rows else None


def freeze(tx: Tx, workspace: str, by: str) -> bool:
    """Freeze the workspace and end its grants. False if it was frozen already."""
    tx.lock(f"{workspace}/freeze")
    changed = _add(tx, workspace=workspace, by=by, at=tx.now)
    if changed:
        tx.audit(workspace, "workspace.frozen", by=by)
        tx.enqueue(Job("show_freeze", workspace, workspace))
        grants.end(tx, "freeze", by, workspace=workspace)
    return changed


def unfreeze(tx: Tx, workspace: str, by: str) -> bool:
    """Lift the freeze. False if there was none."""
    changed = tx.execute(freezes.delete().filter_by(workspace=workspace)).rowcount > 0
    if changed:
        tx.audit(workspace, "workspace.unfrozen", by=by)
        tx.enqueue(Job("show_freeze", workspace, workspace))
    return changed
