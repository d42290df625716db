"""What calls have taken from budgets. Each account has a running total, so reading one does not depend on its age.

Amounts are decimals in text, and are added up here, since SQLite has no exact arithmetic. Totals are read and written
under one lock for each workspace, which is taken after a run's and before a freeze's or a grant's. A call's own shares
are changed under its run's lock alone.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from sqlalchemy import ColumnElement, bindparam, select

from storage import schema
from storage.db.prepared import Prepared
from storage.db.rows import InsertOnce, Rows, new_key
from storage.db.transaction import Tx


@dataclass(frozen=True, kw_only=True)
class ShareRow:
    id: str
    workspace: str
    account: str
    amount: str
    call_id: str | None
    """None once it is an earlier attempt's, so that **Run again** takes a share of its own."""
    seconds: int
    """How long it counts after its call has last started."""
    counts_until: datetime | None = None
    """None until then."""


_shares, _totals = schema.budget_shares, schema.budget_totals
_rows = Rows(_shares, ShareRow)
_open_account = InsertOnce(_totals)

_IS_ACCOUNT = (_totals.c.workspace == bindparam("_workspace")) & (_totals.c.account == bindparam("_account"))
_TOTAL = Prepared(select(_totals.c.total).where(_IS_ACCOUNT))
_SET_TOTAL = Prepared(_totals.update().where(_IS_ACCOUNT))
_CLOSE_ACCOUNT = Prepared(_totals.delete().where(_IS_ACCOUNT))
_OLD = Prepared(
    select(_shares).where(
        _shares.c.workspace == bindparam("workspace"),
        _shares.c.account == bindparam("account"),
        _shares.c.counts_until <= bindparam("now"),
    )
)
_LONG_AGO = datetime.fromtimestamp(0, UTC)
_OF_CALL = Prepared(select(_shares).where(_shares.c.call_id == bindparam("call")))


def lock(tx: Tx, workspace: str) -> None:
    """From now until the commit, what `used` says holds, on every replica."""
    tx.lock(f"{workspace}/budgets")


def used(tx: Tx, workspace: str, account: str, *, apart_from: str) -> Decimal:
    """An account's total, without the share of the call that is being decided."""
    old = _rows.all(tx, _OLD, workspace=workspace, account=account, now=tx.now)
    own = [row for row in _rows.all(tx, _OF_CALL, call=apart_from) if row.account == account]
    left_out = {row.id: Decimal(row.amount) for row in (*old, *own)}
    return _total(tx, workspace, account) - sum(left_out.values())


def reserve(tx: Tx, workspace: str, call_id: str, wanted: dict[str, tuple[Decimal, timedelta]]) -> None:
    """Make a call's shares these amounts, by account. What an earlier start took, and still counts, is part of that."""
    lock(tx, workspace)
    for row in _rows.all(tx, _OF_CALL, call=call_id):
        if row.counts_until is None or row.counts_until <= tx.now:
            # By its key alone. Given the workspace too, PostgreSQL may read through all of that workspace's shares.
            _remove(tx, workspace, _shares.c.id == row.id)
    for account, (amount, over) in wanted.items():
        _forget_old(tx, workspace, account)
        taken = sum(Decimal(row.amount) for row in _rows.all(tx, _OF_CALL, call=call_id) if row.account == account)
        if amount > taken:
            more, seconds = amount - taken, round(over.total_seconds())
            row = ShareRow(
                id=new_key(), workspace=workspace, account=account, amount=str(more), call_id=call_id, seconds=seconds
            )
            _rows.insert(tx, row)
            _add(tx, workspace, account, more)


def start(tx: Tx, call_id: str) -> None:
    """The call starts, straight after `reserve`. Its shares age from now, even if it is only resumed or repeated."""
    for row in _rows.all(tx, _OF_CALL, call=call_id):
        _rows.update(tx, row, counts_until=tx.now + timedelta(seconds=row.seconds))


def give_back(tx: Tx, call_id: str, *, never_ran: bool) -> None:
    """A call has ended. What it had only reserved is given back, and so is all of it if its tool `never_ran`."""
    for row in _rows.all(tx, _OF_CALL, call=call_id):
        if never_ran or row.counts_until is None:
            _rows.update(tx, row, counts_until=_LONG_AGO)


def leave_with_earlier_attempt(tx: Tx, call_id: str) -> None:
    """The call is to run again. Its shares go on counting, and are its own no more."""
    tx.execute(_shares.update().filter_by(call_id=call_id).values(call_id=None))


def tidy(tx: Tx, most: int) -> bool:
    """Forget old shares of accounts that no call has looked at since. Returns whether there may be more."""
    old = select(_shares.c.workspace, _shares.c.account).where(_shares.c.counts_until <= tx.now).limit(most)
    found = tx.execute(old).all()
    for workspace, account in sorted({(row.workspace, row.account) for row in found}):
        lock(tx, workspace)
        _forget_old(tx, workspace, account)
    return len(found) == most


def _forget_old(tx: Tx, workspace: str, account: str) -> None:
    of_account = (_shares.c.workspace == workspace) & (_shares.c.account == account)
    _remove(tx, workspace, of_account & (_shares.c.counts_until <= tx.now))


def _remove(tx: Tx, workspace: str, which: ColumnElement[bool]) -> None:
    """Delete some of a workspace's shares, and take them off their totals."""
    removing = _shares.delete().where(which)
    removed: dict[str, Decimal] = {}
    for account, amount in tx.execute(removing.returning(_shares.c.account, _shares.c.amount)).all():
        removed[account] = removed.get(account, Decimal(0)) + Decimal(amount)
    for account, amount in removed.items():
        _add(tx, workspace, account, -amount)


def _total(tx: Tx, workspace: str, account: str) -> Decimal:
    rows = _TOTAL(tx, {"_workspace": workspace, "_account": account})
    return Decimal(rows[0]["total"]) if rows else Decimal(0)


def _add(tx: Tx, workspace: str, account: str, amount: Decimal) -> None:
    total, which = _total(tx, workspace, account) + amount, {"_workspace": workspace, "_account": account}
    if not total:
        _CLOSE_ACCOUNT(tx, which)
    elif not _open_account(tx, workspace=workspace, account=account, total=str(total)):
        _SET_TOTAL(tx, {**which, "total": str(total)})
