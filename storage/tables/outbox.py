"""What people must be shown. A row names a subject, and delivery draws it from the state of that moment.

A row is one message in one place. It stays after delivery, to remember which message to update.

A card stands for one or more Requests, and its subject is the first. Here the key of any of them finds the card.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import bindparam, case, func, literal_column, select

from storage import schema
from storage.db.columns import Time
from storage.db.prepared import Prepared
from storage.db.rows import Rows, new_key
from storage.db.transaction import Job, Tx
from storage.records import UploadOutcome
from storage.tables import outbox_bodies, requests
from storage.tables.outbox_bodies import Body, GrantMade, HeldBack, Notice, RoutedCard
from storage.tables.runs import RunRow

MessageKind = Literal[
    "status",  # who asked for what, and how far it has got; body: HeldBack, while it is not to be posted
    "card",  # subject: the Request; body: RoutedCard or ApproverCopy, if it is away from the run's thread
    "copies",  # no message itself: adds a card for each person who cannot see the thread; subject: the Request
    "result",  # the model's last reply; body: InterimReply, if it said anything beside its calls
    "failure",  # subject: the epoch that failed; body: RunFailure
    "call",  # a tool that finished after its run had ended; subject: the call; body: LateReport, if it was given up
    "file",  # subject: the file that a tool returned
    "aside",  # a line under a card; subject: the Request; body: a Notice
    "grant",  # subject: the grant; body: GrantMade or GrantUsed
    "said",  # body: InterimReply
    "home",  # one for each person who has opened it; body: HomeVisit
    "denial",  # body: Denial
    "note",  # body: ThreadNote
    "whisper",  # body: EphemeralMessage
]


@dataclass(frozen=True, kw_only=True)
class OutboxRow:
    id: int
    workspace: str
    run_id: str | None
    kind: MessageKind
    subject: str
    destination: str
    """The channel, or the person, it goes to. Each destination has its own job, so a slow one holds up no other."""
    copy: bool
    """True for a message that is not in the run's own thread."""
    body: Body | None
    version: int
    """Raised whenever the subject changes or the row is sent. Whoever is sending it meanwhile can then tell."""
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
    uploads: list[UploadOutcome] | None
    """What has come of the files that go before it, in this place."""

    @property
    def held_back(self) -> bool:
        """Whether this is a status that its run does without so far."""
        return isinstance(self.body, HeldBack)

    @property
    def routed(self) -> bool:
        """Whether this is the card in a rule's channel."""
        return isinstance(self.body, RoutedCard)

    @property
    def is_card_of_thread(self) -> bool:
        """Whether this is the card in the run's thread, a duplicate of that, or one left in an old thread."""
        return self.kind == "card" and self.body is None


UNPOSTED: dict[str, Any] = {"parts": 0, "channel": None, "ts": None, "drawn": None, "uploads": None, "failures": 0}
OUTDATED = "outdated"
"""In place of the digest of a message whose update was given up."""

_KINDS_OF_CARD = ("card", "copies")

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
_card_keys = select(func.coalesce(_asked.batch, _asked.key))
_REDRAW_CARD = Prepared(_TOUCH.where(_table.c.subject.in_(_card_keys.where(_asked.key == bindparam("about")))))
_of_call = _card_keys.where(_asked.run_id == bindparam("run"), _asked.call_id == bindparam("about"))
_REDRAW_CARDS = Prepared(_TOUCH.where(_table.c.subject.in_(_of_call)))
_HOME = Prepared(
    select(_table).filter_by(
        workspace=bindparam("workspace"), kind=literal_column("'home'"), destination=bindparam("destination")
    )
)
_COPIES_IN = Prepared(
    select(_table).filter_by(
        workspace=bindparam("workspace"),
        kind=literal_column("'card'"),
        channel=bindparam("channel"),
        ts=bindparam("ts"),
    )
)
_OF_GRANT = Prepared(
    select(_table).filter_by(workspace=bindparam("workspace"), kind="grant", subject=bindparam("grant"))
)
_OUTDATED = Prepared(select(_table).filter_by(drawn=OUTDATED, due=None).order_by(_table.c.id))
_UNSENT = Prepared(
    select(_table)
    .where(
        _table.c.workspace == bindparam("workspace"),
        _table.c.destination == bindparam("destination"),
        _table.c.due.is_not(None),
    )
    .order_by(_table.c.id)
)
_UNSENT_THREADS = Prepared(
    select(schema.runs.c.id, schema.runs.c.conversation)
    .join_from(_table, schema.runs)
    .where(
        _table.c.workspace == bindparam("workspace"),
        _table.c.destination == bindparam("destination"),
        _table.c.due.is_not(None),
        schema.runs.c.conversation.is_not(None),
    )
)
_SENT = Prepared(
    _table.update()
    .where(
        _table.c.id == bindparam("row"),
        _table.c.destination == bindparam("seen_destination"),
        _table.c.ts.is_not_distinct_from(bindparam("seen_ts")),
        _table.c.drawn.is_not_distinct_from(bindparam("seen_drawn")),
    )
    .values(
        failures=0,
        version=_table.c.version + 1,
        due=case((_table.c.version == bindparam("seen_version"), None), else_=bindparam("now", type_=Time)),
    )
    .returning(_table.c.due)
)


def show(tx: Tx, run: RunRow, kind: MessageKind, subject: str = "", body: Body | None = None) -> None:
    """Add a message to the run's thread. A run without a channel is shown nowhere."""
    if run.channel:
        add(tx, run.workspace, run.channel, kind, run_id=run.id, subject=subject, body=body)


def beside_card(
    tx: Tx,
    run: RunRow,
    key: str,
    kind: MessageKind,
    subject: str,
    body: Notice | GrantMade,
    *,
    people: Collection[str] = (),
) -> None:
    """Add a message to the run's thread, under the card in a rule's channel, and under the copies of `people`."""
    show(tx, run, kind, subject, body)
    copies = [row for row in about(tx, run.id, "card", key) if row.copy]
    destinations = {row.destination for row in copies if row.routed or row.destination in people}
    under_card = replace(body, under=key)
    for destination in destinations - {run.channel}:
        add(tx, run.workspace, destination, kind, run_id=run.id, subject=subject, copy=True, body=under_card)


def under_every_card(tx: Tx, run: RunRow, key: str, notice: Notice) -> None:
    """Add a notice under a Request's card and under each of its copies."""
    beside_card(tx, run, key, "aside", key, notice, people=[row.destination for row in about(tx, run.id, "card", key)])


def add(tx: Tx, workspace: str, destination: str, kind: MessageKind, body: Body | None = None, **values: Any) -> None:
    """Add a message for any destination. It is unposted and due now, unless `values` say otherwise."""
    row = {"subject": "", "copy": False, "version": 0, "due": tx.now, "refusals": 0, **UNPOSTED, **values}
    stored = outbox_bodies.to_stored(body)
    _ADD(tx, {"workspace": workspace, "destination": destination, "kind": kind, "body": stored, **row})
    if row["due"]:
        wake(tx, workspace, destination)


def redraw(tx: Tx, run: RunRow, kind: MessageKind, subject: str = "") -> None:
    """Bring every message about this subject up to date."""
    _touch(tx, _REDRAW_CARD if kind in _KINDS_OF_CARD else _REDRAW, run, kind, subject)


def redraw_cards(tx: Tx, run: RunRow, call_id: str) -> None:
    """Bring every card of this call up to date."""
    _touch(tx, _REDRAW_CARDS, run, "card", call_id)


def redraw_grant(tx: Tx, workspace: str, grant_id: str) -> None:
    """Bring a grant's messages up to date, in every run."""
    for row in of_grant(tx, workspace, grant_id):
        touch(tx, row)


def of_grant(tx: Tx, workspace: str, grant_id: str) -> list[OutboxRow]:
    """A grant's messages. No index serves this, since it is asked only when a grant ends."""
    return _read(tx, _OF_GRANT, workspace=workspace, grant=grant_id)


def outdated(tx: Tx) -> list[OutboxRow]:
    """The messages that could not be updated, because their workspace was no longer served."""
    return _read(tx, _OUTDATED)


def _touch(tx: Tx, statement: Prepared, run: RunRow, kind: MessageKind, subject: str) -> None:
    if run.channel:
        for row in statement(tx, {"run": run.id, "what": kind, "about": subject, "now": tx.now}):
            wake(tx, run.workspace, row["destination"])


def touch(tx: Tx, row: OutboxRow, body: Body | None = None) -> None:
    """Bring one message up to date, with a new body if one is given."""
    changes = {} if body is None else {"body": outbox_bodies.to_stored(body)}
    due = {"version": _table.c.version + 1, "due": func.coalesce(_table.c.due, bindparam("now", tx.now, Time))}
    tx.execute(_table.update().where(_table.c.id == row.id).values(**due, **changes))
    wake(tx, row.workspace, row.destination)


def homes(tx: Tx, workspace: str, users: list[str]) -> list[OutboxRow]:
    """The Homes of those who have opened theirs. Sorted, so that two transactions cannot deadlock."""
    return [row for user in sorted(set(users)) for row in _read(tx, _HOME, workspace=workspace, destination=user)]


def wake(tx: Tx, workspace: str, destination: str) -> None:
    """Queue the job that delivers to this destination."""
    tx.enqueue(Job("deliver", f"{workspace}/{destination}", workspace))


def find(tx: Tx, id: int) -> OutboxRow | None:
    return next(iter(_read(tx, _FIND, row=id)), None)


def of_run(tx: Tx, run_id: str) -> list[OutboxRow]:
    return _read(tx, _OF_RUN, run=run_id)


def about(tx: Tx, run_id: str, kind: MessageKind, subject: str = "") -> list[OutboxRow]:
    """A run's messages of one kind about one subject, such as a card and all its copies."""
    rows = [row for row in of_run(tx, run_id) if row.kind == kind]
    may_share_a_card = kind in _KINDS_OF_CARD and all(row.subject != subject for row in rows)
    if may_share_a_card and (request := requests.find(tx, subject)):
        subject = request.card_key
    return [row for row in rows if row.subject == subject]


def copies_in(tx: Tx, workspace: str, channel: str, ts: str) -> list[OutboxRow]:
    """The cards that a message shows, if it is away from its run's thread."""
    return [row for row in _read(tx, _COPIES_IN, workspace=workspace, channel=channel, ts=ts) if row.copy]


def status_message(tx: Tx, run_id: str) -> OutboxRow:
    """The run's status. Unless the run was asked for in a thread, its thread hangs from this."""
    return next(row for row in about(tx, run_id, "status") if not row.copy)


def unsent(tx: Tx, workspace: str, destination: str) -> list[OutboxRow]:
    return _read(tx, _UNSENT, workspace=workspace, destination=destination)


def unsent_threads(tx: Tx, workspace: str, destination: str) -> dict[str, str]:
    """The conversation of each run that has one, and has messages to send here. Follow-ups share theirs."""
    found = _UNSENT_THREADS(tx, {"workspace": workspace, "destination": destination})
    return {run["id"]: run["conversation"] for run in found}


def count_unsent(tx: Tx) -> int:
    return int(tx.execute(select(func.count()).where(_table.c.due.is_not(None))).scalar_one())


def sent(tx: Tx, row: OutboxRow, **changes: Any) -> bool:
    """Mark a message as up to date. False, with nothing changed, if the row is gone or has another place or digest.

    The row is due again if its subject has changed meanwhile, or if another replica has sent it too:
    ours may have been the later of the two calls to Slack.
    """
    seen = {"seen_version": row.version, "seen_destination": row.destination}
    seen |= {"seen_ts": row.ts, "seen_drawn": row.drawn}
    saved = _SENT(tx, {"row": row.id, "now": tx.now, **seen, **changes})
    if saved and saved[0]["due"]:
        wake(tx, row.workspace, row.destination)
    return bool(saved)


def rows_of_message(tx: Tx, message: OutboxRow) -> list[OutboxRow]:
    """The rows that now stand for the message in Slack which this row stood for when it was read."""
    place = (message.channel, message.ts)
    return [row for row in of_run(tx, message.run_id or "") if (row.channel, row.ts) == place]


def forget_drawing(tx: Tx, row: OutboxRow) -> None:
    """Have a message edited even if it seems unchanged, since nobody knows what it shows.

    What takes the digest's place differs each time, so that `sent` fails for whoever is editing the message now.
    """
    if row.drawn != OUTDATED:  # That one is edited anyway, once its workspace is served again.
        touch(tx, update(tx, row, drawn=f"unknown {new_key()}"))


def remove(tx: Tx, row: OutboxRow) -> None:
    tx.execute(_table.delete().where(_table.c.id == row.id))


def _read(tx: Tx, statement: Prepared, **values: Any) -> list[OutboxRow]:
    """The rows that a statement selects, each with its stored body read into a record."""
    rows = _rows.all(tx, statement, **values)
    return [row if row.body is None else replace(row, body=outbox_bodies.read(row.kind, row.body)) for row in rows]
