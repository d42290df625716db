"""A thread that tells other replicas what this server has, and the operator of long calls and differing policies."""

import threading
import time
from dataclasses import replace

from bot.agent import replicas
from bot.agent.shares import Shares, Use
from bot.approvals import review
from bot.rules.policy import Policy
from bot.runs.engine import Engine
from bot.telemetry.metrics import LONG_CALLS, POLICIES
from storage.db.transaction import Tx
from storage.errors import Unavailable
from storage.log import log
from storage.tables import policies, servers
from storage.tables.servers import ServerRow

LONG_SECONDS = 60
"""A call that has run for this long is reported. It is never stopped."""
_LOOK_SECONDS = 0.25
_COMPARE_SECONDS = 1
_PAUSE_AFTER_A_FAULT = 30


class Watch:
    """Watches from `start` until `stop`. `calls` holds the slots of the job "call"."""

    def __init__(self, engine: Engine, calls: Shares) -> None:
        self._engine, self._calls = engine, calls
        self._announced: ServerRow | None = None
        self._compare_at = 0.0
        self._announcing = threading.Lock()
        self._other_policies: list[str] = []
        self._reported: set[Use] = set()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="sayso-watch", daemon=True)

    def start(self) -> None:
        """Announce this server. Call it before any work is taken, or others could refuse that work's calls."""
        self._announce(patience=30)
        POLICIES.set(1)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def change_policy(self, policy: Policy) -> None:
        """Put another policy in force, on other replicas first. Raises Unavailable, and then nothing has changed."""
        with self._announcing:
            self._store(replace(replicas.describe(self._engine), policy=policy.hash), policy, patience=5)
            self._engine.policy = policy

    def long_calls(self) -> list[Use]:
        return self._calls.held_longer_than(LONG_SECONDS)

    def _run(self) -> None:
        while not self._stopping.wait(_LOOK_SECONDS):
            self._report_long_calls()
            try:
                self._announce(patience=0)
                self._compare_policies()
            except Unavailable:
                continue  # The workers log an outage.
            except Exception:
                log.exception("server.not_announced")
                self._stopping.wait(_PAUSE_AFTER_A_FAULT)

    def _announce(self, patience: float) -> None:
        with self._announcing:
            server = replicas.describe(self._engine)
            if server != self._announced:
                self._store(server, self._engine.policy, patience)

    def _store(self, server: ServerRow, policy: Policy, patience: float) -> None:
        def write(tx: Tx) -> None:
            policies.save(tx, policy.hash, policy.stored())
            servers.announce(tx, server)

        self._announced = None  # A commit that seems to fail may have happened, so the next look stores it again.
        self._engine.database.retry_transaction(write, seconds=patience)
        self._announced = server

    def _compare_policies(self) -> None:
        """Say when replicas begin and cease to disagree, and have the open cards reviewed."""
        if time.monotonic() < self._compare_at:
            return
        self._compare_at = time.monotonic() + _COMPARE_SECONDS
        database = self._engine.database
        with self._announcing, database.transaction(write=False) as tx:
            own = self._engine.policy.hash
            others = servers.other_policies(tx, own)
            if self._announced and not servers.is_announced(tx, self._announced.worker):
                self._announced = None  # Others took this server for gone. They must heed its policy again.
        if others == self._other_policies:
            return
        with database.transaction() as tx:
            tx.enqueue(review.JOB)
        self._other_policies = others
        POLICIES.set(1 + len(others))
        if others:
            log.warning("policy.disagreement", policy=own, others=others, effect="Each call must satisfy all of them.")
        else:
            log.info("policy.agreed", policy=own)

    def _report_long_calls(self) -> None:
        long_calls = set(self.long_calls())
        for use in long_calls - self._reported:
            log.warning("call.long", run=use.run, call=use.key, tool=use.tool, seconds=LONG_SECONDS)
            LONG_CALLS.labels(use.tool).inc()
        self._reported = long_calls
