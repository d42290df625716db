"""The two kinds of trigger, as the config gives them."""

from dataclasses import dataclass, field

from bot.rules.people import SERVICE

WEBHOOK_VARIABLES = ("body", "now")
SCHEDULE_VARIABLES = ("now",)


@dataclass(frozen=True, kw_only=True)
class Trigger:
    name: str
    agent: str
    channel: str
    task: str
    """A text with `{expression}`s."""

    @property
    def requester(self) -> str:
        return SERVICE + self.name


@dataclass(frozen=True, kw_only=True)
class Webhook(Trigger):
    secret: str = field(repr=False)
    when: str | None = None
    same: str | None = None
    """A text with `{expression}`s. No second run starts while one with its value is live."""
    cancel_when: str | None = None


@dataclass(frozen=True, kw_only=True)
class Schedule(Trigger):
    cron: str
