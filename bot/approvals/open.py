"""Opening a Request for a call that is now waiting."""

from datetime import datetime

from bot.approvals.settle import Withdrawal, settle
from bot.contract import Request
from bot.rules.people import ANYONE, REQUESTER
from bot.rules.requirement import Requirement
from bot.rules.rules import Policy
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.tables import inbox, outbox, requests, runs
from storage.tables.calls import CallRow
from storage.tables.outbox_bodies import RoutedCard
from storage.tables.requests import Origin, RequestRow
from storage.tables.runs import RunRow


def ask_approval(tx: Tx, policy: Policy, run: RunRow, call: CallRow) -> None:
    """The gate. It is not the tool's suspension: the tool has not run, and may still ask once."""
    prompt = f"Run {call.tool}? {Requirement.of(call).warning}".strip()
    _open(tx, policy, run, call, "gate", Request(kind="approval", prompt=prompt))


def ask_for_tool(tx: Tx, policy: Policy, run: RunRow, call: CallRow, request: Request) -> None:
    _open(tx, policy, run, call, "tool", request)


def ask_outcome(tx: Tx, policy: Policy, run: RunRow, call: CallRow, cause: str) -> None:
    prompt = f"The outcome of {call.tool} is unknown: {cause}. It may or may not have had its effect. Did it run?"
    _open(tx, policy, run, call, "uncertain", Request(kind="uncertain", prompt=prompt))


def address(tx: Tx, run: RunRow, row: RequestRow) -> None:
    requirement = Requirement.of(row)
    inbox.address(tx, row, [name for name in requirement.names(run) if name != ANYONE], but=requirement.barred(run))


def next_deadline(row: RequestRow) -> datetime:
    requirement = Requirement.of(row)
    waits = [
        requirement.remind,
        requirement.escalate.after if requirement.escalate and not requirement.escalated else None,
    ]
    return min([row.expires_at, *(row.created_at + wait for wait in waits if wait)])


def _open(tx: Tx, policy: Policy, run: RunRow, call: CallRow, origin: Origin, request: Request) -> None:
    requirement, key, now = _terms(tx, run, call, origin, request), new_key(), tx.now
    reused = request.id and any(row.host_id == request.id for row in requests.of_run(tx, run.id))
    row = RequestRow(
        key=key,
        workspace=run.workspace,
        run_id=run.id,
        call_id=call.id,
        origin=origin,
        host_id=key if reused or not request.id else request.id,
        body=request.model_dump(exclude_none=True, exclude={"expires_at"}),
        terms=requirement.stored(),
        digest=call.digest,
        created_at=now,
        expires_at=min(now + requirement.expires, request.expires_at or now + requirement.expires),
    )
    requests.add(tx, row, call.preview["text"] if call.preview and origin == "gate" else None)
    if run.owner == "library":
        return
    outbox.show(tx, run, "card", key)
    if not requirement.can_be_met(run, policy.groups):
        settle(tx, policy, run, row, Withdrawal(requirement.why_nobody))
        return
    address(tx, run, row)
    if requirement.channel:
        outbox.add(
            tx, run.workspace, requirement.channel, "card", run_id=run.id, subject=key, copy=True, body=RoutedCard()
        )
        outbox.add(tx, run.workspace, requirement.channel, "copies", run_id=run.id, subject=key, copy=True)
    else:
        outbox.show(tx, run, "copies", key)
    runs.schedule(tx, run, "deadline", key, next_deadline(row))


def _terms(tx: Tx, run: RunRow, call: CallRow, origin: Origin, request: Request) -> Requirement:
    requirement = Requirement.of(call)
    if request.kind != "approval" and not (origin == "uncertain" and _was_approved(tx, call)):
        return Requirement(
            action="ask",
            rule=requirement.rule,
            approvers=(REQUESTER,),
            expires=requirement.expires,
            remind=requirement.remind,
        )
    if origin != "gate" or call.epoch:
        requirement = requirement.but(editable=(), grant=None)  # The tool has run with these arguments already.
    if requirement.grant and not set(requirement.grant.same) <= set(call.args or ()):
        requirement = requirement.but(grant=None)  # An argument that is not there could not be held the same.
    return requirement.but(channel=None) if requirement.channel == run.channel else requirement


def _was_approved(tx: Tx, call: CallRow) -> bool:
    """Whoever approved the first attempt, at the gate, by a grant or at the tool's own asking, approves a second."""
    asked = (row for row in requests.of_run(tx, call.run_id) if row.call_id == call.id)
    return call.approved is not None or any(row.body["kind"] == "approval" for row in asked)
