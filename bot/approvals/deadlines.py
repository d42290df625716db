"""The job "deadline"."""

from datetime import datetime

from bot.agent import progress
from bot.agent.engine import Engine
from bot.approvals.settling import settle
from storage import requests, runs


def check_deadline(engine: Engine, key: str) -> datetime | None:
    """Expire the Request if its time has come. Otherwise, say when that will be."""
    with engine.database.transaction() as tx:
        run = runs.lock_by(tx, "request", key)
        if run is None or run.owner != engine.owner:
            return None
        row = requests.get(tx, key)
        refusal = settle(tx, engine.policy, run, row, None)
        if refusal == "late":
            progress.advance(tx, run)
        return None if refusal else row.expires_at
