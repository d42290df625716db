"""A thread that tells other replicas what this server has, and the operator which calls are taking long."""

import threading
import time

from bot.agent import replicas
from bot.agent.shares import Shares, Use
from bot.runs.engine import Engine
from bot.telemetry.metrics import LONG_CALLS
from storage.errors import Unavailable
from storage.log import log
from storage.tables import servers
from storage.tables.servers import ServerRow

LONG_SECONDS = 60
"""A call that has run for this long is reported. It is never stopped."""
_LOOK_SECONDS = 0.25
_REPEAT_SECONDS = 30
"""How often an unchanged row is stored again. Others remove it if they take this server for gone."""


class Watch:
    """Watches from `start` until `stop`. `calls` holds the slots of the job "call"."""

    def __init__(self, engine: Engine, calls: Shares) -> None:
        self._engine, self._calls = engine, calls
        self._announced: ServerRow | None = None
        self._repeat_at = 0.0
        self._reported: set[Use] = set()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="sayso-watch", daemon=True)

    def start(self) -> None:
        """Announce this server. Call it before any work is taken, or others could refuse that work's calls."""
        self._announce(patience=30)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def long_calls(self) -> list[Use]:
        return self._calls.held_longer_than(LONG_SECONDS)

    def _run(self) -> None:
        while not self._stopping.wait(_LOOK_SECONDS):
            self._report_long_calls()
            try:
                self._announce(patience=0)
            except Unavailable:
                continue  # The workers log an outage.
            except Exception:
                log.exception("server.not_announced")
                self._stopping.wait(_REPEAT_SECONDS)

    def _announce(self, patience: float) -> None:
        server = replicas.describe(self._engine)
        if server != self._announced or time.monotonic() >= self._repeat_at:
            self._engine.database.retry_transaction(lambda tx: servers.announce(tx, server), seconds=patience)
            self._announced, self._repeat_at = server, time.monotonic() + _REPEAT_SECONDS

    def _report_long_calls(self) -> None:
        long_calls = set(self.long_calls())
        for use in long_calls - self._reported:
            log.warning("call.long", run=use.run, call=use.key, tool=use.tool, seconds=LONG_SECONDS)
            LONG_CALLS.labels(use.tool).inc()
        self._reported = long_calls
