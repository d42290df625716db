"""What every step of a run needs: the database, today's agents and today's rules."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

from bot.agent.definition import Agent
from bot.approvals.rules import Facts, Policy
from bot.approvals.terms import Terms
from bot.models import Model, pinned
from bot.tools import Tool
from storage.database import Database
from storage.runs import Owner, RunRow
from storage.transaction import Tx

T = TypeVar("T")

LOOK_AGAIN = timedelta(seconds=2)
"""How soon a job returns to work that a live worker still holds."""


@dataclass(frozen=True)
class Engine:
    database: Database
    agents: Sequence[Agent]
    policy: Policy
    owner: Owner
    overrunning: set[threading.Thread] = field(default_factory=set, init=False, compare=False)
    """The threads of tools that are past their timeout."""

    def agent(self, name: str) -> Agent | None:
        return next((agent for agent in self.agents if agent.name == name), None)

    def tool(self, run: RunRow, name: str) -> Tool | None:
        agent = self.agent(run.agent)
        return agent.tool(name) if agent else None

    def terms(self, run: RunRow, tool: Tool, args: dict[str, Any]) -> Terms:
        facts = Facts(tool.name, args, run.agent, run.requester or "", run.asked_in or "")
        return self.policy.terms(facts, read_only=tool.read_only)

    def model(self, run: RunRow, identity: dict[str, str]) -> Model:
        """The model that the run began with, with the key that is now configured for its address."""
        own_first = sorted(self.agents, key=lambda agent: agent.name != run.agent)
        return pinned(identity, [agent.model for agent in own_first])

    def insist(self, write: Callable[[Tx], T]) -> T:
        """A server waits out any outage of the database. A library call must return at some point."""
        return self.database.insist(write, seconds=None if self.owner == "server" else 30)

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
