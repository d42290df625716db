"""Grants: approvals that also cover later calls."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, or_, select

from storage import schema
from storage.db.rows import Rows
from storage.db.transaction import Job, Tx
from storage.tables import outbox


@dataclass(frozen=True, kw_only=True)
class Grant:
    """Approval of one requester's later calls to one tool, under one rule."""

    id: str
    workspace: str
    requester: str
    tool: str
    rule: str
    """The rule's fingerprint."""
    same: str
    """A digest of the arguments that may not vary."""
    approvers: list[str]
    uses: int = 0
    most_uses: int | None
    expires_at: datetime
    ended: str | None = None
    """What ended it early: "revoked", "freeze", "rule_changed" or "approver_left"."""
    ended_by: str | None = None
    tool_fingerprint: str | None = None
    """Of what the tool did when it was granted. None matches any."""
    groups: dict[str, Any] | None = None
    """Who was in the config's groups that its rule names, when it was granted."""
    request_key: str | None = None
    """The Request that it was made on."""
    lookup_keys: list[str] | None = None
    """The answers of the looked-up groups that its Request asked."""

    @property
    def scope(self) -> dict[str, Any]:
        """The fields that say which calls it covers."""
        return {name: getattr(self, name) for name in ("workspace", "requester", "tool", "rule", "same")}

    def is_live(self, now: datetime) -> bool:
        """Whether it still covers calls."""
        has_uses = self.most_uses is None or self.uses < self.most_uses
        return not self.ended and now < self.expires_at and has_uses


_table = schema.grants
_rows = Rows(_table, Grant)
get = _rows.get
update = _rows.update


def add(tx: Tx, grant: Grant, **details: Any) -> None:
    """Store a grant. `details` go into its audit event."""
    _rows.insert(tx, grant)
    show_end(tx, grant)
    details |= {"requester": grant.requester, "approvers": grant.approvers, "uses": grant.most_uses}
    tx.audit(grant.workspace, "grant.made", grant=grant.id, tool=grant.tool, until=grant.expires_at, **details)


def show_end(tx: Tx, grant: Grant) -> None:
    """Have a grant's messages redrawn when it is used up, or when its time runs out."""
    tx.enqueue(Job("show_grant_end", grant.id, grant.workspace), grant.expires_at if grant.is_live(tx.now) else None)


def find(tx: Tx, id: str) -> Grant | None:
    """The grant with this id, which may be any text that a button carried."""
    return _rows.first(tx, select(_table).filter_by(id=id)) if id.isalnum() else None


def lock_live(tx: Tx, tool_fingerprint: str | None, **wanted: str) -> Grant | None:
    """Lock the live grant with these fields that ends first."""
    same_tool = or_(_table.c.tool_fingerprint.is_(None), _table.c.tool_fingerprint == tool_fingerprint)
    first = select(_table).filter_by(**wanted).where(_live(tx), same_tool).order_by(_table.c.expires_at).limit(1)
    return _rows.first(tx, first.with_for_update())


def live(tx: Tx) -> list[Grant]:
    """The live grants of every workspace."""
    return _rows.all(tx, select(_table).where(_live(tx)).order_by(_table.c.id))


def depending_on(tx: Tx, lookup_key: str) -> list[Grant]:
    """The live grants for whose sake a looked-up group is still read."""
    found = select(_table).where(_live(tx), _table.c.request_key.is_not(None)).order_by(_table.c.id)
    return [grant for grant in _rows.all(tx, found) if lookup_key in (grant.lookup_keys or ())]


def end(tx: Tx, why: str, by: str | None, **wanted: str) -> int:
    """End the live grants with these fields. Returns how many there were."""
    change = _table.update().filter_by(**wanted).where(_live(tx))
    ended = _rows.all(tx, change.values(ended=why, ended_by=by).returning(_table))
    for grant in ended:
        tx.audit(grant.workspace, "grant.ended", grant=grant.id, tool=grant.tool, why=why, by=by)
        outbox.redraw_grant(tx, grant.workspace, grant.id)
    return len(ended)


def _live(tx: Tx) -> ColumnElement[bool]:
    """`Grant.is_live`, as an SQL condition."""
    has_uses = or_(_table.c.most_uses.is_(None), _table.c.uses < _table.c.most_uses)
    return _table.c.ended.is_(None) & (_table.c.expires_at > tx.now) & has_uses
