"""Tool calls. Read and write them under their run's lock."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import bindparam, select

from storage import redaction, schema, states
from storage.db.prepared import Prepared
from storage.db.rows import Rows
from storage.db.transaction import Tx
from storage.records import Attempt, CommandLine, LateResult, PastEdit, Preview, PreviewAttempt, ResumeState, WhyNot
from storage.states import CallState
from storage.tables.runs import RunRow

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
    """Validated: what the tool gets. None if they did not validate."""
    masked: dict[str, Any] | None = None
    """`args` with secrets masked, where it holds any."""
    terms: dict[str, Any] | None = None
    """What the rules said. `Requirement.of` reads it."""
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
    resume_state: ResumeState | None = None
    late_result: LateResult | None = None
    preview: Preview | None = None
    """The one that people were shown."""
    preview_attempt: PreviewAttempt | None = None
    edits: list[PastEdit] | None = None
    declined: bool = False
    outcome: Outcome | None = None
    output: str | None = None
    reason: str | None = None
    """Why the agent wants it, in its own words, masked and capped."""
    why_not: WhyNot | None = None
    tool_fingerprint: str | None = None
    """Of what the tool did when people were asked. None matches any."""
    left_to_server: dict[str, Any] | None = None
    """The defaults that the tool's server declared then, for the arguments that are not sent."""
    command: CommandLine | None = None
    """For a command tool, what people were shown of the process."""
    created_at: datetime | None = None
    policy: str | None = None
    """The hash of the policy under which it was last decided."""
    has_shares: bool | None = None
    """Whether it has ever taken anything from a budget."""
    attempts: list[Attempt] | None = None
    """When its tool ran. Release 0.1.0 did not keep this, nor `ended_at`."""
    ended_at: datetime | None = None

    @property
    def shown(self) -> dict[str, Any]:
        """The arguments as people may see them."""
        return self.masked or self.args or {}

    @property
    def digest(self) -> str:
        return digest(self.tool, self.args)

    @property
    def secrets(self) -> list[str]:
        """The values of its secret arguments, which must be kept out of any text that may quote them."""
        return redaction.secrets_behind(self.masked, self.args)

    def agent(self, top: RunRow) -> str:
        """The name of the agent, or the key, that made it."""
        return self.path[-1] if self.path else top.agent

    @property
    def lost_attempts(self) -> int:
        """How many attempts at an unfinished call have an unknown outcome."""
        ended_by_asking = 1 if self.asked is not None else 0
        under_way = 1 if self.state == "executing" else 0
        return self.epoch - ended_by_asking - under_way


def digest(tool: str, args: dict[str, Any] | None) -> str:
    """Identify a call. It is equal only for the same tool with the same values: 1, 1.0 and true all differ."""
    return hashlib.sha256(json.dumps([tool, args], sort_keys=True).encode()).hexdigest()[:32]


_table = schema.calls
_rows = Rows(_table, CallRow)
get = _rows.get
update = _rows.update

_of_run = select(_table).where(_table.c.run_id == bindparam("run")).order_by(_table.c.message, _table.c.position)
_OF_RUN, _UNFINISHED = Prepared(_of_run), Prepared(_of_run.where(_table.c.state != "done"))


def add(tx: Tx, call: CallRow, top: RunRow, *, read_only: bool | None = None) -> CallRow:
    """Store a call. Its first event has all that the rules saw, so that it can be put to other rules later."""
    states.check_move(states.CALL, None, call.state)
    _audit(
        tx,
        call,
        tool=call.tool,
        path=call.path,
        agent=call.agent(top),
        requester=top.requester,
        channel=top.asked_in,
        membership=top.membership and asdict(top.membership),
        read_only=read_only,
        defaults=call.left_to_server,
        args=call.shown,
        reason=call.reason,
        rule=(call.terms or {}).get("rule"),
        rule_id=(call.terms or {}).get("rule_id"),
        action=(call.terms or {}).get("action"),
    )
    if call.state == "done":
        call = replace(call, ended_at=tx.now)
        tx.finished.append(call)
    return _rows.insert(tx, call)


def move(tx: Tx, call: CallRow, state: CallState, **changes: Any) -> CallRow:
    states.check_move(states.CALL, call.state, state)
    was_executing = call.state == "executing"
    call = update(tx, call, state=state, **changes, **_times(tx, call, state, changes))
    if was_executing or (state == "done" and call.epoch == 0):
        tx.finished.append(call)
    command = call.command.stored() if call.command and state == "executing" else None
    _audit(tx, call, tool=call.tool, command=command)
    return call


def _times(tx: Tx, call: CallRow, state: CallState, changes: dict[str, Any]) -> dict[str, Any]:
    """What a move to `state` changes in a call's `attempts` and `ended_at`."""
    times: dict[str, Any] = {"ended_at": tx.now} if state == "done" else {}
    if state == "executing":
        times["attempts"] = [*(call.attempts or ()), Attempt(tx.now.isoformat())]
    elif call.state == "executing" and call.attempts:
        *earlier, last = call.attempts
        outcome = "asked" if "asked" in changes else changes.get("outcome", "unknown")
        times["attempts"] = [*earlier, Attempt(last.started_at, tx.now.isoformat(), outcome)]
    return times


def of_run(tx: Tx, run_id: str) -> list[CallRow]:
    return _rows.all(tx, _OF_RUN, run=run_id)


def unfinished(tx: Tx, run_id: str) -> list[CallRow]:
    return _rows.all(tx, _UNFINISHED, run=run_id)


def _audit(tx: Tx, call: CallRow, **details: Any) -> None:
    details |= {"outcome": call.outcome, "cause": call.why_not and call.why_not.cause}
    tx.audit(call.workspace, f"call.{call.state}", run=call.run_id, call=call.id, policy=call.policy, **details)
