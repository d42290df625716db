"""A PostgreSQL worker's sign of life, on a thread and a connection of its own, so that no amount of work delays it.

The same connection listens for the jobs that other replicas enqueue.
"""

import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psycopg

BEAT_SECONDS = 1
GONE_SECONDS = 8

GONE = f"greatest(worker.last_heartbeat, pg_postmaster_start_time()) < now() - interval '{GONE_SECONDS} seconds'"
"""SQL. While the database was down nobody could beat, so that time is not held against anyone."""

# Procrastinate's own update would do nothing for a worker that slept for so long that its row was tidied away.
_BEAT = """
    INSERT INTO procrastinate_workers (id) OVERRIDING SYSTEM VALUE VALUES (%s)
    ON CONFLICT (id) DO UPDATE SET last_heartbeat = now()
"""


class Heartbeat:
    def __init__(self, connect: Callable[[], psycopg.Connection[Any]]) -> None:
        self._connect = connect
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._last_beat = self._judge_from = 0.0

    def start(self, worker: int, on_jobs: Callable[[], None]) -> None:
        self._last_beat = time.monotonic()
        self._bell, self._ringer = socket.socketpair()
        self._thread = threading.Thread(target=self._run, args=[worker, on_jobs], name="sayso-heartbeat", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._ringer.close()
            self._thread.join()
            self._bell.close()

    def can_judge(self) -> bool:
        """False while, and just after, our own beats fail: whatever cut us off may have cut the others off too."""
        now = time.monotonic()
        return self._thread is None or (now >= self._judge_from and now - self._last_beat < GONE_SECONDS / 2)

    def _run(self, worker: int, on_jobs: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            with suppress(psycopg.Error), self._connect() as connection:
                self._beat(connection, worker, on_jobs)
            self._stopping.wait(BEAT_SECONDS / 2)

    def _beat(self, connection: psycopg.Connection[Any], worker: int, on_jobs: Callable[[], None]) -> None:
        connection.execute("LISTEN procrastinate_any_queue_v1")
        on_jobs()  # For those that were enqueued while nobody listened.
        due = 0.0
        with selectors.DefaultSelector() as selector:
            selector.register(connection.fileno(), selectors.EVENT_READ)
            selector.register(self._bell, selectors.EVENT_READ)
            while not self._stopping.is_set():
                if time.monotonic() >= due:
                    connection.execute(_BEAT, [worker])
                    now = time.monotonic()
                    if now - self._last_beat >= GONE_SECONDS / 2:
                        self._judge_from = now + GONE_SECONDS / 2
                    self._last_beat, due = now, now + BEAT_SECONDS
                if list(connection.notifies(timeout=0)):
                    on_jobs()
                selector.select(due - time.monotonic())
