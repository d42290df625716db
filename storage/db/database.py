"""Opening the database, and transactions on it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Literal, TypeVar

from sqlalchemy import URL, exc, false, make_url

from storage import migrations, schema
from storage.audit.profiles import Profiles
from storage.audit.write import append_events, log_events
from storage.db.line import Line
from storage.db.outages import is_outage
from storage.db.precedence import Precedence
from storage.db.rows import new_key
from storage.db.sqlite import Sqlite
from storage.db.transaction import Clock, Tx
from storage.errors import SaysoError, Unavailable
from storage.jobs import Queue
from storage.log import log
from storage.migrations import queue_schema

if TYPE_CHECKING:
    from storage.db.postgres import Postgres

T = TypeVar("T")

_RETRY_SECONDS = 0.5
_SHARE_WAIT_SECONDS = {"jobs": 30, "api": 10}
"""How long each waits for a connection of its own share. Slack is not waiting for it, so it outlasts a burst."""
_HEAD_START_SECONDS = 5
"""What is urgent goes before whatever has waited less than this for a connection."""

Share = Literal["jobs", "api"]


def utc_now() -> datetime:
    return datetime.now(UTC)


class Database:
    """An open database, with its schema brought up to date.

    `patience` is how many seconds a transaction waits for a connection or a lock. Whoever only looks sets `upgrade`
    to False, since an older release may be serving from it: then nothing is created or migrated.
    """

    def __init__(
        self, url: str, *, clock: Clock = utc_now, patience: float = 30, create: bool = True, upgrade: bool = True
    ) -> None:
        self.clock = clock
        self.profiles = Profiles()
        self.precedence = Precedence()
        self._seconds_skipped = 0.0
        parsed = _parse(url)
        self.name = "/".join(filter(None, (parsed.host, parsed.database)))
        """What messages call it, since the URL may hold a password."""
        self.backend = _backend(parsed, patience, create and upgrade)
        self.queue: Queue = self.backend.open_queue(self.transaction, self.worker)
        self.on_jobs: Callable[[], None] = lambda: None
        """Called when a job has been enqueued."""
        self.on_finished: Callable[[list[object]], None] | None = None
        """Is given `Tx.finished` after each commit, if traces are sent."""
        self.on_ended: Callable[[list[str]], None] = lambda _: None
        """Called when this process has ended runs of outside agents."""
        self._shares = {
            "jobs": Line(self.backend.connections_for_jobs),
            "api": Line(self.backend.connections_for_api),
        }
        self._share: ContextVar[Share | None] = ContextVar("share", default=None)
        self._is_urgent = ContextVar("is_urgent", default=False)
        self._closed = threading.Event()
        self._registering = threading.Lock()
        self._worker: str | None = None
        self._attempts: set[str] = set()
        self.is_behind = False
        """Whether it was left with an older release's schema."""
        try:
            if upgrade:
                migrations.upgrade(self.transaction, self.backend.lock_schema)
            else:
                self.is_behind = migrations.is_behind(self.transaction)
        except BaseException as error:
            self.close()
            if isinstance(error, Unavailable):
                raise Unavailable(f"{error} Check that it is running, and that DATABASE_URL is right.") from None
            if isinstance(error, exc.DBAPIError) and error.statement is None:  # The driver refused to connect.
                raise SaysoError(f"The database URL cannot be used: {_cause(error)}. Correct or remove that.") from None
            if isinstance(error, exc.OperationalError):
                raise SaysoError(
                    f"The database's tables are not as Sayso left them: {_cause(error)}. Restore a backup."
                ) from None
            raise

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[Tx]:
        """Open a transaction, and commit it with its jobs and audit events when the block ends.

        Raises `Unavailable` in an outage. Never nest two, and never call a model, a tool or Slack inside one.
        """
        try:
            with self._within_share(), self.precedence.seat(), self.backend.begin(write=write) as connection:
                tx = Tx(connection, self.clock, self._is_running)
                yield tx
                if tx.dropped_jobs:
                    self.queue.drop(tx)
                if tx.jobs:
                    self.queue.enqueue(tx)
                for workspace, event in tx.events:
                    self.profiles.add_to(workspace, event)
                if tx.events:
                    append_events(tx)
        except exc.SQLAlchemyError as error:
            if not is_outage(error):
                raise
            raise Unavailable(f"The database is unavailable: {_cause(error)}.") from error
        log_events(tx)
        if tx.jobs:
            self.on_jobs()
        if tx.ended:
            self.on_ended(tx.ended)
        if tx.finished and self.on_finished:
            self.on_finished(tx.finished)
        for callback in tx.after_commit:
            callback()

    def retry_transaction(self, write: Callable[[Tx], T], *, seconds: float | None) -> T:
        """Repeat a transaction through an outage, for what exists only in memory: a tool's result, a model's reply.

        It gives up after `seconds`, or when the database is closed. A commit that seemed to fail may have gone
        through, so `write` must recognise its own work.
        """
        started = time.monotonic()
        warned = False
        while True:
            try:
                with self.transaction() as tx:
                    return write(tx)
            except Unavailable as error:
                if seconds is not None and time.monotonic() - started >= seconds:
                    raise
                closed_meanwhile = self._closed.wait(_RETRY_SECONDS)
                if closed_meanwhile:
                    raise
                if not warned:
                    log.warning("database.waiting", cause=str(error))
                    warned = True

    def keep_to(self, share: Share, *, is_urgent: bool = False) -> None:
        """Keep this thread or task to one share of the connections. Those in no share stay free for listeners.

        Slack waits three seconds for an acknowledgement, so a click must never queue behind every job or API client.
        """
        self._share.set(share)
        self._is_urgent.set(is_urgent)

    @contextmanager
    def _within_share(self) -> Iterator[None]:
        """Wait until the caller's share of the connections has room, if it is kept to one."""
        share = self._share.get()
        if share is None:
            yield
            return
        head_start = _HEAD_START_SECONDS if self._is_urgent.get() else 0
        if not self._shares[share].enter(timeout=_SHARE_WAIT_SECONDS[share], head_start=head_start):
            raise Unavailable("The database is busy.")
        try:
            if share == "jobs":
                self.precedence.give_way()
            yield
        finally:
            self._shares[share].leave()

    def worker(self) -> str:
        """This process's name among those that work on the database. From now on, others can tell that it lives."""
        with self._registering:
            if self._worker is None:
                # `on_jobs` is looked up at each call, since the workers may set it later.
                self._worker = self.backend.register_worker(self.transaction, lambda: self.on_jobs())
            return self._worker

    @contextmanager
    def attempt(self) -> Iterator[str]:
        """Name one execution of a tool or one call to a model. `Tx.is_running` answers for it in any process."""
        name = f"{self.worker()}:{new_key()}"
        self._attempts.add(name)
        try:
            yield name
        finally:
            self._attempts.discard(name)

    def _is_running(self, tx: Tx, attempt: str) -> bool:
        worker = attempt.partition(":")[0]
        if worker == self._worker:
            return attempt in self._attempts
        return self.backend.is_alive(tx, worker)

    def ping(self) -> None:
        """Raise unless a click and its jobs could be saved. It writes no rows, but a read-only database refuses it."""
        with self.transaction() as tx:
            tx.execute(schema.receipts.delete().where(false()))
            self.queue.enqueue(tx)

    def monotonic(self) -> float:
        """The system's monotonic clock, and whatever time a test has skipped."""
        return time.monotonic() + self._seconds_skipped

    def clock_moved(self, by: timedelta) -> None:
        """Tell the queue, and `monotonic`, that a test has put the clock forward instead of waiting."""
        self._seconds_skipped += max(by.total_seconds(), 0)
        self.retry_transaction(lambda tx: self.queue.clock_moved(tx, by), seconds=10)
        self.on_jobs()

    def close(self) -> None:
        self._closed.set()
        self.backend.close()


def _cause(error: exc.SQLAlchemyError) -> str:
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]


def _parse(url: str) -> URL:
    """Read a database URL. Errors do not repeat it, since it may hold a password."""
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        parsed = None
    if not parsed or parsed.get_backend_name() not in ("sqlite", "postgres", "postgresql"):
        raise SaysoError(
            "The database URL is not one that Sayso can use. "
            "Write it like sqlite:///sayso.db or postgresql://user:password@host/name."
        )
    # The rest of such a password would be taken for the host, sent to DNS and shown in the error.
    if parsed.password is not None and "@" in f"{parsed.host}{parsed.database}":
        raise SaysoError("The password in the database URL holds an @. Write it as %40.")
    return parsed


def _backend(url: URL, patience: float, create: bool) -> "Sqlite | Postgres":
    if url.get_backend_name() == "sqlite":
        return Sqlite(url, patience, create=create)
    try:  # Its driver is an optional extra.
        from storage.db.postgres import Postgres
    except ImportError:
        raise SaysoError(queue_schema.NOT_INSTALLED) from None
    return Postgres(url.difference_update_query(["client_encoding"]), patience)  # It is always UTF-8.
