"""Stored Requests. Read and write them under their run's lock."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import bindparam, func, literal_column, select

from storage import schema, states
from storage.db.prepared import Prepared
from storage.db.rows import Rows
from storage.db.transaction import Tx
from storage.records import Shown
from storage.states import RequestState
from storage.tables.calls import CallRow

REPLACED = "replaced"
"""The reason in the Answer of a Request that was asked anew, because the policy or the tool had changed."""

GATHERING = "gathering"
"""The `batch` of a Request that has no card yet, since others of its turn may share it."""

Origin = Literal["gate", "tool", "uncertain"]


@dataclass(frozen=True, kw_only=True)
class RequestRow:
    key: str
    """Random. Tools pick ids like "r1", so buttons and jobs carry this instead."""
    workspace: str
    run_id: str
    call_id: str
    origin: Origin
    """Who asks. It is never read from `kind`, which a tool is free to choose."""
    host_id: str
    """The id that an Answer must echo: the tool's own, unless that is empty or already used in the run."""
    body: dict[str, Any]
    """The Request as it was raised."""
    terms: dict[str, Any]
    """Who may answer, by the rule in force when it opened. `Requirement.of` reads it."""
    digest: str
    """Of the call's tool and arguments when it opened. An answer counts for those alone."""
    state: RequestState = "open"
    created_at: datetime
    expires_at: datetime
    answer: dict[str, Any] | None = None
    decided_by: str | None = None
    decided_at: datetime | None = None
    problem: str | None = None
    """Why it was closed without anybody having had the chance to answer."""
    shown: Shown | None = None
    batch: str | None = None
    """The key of the first Request on the card that it shares with others. None if the card is its own."""

    @property
    def shares_card(self) -> bool:
        return self.batch not in (None, GATHERING)

    @property
    def card_key(self) -> str:
        """The subject of its card's outbox rows."""
        return self.batch if self.batch and self.shares_card else self.key

    @property
    def is_approval(self) -> bool:
        return bool(self.body["kind"] == "approval")

    @property
    def replaced(self) -> bool:
        return self.state == "cancelled" and (self.answer or {}).get("reason") == REPLACED

    @property
    def edited(self) -> bool:
        return self.state == "cancelled" and self.decided_by is not None


_table = schema.requests
_rows = Rows(_table, RequestRow)
get = _rows.get
update = _rows.update

_FIND = Prepared(select(_table).where(_table.c.key == bindparam("key")))
_of_run = (
    select(_table)
    .join(schema.calls, schema.calls.c.id == _table.c.call_id)
    .where(_table.c.run_id == bindparam("run"))
    .order_by(schema.calls.c.message, schema.calls.c.position, _table.c.created_at)
)
_OF_RUN, _OPEN = Prepared(_of_run), Prepared(_of_run.where(_table.c.state == "open"))


def add(tx: Tx, row: RequestRow, preview: str | None = None) -> RequestRow:
    states.check_move(states.REQUEST, None, row.state)
    asked = {name: row.terms.get(name) for name in ("rule", "rule_id", "approvers", "quorum", "all_of", "also")}
    asked["self_approve"] = row.terms.get("self_approve", False)
    asked["lookups"] = {name: group["version"] for name, group in row.terms.get("lookups", {}).items()} or None
    _audit(tx, row, call=row.call_id, kind=row.body["kind"], preview=preview, **asked)
    return _rows.insert(tx, row)


def close(
    tx: Tx, row: RequestRow, state: RequestState, answer: dict[str, Any], by: str | None, problem: str | None = None
) -> RequestRow:
    states.check_move(states.REQUEST, row.state, state)
    row = update(tx, row, state=state, answer=answer, decided_by=by, decided_at=tx.now, problem=problem)
    # A program may answer a sign-in with the credentials themselves.
    data = None if row.body["kind"] == "authorization" else answer.get("data")
    _audit(tx, row, by=by, data=data, reason=answer.get("reason"), problem=problem)
    return row


def find(tx: Tx, key: str) -> RequestRow | None:
    return _rows.first(tx, _FIND, key=key) if key.isalnum() else None


def of_run(tx: Tx, run_id: str) -> list[RequestRow]:
    """In the order of their calls."""
    return _rows.all(tx, _OF_RUN, run=run_id)


def still_open(tx: Tx, run_id: str) -> list[RequestRow]:
    return _rows.all(tx, _OPEN, run=run_id)


def on_card(tx: Tx, row: RequestRow) -> list[RequestRow]:
    """Every Request on this one's card, open or not, in the order of their calls."""
    return [each for each in of_run(tx, row.run_id) if each.batch == row.batch] if row.shares_card else [row]


def open_on_card(tx: Tx, key: str) -> list[RequestRow]:
    """The open Requests on the card of the one with this key."""
    return [row for row in on_card(tx, get(tx, key)) if row.state == "open"]


def keep_what_was_shown(tx: Tx, call: CallRow) -> None:
    """Pin what a call's cards show, before its arguments or preview change."""
    theirs = _table.update().filter_by(run_id=call.run_id, call_id=call.id).where(_table.c.shown.is_(None))
    tx.execute(theirs.values(shown=Shown(call.shown, call.preview, call.command)))


def open_keys(tx: Tx) -> list[str]:
    return list(tx.execute(select(_table.c.key).where(_table.c.state == literal_column("'open'"))).scalars())


def count_open(tx: Tx) -> int:
    return int(tx.execute(select(func.count()).where(_table.c.state == literal_column("'open'"))).scalar_one())


def _audit(tx: Tx, row: RequestRow, **details: Any) -> None:
    tx.audit(row.workspace, f"request.{row.state}", run=row.run_id, request=row.key, **details)
