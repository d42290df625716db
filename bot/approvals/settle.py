"""Settling a Request. Every answer and every edit goes through `settle`, under the run's lock."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from bot.approvals import batches, grants, members, review
from bot.approvals.close import OpenRequest, close, expire_if_due, refuse_call
from bot.approvals.edits import Edit
from bot.contract import Answer
from bot.rules import voting
from bot.rules.people import ANYONE, Person, includes
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement
from bot.runs import progress
from bot.runs.engine import Engine
from storage.db.transaction import Tx
from storage.records import PastEdit
from storage.tables import budgets, calls, inbox, outbox, requests, runs, votes
from storage.tables.outbox_bodies import BatchNotice, VoteNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow
from storage.tables.votes import Vote

CODE = "code"
"""Stands in the audit log where a person's id would, when a program answered through the library."""

Refusal = Literal[
    "settled",
    "late",
    "replaced",
    "not_allowed",
    "own_request",
    "changed",
    "still_running",
    "voted",
    "not_needed",
    "needs_note",
]
"""Why an answer or an edit did not count."""


@dataclass(frozen=True)
class Reply:
    """Somebody's Answer. Without a person, it comes from the program that owns the run, which decides alone."""

    answer: Answer
    person: Person | None = None
    for_grant: bool = False


def settle(tx: Tx, engine: Engine, run: RunRow, row: RequestRow, act: Reply | Edit) -> Refusal | None:
    """Take an answer or an edit, and move the run on. A vote that counts may still leave the Request open.

    A refusal is returned and not raised, so that its audit event is committed.
    """
    refusal: Refusal | None
    if row.state != "open":
        refusal = "settled"
    elif expire_if_due(tx, run, row):
        refusal = "late"
    else:
        refusal = _take(tx, engine, OpenRequest(run, calls.get(tx, row.call_id), row), act)

    if refusal:
        record_refusal(tx, row, act.person.id if act.person else CODE, refusal)
    else:
        progress.advance(tx, run)
    return refusal


def settle_click(tx: Tx, engine: Engine, run: RunRow, replies: Mapping[str, Reply]) -> dict[str, Refusal]:
    """Settle each Request that one click answers, by key. Returns why it did not count, for those where it did not."""
    refusals: dict[str, Refusal] = {}
    counted: dict[str, list[RequestRow]] = {}
    for key, reply in replies.items():
        row = requests.get(tx, key)
        if refusal := settle(tx, engine, runs.get(tx, run.id), row, reply):
            refusals[key] = refusal
        elif row.shares_card:
            counted.setdefault(row.card_key, []).append(row)
    for card_key, rows in counted.items():
        _announce_once(tx, run, rows, replies[rows[0].key])
        batches.keep_alike(tx, run, card_key)
    return refusals


def _announce_once(tx: Tx, run: RunRow, rows: list[RequestRow], reply: Reply) -> None:
    """Say under a shared card what one click did, where the card itself will not: a vote, a note or a reason."""
    first, answer, by = rows[0], reply.answer, reply.person.id if reply.person else CODE
    keys = [row.key for row in rows]
    still_open = sum(row.key in keys for row in requests.open_on_card(tx, first.key))
    notice = BatchNotice(by=by, keys=keys, approved=answer.ok, still_open=still_open)
    if _remark(first, answer) or _gave_a_reason(answer):
        outbox.under_every_card(tx, run, first.key, notice)
    elif still_open:
        outbox.beside_card(tx, run, first.key, "aside", first.key, notice, people=[by])


def _take(tx: Tx, engine: Engine, subject: OpenRequest, act: Reply | Edit) -> Refusal | None:
    """Take an answer or an edit on an open Request, once that is known to meet today's policy."""
    is_requester = act.person is not None and act.person.id == subject.run.requester
    takes_it_back = isinstance(act, Reply) and not act.answer.ok and is_requester
    if not takes_it_back:
        current = review.bring_up_to_date(tx, engine, subject)
        if current is None:
            return "replaced"
        if Requirement.of(current).every_lookup:  # An answer may be newer than the card's, or too old by now.
            members.refresh(tx, engine.policy.groups, subject.run, current.key)
            current = requests.get(tx, current.key)
        if current is not subject.request:
            subject = OpenRequest(subject.run, calls.get(tx, current.call_id), current)
    if isinstance(act, Edit):
        return _take_edit(tx, engine.policy, subject, act)
    return _take_reply(tx, engine.policy, subject, act)


def objection(
    policy: Policy, run: RunRow, requirement: Requirement, person: Person | None, *, yes: bool
) -> Refusal | None:
    """Why this person may not say yes, or no, to a Request. Without a person, it is a program that asks."""
    if person is None:
        return None if run.owner == "library" else "not_allowed"
    if run.owner != "server" or person.workspace != run.workspace:
        return "not_allowed"
    if voting.seats_for(requirement, person, run, policy.groups):
        return None
    has_a_say = person.id == run.requester or includes(voting.names(requirement, run), person, policy.groups)
    if not has_a_say:
        return "not_allowed"
    return "own_request" if yes else None  # Whoever is barred only from saying yes may still say no.


def record_refusal(tx: Tx, row: RequestRow, by: str, why: str, **details: object) -> None:
    tx.audit(row.workspace, "request.refused", run=row.run_id, request=row.key, by=by, why=why, **details)


def _take_reply(tx: Tx, policy: Policy, subject: OpenRequest, reply: Reply) -> Refusal | None:
    """Check who answers and what for. Then decline, count a vote, or accept an Answer that needs none."""
    row, call, person, answer = subject.request, subject.call, reply.person, reply.answer
    by, requirement = person.id if person else CODE, Requirement.of(row)
    if answer.id != row.host_id:
        return "not_allowed"
    if refusal := objection(policy, subject.run, requirement, person, yes=answer.ok):
        return refusal
    if not answer.ok:
        _decline(tx, subject, answer, by)
        return None
    if row.digest != call.digest:
        return "changed"
    runs_again = row.origin == "uncertain" and _output_of(answer) == "retry"
    if runs_again and tx.is_running(call.worker):
        return "still_running"
    if person and (runs_again or row.is_approval):
        return _take_vote(tx, policy, subject, requirement, reply, person)
    _accept(tx, subject, answer, {by: _remark(row, answer)})
    return None


def _take_vote(
    tx: Tx, policy: Policy, subject: OpenRequest, requirement: Requirement, reply: Reply, person: Person
) -> Refusal | None:
    """Count one person's yes. The last one that is needed closes the Request."""
    run, row = subject.run, subject.request
    earlier = votes.of(tx, row.key)
    if any(vote.person == person.id for vote in earlier):
        return "voted"
    if requirement.requires("note") and row.is_approval and not _remark(row, reply.answer):
        return "needs_note"
    vote = Vote(
        request_key=row.key,
        person=person.id,
        workspace=run.workspace,
        seats=voting.seats_for(requirement, person, run, policy.groups),
        remark=_remark(row, reply.answer),
        for_grant=reply.for_grant,
        at=tx.now,
        names=sorted({*person.names, *([ANYONE] if person.full_member else [])}) if requirement.every_lookup else None,
    )
    all_votes = [*earlier, vote]
    missing = voting.missing(requirement, run, [each.seats for each in all_votes])
    if missing == voting.missing(requirement, run, [each.seats for each in earlier]):
        return "not_needed"
    votes.add(tx, vote, run.id)
    if (earlier or any(missing)) and not row.shares_card:
        more = voting.people_missing(requirement, run, policy.groups, {each.person: each.seats for each in all_votes})
        count = VoteNotice(by=person.id, have=len(all_votes), need=len(all_votes) + more)
        if vote.remark or any(missing):
            outbox.under_every_card(tx, run, row.key, count)
        else:
            outbox.beside_card(tx, run, row.key, "aside", row.key, count, people=[person.id])
    if any(missing):
        inbox.address(tx, row, [], but=[person.id])
        return None
    _accept(tx, subject, reply.answer, {each.person: each.remark for each in all_votes})
    grants.make_if_chosen(tx, policy, run, subject.call, row.key, requirement, all_votes)
    return None


def _accept(tx: Tx, subject: OpenRequest, answer: Answer, remarks: dict[str, str | None]) -> None:
    """Close the Request with a yes. `remarks` has everyone who said it, in order, with what they typed."""
    run, call, row = subject.run, subject.call, subject.request
    last = list(remarks)[-1]
    close(tx, subject, "answered", answer, last)
    approvers = [user for user in dict.fromkeys([*call.approvers, *remarks]) if user != CODE]
    if row.origin == "gate":
        lines = [f"Approved by {_name(user)}, who added: {typed}" for user, typed in remarks.items() if typed]
        progress.make_ready(tx, run, call, approved=row.digest, approvers=approvers, remark="\n".join(lines) or None)
    elif row.origin == "tool":
        # The tool gets back the id that it chose, whatever the host was shown.
        own = {**answer.model_dump(exclude_none=True), "id": row.body["id"]}
        progress.make_ready(tx, run, call, answer=own, approvers=approvers if row.is_approval else call.approvers)
    elif _output_of(answer) == "retry":
        budgets.leave_with_earlier_attempt(tx, call.id)
        progress.make_ready(tx, run, call, approvers=approvers)
    elif late := call.late_result:
        progress.finish(tx, run, call, "failed" if late.is_error else "succeeded", late.output)
    else:
        confirmed = f"{call.tool} ran, as confirmed by {_name(last)}. Its output is unknown."
        progress.finish(tx, run, call, "succeeded", confirmed)


def _take_edit(tx: Tx, policy: Policy, subject: OpenRequest, edit: Edit) -> Refusal | None:
    """End the Request with its votes. The call's job opens a new one, with a fresh preview."""
    run, call, row = subject.run, subject.call, subject.request
    if refusal := objection(policy, run, Requirement.of(row), edit.person, yes=True):
        return refusal
    by, shown = edit.person.id, edit.masked or edit.args
    changes = {
        name: {"from": call.shown.get(name), "to": shown.get(name)}
        for name in {**call.shown, **shown}
        if json.dumps((call.args or {}).get(name)) != json.dumps(edit.args.get(name))
    }
    tx.audit(run.workspace, "call.edited", run=run.id, call=call.id, tool=call.tool, by=by, changes=changes, args=shown)
    close(tx, subject, "cancelled", Answer.declined(row.host_id, "edited"), by)
    requests.keep_what_was_shown(tx, call)
    edits = [*(call.edits or ()), PastEdit(by, changes, call.digest)]
    progress.make_ready(tx, run, call, args=edit.args, masked=edit.masked, terms=edit.requirement.stored(), edits=edits)
    return None


def _decline(tx: Tx, subject: OpenRequest, answer: Answer, by: str) -> None:
    close(tx, subject, "declined", answer, by)
    how = f"Declined by {_name(by)}." + (f" Reason: {answer.reason}" if _gave_a_reason(answer) else "")
    refuse_call(tx, subject, "declined", how)


def _gave_a_reason(answer: Answer) -> bool:
    return answer.reason not in (None, "", "declined")


def _output_of(answer: Answer) -> object:
    return (answer.data or {}).get("output") if answer.ok else None


def _remark(row: RequestRow, answer: Answer) -> str | None:
    """What was typed with Approve."""
    typed = _output_of(answer)
    return str(typed) if row.is_approval and typed and typed != "approved" else None


def _name(by: str) -> str:
    return "a person" if by == CODE else by
