"""The job "deadline": remind, escalate, expire. Each step is marked with its message, so it happens once."""

from datetime import datetime

from bot.approvals.close import expire_if_due
from bot.approvals.open import add_to_inboxes, next_deadline
from bot.rules.requirement import Requirement
from bot.runs.engine import Engine
from storage.db.transaction import Tx
from storage.tables import outbox, requests, runs, votes
from storage.tables.outbox_bodies import EscalationNotice, ReminderNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def check_deadline(engine: Engine, key: str) -> datetime | None:
    """Do what is due for a Request. Returns when its next step is, while it is open."""
    with engine.database.transaction() as tx:
        run = runs.lock_by(tx, "request", key)
        if run is None or run.owner != engine.owner:
            return None
        row = requests.get(tx, key)
        if row.state != "open" or expire_if_due(tx, run, row):
            return None
        requirement, age = Requirement.of(row), tx.now - row.created_at
        if requirement.remind and age >= requirement.remind:
            requirement = _remind(tx, run, row, requirement)
        if requirement.escalate and not requirement.escalated and age >= requirement.escalate.after:
            tx.audit(run.workspace, "request.escalated", run=run.id, request=row.key, to=requirement.escalate.to)
            requirement = _escalate(tx, run, row, requirement)
        return next_deadline(row, requirement)


def _remind(tx: Tx, run: RunRow, row: RequestRow, requirement: Requirement) -> Requirement:
    requirement = requirement.but(remind=None)
    requests.update(tx, row, terms=requirement.stored())
    voted = {vote.person for vote in votes.of(tx, row.key)}
    destinations = [each.destination for each in outbox.of_run(tx, run.id) if each.destination not in voted]
    outbox.beside_card(tx, run, row.key, "aside", row.key, ReminderNotice(), people=destinations)
    tx.audit(run.workspace, "request.reminded", run=run.id, request=row.key)
    return requirement


def _escalate(tx: Tx, run: RunRow, row: RequestRow, requirement: Requirement) -> Requirement:
    requirement = requirement.but(escalated=True)
    requests.update(tx, row, terms=requirement.stored())
    add_to_inboxes(tx, run, row, requirement)
    outbox.beside_card(tx, run, row.key, "aside", row.key, EscalationNotice())
    outbox.redraw(tx, run, "copies", row.key)
    return requirement
