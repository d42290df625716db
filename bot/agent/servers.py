"""Where the loop waits for MCP servers, always outside a transaction, and the job "dismiss"."""

from datetime import datetime

from bot.agent.engine import LOOK_AGAIN, Engine
from bot.approvals import gate
from storage import calls, hiding, requests, runs


def before_turn(engine: Engine, run_id: str) -> bool:
    """Wait for the first attempt at each of the agent's servers. False if Sayso is stopping meanwhile."""
    if all(server.tried.is_set() for agent in engine.agents for server in agent.mcp.servers):
        return True
    with engine.database.transaction(write=False) as tx:
        run = runs.find(tx, run_id)
    agent = engine.agent(run.agent) if run else None
    return all(server.tried.wait() and not server.stopped for server in (agent.mcp.servers if agent else ()))


def before_call(engine: Engine, call_id: str) -> bool:
    """Give the call's server time to connect. False if Sayso is stopping meanwhile."""
    if not any(agent.mcp.servers for agent in engine.agents):
        return True
    with engine.database.transaction() as tx:
        run = runs.lock_by(tx, "call", call_id)
        call = run and calls.get(tx, call_id)
    server = engine.server(run, call) if run and call and (call.state in ("ready", "executing") or call.kept) else None
    if server:
        server.reach()
    return not (server and server.stopped)


def dismiss(engine: Engine, call_id: str) -> datetime | None:
    """Tell a tool that kept something for an answer that none will come. It is told at most once."""
    if not before_call(engine, call_id):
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
