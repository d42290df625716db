"""Trouble that a test asks the Web API to have."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import direct_id


@dataclass(eq=False)
class Fault:
    """Makes matching calls fail. `hits` counts them."""

    team: str
    method: str
    channel: str | None
    when: Callable[[Json], object] | None
    times: int | None
    status: int
    error: str
    retry_after: int | None
    drop: Literal["before", "after"] | None
    hits: int = 0

    def clear(self) -> None:
        self.times = 0

    def strikes(self, team: str, method: str, args: Json) -> bool:
        spent = self.times is not None and self.hits >= self.times
        return not spent and matches(self, team, method, args) and (self.when is None or bool(self.when(args)))


@dataclass(eq=False)
class Hold:
    """Keeps matching calls from taking effect or returning. `hits` counts them."""

    team: str
    method: str
    channel: str | None
    hits: int = 0


def matches(trouble: Fault | Hold, team: str, method: str, args: Json) -> bool:
    """Whether a call is one that a fault or hold names. A person's id and that of their DM are the same channel."""
    channel = str(args.get("channel") or args.get("channel_id"))
    return (trouble.team, trouble.method) == (team, method) and (
        trouble.channel is None or conversation(trouble.channel) == conversation(channel)
    )


def conversation(id: str) -> str:
    return direct_id(id) if id.startswith(("U", "W")) else id
