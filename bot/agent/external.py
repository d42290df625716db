"""What an outside agent asks. Each Request or call is a run with one call and no model.

So it has the same cards, votes, deadlines and audit events as any other. Where a tool would start, the call ends
instead, and its run with it: the agent reads the verdict and acts on its own.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from bot.agent import ending
from bot.approvals import gate, today
from bot.approvals.decision import Ask, Decision, NeedsPreview, Refuse, Start
from bot.approvals.open import ask_for_tool, without_secrets
from bot.contract import Answer, Request
from bot.rules.people import Person
from bot.rules.requirement import Requirement
from bot.runs import progress, reason
from bot.runs.engine import Engine
from bot.runs.start import membership_of
from bot.tools import Tool
from bot.tools.builtin.external import REQUEST, OutsideTool
from storage import redaction
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.records import Preview
from storage.states import RequestState
from storage.tables import calls, keys, outbox, requests, runs, transcripts
from storage.tables.calls import CallRow
from storage.tables.keys import KeyRow
from storage.tables.runs import Outside, RunRow


@dataclass(frozen=True)
class Caller:
    key: KeyRow
    owner: Person
    """With what the rules' `users` need to know of them."""
    on_behalf_of: str | None = None
    waits_until: datetime | None = None


@dataclass(frozen=True)
class Verdict:
    state: RequestState
    answer: Answer | None = None
    args: dict[str, Any] | None = None
    approved_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Draft:
    """A run and its one call, before they are stored."""

    run: RunRow
    call: CallRow
    tool: Tool
    requirement: Requirement


def submit_request(tx: Tx, engine: Engine, caller: Caller, run_id: str, request: Request) -> None:
    """Put an outside agent's Request to people. The rules may deny it or name who answers, but cannot answer it."""
    args = {"kind": request.kind, "prompt": request.prompt, "data": request.data or {}}
    draft = _draft(tx, engine, caller, run_id, request.id, REQUEST, args)
    requirement = draft.requirement
    if requirement.action != "deny":
        requirement = requirement.but(action="ask", grant=None)
    # Its prompt is the agent's own words, and so all the reason that a rule can require.
    call = replace(draft.call, terms=requirement.stored(), reason=reason.for_people(request.prompt, draft.call.secrets))
    run = replace(draft.run, outside="request", task=redaction.conceal(request.prompt, call.secrets))

    decision = gate.judge(tx, engine, run, call, draft.tool)
    if isinstance(decision, Refuse):
        run = _store(tx, run, call, shown=False)
        gate.hold_back(tx, engine, run, call, decision)
    else:
        call = replace(call, state="waiting")
        run = _store(tx, run, call, shown=True)
        ask_for_tool(tx, engine.policy, run, call, without_secrets(request, call))
    progress.advance(tx, run)


def submit_call(
    tx: Tx, engine: Engine, caller: Caller, run_id: str, own_id: str, name: str, args: dict[str, Any], why: str
) -> None:
    """Put an outside agent's call to the rules."""
    draft = _draft(tx, engine, caller, run_id, own_id, name, args)
    requirement = draft.requirement.without_grant_unless_it_fits(args)
    call = replace(draft.call, terms=requirement.stored(), reason=reason.for_people(why, draft.call.secrets))
    decision = gate.judge(tx, engine, draft.run, call, draft.tool)
    run = _store(tx, draft.run, call, shown=_is_worth_a_message(decision))
    if isinstance(decision, NeedsPreview):
        runs.schedule(tx, run, "preview", call.id)
    else:
        give_verdict(tx, engine, run, call, decision)
    progress.advance(tx, run)


def give_verdict(
    tx: Tx, engine: Engine, run: RunRow, call: CallRow, decision: Start | Ask | Refuse, preview: Preview | None = None
) -> None:
    """Act on the gate's decision. A `deny` or a freeze still beats a yes, until the agent can read that yes."""
    if isinstance(decision, Start):
        output = f"{run.agent} may read the Answer." if run.is_bare_request else f"{run.agent} may run it."
        progress.finish(tx, run, gate.let_through(tx, run, call, decision), "succeeded", output)
    else:
        gate.hold_back(tx, engine, run, call, decision, preview)


def show_if_needed(tx: Tx, run: RunRow, decision: Decision) -> RunRow:
    return show(tx, run) if _is_worth_a_message(decision) else run


def show(tx: Tx, run: RunRow) -> RunRow:
    """Give an outside agent's call its message in Slack, if it has had none so far."""
    if run.has_model or run.channel:
        return run
    run = runs.update(tx, run, channel=run.asked_in)
    outbox.show(tx, run, "status")
    return run


def _is_worth_a_message(decision: Decision) -> bool:
    """An agent may put every step to the rules. Slack hears only of what needs a person, or a person's grant."""
    return isinstance(decision, Ask) or (isinstance(decision, Start) and decision.grant is not None)


def verdict(tx: Tx, run: RunRow) -> Verdict | None:
    """What the outside agent is told. None once `retention` has removed it."""
    if run.live:
        return Verdict("open")
    # The Requests first: if the call is still there afterwards, so were they.
    request = next((row for row in reversed(requests.of_run(tx, run.id)) if not (row.edited or row.replaced)), None)
    call = next(iter(calls.of_run(tx, run.id)), None)
    if call is None:
        return None
    own_id, given = call.model_id, request.answer if request else None
    if call.outcome == "succeeded":
        answer = Answer.model_validate({**given, "id": own_id}) if given else Answer.output(own_id, "approved")
        return Verdict("answered", answer, call.args, tuple(call.approvers))
    if request and given and request.state != "answered":
        return Verdict(request.state, Answer.declined(own_id, request.problem or run.error or given["reason"]))
    if run.state != "done":
        return Verdict("cancelled", Answer.declined(own_id, run.error or "cancelled"))
    return Verdict("declined", Answer.declined(own_id, (call.output or "").partition("\n\n")[0]))


def names_an_agent(engine: Engine, name: str) -> bool:
    """Whether a key's name is also a configured agent's. It must not get the rules that were written for that one."""
    return any(agent.name.casefold() == name.casefold() for agent in engine.agents)


def revoke(tx: Tx, workspace: str, name: str, by: str) -> int:
    """Revoke a key, and cancel its live runs. Returns how many those were."""
    run_ids = [run_id for key in keys.revoke(tx, workspace, by, name) for run_id in keys.live_runs(tx, key)]
    # All locks first: cancelling writes outbox rows, which others reach only through their run's lock.
    locked = [runs.lock(tx, run_id) for run_id in run_ids]
    live = [run for run in locked if run and run.live]
    for run in live:
        ending.cancel(tx, run, by)
    return len(live)


def new_run(tx: Tx, engine: Engine, caller: Caller, call: CallRow, outside: Outside) -> RunRow:
    """The run for a key's one call, not yet stored."""
    key = caller.key
    return RunRow(
        id=call.run_id,
        workspace=key.workspace,
        owner=engine.owner,
        agent=key.name,
        setup=transcripts.save_setup(tx, key.workspace, {}),
        task=f"Run {call.tool}?",
        requester=key.owner,
        membership=membership_of(caller.owner),
        asked_in=key.channel,
        key=key.id,
        key_name=key.name,
        on_behalf_of=caller.on_behalf_of,
        expires_at=caller.waits_until,
        outside=outside,
        created_at=tx.now,
    )


def new_call(key: KeyRow, run_id: str, own_id: str, name: str, now: datetime) -> CallRow:
    """That call, so far without arguments."""
    return CallRow(
        id=new_key(),
        workspace=key.workspace,
        run_id=run_id,
        made_by=run_id,
        message=0,
        position=0,
        model_id=own_id,
        tool=name,
        state="ready",
        approvers=[],
        created_at=now,
    )


def _draft(tx: Tx, engine: Engine, caller: Caller, run_id: str, own_id: str, name: str, args: dict[str, Any]) -> _Draft:
    tool = OutsideTool(name, args)
    call = new_call(caller.key, run_id, own_id, name, tx.now)
    call = replace(call, args=args, masked=engine.policy.masked(name, tool.validate(args)))
    run = new_run(tx, engine, caller, call, "call")
    ruled = today.ruling(tx, engine, run, call, tool)
    return _Draft(run, replace(call, **today.reserve(tx, call, ruled)), tool, ruled.requirement)


def _store(tx: Tx, run: RunRow, call: CallRow, *, shown: bool) -> RunRow:
    run = runs.add(tx, replace(run, channel=run.asked_in if shown else None))
    outbox.show(tx, run, "status")
    calls.add(tx, call, run, read_only=OutsideTool(call.tool, call.args or {}).read_only)
    return run
