"""What OAuth keeps for each MCP server: its tokens, and any sign-in that is under way. Every value is encrypted."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import or_, select

from storage import schema
from storage.db.rows import Rows
from storage.db.transaction import Tx


@dataclass(frozen=True, kw_only=True)
class SignInRow:
    id: str
    """The MCP SDK's key. That of tokens is a hash of the server's name and URL."""
    workspace: str = "*"
    server: str
    """The server's name in the config."""
    value: str
    expires_at: datetime | None


_table = schema.sign_ins
_rows = Rows(_table, SignInRow)


def find(tx: Tx, id: str) -> SignInRow | None:
    is_current = or_(_table.c.expires_at.is_(None), _table.c.expires_at > tx.now)
    return _rows.first(tx, select(_table).where(_table.c.id == id, is_current))


def lock(tx: Tx, id: str) -> SignInRow | None:
    """Read a row, and keep others from writing under its id until the commit, even if there is none."""
    tx.lock(f"sign-in:{id}")
    return find(tx, id)


def every(tx: Tx) -> list[SignInRow]:
    return _rows.all(tx, select(_table))


def put(tx: Tx, row: SignInRow) -> None:
    remove(tx, row.id)
    _rows.insert(tx, row)


def remove(tx: Tx, id: str) -> None:
    tx.execute(_table.delete().where(_table.c.id == id))


def remove_expired(tx: Tx) -> None:
    tx.execute(_table.delete().where(_table.c.expires_at <= tx.now))
