"""A loaded configuration, and the error that lists what is wrong with one."""

from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from bot.errors import SaysoError
from bot.limits import DEFAULTS, Limits
from bot.rules.policy import Policy
from bot.runs.definition import Agent
from bot.tools.mcp.server import McpServer
from bot.tools.toolset import Toolbox
from bot.triggers.definition import Trigger

ANY_WORKSPACE = "any"


@dataclass(frozen=True)
class Config:
    agents: tuple[Agent, ...]
    """The first is the default."""
    policy: Policy
    directory: Path
    """Where the file is. Paths in it, `.env` and the default database are relative to this."""
    concurrency: int = 64
    shutdown_grace: timedelta = timedelta(seconds=25)
    retention: timedelta | None = None
    workspaces: tuple[str, ...] = ()
    """Who may install by OAuth: team ids, or `any`."""
    public_url: str | None = None
    servers: tuple[McpServer, ...] = ()
    """The MCP servers. Whoever runs the agents starts them."""
    limits: Limits = DEFAULTS
    trust_emails: bool = False
    """Whether an email that Slack has not confirmed names its owner."""
    timezone: str = "UTC"
    toolbox: Toolbox = field(default_factory=Toolbox)
    triggers: tuple[Trigger, ...] = ()

    @property
    def reads_threads(self) -> bool:
        return any(agent.read_threads for agent in self.agents)


class ConfigError(SaysoError):
    """Every problem found, one a line, as `file:line: What is wrong. What to do.`"""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)
