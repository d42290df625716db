"""Keys of the commands already taken, so that one delivered twice acts once."""

from storage.rows import InsertOnce
from storage.schema import receipts
from storage.transaction import Tx

_add = InsertOnce(receipts)


def is_first(tx: Tx, workspace: str, key: str) -> bool:
    return _add(tx, workspace=workspace, key=key, at=tx.now)
