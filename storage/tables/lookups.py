"""The answers of looked-up groups, and which Requests depend on each. Only its own job writes an answer."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from storage import schema
from storage.db.rows import InsertOnce, Rows
from storage.db.transaction import Tx
from storage.tables.requests import RequestRow


@dataclass(frozen=True, kw_only=True)
class LookupRow:
    key: str
    """A digest of the workspace, the group's definition, and what it reads of a call."""
    workspace: str
    members: list[str]
    """From the last reading that worked."""
    good_until: datetime
    """After this, `members` admit nobody."""
    read_at: datetime | None = None
    """When the last reading ended, well or not."""
    problem: str | None = None
    """Why the last reading failed, if it did."""
    attempts: int = 0
    """How many readings have begun since then. A tool may take the process down with it."""

    def members_at(self, now: datetime) -> tuple[str, ...]:
        return tuple(self.members) if now <= self.good_until else ()


@dataclass(frozen=True)
class Dependent:
    """An open Request that depends on an answer."""

    request_key: str
    seen: str | None
    """A digest of the answer as the Request has it. None until it has one."""
    needs_new_reading: bool


_answers, _uses, _requests = schema.lookups, schema.lookup_uses, schema.requests
_rows = Rows(_answers, LookupRow)
_add_use = InsertOnce(_uses)


def find(tx: Tx, key: str) -> LookupRow | None:
    return _rows.first(tx, select(_answers).filter_by(key=key))


def everyone(tx: Tx) -> list[tuple[str, str]]:
    """The workspace and the id or email of each person in any answer."""
    return [(row.workspace, name) for row in _rows.all(tx, select(_answers)) for name in row.members]


def put(tx: Tx, row: LookupRow) -> None:
    remove(tx, row.key)
    _rows.insert(tx, row)


def remove(tx: Tx, key: str) -> None:
    tx.execute(_answers.delete().filter_by(key=key))


def depend_on(tx: Tx, row: RequestRow, keys: Collection[str], *, needs_new_reading: bool) -> None:
    """Make these the answers that a Request depends on. Hold its run's lock."""
    tx.execute(_uses.delete().filter_by(request_key=row.key).where(_uses.c.lookup_key.not_in(keys)))
    for key in keys:
        _add_use(tx, lookup_key=key, request_key=row.key, workspace=row.workspace, needs_new_reading=needs_new_reading)


def mark_seen(tx: Tx, request_key: str, key: str, seen: str) -> None:
    """Record which state of an answer a Request has. Hold its run's lock."""
    theirs = _uses.update().filter_by(lookup_key=key, request_key=request_key)
    tx.execute(theirs.values(seen=seen, needs_new_reading=False))


def uses(tx: Tx, key: str) -> list[Dependent]:
    """The open Requests that depend on an answer, oldest first."""
    found = (
        select(_uses.c.request_key, _uses.c.seen, _uses.c.needs_new_reading)
        .join_from(_uses, _requests)
        .where(_uses.c.lookup_key == key, _requests.c.state == "open")
        .order_by(_requests.c.created_at)
    )
    return [Dependent(*row) for row in tx.execute(found)]


def release(tx: Tx, row: RequestRow) -> None:
    """Forget what a closed Request depended on."""
    tx.execute(_uses.delete().filter_by(request_key=row.key))
