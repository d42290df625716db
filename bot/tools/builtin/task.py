"""The built-in `task` tool, which hands work to a sub-agent. The loop starts the child; no code runs here."""

from collections.abc import Sequence
from typing import Any

from bot.contract import ToolResult
from bot.tools.definition import Arguments, BadArguments, Context, Tool

TASK = "task"


class TaskTool(Tool):
    def __init__(self, agents: Sequence[str]) -> None:
        self.agents = list(agents)
        properties = {
            "agent": {"type": "string", "enum": self.agents},
            "prompt": {"type": "string", "description": "The whole task. The agent sees nothing of this conversation."},
        }
        super().__init__(
            name=TASK,
            description="Hand a task to another agent, and get its final reply.",
            parameters={
                "type": "object",
                "properties": properties,
                "required": [*properties],
                "additionalProperties": False,
            },
            read_only=True,  # Whatever the child calls is put to the rules in its turn.
        )

    def validate(self, raw: dict[str, Any]) -> Arguments:
        agent, prompt = raw.get("agent"), raw.get("prompt")
        if agent not in self.agents:
            raise BadArguments(f"`agent` must be one of: {', '.join(self.agents)}.")
        if not isinstance(prompt, str) or not prompt.strip() or len(raw) != 2:
            raise BadArguments("Give `agent` and a `prompt` that says what it should do, and nothing else.")
        values = {"agent": agent, "prompt": prompt}
        return Arguments(values, values)

    def run(self, values: dict[str, Any], ctx: Context) -> ToolResult:
        return ToolResult(output="A task can only be started by a run.", is_error=True)
