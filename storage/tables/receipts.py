"""Keys of the commands already taken, so that one delivered twice acts once."""

from storage.db.rows import InsertOnce
from storage.db.transaction import Tx
from storage.schema import receipts

_add = InsertOnce(receipts)


def is_first(tx: Tx, workspace: str, key: str) -> bool:
    """Note that a command or a message has arrived. False if it had arrived before."""
    return _add(tx, workspace=workspace, key=key, at=tx.now)
