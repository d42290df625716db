"""What people must be shown. A row names a subject, and delivery draws it from the state of that moment.

A row is one message in one place. It stays after delivery, to remember which message to update.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import bindparam, case, func, literal_column, select

from storage import schema
from storage.db.columns import Time
from storage.db.prepared import Prepared
from storage.db.rows import Rows
from storage.db.transaction import Job, Tx
from storage.tables.runs import RunRow

Kind = Literal[
    "status",  # the run's one message in the channel; subject: the run
    "card",  # subject: the Request
    "copies",  # no message itself: adds a card for each person who cannot see the thread; subject: the Request
    "result",  # subject: the run
    "failure",  # subject: the run and the epoch that failed; body: the error
    "call",  # a tool that finished after its run had ended; subject: the call; body: its result, if it came late
    "aside",  # a vote, a reminder or an escalation, under a card; subject: the Request
    "grant",  # its making, or one use; subject: the grant
    "said",  # body: a reply of the model that was not its last
    "home",  # one for each person who has opened it; body: their page, and when they last looked
    "note",  # body: a line for the thread
    "whisper",  # body: a line for one person, and where they clicked
]


@dataclass(frozen=True, kw_only=True)
class OutboxRow:
    id: int
    workspace: str
    run_id: str | None
    kind: Kind
    subject: str
    destination: str
    """The channel, or the person, it goes to. Each destination has its own job, so a slow one holds up no other."""
    copy: bool
    """True for a message that is not in the run's own thread."""
    body: Any
    version: int
    """Raised whenever the subject changes, so that a change during delivery is not lost."""
    due: datetime | None
    """None while the message is up to date."""
    failures: int
    refusals: int
    """How often its content was refused. Each time, it is drawn more plainly."""
    parts: int
    """How many of the messages that go before this one have been posted."""
    channel: str | None
    ts: str | None
    drawn: str | None
    """A digest of what the message shows now. An unchanged card is never redrawn under someone's typing."""


ROUTED = "routed"
"""The body of a card that a rule's `channel` has sent elsewhere. The one in the thread then only points to it."""
UNPOSTED: dict[str, Any] = {"parts": 0, "channel": None, "ts": None, "drawn": None, "failures": 0}

_table = schema.outbox
_rows = Rows(_table, OutboxRow)
update = _rows.update

_FIND = Prepared(select(_table).where(_table.c.id == bindparam("row")))
_ADD = Prepared(_table.insert())
_OF_RUN = Prepared(select(_table).where(_table.c.run_id == bindparam("run")).order_by(_table.c.id))
_TOUCH = (
    _table.update()
    .where(_table.c.run_id == bindparam("run"), _table.c.kind == bindparam("what"))
    .values(version=_table.c.version + 1, due=func.coalesce(_table.c.due, bindparam("now", type_=Time)))
    .returning(_table.c.destination)
)
_REDRAW = Prepared(_TOUCH.where(_table.c.subject == bindparam("about")))
_asked = schema.requests.c
_of_call = select(_asked.key).where(_asked.run_id == bindparam("run"), _asked.call_id == bindparam("about"))
_REDRAW_CARDS = Prepared(_TOUCH.where(_table.c.subject.in_(_of_call)))
_HOME = Prepared(
    select(_table).filter_by(
        workspace=bindparam("workspace"), kind=literal_column("'home'"), destination=bindparam("destination")
    )
)
_UNSENT = Prepared(
    select(_table)
    .where(
        _table.c.workspace == bindparam("workspace"),
        _table.c.destination == bindparam("destination"),
        _table.c.due.is_not(None),
    )
    .order_by(_table.c.id)
)
_SENT = Prepared(
    _table.update()
    .where(_table.c.id == bindparam("row"))
    .values(failures=0, due=case((_table.c.version == bindparam("seen"), None), else_=bindparam("now", type_=Time)))
    .returning(_table.c.due, _table.c.destination)
)


def show(tx: Tx, run: RunRow, kind: Kind, subject: str = "", body: Any = None) -> None:
    """A new message in the run's thread. A run without a channel is shown nowhere."""
    if run.channel:
        add(tx, run.workspace, run.channel, kind, run_id=run.id, subject=subject, body=body)


def beside_card(
    tx: Tx, run: RunRow, key: str, kind: Kind, subject: str, body: dict[str, Any], *, people: Collection[str] = ()
) -> None:
    """A new message in the run's thread, under the card in a rule's channel, and under the copies of `people`."""
    show(tx, run, kind, subject, body)
    cards = [row for row in of_run(tx, run.id) if (row.kind, row.subject, row.copy) == ("card", key, True)]
    for destination in {row.destination for row in cards if row.body == ROUTED or row.destination in people} - {
        run.channel
    }:
        add(
            tx, run.workspace, destination, kind, run_id=run.id, subject=subject, copy=True, body={**body, "under": key}
        )


def add(tx: Tx, workspace: str, destination: str, kind: Kind, **values: Any) -> None:
    row = {"subject": "", "copy": False, "version": 0, "due": tx.now, "refusals": 0, **UNPOSTED, **values}
    _ADD(tx, {"workspace": workspace, "destination": destination, "kind": kind, **row})
    if row["due"]:
        wake(tx, workspace, destination)


def redraw(tx: Tx, run: RunRow, kind: Kind, subject: str = "") -> None:
    """Bring every message about this subject up to date."""
    _touch(tx, _REDRAW, run, kind, subject)


def redraw_cards(tx: Tx, run: RunRow, call_id: str) -> None:
    _touch(tx, _REDRAW_CARDS, run, "card", call_id)


def redraw_grant(tx: Tx, workspace: str, grant_id: str) -> None:
    """Its messages are in the threads of many runs. No index serves this, since few grants end early."""
    for row in _rows.all(tx, select(_table).filter_by(workspace=workspace, kind="grant", subject=grant_id)):
        touch(tx, row)


def _touch(tx: Tx, statement: Prepared, run: RunRow, kind: Kind, about: str) -> None:
    if run.channel:
        for row in statement(tx, {"run": run.id, "what": kind, "about": about, "now": tx.now}):
            wake(tx, run.workspace, row["destination"])


def touch(tx: Tx, row: OutboxRow, **changes: Any) -> None:
    due = {"version": _table.c.version + 1, "due": func.coalesce(_table.c.due, bindparam("now", tx.now, Time))}
    tx.execute(_table.update().where(_table.c.id == row.id).values(**due, **changes))
    wake(tx, row.workspace, row.destination)


def homes(tx: Tx, workspace: str, users: list[str]) -> list[OutboxRow]:
    """In one order, so that two transactions that touch them cannot deadlock."""
    return [row for user in sorted(set(users)) for row in _rows.all(tx, _HOME, workspace=workspace, destination=user)]


def wake(tx: Tx, workspace: str, destination: str) -> None:
    tx.enqueue(Job("deliver", f"{workspace}/{destination}", workspace))


def find(tx: Tx, id: int) -> OutboxRow | None:
    return _rows.first(tx, _FIND, row=id)


def of_run(tx: Tx, run_id: str) -> list[OutboxRow]:
    return _rows.all(tx, _OF_RUN, run=run_id)


def unsent(tx: Tx, workspace: str, destination: str) -> list[OutboxRow]:
    return _rows.all(tx, _UNSENT, workspace=workspace, destination=destination)


def count_unsent(tx: Tx) -> int:
    return int(tx.execute(select(func.count()).where(_table.c.due.is_not(None))).scalar_one())


def sent(tx: Tx, row: OutboxRow, **changes: Any) -> None:
    """If its subject changed after it was read, the row is due again, even if another replica has drawn it since.

    Ours may have been the later of the two calls to Slack.
    """
    for now in _SENT(tx, {"row": row.id, "seen": row.version, "now": tx.now, **changes}):
        if now["due"]:
            wake(tx, row.workspace, now["destination"])


def remove(tx: Tx, row: OutboxRow) -> None:
    tx.execute(_table.delete().where(_table.c.id == row.id))
