"""What the loop does for remote toolsets, always outside a transaction: waiting for them, and the job "dismiss"."""

from datetime import datetime

from bot.agent import replicas
from bot.agent.shares import Shares
from bot.agent.steps import LOOK_AGAIN, wait_for_share
from bot.approvals import gate
from bot.approvals.decision import Refuse
from bot.runs.engine import Engine
from storage import redaction
from storage.tables import calls, requests, runs


def all_listed(engine: Engine) -> bool:
    return all(toolset.is_listed for agent in engine.agents for toolset in agent.toolsets)


def any_remote(engine: Engine) -> bool:
    return any(toolset.is_remote for toolset in engine.toolsets)


def wait_until_listed(engine: Engine, run_id: str) -> bool:
    """Wait until the run's agent knows its tools. False if Sayso is stopping meanwhile."""
    if all_listed(engine):
        return True
    with engine.database.transaction(write=False) as tx:
        run = runs.find(tx, run_id)
    agent = engine.agent(run.agent) if run else None
    return agent is None or all(toolset.wait_until_listed() for toolset in agent.toolsets)


def wait_for_tool(engine: Engine, call_id: str, shares: Shares | None) -> bool:
    """Give the source of a call's tool time to connect. That holds a slot, so it counts against the call's share.

    False if there is no room in that share, or Sayso is stopping meanwhile.
    """
    if not any_remote(engine):
        return True
    with engine.database.transaction() as tx:
        run = runs.lock_by(tx, "call", call_id)
        if run is None:
            return True
        call = calls.get(tx, call_id)
        needs_its_tool = call.state in ("ready", "executing") or call.resume_state is not None
        toolset = engine.toolset(run, call) if needs_its_tool else None
        if toolset and toolset.is_remote and wait_for_share(tx, shares, call):
            return False
    return toolset is None or toolset.wait_for_tool(call.tool)


def dismiss(engine: Engine, call_id: str, shares: Shares | None = None) -> datetime | None:
    """Tell a tool that is waiting for an Answer that none will come.

    Its state is cleared first, so it is told at most once.
    """
    if not wait_for_tool(engine, call_id, shares):
        return engine.database.clock() + LOOK_AGAIN
    with engine.database.transaction() as tx:
        run = runs.lock_by(tx, "call", call_id)
        if run is None or run.owner != engine.owner:
            return None
        call = calls.get(tx, call_id)
        if call.state != "done" or call.resume_state is None:
            return None
        if left := replicas.leave_call(tx, engine, run, call):
            return left.come_back
        calls.update(tx, call, resume_state=None)
        tool = engine.tool(run, call)
        if tool is None:
            return None
        questions = [row for row in requests.of_run(tx, run.id) if row.call_id == call.id and row.origin == "tool"]
        refused_today = isinstance(gate.judge(tx, engine, run, call, tool), Refuse)
    declined = any(row.state == "declined" for row in questions)
    may_call = not refused_today and not call.resume_state.lost
    with redaction.also(call.secrets):
        tool.dismiss(call.args or {}, call.resume_state.tool, declined=declined, may_call=may_call)
    return None
