"""Leaving work to another replica. During a rolling deploy, some have tools that others lack."""

from collections.abc import Iterable

from bot.agent.steps import NotNow
from bot.runs.engine import Engine
from bot.runs.policies import soon
from storage.db.transaction import Tx
from storage.tables import servers
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow
from storage.tables.servers import ServerRow

_GATEWAY = "/mcp"
"""Stands for the gateway among a server's agents. None of those can have this name."""


def describe(engine: Engine) -> ServerRow:
    """What this server has now."""
    tools = {name: _tools_of(engine, name) for name in (*(agent.name for agent in engine.agents), _GATEWAY)}
    return ServerRow(worker=engine.database.worker(), tools=tools, policy=engine.policy.hash)


def leave_call(tx: Tx, engine: Engine, run: RunRow, call: CallRow) -> NotNow | None:
    """Put a call's job back if its tool is missing here, and a live replica has it."""
    if not run.executes:
        return None
    if run.is_gateway_call:
        return leave_if_lacking(tx, engine, _GATEWAY, [call.tool])
    return leave_if_lacking(tx, engine, call.agent(run), [call.tool])


def leave_if_lacking(tx: Tx, engine: Engine, agent_name: str, tool_names: Iterable[str]) -> NotNow | None:
    """Put a job back if a live replica has those of these tools that this one has, and more of them."""
    wanted = set(tool_names)
    here = wanted.intersection(_tools_of(engine, agent_name))
    if here == wanted or engine.owner != "server":
        return None
    if not any(wanted.intersection(other.tools.get(agent_name, ())) > here for other in servers.others(tx)):
        return None
    return NotNow(come_back=soon(tx))


def _tools_of(engine: Engine, agent_name: str) -> list[str]:
    if agent_name == _GATEWAY:
        return list(engine.every_tool())
    agent = engine.agent(agent_name)
    return [tool.name for tool in agent.offered] if agent else []
