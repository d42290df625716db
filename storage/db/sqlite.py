"""SQLite: one connection, shared by the process's threads in turn."""

import glob
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, StaticPool, create_engine, exc

from storage.db.rows import new_key
from storage.db.transaction import OpenTransaction, Tx
from storage.errors import SaysoError, Unavailable
from storage.jobs.embedded import EmbeddedQueue


class Sqlite:
    """The backend for an SQLite file, or for a database in memory."""

    connections_for_jobs = 1
    """SQLite has one writer at a time. Jobs queue among themselves first, so a click finds at most one ahead of it."""
    connections_for_api = 1

    def __init__(self, url: URL, patience: float, *, create: bool = True) -> None:
        self._path = None if url.database in (None, "", ":memory:") else Path(url.database or "").resolve()
        exists = self._path is not None and self._path.is_file()
        if not exists and not create:
            raise SaysoError(
                f"There is no database at {self._path or ':memory:'}. "
                "`sayso serve` and `sayso run` create it. If one has, run this beside sayso.yml, "
                "or set --config or DATABASE_URL."
            )
        self._moved_note = Path(f"{self._path}-moved")
        self._patience = patience
        self._in_use = threading.Lock()
        self._locks: list[FileLock] = []
        self._driver = _open(self._path, patience)
        self._engine = create_engine(
            "sqlite://", creator=lambda: self._driver, poolclass=StaticPool, hide_parameters=True
        )
        self._connection = self._engine.connect()

    def open_queue(self, transaction: OpenTransaction, worker: Callable[[], str]) -> EmbeddedQueue:
        return EmbeddedQueue(transaction)

    @contextmanager
    def begin(self, *, write: bool) -> Iterator[Connection]:
        # Threads wait here rather than in SQLite's busy handler, which polls with long sleeps.
        if not self._in_use.acquire(timeout=self._patience):
            raise Unavailable("The database is busy.")
        try:
            if self._connection.closed:
                raise Unavailable("The database has been closed.")
            with self._connection.begin():
                # IMMEDIATE takes the write lock at once. It stands in for FOR UPDATE, which SQLite ignores.
                try:
                    self._driver.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                except sqlite3.OperationalError as error:
                    raise exc.OperationalError("BEGIN", None, error) from error
                yield self._connection
        finally:
            self._in_use.release()

    def lock_schema(self, tx: Tx) -> None:
        """Nothing to do: a writing transaction already has the whole file to itself."""

    def claim_server(self, *, if_taken: str | None = None) -> None:
        """Become the file's one server, or raise. `if_taken` replaces the error's text when there is another."""
        if not self._take_lock_file("serve"):
            raise SaysoError(
                if_taken
                or f"Another `sayso serve` is using {self._path}. An SQLite file serves one process: stop the other "
                "one, or set DATABASE_URL to a PostgreSQL database to run several."
            )
        if self._path and self._moved_note.exists():
            raise SaysoError(
                f"{self._path} has been copied to PostgreSQL, and using both could run an approved call twice. Set "
                f"DATABASE_URL to the copy. Only if the copy was never served, delete {self._moved_note} to go back."
            )

    def retire(self, successor: str) -> None:
        """Bar servers from this file from now on. The note is a file of its own, so that a person can undo it."""
        try:
            self._moved_note.write_text(f"`sayso db copy` moved this installation to {successor}.\n", "utf-8")
        except OSError as error:
            raise SaysoError(f"Cannot write {self._moved_note}: {error.strerror}. Nothing was changed.") from None

    def register_worker(self, transaction: OpenTransaction, on_jobs: Callable[[], None]) -> str:
        """Name a new worker. It holds a lock file, which the system releases the moment its process dies."""
        if self._path:
            for file in self._path.parent.glob(f"{glob.escape(self._path.name)}-worker-*.lock"):
                _remove_if_released(file)
        while True:  # Another process that is tidying up may hold a new file for an instant.
            worker = f"w{new_key()}"
            if self._take_lock_file(f"worker-{worker}"):
                return worker

    def is_alive(self, tx: Tx, worker: str) -> bool:
        return not _remove_if_released(Path(f"{self._path}-worker-{worker}.lock"))

    def close(self) -> None:
        with self._in_use:
            self._connection.close()
            self._engine.dispose()
        while self._locks:
            lock = self._locks.pop()
            lock.release()
            if "-worker-" in Path(lock.lock_file).name:
                Path(lock.lock_file).unlink(missing_ok=True)

    def _take_lock_file(self, name: str) -> bool:
        """Hold a lock file until `close`. False if another process holds it."""
        if self._path:
            lock = FileLock(f"{self._path}-{name}.lock", thread_local=False)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return False
            self._locks.append(lock)
        return True


def _remove_if_released(file: Path) -> bool:
    """Remove the lock file of a worker that has died. False if the worker still holds it."""
    try:
        with FileLock(file, blocking=False), suppress(OSError):  # Windows removes the file itself, on release.
            file.unlink()
    except Timeout:
        return False
    return True


def _open(path: Path | None, patience: float) -> sqlite3.Connection:
    give_up = time.monotonic() + patience
    while True:
        try:
            driver = sqlite3.connect(
                path or ":memory:", timeout=patience, isolation_level=None, check_same_thread=False
            )
            driver.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
        except sqlite3.Error as error:
            # The switch to WAL ignores the busy timeout, so processes that create the file together collide here.
            if error.sqlite_errorname.startswith("SQLITE_BUSY") and time.monotonic() < give_up:
                time.sleep(0.01)
                continue
            raise SaysoError(
                f"Cannot open {path}: {error}. Check that its folder exists and is writable, and that it is an "
                "SQLite file."
            ) from None
        return driver
