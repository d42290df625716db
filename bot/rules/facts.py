"""All that a rule can see of a call. Whoever asks the rules gathers it, so that they need no database or clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from bot.rules.cel import conditions
from bot.rules.people import Person


@dataclass(frozen=True)
class Facts:
    """One call, as the rules see it. In the library, `requester` and `channel` are empty, and there is no `person`."""

    tool: str
    args: Mapping[str, Any] = field(default_factory=dict)
    agent: str = ""
    requester: str = ""
    channel: str = ""
    now: datetime = conditions.SOME_TIME
    """When the call was made."""
    person: Person | None = None
    """The requester, as the directory described them."""
    totals: Mapping[str, Decimal] = field(default_factory=dict)
    """What other calls have taken from budgets, by account."""
    spent: Mapping[str, str] = field(default_factory=dict)
    """The budgets that it did not fit when it was made. It stays with the rule that it fell to, whatever frees up."""

    @property
    def variables(self) -> dict[str, Any]:
        """What an expression can name."""
        return {name: getattr(self, name) for name in conditions.VARIABLES}
