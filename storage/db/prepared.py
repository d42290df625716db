"""The statements that every run goes through.

SQLAlchemy's work around a statement takes several times as long as the statement. So these are compiled by SQLAlchemy
once, with its own type conversions, and then handed straight to the driver.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import Connection, Delete, Dialect, Insert, Select, TextClause, TextualSelect, Update, exc

if TYPE_CHECKING:
    from storage.db.transaction import Tx

_Convert = Callable[[Any], Any] | None
_Statement = Select[*tuple[Any, ...]] | Insert | Update | Delete | TextClause | TextualSelect


class _Compiled(NamedTuple):
    sql: str
    names: list[str]
    parameters: list[tuple[str, Any, _Convert]]
    """Each with its name, the value that the statement itself gives it, and its conversion."""
    results: list[tuple[str, Callable[[Any], Any]]]


class Prepared:
    """For a statement without `IN` lists, whose SQL depends only on the names of the values that it is given."""

    def __init__(self, statement: _Statement) -> None:
        self._statement = statement
        self._returned = [] if isinstance(statement, TextClause) else list(statement.exported_columns)
        self._columns = [str(column.key) for column in self._returned]
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def __call__(self, tx: "Tx", values: Mapping[str, Any]) -> list[dict[str, Any]]:
        dialect, pooled = tx.connection.dialect, tx.connection.connection
        shape = (dialect.name, *values)
        if shape not in self._compiled:
            self._compiled[shape] = self._compile(dialect, list(values))
        sql, names, parameters, results = self._compiled[shape]
        bound = [
            value if (value := values.get(name, fixed)) is None or convert is None else convert(value)
            for name, fixed, convert in parameters
        ]
        try:
            # A cursor that is given the same statement again has less to work out.
            cursor = pooled.info.get(sql) or pooled.info.setdefault(sql, pooled.cursor())
            cursor.execute(sql, bound if dialect.positional else dict(zip(names, bound, strict=True)))
            found = cursor.fetchall() if self._columns else ()
        except dialect.loaded_dbapi.Error as error:
            raise _as_sqlalchemy_would(tx.connection, sql, error) from error
        rows = [dict(zip(self._columns, row, strict=True)) for row in found]
        for row in rows:
            for name, read in results:
                if row[name] is not None:
                    row[name] = read(row[name])
        return rows

    def _compile(self, dialect: Dialect, given: list[str]) -> _Compiled:
        compiled = self._statement.compile(dialect=dialect, column_keys=given)
        names = list(compiled.positiontup or compiled.bind_names.values())
        binds = [(name, compiled.binds[name]) for name in names]
        if missing := [name for name, bind in binds if bind.required and name not in given]:
            raise TypeError(f"no value for {missing}")
        readers = [each.type.dialect_impl(dialect).result_processor(dialect, None) for each in self._returned]
        return _Compiled(
            compiled.string,
            names,
            [(name, bind.value, bind.type.dialect_impl(dialect).bind_processor(dialect)) for name, bind in binds],
            [(name, read) for name, read in zip(self._columns, readers, strict=True) if read],
        )


def _as_sqlalchemy_would(connection: Connection, sql: str, error: Any) -> Any:
    dialect = connection.dialect
    if lost := dialect.is_disconnect(error, connection.connection.dbapi_connection, None):
        connection.invalidate(error)
    return exc.DBAPIError.instance(sql, None, error, dialect.loaded_dbapi.Error, connection_invalidated=lost)
