"""The job "deadline": remind, escalate, expire."""

from datetime import datetime

from bot.agent import progress
from bot.agent.engine import Engine
from bot.approvals.asking import address, next_deadline
from bot.approvals.settling import settle
from bot.approvals.terms import Terms
from storage import outbox, requests, runs, votes
from storage.requests import RequestRow
from storage.runs import RunRow
from storage.transaction import Tx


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
    terms = Terms.model_validate(row.terms)
    if not terms.remind or tx.now < row.created_at + terms.remind:
        return row
    voted = {vote.person for vote in votes.of(tx, row.key)}
    lanes = [each.lane for each in outbox.of_run(tx, run.id) if each.lane not in voted]
    outbox.beside_card(tx, run, row.key, "aside", row.key, {"what": "remind"}, people=lanes)
    tx.audit(run.workspace, "request.reminded", run=run.id, request=row.key)
    return requests.update(tx, row, terms=terms.but(remind=None).stored())


def _escalate(tx: Tx, run: RunRow, row: RequestRow) -> RequestRow:
    terms = Terms.model_validate(row.terms)
    if not terms.escalate or terms.escalated or tx.now < row.created_at + terms.escalate.after:
        return row
    row = requests.update(tx, row, terms=terms.but(escalated=True).stored())
    tx.audit(run.workspace, "request.escalated", run=run.id, request=row.key, to=terms.escalate.to)
    address(tx, run, row)
    outbox.beside_card(tx, run, row.key, "aside", row.key, {"what": "escalate"})
    outbox.redraw(tx, run, "copies", row.key)
    return row
