"""The one function through which every decision on a Request goes."""

from dataclasses import dataclass
from typing import Literal

from bot.approvals import closing
from bot.approvals import grants as granting
from bot.approvals.closing import CODE, output_of
from bot.approvals.edits import Edit
from bot.contract import Answer
from bot.rules.people import Person, includes
from bot.rules.requirement import Requirement
from bot.rules.rules import Policy
from storage.db.transaction import Tx
from storage.tables import calls, inbox, outbox, votes
from storage.tables.calls import CallRow
from storage.tables.outbox_bodies import NoGrantNotice, VoteNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow
from storage.tables.votes import Vote

Refusal = Literal["settled", "late", "not_allowed", "own_request", "changed", "still_running", "voted", "not_needed"]


@dataclass(frozen=True)
class Reply:
    """Somebody's Answer. Without a person, it comes from the program that owns the run, which decides alone."""

    answer: Answer
    person: Person | None = None
    for_grant: bool = False


@dataclass(frozen=True)
class Withdrawal:
    """The Request is taken back: its run was stopped, or, with a `problem`, nobody could have answered."""

    problem: str | None = None


def settle(
    tx: Tx, policy: Policy, run: RunRow, row: RequestRow, decision: Reply | Edit | Withdrawal | None
) -> Refusal | None:
    """Hold the run's lock, and call `progress.advance` afterwards. With no decision, only the deadline is checked.

    A refusal is returned rather than raised, so that its audit event is committed. A vote may leave the Request open.
    """
    call = calls.get(tx, row.call_id)
    refusal: Refusal | None = None
    if row.state != "open":
        refusal = "settled"
    elif tx.now >= row.expires_at:
        closing.refuse(tx, run, row, call, "expired", Answer.declined(row.host_id, "expired"))
        refusal = "late"
    elif isinstance(decision, Withdrawal):
        closing.refuse(
            tx, run, row, call, "cancelled", Answer.declined(row.host_id, "cancelled"), None, decision.problem
        )
    elif isinstance(decision, Edit):
        if not (refusal := objection(policy, run, row, decision.person, yes=True)):
            closing.replace(tx, run, row, call, decision)
    elif decision:
        refusal = _reply(tx, policy, run, row, call, decision)
    if refusal and isinstance(decision, Reply | Edit):
        record_refusal(tx, row, decision.person.id if decision.person else CODE, refusal)
    return refusal


def objection(policy: Policy, run: RunRow, row: RequestRow, person: Person | None, *, yes: bool) -> Refusal | None:
    """Why this person has no say in this Request."""
    if run.owner != ("server" if person else "library") or (person and person.workspace != run.workspace):
        return "not_allowed"
    requirement = Requirement.of(row)
    if person is None or requirement.seats_for(person, run, policy.groups):
        return None
    if person.id != run.requester and not includes(requirement.names(run), person, policy.groups):
        return "not_allowed"
    return "own_request" if yes else None  # Whoever is barred only from saying yes may still say no.


def record_refusal(tx: Tx, row: RequestRow, by: str, why: str, **details: object) -> None:
    tx.audit(row.workspace, "request.refused", run=row.run_id, request=row.key, by=by, why=why, **details)


def _reply(tx: Tx, policy: Policy, run: RunRow, row: RequestRow, call: CallRow, reply: Reply) -> Refusal | None:
    person, answer = reply.person, reply.answer
    if refusal := objection(policy, run, row, person, yes=answer.ok) if answer.id == row.host_id else "not_allowed":
        return refusal
    if not answer.ok:
        closing.refuse(tx, run, row, call, "declined", answer, person.id if person else CODE)
        return None
    if row.digest != call.digest:
        return "changed"
    again = row.origin == "uncertain" and output_of(answer) == "retry"
    if again and tx.is_running(call.worker):
        return "still_running"
    if person and (again or row.body["kind"] == "approval"):
        return _vote(tx, policy, run, row, call, reply, person)
    closing.accept(tx, run, row, call, answer, {person.id if person else CODE: _remark(row, answer)})
    return None


def _vote(
    tx: Tx, policy: Policy, run: RunRow, row: RequestRow, call: CallRow, reply: Reply, person: Person
) -> Refusal | None:
    requirement, earlier = Requirement.of(row), votes.of(tx, row.key)
    if any(vote.person == person.id for vote in earlier):
        return "voted"
    vote = Vote(
        request_key=row.key,
        person=person.id,
        workspace=run.workspace,
        seats=requirement.seats_for(person, run, policy.groups),
        remark=_remark(row, reply.answer),
        for_grant=reply.for_grant,
        at=tx.now,
    )
    cast = [*earlier, vote]
    missing = requirement.missing(run, [each.seats for each in cast])
    if missing == requirement.missing(run, [each.seats for each in earlier]):
        return "not_needed"
    votes.add(tx, vote, run.id)
    if earlier or any(missing):
        need = len(requirement.seats(run))
        count = VoteNotice(by=person.id, have=need - sum(missing), need=need)
        outbox.beside_card(tx, run, row.key, "aside", row.key, count, people=[person.id])
    if any(missing):
        inbox.address(tx, row, [], but=[person.id])
        return None
    closing.accept(tx, run, row, call, reply.answer, {each.person: each.remark for each in cast})
    if all(each.for_grant for each in cast):
        granting.make(tx, policy, run, row, call, [each.person for each in cast])
    elif any(each.for_grant for each in cast):
        outbox.beside_card(tx, run, row.key, "aside", row.key, NoGrantNotice())
    return None


def _remark(row: RequestRow, answer: Answer) -> str | None:
    typed = output_of(answer)
    return str(typed) if row.body["kind"] == "approval" and typed and typed != "approved" else None
