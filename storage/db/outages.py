"""Telling an outage, which passes, from a fault in a statement or the schema, which does not.

Both drivers raise `OperationalError` for some of each, so only the error's code can tell.
"""

import sqlite3

from sqlalchemy import exc

_SQLITE_CODES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}
_POSTGRES_STATES = (
    "08",  # The connection failed.
    "40",  # A deadlock, or another conflict between transactions.
    "53",  # Out of disk, memory or connections.
    "55P03",  # A lock was not granted in time.
    "57",  # Shutting down, or cancelled by an operator.
    "58",  # An I/O error.
)


def is_outage(error: exc.SQLAlchemyError) -> bool:
    """Whether the same work may succeed later, without anyone changing Sayso or its tables."""
    if not isinstance(error, exc.DBAPIError):
        return isinstance(error, exc.TimeoutError)  # No connection came free.
    if isinstance(error.orig, sqlite3.Error):
        primary_code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
        return primary_code in _SQLITE_CODES
    could_not_connect = isinstance(error, exc.OperationalError) and error.statement is None
    state = getattr(error.orig, "sqlstate", None) or ""
    return could_not_connect or error.connection_invalidated or state.startswith(_POSTGRES_STATES)
