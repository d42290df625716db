"""Which open Requests wait for whom: the names in their rules, indexed. A row lasts as long as its Request is open."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import bindparam, exists, select

from storage.db.prepared import Prepared
from storage.db.rows import InsertOnce
from storage.db.transaction import Tx
from storage.schema import addressees, requests, runs
from storage.tables.requests import RequestRow

_add = InsertOnce(addressees)
_CLEAR = Prepared(addressees.delete().where(addressees.c.request_key == bindparam("key")))
_barred = addressees.alias()
_OLDEST = Prepared(
    select(addressees.c.request_key, addressees.c.created_at)
    .where(addressees.c.workspace == bindparam("workspace"), addressees.c.name == bindparam("name"))
    .where(~exists().where(_barred.c.request_key == addressees.c.request_key, _barred.c.name == bindparam("barred")))
    .order_by(addressees.c.created_at, addressees.c.request_key)
    .limit(bindparam("most"))
)


def address(tx: Tx, row: RequestRow, names: Iterable[str], *, but: Iterable[str] = ()) -> None:
    """Put a Request in the inbox of these people and groups. Those in `but` cannot say yes, and do not get it."""
    for name in [*names, *(_barring(user) for user in but)]:
        _add(tx, request_key=row.key, name=name, workspace=row.workspace, created_at=row.created_at)


def clear(tx: Tx, row: RequestRow) -> None:
    """Take a Request out of every inbox."""
    _CLEAR(tx, {"key": row.key})


def oldest(tx: Tx, workspace: str, user: str, names: Sequence[str], most: int) -> list[tuple[datetime, str]]:
    """The time and the key of the Requests that wait for this person. `names` are all that cover them.

    Each name is read on its own, in the index's order, so the time taken does not grow with the inbox.
    """
    wanted = {"workspace": workspace, "barred": _barring(user), "most": most}
    found = {(row["created_at"], row["request_key"]) for name in names for row in _OLDEST(tx, {**wanted, "name": name})}
    return sorted(found)[:most]


def awaited(tx: Tx, names: Sequence[str]) -> list[tuple[str, str]]:
    """Those of `names` that an open Request waits for, each after its workspace."""
    wanted = select(addressees.c.workspace, addressees.c.name).where(addressees.c.name.in_(names)).distinct()
    return [(workspace, name) for workspace, name in tx.execute(wanted)]


def asked_by(tx: Tx, workspace: str, *, requester_prefix: str) -> list[str]:
    """The names that the open Requests of these requesters wait for."""
    wanted = select(addressees.c.name).join_from(addressees, requests).join(runs, runs.c.id == requests.c.run_id)
    wanted = wanted.where(addressees.c.workspace == workspace, runs.c.requester.startswith(requester_prefix))
    return [name for name in tx.execute(wanted.distinct()).scalars() if not name.startswith(_barring(""))]


def _barring(user: str) -> str:
    """The stored name that keeps a Request out of this person's inbox, whichever other names cover them."""
    return f"!{user}"
