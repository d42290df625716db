"""The servers that work on this database, and what each of them has."""

from dataclasses import dataclass

from sqlalchemy import bindparam, select

from storage import schema
from storage.db.prepared import Prepared
from storage.db.rows import Rows
from storage.db.transaction import Tx


@dataclass(frozen=True, kw_only=True)
class ServerRow:
    worker: str
    """Its name, from `Database.worker`. The row counts for as long as that worker lives."""
    tools: dict[str, list[str]]
    """The names of its tools, for each of its agents."""
    policy: str
    """The hash of its policy."""


_table = schema.servers
_rows = Rows(_table, ServerRow)
_OF_WORKER = Prepared(select(_table).where(_table.c.worker == bindparam("name")))
_WITH_ANOTHER_POLICY = Prepared(select(_table).where(_table.c.policy != bindparam("own")))


def announce(tx: Tx, server: ServerRow) -> None:
    """Store this server's row in place of its last, and remove those of servers that are gone."""
    tx.lock("servers")
    living = [other.worker for other in others(tx)]
    tx.execute(_table.delete().where(_table.c.worker.not_in(living)))
    _rows.insert(tx, server)


def is_announced(tx: Tx, worker: str) -> bool:
    return _rows.first(tx, _OF_WORKER, name=worker) is not None


def others(tx: Tx) -> list[ServerRow]:
    """The live servers, apart from this process."""
    return [row for row in _rows.all(tx, select(_table)) if tx.is_running(row.worker)]


def other_policies(tx: Tx, own: str) -> list[str]:
    """The hashes of the policies that live servers hold, apart from this one."""
    return sorted({row.policy for row in _rows.all(tx, _WITH_ANOTHER_POLICY, own=own) if tx.is_running(row.worker)})
