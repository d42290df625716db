"""Every policy that a server has held, stored once under its hash. Audit events name them."""

from typing import Any

from sqlalchemy import select

from storage.db.rows import InsertOnce
from storage.db.transaction import Tx
from storage.schema import policies

_add = InsertOnce(policies)


def save(tx: Tx, hash: str, body: dict[str, Any]) -> None:
    _add(tx, hash=hash, workspace="*", body=body, created_at=tx.now)


def get(tx: Tx, hash: str) -> dict[str, Any]:
    body: dict[str, Any] = tx.execute(select(policies.c.body).filter_by(hash=hash)).scalar_one()
    return body
