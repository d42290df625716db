"""What the loop's jobs have in common: finding nothing to do yet, storing an outcome, and logging for a call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

import structlog

from bot.agent.shares import WAIT_FOR_SHARE, Shares, Use
from bot.runs.engine import Engine
from storage import redaction
from storage.db.transaction import Tx
from storage.tables.calls import CallRow

LOOK_AGAIN = timedelta(seconds=2)
"""How soon a job returns to work that a live worker still holds."""

Then = Callable[[Tx], None]
"""What a step's caller wants done in the transaction that stores the step's outcome, to save one of its own.

It is done again if that transaction is, and not at all if the step has nothing to store.
"""


@dataclass(frozen=True)
class NotNow:
    """There is nothing to do outside the transaction."""

    come_back: datetime | None = None
    """When the job should look again, if at all."""


def store_outcome(engine: Engine, write: Callable[[Tx], None], then: Then | None) -> None:
    """Store how a step ended, through any outage."""

    def write_all(tx: Tx) -> None:
        write(tx)
        if then:
            then(tx)

    engine.retry_transaction(write_all)


def wait_for_share(tx: Tx, shares: Shares | None, call: CallRow) -> NotNow | None:
    """Put a call's job back if its run or its tool holds its share of the slots. The library has no slots."""
    if shares is None or shares.take(Use(call.id, call.workspace, call.run_id, call.tool)):
        return None
    return NotNow(come_back=tx.now + WAIT_FOR_SHARE)


@contextmanager
def logging_for(call: CallRow) -> Iterator[None]:
    """Whatever is logged inside names the call, and holds none of its secrets."""
    with structlog.contextvars.bound_contextvars(run=call.run_id, call=call.id), redaction.also(call.secrets):
        yield
