"""Opening a Request for a call that is now waiting."""

from bot.approvals.people import ANYONE, REQUESTER
from bot.approvals.rules import Policy, Terms
from bot.approvals.settling import Withdrawal, settle
from storage import inbox, outbox, requests, runs
from storage.calls import CallRow
from storage.contract import Request
from storage.requests import Origin, RequestRow
from storage.rows import new_key
from storage.runs import RunRow
from storage.transaction import Tx


def ask_approval(tx: Tx, policy: Policy, run: RunRow, call: CallRow, *, warning: str = "") -> None:
    """The gate. It is not the tool's suspension: the tool has not run, and may still ask once."""
    _open(tx, policy, run, call, "gate", Request(kind="approval", prompt=f"Run {call.tool}? {warning}".strip()))


def ask_for_tool(tx: Tx, policy: Policy, run: RunRow, call: CallRow, request: Request) -> None:
    _open(tx, policy, run, call, "tool", request)


def ask_outcome(tx: Tx, policy: Policy, run: RunRow, call: CallRow, cause: str) -> None:
    prompt = f"The outcome of {call.tool} is unknown: {cause}. It may or may not have had its effect. Did it run?"
    _open(tx, policy, run, call, "uncertain", Request(kind="uncertain", prompt=prompt))


def _open(tx: Tx, policy: Policy, run: RunRow, call: CallRow, origin: Origin, request: Request) -> None:
    terms = Terms.model_validate(call.terms)
    if request.kind != "approval" and not (origin == "uncertain" and _was_approved(tx, call)):
        terms = Terms(action="ask", rule=terms.rule, approvers=(REQUESTER,), expires=terms.expires)

    key, now = new_key(), tx.now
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
    requests.add(tx, row)
    outbox.show(tx, run, "card", key)
    if run.requester and ANYONE not in terms.approvers and not terms.named(run, policy.groups):
        settle(tx, policy, run, row, Withdrawal(_why_nobody(terms)))
        return
    if run.requester:
        inbox.address(tx, row, [name for name in terms.names(run) if name != ANYONE], but=terms.barred(run))
    outbox.show(tx, run, "copies", key)
    runs.schedule(tx, run, "deadline", key, row.expires_at)


def _was_approved(tx: Tx, call: CallRow) -> bool:
    """Whoever approved the first attempt, at the gate or at the tool's own asking, must approve a second."""
    return any(row.call_id == call.id and row.body["kind"] == "approval" for row in requests.of_run(tx, call.run_id))


def _why_nobody(terms: Terms) -> str:
    where = f"rule {terms.rule}" if terms.rule else "default_approvers"
    return (
        f"Nobody could approve this: {where} names no one but those who asked for it, and nobody approves their own "
        "request. Name another approver in the config, or list requester."
    )
