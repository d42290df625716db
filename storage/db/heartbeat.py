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
_CUT_OFF_SECONDS = GONE_SECONDS / 2
"""After this long without a beat of its own, a process takes itself to have been cut off."""

GONE = f"greatest(worker.last_heartbeat, pg_postmaster_start_time()) < now() - interval '{GONE_SECONDS} seconds'"
"""An SQL condition: this worker is gone. While the database was down nobody could beat, so that time does not count."""

# Procrastinate's own update would do nothing for a worker that slept for so long that its row was tidied away.
_BEAT = """
    INSERT INTO procrastinate_workers (id) OVERRIDING SYSTEM VALUE VALUES (%s)
    ON CONFLICT (id) DO UPDATE SET last_heartbeat = now()
"""


class Heartbeat:
    """Beats for one worker, from `start` until `stop`."""

    def __init__(self, connect: Callable[[], psycopg.Connection[Any]]) -> None:
        self._connect = connect
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._last_beat = 0.0
        self._judge_from = 0.0

    def start(self, worker: int, on_jobs: Callable[[], None]) -> None:
        self._last_beat = time.monotonic()
        # Closing one end wakes the thread, which waits on the other.
        self._stop_reader, self._stop_writer = socket.socketpair()
        self._thread = threading.Thread(target=self._run, args=[worker, on_jobs], name="sayso-heartbeat", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._stop_writer.close()
            self._thread.join()
            self._stop_reader.close()

    def can_judge(self) -> bool:
        """Whether this process may take a silent worker for gone.

        Not while its own beats fail, nor just after: whatever cut it off may have cut the others off too.
        """
        if self._thread is None:
            return True
        now = time.monotonic()
        is_beating = now - self._last_beat < _CUT_OFF_SECONDS
        others_had_time_to_return = now >= self._judge_from
        return is_beating and others_had_time_to_return

    def _run(self, worker: int, on_jobs: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            with suppress(psycopg.Error), self._connect() as connection:
                self._beat(connection, worker, on_jobs)
            self._stopping.wait(BEAT_SECONDS / 2)

    def _beat(self, connection: psycopg.Connection[Any], worker: int, on_jobs: Callable[[], None]) -> None:
        """Beat and listen on one connection, until it fails or the heartbeat is stopped."""
        connection.execute("LISTEN procrastinate_any_queue_v1")
        on_jobs()  # For those that were enqueued while nobody listened.
        due = 0.0
        with selectors.DefaultSelector() as selector:
            selector.register(connection.fileno(), selectors.EVENT_READ)
            selector.register(self._stop_reader, selectors.EVENT_READ)
            while not self._stopping.is_set():
                if time.monotonic() >= due:
                    connection.execute(_BEAT, [worker])
                    now = time.monotonic()
                    if now - self._last_beat >= _CUT_OFF_SECONDS:
                        self._judge_from = now + _CUT_OFF_SECONDS
                    self._last_beat, due = now, now + BEAT_SECONDS
                if list(connection.notifies(timeout=0)):
                    on_jobs()
                selector.select(due - time.monotonic())
