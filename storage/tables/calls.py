"""Tool calls. Read and write them under their run's lock."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import bindparam, select

from storage import schema, states
from storage.db.prepared import Prepared
from storage.db.rows import Rows
from storage.db.transaction import Tx
from storage.states import CallState

Outcome = Literal["succeeded", "failed", "refused", "unknown"]


@dataclass(frozen=True, kw_only=True)
class CallRow:
    id: str
    """Ours, and the tool's idempotency key."""
    workspace: str
    run_id: str
    """The top run."""
    made_by: str
    """The run whose model made it: the top run, or one of its sub-agents."""
    path: list[str] | None = None
    """For a sub-agent's call, the chain of agents from the top one down."""
    child: str | None = None
    """The run that a `task` call waits for."""
    message: int
    """The place in the transcript of the assistant turn that made the call."""
    position: int
    model_id: str
    tool: str
    args: dict[str, Any] | None = None
    """Validated, with defaults filled in: what the tool gets. None if they did not validate."""
    masked: dict[str, Any] | None = None
    """`args` with secrets masked, where it holds any."""
    terms: dict[str, Any] | None = None
    """What the rules said."""
    state: CallState
    epoch: int = 0
    """Raised each time the tool is started. A result is stored only under the epoch that started it."""
    worker: str | None = None
    """Who started the tool, until it is known to have stopped. That may be after a timeout."""
    approved: str | None = None
    """The digest that passed the gate."""
    approvers: list[str]
    remark: str | None = None
    """What was typed with Approve, for the model."""
    asked: str | None = None
    """The prompt of the tool's own Request. A tool may ask once."""
    answer: dict[str, Any] | None = None
    """The tool's `ctx.answer`."""
    resume_state: dict[str, Any] | None = None
    """What the `tool` needs back with that answer, and whether an attempt was `lost` since. Never shown."""
    late_result: dict[str, Any] | None = None
    """The result of an attempt that finished after it was given up for lost."""
    preview: dict[str, Any] | None = None
    """The one that people were shown: its `text`, and a `digest` to tell whether it still holds."""
    edits: list[dict[str, Any]] | None = None
    """Each with `by`, the `changes` as shown, and the `digest` from before it."""
    declined: bool = False
    outcome: Outcome | None = None
    output: str | None = None

    @property
    def shown(self) -> dict[str, Any]:
        return self.masked or self.args or {}

    @property
    def digest(self) -> str:
        return digest(self.tool, self.args)


def digest(tool: str, args: dict[str, Any] | None) -> str:
    """Equal only for the same tool with the same values of the same types: 1, 1.0 and true all differ."""
    return hashlib.sha256(json.dumps([tool, args], sort_keys=True).encode()).hexdigest()[:32]


_table = schema.calls
_rows = Rows(_table, CallRow)
get = _rows.get
update = _rows.update

_of_run = select(_table).where(_table.c.run_id == bindparam("run")).order_by(_table.c.message, _table.c.position)
_OF_RUN, _UNFINISHED = Prepared(_of_run), Prepared(_of_run.where(_table.c.state != "done"))


def add(tx: Tx, call: CallRow, requester: str | None) -> CallRow:
    states.check_move(states.CALL, None, call.state)
    _audit(
        tx,
        call,
        tool=call.tool,
        path=call.path,
        requester=requester,
        args=call.shown,
        rule=(call.terms or {}).get("rule"),
        outcome=call.outcome,
    )
    return _rows.insert(tx, call)


def move(tx: Tx, call: CallRow, state: CallState, **changes: Any) -> CallRow:
    states.check_move(states.CALL, call.state, state)
    call = update(tx, call, state=state, **changes)
    _audit(tx, call, tool=call.tool, outcome=call.outcome)
    return call


def of_run(tx: Tx, run_id: str) -> list[CallRow]:
    return _rows.all(tx, _OF_RUN, run=run_id)


def unfinished(tx: Tx, run_id: str) -> list[CallRow]:
    return _rows.all(tx, _UNFINISHED, run=run_id)


def _audit(tx: Tx, call: CallRow, **details: Any) -> None:
    tx.audit(call.workspace, f"call.{call.state}", run=call.run_id, call=call.id, **details)
