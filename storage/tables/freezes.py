"""A workspace's freeze, during which no tool that changes anything starts."""

from sqlalchemy import bindparam, select

from storage.db.prepared import Prepared
from storage.db.rows import InsertOnce
from storage.db.transaction import Tx
from storage.schema import freezes
from storage.tables import grants

_add = InsertOnce(freezes)
_WHO = Prepared(select(freezes.c.by).where(freezes.c.workspace == bindparam("workspace")))


def frozen_by(tx: Tx, workspace: str) -> str | None:
    """The answer holds until the commit, so no tool starts after a freeze has been acknowledged."""
    tx.lock(f"{workspace}/freeze", shared=True)
    return next((row["by"] for row in _WHO(tx, {"workspace": workspace})), None)


def freeze(tx: Tx, workspace: str, by: str) -> bool:
    """False if it was frozen already."""
    tx.lock(f"{workspace}/freeze")
    if changed := _add(tx, workspace=workspace, by=by, at=tx.now):
        tx.audit(workspace, "workspace.frozen", by=by)
        grants.end(tx, "freeze", by, workspace=workspace)
    return changed


def unfreeze(tx: Tx, workspace: str, by: str) -> bool:
    if changed := tx.execute(freezes.delete().filter_by(workspace=workspace)).rowcount > 0:
        tx.audit(workspace, "workspace.unfrozen", by=by)
    return changed
