"""What the listeners and delivery share: the engine, and the way to Slack."""

from dataclasses import dataclass

from bot.agent.engine import Engine
from bot.slack.api import SlackApi
from bot.slack.directory import Directory


@dataclass(frozen=True)
class Slack:
    engine: Engine
    api: SlackApi
    directory: Directory
    workspace: str
    bot_user: str
