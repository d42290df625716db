"""The one function that settles a Request, and what each ending does to its call."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from bot.agent import progress
from bot.approvals.people import Person, includes
from bot.approvals.rules import Policy, Terms
from bot.metrics import TIME_TO_ANSWER
from storage import calls, inbox, outbox, requests
from storage.calls import CallRow
from storage.contract import Answer
from storage.requests import RequestRow
from storage.runs import RunRow
from storage.states import RequestState
from storage.transaction import Tx

CODE = "code"
"""Stands in the audit log where a person's id would, when a program answered through the library."""

Refusal = Literal["settled", "late", "not_allowed", "own_request", "changed", "still_running"]


@dataclass(frozen=True)
class Reply:
    """Somebody's Answer. Without a person, it comes from the program that owns the run, which decides alone."""

    answer: Answer
    person: Person | None = None


@dataclass(frozen=True)
class Withdrawal:
    """The Request is taken back: its run was stopped, or, with a `problem`, nobody could have answered."""

    problem: str | None = None


def settle(tx: Tx, policy: Policy, run: RunRow, row: RequestRow, decision: Reply | Withdrawal | None) -> Refusal | None:
    """Hold the run's lock, and call `progress.advance` afterwards. With no decision, only the deadline is checked.

    A refusal is returned rather than raised, so that its audit event is committed.
    """
    call = calls.get(tx, row.call_id)
    refusal: Refusal | None = None
    if row.state != "open":
        refusal = "settled"
    elif tx.now >= row.expires_at:
        _close(tx, run, row, call, "expired", Answer.declined(row.host_id, "expired"))
        refusal = "late"
    elif isinstance(decision, Withdrawal):
        _close(tx, run, row, call, "cancelled", Answer.declined(row.host_id, "cancelled"), problem=decision.problem)
    elif decision and not (refusal := _objection(tx, policy, run, row, call, decision)):
        by = decision.person.id if decision.person else CODE
        _close(tx, run, row, call, "answered" if decision.answer.ok else "declined", decision.answer, by)
    if refusal and isinstance(decision, Reply):
        by = decision.person.id if decision.person else CODE
        tx.audit(run.workspace, "request.refused", run=run.id, request=row.key, by=by, why=refusal)
    return refusal


def _objection(tx: Tx, policy: Policy, run: RunRow, row: RequestRow, call: CallRow, reply: Reply) -> Refusal | None:
    person, answer = reply.person, reply.answer
    if run.owner != ("server" if person else "library") or answer.id != row.host_id:
        return "not_allowed"
    if person:
        if person.workspace != run.workspace:
            return "not_allowed"
        terms = Terms.model_validate(row.terms)
        if not terms.admits(person, run, policy.groups):
            # Whoever is barred only from saying yes may still say no.
            if person.id != run.requester and not includes(terms.names(run), person, policy.groups):
                return "not_allowed"
            if answer.ok:
                return "own_request"
    if answer.ok and row.digest != call.digest:
        return "changed"
    if row.origin == "uncertain" and _output(answer) == "retry" and tx.is_running(call.worker):
        return "still_running"
    return None


def _close(
    tx: Tx,
    run: RunRow,
    row: RequestRow,
    call: CallRow,
    state: RequestState,
    answer: Answer,
    by: str | None = None,
    problem: str | None = None,
) -> None:
    row = requests.close(tx, row, state, answer.model_dump(exclude_none=True), by, problem)
    outbox.redraw(tx, run, "card", row.key)
    if run.requester:
        inbox.clear(tx, row)
    tx.after_commit.append(partial(TIME_TO_ANSWER.labels(state).observe, (tx.now - row.created_at).total_seconds()))
    approvers = list(dict.fromkeys([*call.approvers, by])) if by != CODE else call.approvers
    who = by if by and by != CODE else "a person"

    if not answer.ok:
        output = f"declined/expired: {row.body['prompt']}\n{_how_it_ended(row, answer, who)}"
        progress.finish(tx, run, call, "refused", output)
    elif row.origin == "gate":
        typed = _output(answer)
        remark = f"Approved by {who}, who added: {typed}" if typed and typed != "approved" else None
        progress.make_ready(tx, run, call, approved=row.digest, approvers=approvers, remark=remark)
    elif row.origin == "tool":
        # The tool gets back the id that it chose, whatever the host was shown.
        own = {**answer.model_dump(exclude_none=True), "id": row.body["id"]}
        progress.make_ready(
            tx, run, call, answer=own, approvers=approvers if row.body["kind"] == "approval" else call.approvers
        )
    elif _output(answer) == "retry":
        progress.make_ready(tx, run, call, approvers=approvers)
    elif call.late:
        progress.finish(tx, run, call, "failed" if call.late["is_error"] else "succeeded", call.late["output"])
    else:
        progress.finish(tx, run, call, "succeeded", f"{call.tool} ran, as confirmed by {who}. Its output is unknown.")


def _output(answer: Answer) -> object:
    return (answer.data or {}).get("output") if answer.ok else None


def _how_it_ended(row: RequestRow, answer: Answer, who: str) -> str:
    if row.state == "expired":
        return "It expired without an answer."
    if row.state == "cancelled":
        return row.problem or "It was cancelled with the run."
    typed = answer.reason not in (None, "", "declined")
    return f"Declined by {who}." + (f" Reason: {answer.reason}" if typed else "")
