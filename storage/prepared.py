"""The statements that every run goes through.

On SQLite, SQLAlchemy's work around a statement takes several times as long as the statement. So these are compiled by
SQLAlchemy once, with its own type conversions, and then handed straight to the driver.
"""

import sqlite3
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

from sqlalchemy import Delete, Dialect, Insert, Select, Update, exc

from storage.transaction import Tx

_Convert = Callable[[Any], Any] | None


class _Compiled(NamedTuple):
    sql: str
    parameters: list[tuple[str, Any, _Convert]]
    """Each with its name, the value that the statement itself gives it, and its conversion."""
    results: list[tuple[str, Callable[[Any], Any]]]


class Prepared:
    """For a statement without `IN` lists, whose SQL depends only on the names of the values that it is given."""

    def __init__(self, statement: Select[*tuple[Any, ...]] | Insert | Update | Delete) -> None:
        self._statement = statement
        self._columns = [str(column.key) for column in statement.exported_columns]
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def __call__(self, tx: Tx, values: Mapping[str, Any]) -> list[dict[str, Any]]:
        if tx.on_postgres:
            result = tx.execute(self._statement, values)
            return [dict(zip(self._columns, row, strict=True)) for row in result] if self._columns else []

        names = tuple(values)
        if names not in self._compiled:
            self._compiled[names] = self._compile(tx.connection.dialect, names)
        sql, parameters, results = self._compiled[names]
        bound = [
            value if (value := values.get(name, fixed)) is None or convert is None else convert(value)
            for name, fixed, convert in parameters
        ]
        try:
            found = cast(sqlite3.Connection, tx.connection.connection.dbapi_connection).execute(sql, bound).fetchall()
        except sqlite3.Error as error:
            raise exc.DBAPIError.instance(sql, None, error, sqlite3.Error) from error
        rows = [dict(zip(self._columns, row, strict=True)) for row in found]
        for row in rows:
            for name, read in results:
                if row[name] is not None:
                    row[name] = read(row[name])
        return rows

    def _compile(self, dialect: Dialect, names: tuple[str, ...]) -> _Compiled:
        compiled = self._statement.compile(dialect=dialect, column_keys=list(names))
        binds = [(name, compiled.binds[name]) for name in compiled.positiontup or ()]
        if missing := [name for name, bind in binds if bind.required and name not in names]:
            raise TypeError(f"no value for {missing}")
        readers = [
            each.type.dialect_impl(dialect).result_processor(dialect, None) for each in self._statement.exported_columns
        ]
        return _Compiled(
            compiled.string,
            [(name, bind.value, bind.type.dialect_impl(dialect).bind_processor(dialect)) for name, bind in binds],
            [(name, read) for name, read in zip(self._columns, readers, strict=True) if read],
        )
