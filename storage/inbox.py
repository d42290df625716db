"""Which open Requests wait for whom: the names in their rules, indexed. A row lasts as long as its Request is open."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import Select, bindparam, exists, func, select

from storage import requests
from storage.requests import RequestRow
from storage.rows import InsertOnce
from storage.schema import addressees
from storage.transaction import Tx

_add = InsertOnce(addressees)
_CLEAR = addressees.delete().where(addressees.c.request_key == bindparam("key"))


def address(tx: Tx, row: RequestRow, names: Iterable[str], *, but: Iterable[str] = ()) -> None:
    """`but` are people who cannot say yes, whichever of the names covers them."""
    for name in [*names, *(f"!{user}" for user in but)]:
        _add(tx, request_key=row.key, name=name, workspace=row.workspace, created_at=row.created_at)


def clear(tx: Tx, row: RequestRow) -> None:
    tx.execute(_CLEAR, {"key": row.key})


def count(tx: Tx, workspace: str, user: str, names: Sequence[str]) -> int:
    return int(tx.execute(select(func.count()).select_from(_theirs(workspace, user, names).subquery())).scalar_one())


def page(tx: Tx, workspace: str, user: str, names: Sequence[str], start: int, size: int) -> list[RequestRow]:
    """Oldest first. `names` are all that cover this person."""
    wanted = _theirs(workspace, user, names).order_by(addressees.c.created_at, addressees.c.request_key)
    found = (requests.find(tx, key) for key in tx.execute(wanted.offset(start).limit(size)).scalars().all())
    return [row for row in found if row and row.state == "open"]


def _theirs(workspace: str, user: str, names: Sequence[str]) -> Select[str, datetime]:
    barred = addressees.alias()
    return (
        select(addressees.c.request_key, addressees.c.created_at)
        .where(addressees.c.workspace == workspace, addressees.c.name.in_(names))
        .where(~exists().where(barred.c.request_key == addressees.c.request_key, barred.c.name == f"!{user}"))
        .distinct()
    )
