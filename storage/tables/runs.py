"""Runs. A run's row is also the lock for its calls, Requests and transcript."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import bindparam, func, select

from storage import schema, states
from storage.db.columns import to_json
from storage.db.prepared import Prepared
from storage.db.rows import Rows
from storage.db.transaction import Job, Tx
from storage.records import Attachment, EarlierThread, Membership, Tally, Usage
from storage.states import RunState

Owner = Literal["server", "library"]
Outside = Literal["request", "call", "gateway"]


@dataclass(frozen=True, kw_only=True)
class RunRow:
    id: str
    workspace: str
    owner: Owner
    """Neither the server nor the library advances, recovers or answers the other's runs."""
    agent: str
    setup: str
    """The hash of its prompt, tool list, model and limits."""
    task: str
    requester: str | None = None
    """A person's id, or `service:NAME`."""
    asked_in: str | None = None
    """The channel where it was asked for."""
    channel: str | None = None
    """Where it is shown: `asked_in`, or the requester's id once it has moved to a DM."""
    thread: str | None = None
    """The thread that it was asked for in. Without one, its status message begins a thread."""
    conversation: str | None = None
    """The channel and thread where a further message follows up on it."""
    previous: str | None = None
    """The run that it follows up on, whose transcript comes before its own."""
    next: str | None = None
    participants: list[str] | None = None
    """The people besides the requester whose messages are in that history."""
    pending_messages: list[str] | None = None
    """What the requester has written since the model's last turn."""
    attachments: list[Attachment] | None = None
    """The files that its next turn waits for."""
    membership: Membership | None = None
    """A sub-agent's `users` is checked against this."""
    earlier_thread: EarlierThread | None = None
    """For an agent with `read_threads`. Its authors are not among the `participants`."""
    top: str | None = None
    """For a sub-agent, the run that a person or a program started."""
    path: list[str] | None = None
    key: str | None = None
    """The id of the key that created it through the API."""
    key_name: str | None = None
    on_behalf_of: str | None = None
    """The person for whom that key says it asks. They cannot approve, and the run gets none of their rights."""
    expires_at: datetime | None = None
    """When that key stops waiting for its call. No card stays open longer."""
    trigger: str | None = None
    """The name of the trigger that started it."""
    same: str | None = None
    """The hash of that trigger's `same`. Of its runs with one value, at most one is live."""
    task_for_model: str | None = None
    """The task with a webhook's values marked as data. The model gets this in its place."""
    outside: Outside | None = None
    """What an outside agent asks. See `has_model`, `executes` and `is_bare_request` for what follows from it."""
    state: RunState = "queued"
    epoch: int = 0
    """Raised by each worker that claims a turn. A reply is stored only under the epoch that asked for it."""
    worker: str | None = None
    """Who is waiting for the model."""
    turns: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    text: str | None = None
    limit_reached: str | None = None
    error: str | None = None
    cancelled_by: str | None = None
    tally: list[Tally] | None = None
    """What became of its calls, once it has ended."""
    failed_turns: list[Usage] | None = None
    """The calls to its model that gave no reply, and so are not in its transcript."""
    created_at: datetime
    retried_at: datetime | None = None
    """When it was last started again after an error."""
    ended_at: datetime | None = None
    removed_at: datetime | None = None
    """When `retention` removed its transcript."""

    @property
    def live(self) -> bool:
        return self.state in states.LIVE

    @property
    def has_model(self) -> bool:
        """False for an outside agent's Request or call. Such a run ends with its one call, and `agent` names a key."""
        return self.outside is None

    @property
    def executes(self) -> bool:
        """Whether Sayso runs its tools. Otherwise Sayso only gives a verdict, and the outside agent acts on it."""
        return self.has_model or self.is_gateway_call

    @property
    def is_gateway_call(self) -> bool:
        """Whether an outside agent asks Sayso to run one of its own tools."""
        return self.outside == "gateway"

    @property
    def is_bare_request(self) -> bool:
        """Whether it only carries an outside agent's Request to a person, and so stands for no tool."""
        return self.outside == "request"

    @property
    def can_retry(self) -> bool:
        return self.state == "error" and self.has_model and not (self.removed_at or self.next)


_table = schema.runs
_rows = Rows(_table, RunRow)

_FIND = Prepared(select(_table).where(_table.c.id == bindparam("id")))
_own = _table.alias()
_TOP = select(func.coalesce(_own.c.top, _own.c.id)).where(_own.c.id == bindparam("id")).scalar_subquery()
_LOCK = Prepared(select(_table).where(_table.c.id == _TOP).with_for_update(key_share=True))
_LIVE_CHILDREN = select(_table).where(_table.c.top == bindparam("top"), _table.c.ended_at.is_(None))
_LOCK_BY = {
    name: Prepared(
        select(_table)
        .where(_table.c.id == select(key.table.c.run_id).where(key == bindparam("id")).scalar_subquery())
        .with_for_update(key_share=True)
    )
    for name, key in {"call": schema.calls.c.id, "request": schema.requests.c.key}.items()
}
_NTH_LATEST = (
    select(_table.c.created_at)
    .where(_table.c.workspace == bindparam("workspace"), _table.c.requester == bindparam("user"))
    .where(_table.c.created_at > bindparam("since"), _table.c.top.is_(None))
    .where(_table.c.created_at <= bindparam("until"))
    .where(func.coalesce(_table.c.key, "") == bindparam("key"), _table.c.outside.is_not(None) == bindparam("outside"))
    .order_by(_table.c.created_at.desc())
    .limit(1)
    .offset(bindparam("skip"))
)


def add(tx: Tx, run: RunRow) -> RunRow:
    states.check_move(states.RUN, None, run.state)
    links = {"channel": run.asked_in, "follows": run.previous, "top": run.top, "key": run.key}
    links |= {"key_name": run.key_name, "on_behalf_of": run.on_behalf_of, "trigger": run.trigger}
    tx.audit(run.workspace, "run.started", run=run.id, agent=run.agent, by=run.requester or "code", **links)
    if run.top is None:
        tx.locked_runs[run.id] = run
    return _rows.insert(tx, run)


def get(tx: Tx, id: str) -> RunRow:
    """The run with this id, which must exist."""
    return tx.locked_runs.get(id) or _rows.get(tx, id)


def update(tx: Tx, run: RunRow, /, **changes: Any) -> RunRow:
    """Store the changes, and return the run with them."""
    updated = _rows.update(tx, run, **changes)
    if locked := tx.locked_runs.get(run.id):
        # The caller's copy may lack changes that were made since it was read.
        tx.locked_runs[run.id] = updated if locked is run else replace(locked, **changes)
    return updated


def find(tx: Tx, id: str) -> RunRow | None:
    return _rows.first(tx, _FIND, id=id) if id.isalnum() else None


def newest(
    tx: Tx, most: int, state: str | None, *, agent: str | None = None, requester: str | None = None
) -> list[RunRow]:
    """The latest runs that meet every filter that is given. Names match in either case."""
    wanted = select(_table).where(_table.c.state == state) if state else select(_table)
    if agent is not None:
        wanted = wanted.where(func.lower(_table.c.agent) == func.lower(to_json(agent)))
    if requester is not None:
        wanted = wanted.where(func.lower(_table.c.requester) == func.lower(requester))
    return _rows.all(tx, wanted.order_by(_table.c.created_at.desc()).limit(most))


def ended(tx: Tx, ids: list[str]) -> list[str]:
    return list(tx.execute(select(_table.c.id).where(_table.c.id.in_(ids), _table.c.ended_at.is_not(None))).scalars())


def live_children(tx: Tx, top: RunRow) -> list[RunRow]:
    """Its sub-agents and theirs, deepest first."""
    return sorted(_rows.all(tx, _LIVE_CHILDREN, top=top.id), key=lambda run: -len(run.path or ()))


def lock(tx: Tx, id: str) -> RunRow | None:
    """Lock a run and read it. For a sub-agent, this locks and returns its top run."""
    return tx.locked_runs.get(id) or _lock(tx, _LOCK, id)


def _lock(tx: Tx, statement: Prepared, id: str) -> RunRow | None:
    run = _rows.first(tx, statement, id=id) if id.isalnum() else None
    if run:
        tx.locked_runs[run.id] = run
    return run


def live_with_same(tx: Tx, workspace: str, trigger: str, same: str) -> str | None:
    """The id of a trigger's live run with this value. Until the commit, nobody else can start one."""
    tx.lock(f"same/{workspace}/{trigger}/{same}")
    wanted = select(_table.c.id).filter_by(workspace=workspace, trigger=trigger, same=same, ended_at=None)
    return tx.execute(wanted).scalar()


def latest(tx: Tx, workspace: str, conversation: str) -> RunRow | None:
    """A conversation's latest run, without a lock."""
    return _rows.first(tx, select(_table).filter_by(workspace=workspace, conversation=conversation, next=None))


def lock_latest(tx: Tx, workspace: str, conversation: str) -> RunRow | None:
    """Lock a conversation's latest run. Hold the conversation's lock, or two messages could follow up on one run."""
    wanted = select(_table).filter_by(workspace=workspace, conversation=conversation, next=None)
    return _rows.first(tx, wanted.with_for_update(key_share=True))


def of_requester(tx: Tx, workspace: str, user: str, most: int, *, only_live: bool = False) -> list[RunRow]:
    """A person's runs, newest first, with the live ones ahead of the rest."""
    theirs = (
        select(_table).filter_by(workspace=workspace, requester=user, top=None).order_by(_table.c.created_at.desc())
    )
    found = _rows.all(tx, theirs.where(_table.c.ended_at.is_(None)).limit(most))
    if len(found) < most and not only_live:
        seen = _table.c.outside.is_(None) | _table.c.channel.is_not(None)  # Not what the rules alone decided.
        found += _rows.all(tx, theirs.where(_table.c.ended_at.is_not(None), seen).limit(most - len(found)))
    return found


def count_live(tx: Tx, workspace: str, user: str) -> int:
    """How many live runs a person has."""
    theirs = select(func.count()).select_from(_table).filter_by(workspace=workspace, requester=user, top=None)
    return int(tx.execute(theirs.where(_table.c.ended_at.is_(None))).scalar_one())


def beginning_with(tx: Tx, workspace: str, start: str) -> list[RunRow]:
    """A server's runs in a workspace whose ids begin with these hex digits. A sub-agent's id stands for its top run."""
    in_range = _table.c.id.between(start, start.ljust(16, "f"))
    found = _rows.all(tx, select(_table).filter_by(workspace=workspace, owner="server").where(in_range).limit(100))
    return [get(tx, run.top) if run.top else run for run in found]


def nth_latest_start(
    tx: Tx, n: int, since: datetime, workspace: str, user: str, key: str | None, *, outside: bool
) -> datetime | None:
    """When a person, or else one of their keys, started their `n`th latest run. None if there were fewer."""
    values = {"workspace": workspace, "user": user, "key": key or "", "outside": outside}
    # Another replica's clock may be a little ahead. A run from further in the future means that ours has stepped back.
    until = tx.now + (tx.now - since)
    return tx.execute(_NTH_LATEST, {**values, "since": since, "until": until, "skip": n - 1}).scalar()


def lock_by(tx: Tx, what: Literal["call", "request"], key: str) -> RunRow | None:
    """Lock the run that a call or a Request belongs to. Read that row afterwards, or it may be stale."""
    return _lock(tx, _LOCK_BY[what], key)


def move(tx: Tx, run: RunRow, state: RunState, *, by: str | None = None, **changes: Any) -> RunRow:
    states.check_move(states.RUN, run.state, state)
    tx.audit(run.workspace, f"run.{state}", run=run.id, by=by, limit=changes.get("limit_reached"))
    if not run.has_model and state not in states.LIVE:
        tx.ended.append(run.id)
    run = update(tx, run, state=state, ended_at=None if state in states.LIVE else tx.now, **changes)
    if not run.live:
        tx.finished.append(run)
    return run


def schedule(tx: Tx, run: RunRow, kind: str, key: str, due: datetime | None = None) -> None:
    """Enqueue a job for a server's run. The library does its own work before it returns, so its runs have none."""
    if run.owner == "server":
        tx.enqueue(Job(kind, key, run.workspace), due)


def unschedule(tx: Tx, run: RunRow, kind: str, key: str) -> None:
    """Drop a job that `schedule` has enqueued."""
    if run.owner == "server":
        tx.drop(Job(kind, key, run.workspace))


def any_live(tx: Tx, workspace: str, *, requester_prefix: str) -> bool:
    theirs = select(_table.c.id).filter_by(workspace=workspace, ended_at=None)
    return tx.execute(theirs.where(_table.c.requester.startswith(requester_prefix)).limit(1)).first() is not None
