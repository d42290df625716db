"""The job "deadline": remind, escalate, expire."""

from datetime import datetime

from bot.approvals.open import address, next_deadline
from bot.approvals.settle import settle
from bot.rules.requirement import Requirement
from bot.runs import progress
from bot.runs.engine import Engine
from storage.db.transaction import Tx
from storage.tables import outbox, requests, runs, votes
from storage.tables.outbox_bodies import EscalationNotice, ReminderNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def check_deadline(engine: Engine, key: str) -> datetime | None:
    """Each step is marked in the transaction that causes its message, so it happens once. Says when the next is."""
    with engine.database.transaction() as tx:
        run = runs.lock_by(tx, "request", key)
        if run is None or run.owner != engine.owner:
            return None
        row = requests.get(tx, key)
        refusal = settle(tx, engine.policy, run, row, None)
        if refusal == "late":
            progress.advance(tx, run)
        return None if refusal else next_deadline(_escalate(tx, run, _remind(tx, run, row)))


def _remind(tx: Tx, run: RunRow, row: RequestRow) -> RequestRow:
    requirement = Requirement.of(row)
    if not requirement.remind or tx.now < row.created_at + requirement.remind:
        return row
    voted = {vote.person for vote in votes.of(tx, row.key)}
    destinations = [each.destination for each in outbox.of_run(tx, run.id) if each.destination not in voted]
    outbox.beside_card(tx, run, row.key, "aside", row.key, ReminderNotice(), people=destinations)
    tx.audit(run.workspace, "request.reminded", run=run.id, request=row.key)
    return requests.update(tx, row, terms=requirement.but(remind=None).stored())


def _escalate(tx: Tx, run: RunRow, row: RequestRow) -> RequestRow:
    requirement = Requirement.of(row)
    if not requirement.escalate or requirement.escalated or tx.now < row.created_at + requirement.escalate.after:
        return row
    row = requests.update(tx, row, terms=requirement.but(escalated=True).stored())
    tx.audit(run.workspace, "request.escalated", run=run.id, request=row.key, to=requirement.escalate.to)
    address(tx, run, row)
    outbox.beside_card(tx, run, row.key, "aside", row.key, EscalationNotice())
    outbox.redraw(tx, run, "copies", row.key)
    return row
