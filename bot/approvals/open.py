"""Opening a Request for a call that is now waiting."""

from datetime import datetime
from typing import Any

from bot.approvals import lookups
from bot.approvals.close import OpenRequest, close_unanswered
from bot.contract import Request
from bot.rules import voting
from bot.rules.escalation import people_of
from bot.rules.people import ANYONE, REQUESTER, Groups, is_service
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement
from bot.tools import Tool
from storage import redaction
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.tables import inbox, outbox, requests, runs, votes
from storage.tables.calls import CallRow
from storage.tables.outbox_bodies import EscalationNotice, RoutedCard
from storage.tables.requests import Origin, RequestRow
from storage.tables.runs import RunRow


def about_the_tool(tool: Tool | None, call: CallRow) -> dict[str, Any]:
    """The fields of a call that record what its tool does at the time of asking."""
    return {
        "tool_fingerprint": tool.fingerprint if tool else None,
        "left_to_server": tool.left_to_server(call.args or {}) if tool else None,
        "command": tool.command_line(call.shown) if tool else None,
    }


def ask_approval(tx: Tx, policy: Policy, run: RunRow, call: CallRow, requirement: Requirement) -> None:
    """Ask whether a call may start. This is not the tool's own question: it has not run, and may still ask once."""
    prompt = f"Run {call.tool}? {requirement.warning}".strip()
    _open(tx, policy, run, call, "gate", Request(kind="approval", prompt=prompt), requirement)


def ask_for_tool(tx: Tx, policy: Policy, run: RunRow, call: CallRow, request: Request) -> None:
    """Put a tool's own Request to people."""
    _open(tx, policy, run, call, "tool", request, Requirement.of(call).but(warning=""))


def ask_outcome(tx: Tx, policy: Policy, run: RunRow, call: CallRow, cause: str) -> None:
    """Ask whether a tool had its effect, when Sayso cannot know."""
    prompt = f"The outcome of {call.tool} is unknown: {cause}. It may or may not have had its effect. Did it run?"
    _open(
        tx,
        policy,
        run,
        call,
        "uncertain",
        Request(kind="uncertain", prompt=prompt),
        Requirement.of(call).but(warning=""),
    )


def ask_again(tx: Tx, policy: Policy, run: RunRow, call: CallRow, old: RequestRow, why: str) -> None:
    """Ask what an earlier Request asked, under what is now stored with the call."""
    requirement = Requirement.of(call)
    if old.origin == "gate":
        ask_approval(tx, policy, run, call, requirement.warned(Requirement.of(old).warning).warned(why))
        return
    ends_early = old.expires_at < old.created_at + Requirement.of(old).expires
    request = Request.model_validate({**old.body, "expiresAt": old.expires_at if ends_early else None})
    _open(tx, policy, run, call, old.origin, request, requirement.but(warning=why))


def without_secrets(request: Request, call: CallRow) -> Request:
    """Mask a call's secrets in its Request. A sign-in link stays whole: it must work, and is shown privately."""
    secrets = call.secrets
    if not secrets:
        return request
    shown = ("prompt", "data") if request.kind == "authorization" else ("prompt", "data", "url")
    return request.model_copy(update={name: redaction.scrub(getattr(request, name), secrets) for name in shown})


def add_to_inboxes(tx: Tx, run: RunRow, row: RequestRow, requirement: Requirement) -> None:
    """List a Request in the Home of everyone whom it names."""
    names = [name for name in voting.names(requirement, run) if name != ANYONE]
    inbox.address(tx, row, names, but=voting.barred(requirement, run))


def list_again(tx: Tx, run: RunRow, row: RequestRow) -> None:
    """Move a Request to the Homes of those whom it names now, and who have not voted."""
    inbox.clear(tx, row)
    add_to_inboxes(tx, run, row, Requirement.of(row))
    inbox.address(tx, row, [], but=[vote.person for vote in votes.of(tx, row.key)])


def next_deadline(row: RequestRow, requirement: Requirement) -> datetime:
    """When a Request is next due to be reminded of, escalated or expired."""
    times = [row.expires_at]
    if requirement.remind:
        times.append(row.created_at + requirement.remind)
    times += [row.created_at + step.after for step in requirement.steps_to_come.values()]
    return min(times)


def record_step(tx: Tx, run: RunRow, row: RequestRow, step: int, *, early: bool) -> RequestRow:
    """Mark a step of `escalate` as taken. `early` is for one that nobody could have approved without."""
    requirement = Requirement.of(row)
    if people := people_of(requirement.every_step[step].step):
        details = {"to": people, "step": step + 1, "early": early or None}
        tx.audit(run.workspace, "request.escalated", run=run.id, request=row.key, **details)
    return requests.update(tx, row, terms=requirement.with_steps_taken([step]).stored())


def _open(
    tx: Tx, policy: Policy, run: RunRow, call: CallRow, origin: Origin, request: Request, of_call: Requirement
) -> None:
    requirement, key, now = _who_answers(tx, policy, run, call, origin, request, of_call), new_key(), tx.now
    has_usable_id = request.id and all(row.host_id != request.id for row in requests.of_run(tx, run.id))
    latest_end = now + requirement.expires
    if requirement.every_lookup and run.owner == "server":
        unread = requirement.with_lookups_unread()
        requirement = lookups.with_keys(unread, run, call).but(awaits_members=True)
    row = RequestRow(
        key=key,
        workspace=run.workspace,
        run_id=run.id,
        call_id=call.id,
        origin=origin,
        host_id=request.id if has_usable_id else key,
        body=request.model_dump(exclude_none=True, exclude={"expires_at"}),
        terms=requirement.stored(),
        digest=call.digest,
        created_at=now,
        expires_at=min(latest_end, request.expires_at or latest_end),
    )
    requests.add(tx, row, call.preview.text if call.preview and origin == "gate" else None)
    if run.owner == "library":
        return
    if not voting.can_be_met(requirement, run, policy.groups):
        outbox.show(tx, run, "card", key)
        close_unanswered(tx, OpenRequest(run, call, row), requirement.why_nobody)
    elif requirement.awaits_members:
        lookups.watch(tx, run, row, needs_new_reading=bool(call.edits))
        runs.schedule(tx, run, "deadline", key, row.expires_at)
    else:
        present(tx, policy.groups, run, row)


def present(tx: Tx, groups: Groups, run: RunRow, row: RequestRow) -> None:
    """Give a Request its card, now that it is known whom it asks."""
    requirement = Requirement.of(row)
    if requirement.awaits_members:
        row = requests.update(tx, row, terms=requirement.but(awaits_members=False).stored())
        tx.audit(run.workspace, "request.members", run=run.id, request=row.key, members=requirement.members)
    early = voting.steps_needed_now(requirement, run, groups)
    for step in early:
        row = record_step(tx, run, row, step, early=True)
    if requirement.together and row.origin == "gate" and run.has_model:
        requests.update(tx, row, batch=requests.GATHERING)
        runs.schedule(tx, run, "batch", run.id)
        return
    show_card(tx, run, [row])
    for step in early:
        outbox.beside_card(tx, run, row.key, "aside", row.key, EscalationNotice(step=step or None, early=True))


def show_card(tx: Tx, run: RunRow, rows: list[RequestRow]) -> None:
    """Put Requests that ask the same people on one new card, list them in Home, and watch their deadline."""
    key = rows[0].key
    outbox.show(tx, run, "card", key)
    still_open = [row for row in rows if row.state == "open"]
    if not still_open:
        return
    requirement = Requirement.of(still_open[0])
    for row in still_open:
        add_to_inboxes(tx, run, row, requirement)
    if channel := requirement.channel:
        outbox.add(tx, run.workspace, channel, "card", run_id=run.id, subject=key, copy=True, body=RoutedCard())
        outbox.add(tx, run.workspace, channel, "copies", run_id=run.id, subject=key, copy=True)
    else:
        outbox.show(tx, run, "copies", key)
    runs.schedule(tx, run, "deadline", key, next_deadline(still_open[0], requirement))


def _who_answers(
    tx: Tx, policy: Policy, run: RunRow, call: CallRow, origin: Origin, request: Request, requirement: Requirement
) -> Requirement:
    """An approval goes to the approvers of the call's rule. Any other question goes to the requester.

    A service can answer nothing, so the default approvers stand in for it.
    """
    if not is_for_approvers(tx, call, origin, request.kind):
        return Requirement(
            action="ask",
            rule=requirement.rule,
            rule_id=requirement.rule_id,
            approvers=policy.default_approvers if is_service(run.requester) else (REQUESTER,),
            is_question=origin == "tool",
            expires=requirement.expires,
            remind=requirement.remind,
        ).with_groups_of(policy.groups, policy.lookups)
    tool_has_run = origin != "gate" or call.epoch > 0
    if tool_has_run:
        requirement = requirement.but(editable=(), grant=None)
    if requirement.channel == run.channel:
        requirement = requirement.but(channel=None)
    return requirement.without_grant_unless_it_fits(call.args or {})


def is_for_approvers(tx: Tx, call: CallRow, origin: Origin, kind: str) -> bool:
    """Whether a Request goes to the rule's approvers: an approval does, and so does repeating what they approved."""
    return kind == "approval" or (origin == "uncertain" and _was_approved(tx, call))


def _was_approved(tx: Tx, call: CallRow) -> bool:
    """Whether people approved the first attempt: at the gate, by a grant, or at the tool's own asking."""
    if call.approved is not None:
        return True
    return any(row.call_id == call.id and row.is_approval for row in requests.of_run(tx, call.run_id))
