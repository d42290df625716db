"""The job "dismiss": tell a tool that kept something for an Answer that none will come."""

from datetime import datetime

from bot.agent import servers
from bot.agent.engine import LOOK_AGAIN, Engine
from bot.approvals import gate
from storage import calls, hiding, requests, runs


def dismiss(engine: Engine, call_id: str) -> datetime | None:
    """What was kept is cleared before the tool is told, so it is told at most once."""
    if not servers.before_call(engine, call_id):
        return engine.database.clock() + LOOK_AGAIN
    with engine.database.transaction() as tx:
        run = runs.lock_by(tx, "call", call_id)
        if run is None or run.owner != engine.owner:
            return None
        call = calls.get(tx, call_id)
        if call.state != "done" or call.kept is None:
            return None
        calls.update(tx, call, kept=None)
        if (tool := engine.tool(run, call)) is None:
            return None
        own = [row for row in requests.of_run(tx, run.id) if row.call_id == call.id and row.origin == "tool"]
        barred = gate.refusal(tx, run, tool, engine.terms(run, call, tool, call.args or {}))
    declined = any(row.state == "declined" for row in own)
    may_call = not (barred or call.kept.get("lost"))
    with hiding.also(hiding.secrets_of(call)):
        tool.dismiss(call.args or {}, call.kept["tool"], declined=declined, may_call=may_call)
    return None
