"""The servers that work on this database, and what each of them has."""

from dataclasses import dataclass

from sqlalchemy import select

from storage import schema
from storage.db.rows import Rows
from storage.db.transaction import Tx


@dataclass(frozen=True, kw_only=True)
class ServerRow:
    worker: str
    """Its name, from `Database.worker`. The row counts for as long as that worker lives."""
    tools: dict[str, list[str]]
    """The names of its tools, for each of its agents."""


_table = schema.servers
_rows = Rows(_table, ServerRow)


def announce(tx: Tx, server: ServerRow) -> None:
    """Store this server's row in place of its last, and remove those of servers that are gone."""
    tx.lock("servers")
    living = [other.worker for other in others(tx)]
    tx.execute(_table.delete().where(_table.c.worker.not_in(living)))
    _rows.insert(tx, server)


def others(tx: Tx) -> list[ServerRow]:
    """The live servers, apart from this process."""
    return [row for row in _rows.all(tx, select(_table)) if tx.is_running(row.worker)]
