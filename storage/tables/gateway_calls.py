"""The latest run of each distinct call that a key has made through the gateway, so that a repeat can find it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import bindparam, exists, select

from storage import schema
from storage.db.prepared import Prepared
from storage.db.rows import Rows
from storage.db.transaction import Tx

REPLAYED_AFTER_DELIVERY = timedelta(minutes=10)
REPLAYED_IF_UNDELIVERED = timedelta(hours=24)


@dataclass(frozen=True, kw_only=True)
class GatewayCallRow:
    id: str
    """A hash of the key, the tool and the arguments as they were first sent."""
    workspace: str
    run_id: str
    read_only: bool
    again: bool
    """Whether it was sent with `sayso_again`."""
    may_have_run: bool
    """Whether it repeats a call whose outcome is unknown. If it is refused, that holds for the next repeat too."""
    delivered_at: datetime | None = None
    """When a caller was first given its outcome."""


_table = schema.gateway_calls
_rows = Rows(_table, GatewayCallRow)

_FIND = Prepared(select(_table).where(_table.c.id == bindparam("id")))
_FORGET = Prepared(_table.delete().where(_table.c.id == bindparam("id")))


def lock(tx: Tx, id: str) -> GatewayCallRow | None:
    """Find a call, and keep other replicas from making the same one until the commit."""
    tx.lock(f"gateway/{id}")
    return _rows.first(tx, _FIND, id=id)


def put(tx: Tx, row: GatewayCallRow) -> None:
    """Store a call in place of any earlier one like it. Hold its lock."""
    _FORGET(tx, {"id": row.id})
    _rows.insert(tx, row)


def note_delivery(tx: Tx, run_id: str) -> None:
    """Note that a caller is given a run's outcome. Only the first time counts."""
    tx.execute(_table.update().filter_by(run_id=run_id, delivered_at=None).values(delivered_at=tx.now))


def tidy(tx: Tx) -> None:
    """Forget the calls that can no longer be joined or replayed."""
    run, call = schema.runs.c, schema.calls.c
    long_ago = tx.now - REPLAYED_IF_UNDELIVERED - REPLAYED_AFTER_DELIVERY
    has_ended = exists().where(run.id == _table.c.run_id, run.ended_at < long_ago)
    still_runs = exists().where(call.run_id == _table.c.run_id, call.state != "done")
    tx.execute(_table.delete().where(has_ended, ~still_runs))
