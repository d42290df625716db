"""What every step of a run needs: the database, today's agents and today's rules."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

from bot.limits import DEFAULTS, Limits
from bot.models import Model, pinned
from bot.rules.requirement import Requirement
from bot.rules.rules import Facts, Policy
from bot.runs.definition import Agent
from bot.tools import Tool
from bot.tools.builtin.external import OutsideTool
from bot.tools.builtin.task import TaskTool
from bot.tools.mcp.server import Server
from storage.db.database import Database
from storage.db.transaction import Tx
from storage.tables.calls import CallRow
from storage.tables.runs import Owner, RunRow

T = TypeVar("T")

LOOK_AGAIN = timedelta(seconds=2)
"""How soon a job returns to work that a live worker still holds."""


@dataclass(frozen=True)
class Engine:
    database: Database
    agents: Sequence[Agent]
    policy: Policy
    owner: Owner
    limits: Limits = DEFAULTS
    overrunning: set[threading.Thread] = field(default_factory=set, init=False, compare=False)
    """The threads of tools that are past their timeout."""

    def agent(self, name: str) -> Agent | None:
        return next((agent for agent in self.agents if agent.name == name), None)

    def tool(self, run: RunRow, call: CallRow) -> Tool | None:
        if run.outside:
            return OutsideTool(call.tool, call.args or {})
        agent = self.agent(_maker(run, call))
        return agent.tool(call.tool) if agent else None

    def server(self, run: RunRow, call: CallRow) -> Server | None:
        """The MCP server that the call is for, whether or not it is connected."""
        agent = self.agent(_maker(run, call))
        own = not agent or any(tool.name == call.tool for tool in agent.tools)
        return agent.mcp.server_of(call.tool) if agent and not own else None

    def requirement_for(self, run: RunRow, call: CallRow, tool: Tool, args: dict[str, Any]) -> Requirement:
        facts = Facts(tool.name, args, _maker(run, call), run.requester or "", run.asked_in or "")
        requirement = self.policy.requirement_for(facts, read_only=tool.read_only)
        # Whoever holds a key is not its owner, so a run that a key started shares no grant with the owner's own.
        return requirement.but(grant=None) if run.key and not run.outside else requirement

    def user_lists(self, agent: Agent) -> list[Sequence[str]]:
        """The `users` of an agent and of every agent that it can reach."""
        reached = [agent]
        for parent in reached:
            reached += [each for each in self.agents if each.name in parent.subagents and each not in reached]
        return [each.users for each in reached]

    def setup(self, agent: Agent) -> dict[str, Any]:
        """Providers bind their reasoning to everything before it, so none of this may change in the course of a run."""
        about = "".join(
            f"\n{a.name}: {a.description}" for a in self.agents if a.name in agent.subagents and a.description
        )
        return {
            "prompt": agent.prompt,
            "model": agent.model.identity(),
            "tools": [
                {
                    "name": tool.name,
                    "description": tool.description + (about if isinstance(tool, TaskTool) else ""),
                    "parameters": tool.parameters,
                }
                for tool in agent.offered
            ],
            "max_turns": agent.max_turns,
            "max_tool_calls": agent.max_tool_calls,
            "token_budget": agent.token_budget,
        }

    def model(self, run: RunRow, identity: dict[str, str]) -> Model:
        """The model that the run began with, with the key that is now configured for its address."""
        own_first = sorted(self.agents, key=lambda agent: agent.name != run.agent)
        return pinned(identity, [agent.model for agent in own_first])

    def retry_transaction(self, write: Callable[[Tx], T]) -> T:
        """A server waits out any outage of the database. A library call must return at some point."""
        return self.database.retry_transaction(write, seconds=None if self.owner == "server" else 30)

    def close(self) -> None:
        """Close the database once no tool overruns. Any sooner, and others would take a running tool for dead."""
        threads = self.overrunning.copy()

        def finish() -> None:
            for thread in threads:
                thread.join()
            self.database.close()

        if threads:
            threading.Thread(target=finish, name="sayso-close", daemon=True).start()
        else:
            finish()


def _maker(run: RunRow, call: CallRow) -> str:
    """The name of the agent that made the call."""
    return call.path[-1] if call.path else run.agent
