"""The policies that are in force: this process's own, and those of the other live replicas."""

import random
from datetime import datetime, timedelta

from bot.rules.policy import Policy
from bot.runs.engine import Engine
from storage.db.transaction import Tx
from storage.errors import Unavailable
from storage.tables import policies, servers

_read_before: dict[str, Policy] = {}
"""Other replicas' policies, by hash."""


def live_policies(tx: Tx, engine: Engine) -> dict[str, Policy]:
    """Each by its hash, with this process's first."""
    own = engine.policy
    others = servers.other_policies(tx, own.hash) if engine.owner == "server" and tx.on_postgres else []
    return {own.hash: own} | {hash: _read(tx, hash) for hash in others}


def soon(tx: Tx) -> datetime:
    """When to come back to a job that is left to another replica.

    Replicas poll in step. After a fixed delay, this one could be the first to take the job every time.
    """
    return tx.now + timedelta(seconds=random.uniform(0.1, 0.6))


def _read(tx: Tx, hash: str) -> Policy:
    if hash not in _read_before:
        try:
            _read_before[hash] = Policy.read(policies.get(tx, hash))
        except ValueError:
            # Nothing is refused for this. The work waits, and a newer replica takes it over.
            raise Unavailable(f"Another replica holds the policy {hash}, which only a newer Sayso can read.") from None
    return _read_before[hash]
