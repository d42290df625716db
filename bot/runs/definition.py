"""What an agent is: a prompt, a model, tools and limits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.models import Model
from bot.tools import Tool
from bot.tools.builtin import task
from bot.tools.builtin.question import QUESTION
from bot.tools.toolset import LocalToolset, Toolset


@dataclass(frozen=True, kw_only=True)
class Agent:
    name: str
    model: Model
    prompt: str = ""
    description: str = ""
    tools: Sequence[Tool] = ()
    subagents: Sequence[str] = ()
    """The names of the agents that it may hand a task to."""
    users: Sequence[str] = ("anyone",)
    """Who may start it in Slack."""
    max_turns: int = 10
    max_tool_calls: int | None = None
    token_budget: int | None = None
    read_threads: bool = False
    """Whether it is given the earlier messages of the Slack thread in which it is mentioned."""
    mcp: Toolset = field(default=LocalToolset(), repr=False)
    """Set by the config. These tools come and go with their servers."""

    def __post_init__(self) -> None:
        for text in ("name", "prompt"):
            if not isinstance(value := getattr(self, text), str):
                raise TypeError(f"An Agent's {text} must be a str, not {type(value).__name__}.")
        if not isinstance(self.model, Model):
            raise TypeError(f'Agent {self.name!r} needs a Model, such as Model(name="gpt-4o-mini", api_key=...).')
        object.__setattr__(self, "tools", tuple(self.tools))
        names = [self.subagents] if isinstance(self.subagents, str) else self.subagents
        object.__setattr__(self, "subagents", tuple(getattr(each, "name", each) for each in names))
        if self.subagents and any(tool.name == task.TASK for tool in self.tools):
            raise ValueError(
                f"Agent {self.name!r} has sub-agents, so it needs the name {task.TASK!r}. Rename that tool."
            )
        for tool in self.tools:
            if not isinstance(tool, Tool):
                raise TypeError(f"{getattr(tool, '__name__', tool)!r} is not a tool. Decorate it with @tool.")
        for name, count in Counter(tool.name for tool in self.tools).items():
            if count > 1:
                raise ValueError(f"Agent {self.name!r} has {count} tools named {name!r}. Rename all but one.")
        for limit in ("max_turns", "max_tool_calls", "token_budget"):
            value = getattr(self, limit)
            if (value is not None or limit == "max_turns") and not (type(value) is int and value >= 1):
                raise ValueError(f"{limit} must be a whole number of at least 1, not {value!r}.")

    @property
    def toolsets(self) -> tuple[Toolset, ...]:
        return LocalToolset(self.tools), self.mcp

    @property
    def has_remote_tools(self) -> bool:
        return any(toolset.is_remote for toolset in self.toolsets)

    def toolset_of(self, name: str) -> Toolset:
        """Where a tool comes from, or would come from if it were reachable."""
        local, remote = self.toolsets
        return local if any(tool.name == name for tool in local.tools) else remote

    @property
    def offered(self) -> list[Tool]:
        """Its own tools, `question` unless one of them has that name, and `task` if it has sub-agents."""
        asking = [] if any(tool.name == QUESTION.name for tool in self.tools) else [QUESTION]
        delegating = [task.TaskTool(self.subagents)] if self.subagents else []
        return [*(tool for toolset in self.toolsets for tool in toolset.tools), *asking, *delegating]

    def tool(self, name: str) -> Tool | None:
        return next((tool for tool in self.offered if tool.name == name), None)
