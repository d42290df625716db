"""What the listeners and delivery share: the engine, and the way to Slack."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.runs.engine import Engine
from bot.slack.api import SlackApi
from bot.slack.directory import SlackDirectory
from bot.slack.installation import Installation


@dataclass(frozen=True)
class Slack:
    engine: Engine
    api: SlackApi
    directory: SlackDirectory
    installation: Callable[[str], Installation | None]
    """By workspace. None where Sayso is not installed. Never call it inside a transaction."""

    def serves(self, workspace: str) -> bool:
        return self.installation(workspace) is not None
