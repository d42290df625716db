"""Refusing a connection pooler that passes one PostgreSQL session from client to client.

Sayso relies on `LISTEN`, prepared statements and session settings. Behind such a pooler it would start, and then fail
at random.
"""

from collections.abc import Callable
from typing import Any

import psycopg

from storage.errors import SaysoError

_ROUNDS = 5
"""Other clients' traffic can hide the sharing from any one look."""


def require_own_session(connection: psycopg.Connection[Any], connect: Callable[[], psycopg.Connection[Any]]) -> None:
    """Raise unless a new connection keeps one session to itself. `connect` opens a second, to compare it with."""
    own = _session(connection)
    is_direct = own == connection.info.backend_pid  # A pooler greets its clients with an id of its own making.
    if is_direct:
        return
    with connect() as other:
        if any(_is_shared(own, connection, other) for _ in range(_ROUNDS)):
            raise SaysoError(
                "DATABASE_URL leads to a pooler, such as PgBouncer, in transaction or statement mode. Sayso needs "
                "sessions of its own. Connect to PostgreSQL directly, or set `pool_mode = session`."
            )


def _is_shared(own: int, connection: psycopg.Connection[Any], other: psycopg.Connection[Any]) -> bool:
    """Whether a connection has lost the session `own`, or the other connection is given it too."""
    return _session(connection) != own or _session(other) == own


def _session(connection: psycopg.Connection[Any]) -> int:
    [(process_id,)] = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()
    return int(process_id)
