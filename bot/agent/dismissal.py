"""The job "dismiss": tell a tool that kept something for an Answer that none will come."""

from datetime import datetime

from bot.agent import toolsets
from bot.approvals import gate
from bot.runs.engine import LOOK_AGAIN, Engine
from storage import redaction
from storage.tables import calls, requests, runs


def dismiss(engine: Engine, call_id: str) -> datetime | None:
    """What was kept is cleared before the tool is told, so it is told at most once."""
    if not toolsets.before_call(engine, call_id):
        return engine.database.clock() + LOOK_AGAIN
    with engine.database.transaction() as tx:
        run = runs.lock_by(tx, "call", call_id)
        if run is None or run.owner != engine.owner:
            return None
        call = calls.get(tx, call_id)
        if call.state != "done" or call.resume_state is None:
            return None
        calls.update(tx, call, resume_state=None)
        if (tool := engine.tool(run, call)) is None:
            return None
        own = [row for row in requests.of_run(tx, run.id) if row.call_id == call.id and row.origin == "tool"]
        barred = gate.refusal(tx, run, tool, engine.requirement_for(run, call, tool, call.args or {}))
    declined = any(row.state == "declined" for row in own)
    may_call = not (barred or call.resume_state.get("lost"))
    with redaction.also(redaction.secrets_of(call)):
        tool.dismiss(call.args or {}, call.resume_state["tool"], declined=declined, may_call=may_call)
    return None
