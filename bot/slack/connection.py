"""What the listeners and delivery share: the engine, and the way to Slack."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bot.runs.engine import Engine
from bot.slack.api import SlackApi
from bot.slack.directory import SlackDirectory
from bot.slack.installation import Installation
from bot.slack.pace import Pace


@dataclass(frozen=True)
class Slack:
    engine: Engine
    api: SlackApi
    directory: SlackDirectory
    installation: Callable[[str], Installation | None]
    """By workspace. None where Sayso is not installed. Never call it inside a transaction."""
    pace: Pace = field(default_factory=Pace)
    long_replies: dict[object, list[Any]] = field(default_factory=dict)
    """The posts of the replies that delivery is part of the way through."""

    def serves(self, workspace: str) -> bool:
        return self.installation(workspace) is not None
