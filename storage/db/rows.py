"""Frozen records in and out of a table, through statements that are built once."""

import hashlib
import secrets
from typing import Any, Generic, TypeVar

from sqlalchemy import Executable, Row, Table, bindparam, select
from sqlalchemy.dialects import postgresql, sqlite

from storage.db.prepared import Prepared
from storage.db.transaction import Tx

R = TypeVar("R")


def new_key() -> str:
    """A random id for a new row."""
    return secrets.token_hex(8)


def hashed(secret: str) -> str:
    """What is stored in place of a random secret that only has to be recognised."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def fields_of(table: Table, row: Row[*tuple[Any, ...]]) -> dict[str, Any]:
    """A whole row of a table, by the names that the code uses. Some columns are stored under another name."""
    return dict(zip(table.columns.keys(), row, strict=True))


class Rows(Generic[R]):
    """Reads and writes a table as records, whose fields are its columns. Its primary key must be one column."""

    def __init__(self, table: Table, record: type[R]) -> None:
        (key,) = table.primary_key
        self._table, self._key, self._record = table, key.key, record
        self._insert = Prepared(table.insert())
        self._get = Prepared(select(table).where(key == bindparam("key")))
        self._update = Prepared(table.update().where(key == bindparam("_key")))

    def insert(self, tx: Tx, record: R) -> R:
        self._insert(tx, vars(record))
        return record

    def get(self, tx: Tx, key: str | int) -> R:
        """The record with this primary key, which must exist."""
        (record,) = self.all(tx, self._get, key=key)
        return record

    def all(self, tx: Tx, statement: Prepared | Executable, **values: Any) -> list[R]:
        """The records that a statement gives. It must give whole rows of the table."""
        if isinstance(statement, Prepared):
            rows = statement(tx, values)
        else:
            rows = [fields_of(self._table, row) for row in tx.execute(statement, values)]
        return [self._make(row) for row in rows]

    def first(self, tx: Tx, statement: Prepared | Executable, **values: Any) -> R | None:
        return next(iter(self.all(tx, statement, **values)), None)

    def update(self, tx: Tx, record: R, /, **changes: Any) -> R:
        """Store the changes, and return the record with them."""
        self._update(tx, {"_key": getattr(record, self._key), **changes})
        return self._make(vars(record) | changes)

    def _make(self, fields: dict[str, Any]) -> R:
        """Build a record without its `__init__`, in which a frozen dataclass is slow enough to show in every run."""
        record = object.__new__(self._record)
        vars(record).update(fields)
        return record


class InsertOnce:
    """An insert that does nothing where the primary key is taken."""

    def __init__(self, table: Table) -> None:
        key = next(iter(table.primary_key))
        self._postgres = Prepared(postgresql.insert(table).on_conflict_do_nothing().returning(key))
        self._sqlite = Prepared(sqlite.insert(table).on_conflict_do_nothing().returning(key))

    def __call__(self, tx: Tx, **values: Any) -> bool:
        """Insert the row, and return whether it is new."""
        insert = self._postgres if tx.on_postgres else self._sqlite
        return bool(insert(tx, values))
