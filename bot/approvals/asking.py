"""Opening a Request for a call that is now waiting."""

from datetime import datetime

from bot.approvals.people import ANYONE, REQUESTER
from bot.approvals.rules import Policy
from bot.approvals.settling import Withdrawal, settle
from bot.approvals.terms import Terms
from storage import inbox, outbox, requests, runs
from storage.calls import CallRow
from storage.contract import Request
from storage.requests import Origin, RequestRow
from storage.rows import new_key
from storage.runs import RunRow
from storage.transaction import Tx


def ask_approval(tx: Tx, policy: Policy, run: RunRow, call: CallRow) -> None:
    """The gate. It is not the tool's suspension: the tool has not run, and may still ask once."""
    prompt = f"Run {call.tool}? {Terms.model_validate(call.terms).warning}".strip()
    _open(tx, policy, run, call, "gate", Request(kind="approval", prompt=prompt))


def ask_for_tool(tx: Tx, policy: Policy, run: RunRow, call: CallRow, request: Request) -> None:
    _open(tx, policy, run, call, "tool", request)


def ask_outcome(tx: Tx, policy: Policy, run: RunRow, call: CallRow, cause: str) -> None:
    prompt = f"The outcome of {call.tool} is unknown: {cause}. It may or may not have had its effect. Did it run?"
    _open(tx, policy, run, call, "uncertain", Request(kind="uncertain", prompt=prompt))


def address(tx: Tx, run: RunRow, row: RequestRow) -> None:
    terms = Terms.model_validate(row.terms)
    inbox.address(tx, row, [name for name in terms.names(run) if name != ANYONE], but=terms.barred(run))


def next_deadline(row: RequestRow) -> datetime:
    terms = Terms.model_validate(row.terms)
    waits = [terms.remind, terms.escalate.after if terms.escalate and not terms.escalated else None]
    return min([row.expires_at, *(row.created_at + wait for wait in waits if wait)])


def _open(tx: Tx, policy: Policy, run: RunRow, call: CallRow, origin: Origin, request: Request) -> None:
    terms, key, now = _terms(tx, run, call, origin, request), new_key(), tx.now
    reused = request.id and any(row.host_id == request.id for row in requests.of_run(tx, run.id))
    row = RequestRow(
        key=key,
        workspace=run.workspace,
        run_id=run.id,
        call_id=call.id,
        origin=origin,
        host_id=key if reused or not request.id else request.id,
        body=request.model_dump(exclude_none=True, exclude={"expires_at"}),
        terms=terms.stored(),
        digest=call.digest,
        created_at=now,
        expires_at=min(now + terms.expires, request.expires_at or now + terms.expires),
    )
    requests.add(tx, row, call.preview["text"] if call.preview and origin == "gate" else None)
    if run.owner == "library":
        return
    outbox.show(tx, run, "card", key)
    if not terms.can_be_met(run, policy.groups):
        settle(tx, policy, run, row, Withdrawal(terms.why_nobody))
        return
    address(tx, run, row)
    if terms.channel:
        outbox.add(tx, run.workspace, terms.channel, "card", run_id=run.id, subject=key, copy=True, body=outbox.ROUTED)
        outbox.add(tx, run.workspace, terms.channel, "copies", run_id=run.id, subject=key, copy=True)
    else:
        outbox.show(tx, run, "copies", key)
    runs.schedule(tx, run, "deadline", key, next_deadline(row))


def _terms(tx: Tx, run: RunRow, call: CallRow, origin: Origin, request: Request) -> Terms:
    terms = Terms.model_validate(call.terms)
    if request.kind != "approval" and not (origin == "uncertain" and _was_approved(tx, call)):
        return Terms(action="ask", rule=terms.rule, approvers=(REQUESTER,), expires=terms.expires, remind=terms.remind)
    if origin != "gate" or call.epoch:
        terms = terms.but(editable=(), grant=None)  # The tool has run with these arguments already.
    if terms.grant and not set(terms.grant.same) <= set(call.args or ()):
        terms = terms.but(grant=None)  # An argument that is not there could not be held the same.
    return terms.but(channel=None) if terms.channel == run.channel else terms


def _was_approved(tx: Tx, call: CallRow) -> bool:
    """Whoever approved the first attempt, at the gate, by a grant or at the tool's own asking, approves a second."""
    asked = (row for row in requests.of_run(tx, call.run_id) if row.call_id == call.id)
    return call.approved is not None or any(row.body["kind"] == "approval" for row in asked)
