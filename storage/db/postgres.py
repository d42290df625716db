"""PostgreSQL: a pool of connections, shared with any number of other replicas."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from sqlalchemy import URL, Connection, create_engine, event, exc, text

from storage.db.heartbeat import GONE, Heartbeat
from storage.db.pooler import require_own_session
from storage.db.transaction import OpenTransaction, Tx
from storage.errors import SaysoError, Unavailable
from storage.jobs.procrastinate import ProcrastinateQueue

CONNECTIONS = 12

# The URL may override these. They turn a database that has silently vanished into an error within seconds.
_DEFAULTS = {"application_name": "sayso", "connect_timeout": "2", "tcp_user_timeout": "5000", "keepalives_idle": "5"}
_IS_ALIVE = text(f"SELECT NOT ({GONE} AND :can_judge) FROM procrastinate_workers worker WHERE id = :worker")


class Postgres:
    """The backend for PostgreSQL."""

    connections_for_jobs = 4
    connections_for_api = 3
    """Both are of `CONNECTIONS`. One more fetches jobs, and the rest are left for Slack's listeners."""

    def __init__(self, url: URL, patience: float) -> None:
        self._patience = patience
        self._closed = False
        self._pooler_checked = False
        self._worker: int | None = None
        url = url.set(drivername="postgresql+psycopg")
        self._engine = create_engine(
            url,
            creator=self._connect,
            pool_size=CONNECTIONS,
            max_overflow=0,
            pool_timeout=patience,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(self._engine, "checkout", _begin)
        # Several rows go in one statement. psycopg would send them down a pipeline, where PostgreSQL never sees the
        # session as idle, so a replica that froze there would keep its locks and stop all the others.
        self._engine.dialect.use_insertmanyvalues_wo_returning = True
        self._settings = {**_DEFAULTS, **self._engine.dialect.create_connect_args(url)[1]}
        self._heartbeat = Heartbeat(self._connect)

    def open_queue(self, transaction: OpenTransaction, worker: Callable[[], str]) -> ProcrastinateQueue:
        return ProcrastinateQueue(transaction, worker, self._heartbeat)

    @contextmanager
    def begin(self, *, write: bool) -> Iterator[Connection]:
        if self._closed:
            raise Unavailable("The database has been closed.")
        try:
            with self._checkout() as connection, connection.begin():
                yield connection
        except exc.DBAPIError as error:
            if isinstance(error.orig, psycopg.errors.ReadOnlySqlTransaction):
                self._engine.dispose()  # After a failover, only new connections reach the new primary.
            elif isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
                raise SaysoError(
                    f"PostgreSQL says: {error.orig.diag.message_primary}. Make Sayso's user the owner of its database."
                ) from None
            elif not error.connection_invalidated:
                raise
            raise Unavailable(f"The database is unavailable: {type(error.orig).__name__}.") from error

    def lock_schema(self, tx: Tx) -> None:
        """Lock the schema until the commit. Replicas that start together wait here, and then find the work done."""
        tx.execute(text("SET LOCAL lock_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '60s'"))
        tx.execute(text("SELECT pg_advisory_xact_lock(hashtext('sayso schema'))"))

    def claim_server(self) -> None:
        """Nothing to do: any number of servers may share the database."""

    def register_worker(self, transaction: OpenTransaction, on_jobs: Callable[[], None]) -> str:
        """Name a new worker and start its heartbeat. `on_jobs` is called when any replica enqueues a job."""
        with transaction() as tx:
            tx.execute(text("SELECT procrastinate_prune_stalled_workers_v1(86400)"))
            worker: int = tx.execute(text("SELECT * FROM procrastinate_register_worker_v1()")).scalar_one()
        self._worker = worker
        self._heartbeat.start(worker, on_jobs)
        return str(worker)

    def is_alive(self, tx: Tx, worker: str) -> bool:
        if not worker.isdecimal():
            return False  # From before the installation was copied out of SQLite.
        return bool(tx.execute(_IS_ALIVE, {"worker": int(worker), "can_judge": self._heartbeat.can_judge()}).scalar())

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._heartbeat.stop()
        if self._worker is not None:
            # Whatever this worker leaves unfinished is then taken over at once.
            with suppress(exc.SQLAlchemyError), self._engine.begin() as connection:
                connection.execute(text("SELECT procrastinate_unregister_worker_v1(:worker)"), {"worker": self._worker})
        self._engine.dispose()

    def _checkout(self) -> Connection:
        try:
            return self._engine.connect()
        except exc.InvalidRequestError as error:  # The pool gives up when `_begin` fails on a new connection too.
            raise Unavailable("The database is unavailable: it keeps hanging up.") from error

    def _open(self) -> psycopg.Connection[Any]:
        return psycopg.connect(**self._settings, client_encoding="utf8", autocommit=True)

    def _connect(self) -> psycopg.Connection[Any]:
        connection = self._open()
        if not self._pooler_checked:  # Before the settings, which a shared session would pass on to other programs.
            try:
                require_own_session(connection, self._open)
            except BaseException:
                connection.close()
                raise
            self._pooler_checked = True
        # A frozen replica must not keep its locks, or it would freeze the others. And a commit must be on disk.
        connection.execute(
            "SELECT set_config('lock_timeout', %s, false), set_config('jit', 'off', false),"
            " set_config('idle_in_transaction_session_timeout', '5s', false),"
            " set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)",
            [str(round(self._patience * 1000))],
        )
        return connection


def _begin(connection: psycopg.Connection[Any], *_: object) -> None:
    """Begin a transaction as a connection leaves the pool. That also tests it, without a round trip of its own."""
    try:
        # The run's lock is what keeps rows consistent, and each statement must see what its last holder wrote.
        connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED", prepare=False)
    except psycopg.OperationalError as error:
        raise exc.InvalidatePoolError from error
