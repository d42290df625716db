"""Frozen records in and out of a table, through statements that are built once."""

import secrets
from typing import Any, Generic, TypeVar

from sqlalchemy import Executable, Table, bindparam, select
from sqlalchemy.dialects import postgresql, sqlite

from storage.transaction import Tx

R = TypeVar("R")


def new_key() -> str:
    return secrets.token_hex(8)


class Rows(Generic[R]):
    """The record's fields are the table's columns, and the table has a one-column primary key."""

    def __init__(self, table: Table, record: type[R]) -> None:
        (key,) = table.primary_key
        self._key, self._record = key.name, record
        self._insert = table.insert()
        self._get = select(table).where(key == bindparam("key"))
        self._update = table.update().where(key == bindparam("_key"))

    def insert(self, tx: Tx, record: R) -> R:
        tx.execute(self._insert, vars(record))
        return record

    def get(self, tx: Tx, key: str | int) -> R:
        (record,) = self.all(tx, self._get, key=key)
        return record

    def all(self, tx: Tx, statement: Executable, **values: Any) -> list[R]:
        result = tx.execute(statement, values)
        columns = tuple(result.keys())
        return [self._record(**dict(zip(columns, row, strict=True))) for row in result.fetchall()]

    def first(self, tx: Tx, statement: Executable, **values: Any) -> R | None:
        return next(iter(self.all(tx, statement, **values)), None)

    def update(self, tx: Tx, record: R, /, **changes: Any) -> R:
        tx.execute(self._update, {"_key": getattr(record, self._key), **changes})
        return self._record(**{**vars(record), **changes})


class InsertOnce:
    """An insert that does nothing where the primary key is taken."""

    def __init__(self, table: Table) -> None:
        key = next(iter(table.primary_key))
        self._postgres = postgresql.insert(table).on_conflict_do_nothing().returning(key)
        self._sqlite = sqlite.insert(table).on_conflict_do_nothing().returning(key)

    def __call__(self, tx: Tx, **values: Any) -> bool:
        """True if the row is new."""
        return bool(tx.execute(self._postgres if tx.on_postgres else self._sqlite, values).fetchall())
