"""The statements that every run goes through.

SQLAlchemy's work around a statement takes several times as long as the statement. So these are compiled by SQLAlchemy
once, with its own type conversions, and then handed straight to the driver.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Delete, Dialect, Insert, Select, TextClause, TextualSelect, Update, exc

from storage.db.transaction import Tx

_Convert = Callable[[Any], Any]
_Statement = Select[*tuple[Any, ...]] | Insert | Update | Delete | TextClause | TextualSelect


class _Parameter(NamedTuple):
    name: str
    default: Any
    """The value that the statement itself gives it."""
    convert: _Convert | None


class _Compiled(NamedTuple):
    sql: str
    parameters: list[_Parameter]
    result_converters: dict[str, _Convert]
    """By column, for those that need one."""


class Prepared:
    """A statement that is compiled once. Call it with a transaction and values, and it returns its rows.

    Its SQL may depend only on the names of the values that it is given, so it cannot hold an `IN` list.
    """

    def __init__(self, statement: _Statement) -> None:
        self._statement = statement
        self._returned = [] if isinstance(statement, TextClause) else list(statement.exported_columns)
        self._columns = [str(column.key) for column in self._returned]
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def __call__(self, tx: Tx, values: Mapping[str, Any]) -> list[dict[str, Any]]:
        dialect = tx.connection.dialect
        shape = (dialect.name, *values)
        if shape not in self._compiled:
            self._compiled[shape] = self._compile(dialect, list(values))
        compiled = self._compiled[shape]

        bound = {}
        for name, default, convert in compiled.parameters:
            value = values.get(name, default)
            bound[name] = convert(value) if convert and value is not None else value

        rows = [dict(zip(self._columns, row, strict=True)) for row in self._execute(tx.connection, compiled, bound)]
        for row in rows:
            for name, read in compiled.result_converters.items():
                if row[name] is not None:
                    row[name] = read(row[name])
        return rows

    def _execute(self, connection: Connection, compiled: _Compiled, bound: dict[str, Any]) -> Any:
        dialect, pooled, sql = connection.dialect, connection.connection, compiled.sql
        try:
            # Each statement keeps its cursor, which has less to work out when it is given the same SQL again.
            if sql not in pooled.info:
                pooled.info[sql] = pooled.cursor()
            cursor = pooled.info[sql]
            cursor.execute(sql, [bound[each.name] for each in compiled.parameters] if dialect.positional else bound)
            return cursor.fetchall() if self._columns else []
        except dialect.loaded_dbapi.Error as error:
            raise _as_sqlalchemy_would(connection, sql, error) from error

    def _compile(self, dialect: Dialect, given: list[str]) -> _Compiled:
        compiled = self._statement.compile(dialect=dialect, column_keys=given)
        parameters = []
        for name in compiled.positiontup or compiled.bind_names.values():
            bind = compiled.binds[name]
            if bind.required and name not in given:
                raise TypeError(f"no value for {[name]}")
            parameters.append(_Parameter(name, bind.value, bind.type.dialect_impl(dialect).bind_processor(dialect)))
        result_converters: dict[str, _Convert] = {}
        for name, column in zip(self._columns, self._returned, strict=True):
            if convert := column.type.dialect_impl(dialect).result_processor(dialect, None):
                result_converters[name] = convert
        return _Compiled(compiled.string, parameters, result_converters)


def _as_sqlalchemy_would(connection: Connection, sql: str, error: Any) -> Any:
    """Wrap a driver's error in SQLAlchemy's, and drop the connection from the pool if it was lost."""
    dialect = connection.dialect
    if lost := dialect.is_disconnect(error, connection.connection.dbapi_connection, None):
        connection.invalidate(error)
    return exc.DBAPIError.instance(sql, None, error, dialect.loaded_dbapi.Error, connection_invalidated=lost)
