"""For testing your own agents, tools and rules without Slack or a hosted model. See docs/guides/testing.md."""

from bot.sandbox.harness import Sandbox
from bot.sandbox.scripted import Call, ScriptedModel

__all__ = ["Call", "Sandbox", "ScriptedModel"]
