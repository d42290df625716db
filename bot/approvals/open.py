"""Opening a Request for a call that is now waiting: what is asked, and who may answer. Hold the run's lock."""

from typing import Any

from bot.approvals import cards, lookups
from bot.approvals.close import OpenRequest, close_unanswered
from bot.contract import Request
from bot.rules import voting
from bot.rules.people import REQUESTER, is_service
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement
from bot.tools import Tool
from storage import redaction
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.tables import outbox, requests, runs
from storage.tables.calls import CallRow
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
    request = Request(kind="uncertain", prompt=prompt)
    _open(tx, policy, run, call, "uncertain", request, Requirement.of(call).but(warning=""))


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


def _open(
    tx: Tx, policy: Policy, run: RunRow, call: CallRow, origin: Origin, request: Request, of_call: Requirement
) -> None:
    """Store a Request. It then gets its card, waits for its looked-up groups, or closes since nobody could answer."""
    requirement = _who_answers(tx, policy, run, call, origin, request, of_call)
    key, now = new_key(), tx.now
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
        expires_at=min(end for end in (latest_end, request.expires_at, run.expires_at) if end),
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
        cards.present(tx, policy.groups, run, row)


def _who_answers(
    tx: Tx, policy: Policy, run: RunRow, call: CallRow, origin: Origin, request: Request, requirement: Requirement
) -> Requirement:
    """The requirement of a new Request. An approval goes to the rule's approvers, and a question to the requester.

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
