"""Tools: what an agent can call."""

from bot.tools.definition import Arguments, BadArguments, Context, OutcomeUnknown, Tool
from bot.tools.file import File
from bot.tools.python.tool import tool

__all__ = ["Arguments", "BadArguments", "Context", "File", "OutcomeUnknown", "Tool", "tool"]
