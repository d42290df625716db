"""What the jobs "turn" and "call" can find when they look at their rows, apart from work to do."""

from dataclasses import dataclass
from datetime import datetime, timedelta

LOOK_AGAIN = timedelta(seconds=2)
"""How soon a job returns to work that a live worker still holds."""


@dataclass(frozen=True)
class NotNow:
    """There is nothing to do outside the transaction."""

    come_back: datetime | None = None
    """When the job should look again, if at all."""
