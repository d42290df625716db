"""The job "deadline": remind, escalate, expire. Each step is marked with its message, so it happens once."""

from datetime import datetime

from bot.approvals.cards import next_deadline
from bot.approvals.close import expire_if_due
from bot.approvals.escalation import take_step
from bot.rules.requirement import Requirement
from bot.runs.engine import Engine
from storage.db.transaction import Tx
from storage.tables import outbox, requests, runs, votes
from storage.tables.outbox_bodies import ReminderNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def check_deadline(engine: Engine, key: str) -> datetime | None:
    """Do what is due for the Requests on one card, which share their times. Returns when their next step is."""
    with engine.database.transaction() as tx:
        run = runs.lock_by(tx, "request", key)
        if run is None or run.owner != engine.owner:
            return None
        rows = [row for row in requests.open_on_card(tx, key) if not expire_if_due(tx, runs.get(tx, run.id), row)]
        if not rows:
            return None
        requirement, age = Requirement.of(rows[0]), tx.now - rows[0].created_at
        if requirement.awaits_members:
            return rows[0].expires_at
        if requirement.remind and age >= requirement.remind:
            rows = _remind(tx, run, rows)
        for index, step in requirement.steps_to_come.items():
            if age >= step.after:
                rows = take_step(tx, run, rows, index)
        return next_deadline(rows[0], Requirement.of(rows[0]))


def _remind(tx: Tx, run: RunRow, rows: list[RequestRow]) -> list[RequestRow]:
    rows = [requests.update(tx, row, terms=Requirement.of(row).but(remind=None).stored()) for row in rows]
    voted_on_all = set.intersection(*({vote.person for vote in votes.of(tx, row.key)} for row in rows))
    destinations = [each.destination for each in outbox.of_run(tx, run.id) if each.destination not in voted_on_all]
    outbox.beside_card(tx, run, rows[0].key, "aside", rows[0].key, ReminderNotice(), people=destinations)
    for row in rows:
        tx.audit(run.workspace, "request.reminded", run=run.id, request=row.key)
    return rows
