"""Where the loop waits for MCP servers, always outside a transaction."""

from bot.runs.engine import Engine
from storage.tables import calls, runs


def all_tried(engine: Engine) -> bool:
    return all(server.tried.is_set() for agent in engine.agents for server in agent.mcp.servers)


def before_turn(engine: Engine, run_id: str) -> bool:
    """Wait for the first attempt at each of the agent's servers. False if Sayso is stopping meanwhile."""
    if all_tried(engine):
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
    server = (
        engine.server(run, call)
        if run and call and (call.state in ("ready", "executing") or call.resume_state)
        else None
    )
    if server:
        server.reach()
    return not (server and server.stopped)
