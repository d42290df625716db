"""What every step of a run needs: the database, today's agents and today's rules."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from bot.limits import DEFAULTS, Limits
from bot.models import Model, pinned
from bot.rules.policy import Policy
from bot.runs import reason
from bot.runs.definition import Agent
from bot.tools import Tool
from bot.tools.builtin.external import OutsideTool
from bot.tools.builtin.task import TaskTool
from bot.tools.toolset import Toolbox, Toolset
from storage.db.database import Database
from storage.db.transaction import Tx
from storage.records import Setup
from storage.tables.calls import CallRow
from storage.tables.runs import Owner, RunRow

T = TypeVar("T")


@dataclass
class Engine:
    database: Database
    agents: Sequence[Agent]
    policy: Policy
    """A server replaces it when it reloads its config."""
    owner: Owner
    limits: Limits = DEFAULTS
    timezone: str = "UTC"
    toolbox: Toolbox = field(default_factory=Toolbox)
    overrunning: set[threading.Thread] = field(default_factory=set, init=False, compare=False)
    """The threads of tools that are past their timeout."""

    def agent(self, name: str) -> Agent | None:
        return next((agent for agent in self.agents if agent.name == name), None)

    def tool(self, run: RunRow, call: CallRow) -> Tool | None:
        """Today's tool for a call. None if it is gone."""
        if not run.executes:
            return OutsideTool(call.tool, call.args or {})
        if run.is_gateway_call:
            return self.every_tool().get(call.tool)
        agent = self.agent(call.agent(run))
        return agent.tool(call.tool) if agent else None

    def toolset(self, run: RunRow, call: CallRow) -> Toolset | None:
        """Where a call's tool comes from, whether or not that can be reached."""
        if run.is_gateway_call:
            return self.source_of(call.tool)
        agent = self.agent(call.agent(run))
        return agent.toolset_of(call.tool) if agent else None

    @property
    def toolsets(self) -> list[Toolset]:
        """Where all tools come from, whether or not an agent has them. Local ones are first."""
        every = [*self.toolbox.toolsets, *(toolset for agent in self.agents for toolset in agent.toolsets)]
        return sorted(every, key=lambda toolset: toolset.is_remote)

    def every_tool(self) -> dict[str, Tool]:
        """The tools of those toolsets, by name."""
        found: dict[str, Tool] = {}
        for toolset in self.toolsets:
            found |= {tool.name: tool for tool in toolset.tools if tool.name not in found}
        return found

    def source_of(self, name: str) -> Toolset | None:
        """The toolset that has a tool, or else the one that would if it were reachable."""
        having = (each for each in self.toolsets if any(tool.name == name for tool in each.tools))
        return next(having, None) or next((each for each in self.toolsets if each.is_remote), None)

    def why_unreachable(self, run: RunRow, call: CallRow) -> str | None:
        toolset = self.toolset(run, call)
        return toolset.why_unreachable(call.tool) if toolset else None

    def setup(self, agent: Agent) -> Setup:
        """What a run of this agent would begin with now."""
        tools = [
            {
                "name": tool.name,
                "description": self._description(agent, tool),
                "parameters": self.parameters(agent.name, tool),
            }
            for tool in agent.offered
        ]
        return Setup(
            prompt=agent.prompt,
            model=agent.model.identity(),
            tools=tools,
            max_turns=agent.max_turns,
            max_tool_calls=agent.max_tool_calls,
            token_budget=agent.token_budget,
            timezone=self.timezone,
        )

    def parameters(self, agent: str, tool: Tool) -> dict[str, Any]:
        """A tool's schema as it is offered to an agent or a key."""
        wants_reason = self.policy.wants_reason(agent, tool.name, read_only=tool.read_only)
        return reason.schema_asking_why(tool) if wants_reason else tool.parameters

    def _description(self, agent: Agent, tool: Tool) -> str:
        if not isinstance(tool, TaskTool):
            return tool.description
        children = [each for each in self.agents if each.name in agent.subagents and each.description]
        return tool.description + "".join(f"\n{child.name}: {child.description}" for child in children)

    def model(self, run: RunRow, identity: dict[str, str]) -> Model:
        """The model that the run began with, with the key that is now configured for its address."""
        own_first = sorted(self.agents, key=lambda agent: agent.name != run.agent)
        return pinned(identity, [agent.model for agent in own_first])

    def retry_transaction(self, write: Callable[[Tx], T]) -> T:
        """Repeat a transaction through an outage: for ever on a server, and for a while in the library."""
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
