"""What an outside agent asks. Each Request or call is a run with one call and no model.

So it has the same cards, votes, deadlines and audit events as any other. Where a tool would start, the call ends
instead, and its run with it: the agent reads the verdict and acts on its own.
"""

from dataclasses import dataclass, replace
from typing import Any

from bot.agent import ending
from bot.approvals import gate
from bot.approvals.open import ask_for_tool
from bot.contract import Answer, Request
from bot.rules.requirement import Requirement
from bot.rules.rules import Policy
from bot.runs import progress
from bot.runs.engine import Engine
from bot.tools import Tool
from bot.tools.builtin.external import REQUEST, OutsideTool
from storage import redaction
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.states import RequestState
from storage.tables import calls, keys, outbox, requests, runs, transcripts
from storage.tables.calls import CallRow
from storage.tables.keys import KeyRow
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class Verdict:
    state: RequestState
    answer: Answer | None = None
    args: dict[str, Any] | None = None


def ask(tx: Tx, engine: Engine, key: KeyRow, run_id: str, request: Request) -> None:
    args = {"kind": request.kind, "prompt": request.prompt, "data": request.data or {}}
    run, call, tool = _plan(tx, engine, key, run_id, request.id, REQUEST, args)
    requirement, secrets = Requirement.of(call), redaction.secrets_of(call)
    if requirement.action != "deny":
        call = replace(call, terms=requirement.but(action="ask", grant=None).stored())
    run = replace(run, outside="request", task=redaction.conceal(request.prompt, secrets))
    if why := gate.refusal(tx, run, tool, requirement):
        run = _add(tx, run, call, shown=False)
        progress.finish(tx, run, call, "refused", why)
    else:
        call = replace(call, state="waiting")
        run = _add(tx, run, call, shown=True)
        ask_for_tool(tx, engine.policy, run, call, redaction.scrub_request(request, secrets))
    progress.advance(tx, run)


def propose(tx: Tx, engine: Engine, key: KeyRow, run_id: str, own_id: str, name: str, args: dict[str, Any]) -> None:
    run, call, tool = _plan(tx, engine, key, run_id, own_id, name, args)
    requirement = Requirement.of(call)
    if requirement.grant and not set(requirement.grant.same) <= set(args):
        call = replace(call, terms=requirement.but(grant=None).stored())
    # An agent may put every step to the rules. Only what needs a person is worth a message.
    run = _add(tx, run, call, shown=requirement.action == "ask" and not gate.refusal(tx, run, tool, requirement))
    release(tx, engine, run, call, tool)
    progress.advance(tx, run)


def release(tx: Tx, engine: Engine, run: RunRow, call: CallRow, tool: Tool) -> None:
    """The last look at a ready call. A `deny` or a freeze still beats a yes, until the agent can read that yes."""
    if namesake(engine, run.agent):
        progress.finish(tx, run, call, "refused", f"Not run: {run.agent} is now the name of a configured agent.")
    elif run.outside == "call":
        if isinstance(admitted := gate.admit(tx, engine, run, call, tool, None), CallRow):
            progress.finish(tx, run, admitted, "succeeded", f"{run.agent} may run it.")
    elif why := gate.refusal(tx, run, tool, engine.requirement_for(run, call, tool, call.args or {})):
        progress.finish(tx, run, call, "refused", why)
    else:
        progress.finish(tx, run, call, "succeeded", f"{run.agent} may read the Answer.")


def verdict(tx: Tx, run: RunRow) -> Verdict | None:
    """None once `retention` has removed it."""
    if run.live:
        return Verdict("open")
    # The Requests first: if the call is still there afterwards, so were they.
    last = next((row for row in requests.of_run(tx, run.id) if not row.edited), None)
    call = next(iter(calls.of_run(tx, run.id)), None)
    if call is None:
        return None
    own_id = call.model_id
    if call.outcome == "succeeded":
        given = Answer.model_validate({**last.answer, "id": own_id}) if last and last.answer else None
        return Verdict("answered", given or Answer.output(own_id, "approved"), call.args)
    if last and last.answer and last.state != "answered":
        return Verdict(last.state, Answer.declined(own_id, last.problem or run.error or last.answer["reason"]))
    if run.state != "done":
        return Verdict("cancelled", Answer.declined(own_id, run.error or "cancelled"))
    return Verdict("declined", Answer.declined(own_id, (call.output or "").partition("\n\n")[0]))


def namesake(engine: Engine, name: str) -> bool:
    """A key must not get the rules that were written for one of our agents."""
    return any(agent.name.casefold() == name.casefold() for agent in engine.agents)


def revoke(tx: Tx, workspace: str, name: str, by: str) -> int:
    """Returns how many of the key's runs were cancelled with it."""
    ids = [id for key in keys.revoke(tx, workspace, by, name) for id in keys.live_runs(tx, key)]
    # All locks first: cancelling writes outbox rows, which others reach only through their run's lock.
    live = [run for run in [runs.lock(tx, id) for id in ids] if run and run.live]
    for run in live:
        ending.cancel(tx, Policy(), run, by)
    return len(live)


def _plan(
    tx: Tx, engine: Engine, key: KeyRow, run_id: str, own_id: str, name: str, args: dict[str, Any]
) -> tuple[RunRow, CallRow, Tool]:
    run = RunRow(
        id=run_id,
        workspace=key.workspace,
        owner=engine.owner,
        agent=key.name,
        setup=transcripts.save_setup(tx, key.workspace, {}),
        task=f"Run {name}?",
        requester=key.owner,
        asked_in=key.channel,
        key=key.id,
        outside="call",
        created_at=tx.now,
    )
    tool = OutsideTool(name, args)
    call = CallRow(
        id=new_key(),
        workspace=run.workspace,
        run_id=run.id,
        made_by=run.id,
        message=0,
        position=0,
        model_id=own_id,
        tool=name,
        args=args,
        masked=engine.policy.masked(name, tool.validate(args)),
        state="ready",
        approvers=[],
    )
    return run, replace(call, terms=engine.requirement_for(run, call, tool, args).stored()), tool


def _add(tx: Tx, run: RunRow, call: CallRow, *, shown: bool) -> RunRow:
    run = runs.add(tx, replace(run, channel=run.asked_in if shown else None))
    outbox.show(tx, run, "status")
    calls.add(tx, call, run.requester)
    return run
