"""Making a call's preview, and the job "preview", which makes the one that a card will show.

That job has slots of its own, so slow tools hold up no card and slow previews no tool. The preview that is compared
with it after approval is made by the job "call", since nothing may come between that one and the tool's start.

A preview is the user's code, and may take the process down with it. So each attempt is committed before it starts.
"""

from dataclasses import dataclass, replace
from datetime import datetime

from bot.agent import external, replicas, toolsets
from bot.agent.dry_run import dry_run
from bot.agent.results import MOST_ATTEMPTS
from bot.agent.shares import Shares
from bot.agent.steps import LOOK_AGAIN, NotNow, logging_for, wait_for_share
from bot.approvals import gate, today
from bot.approvals.decision import Ask, NeedsPreview, Refuse
from bot.rules.preview import PreviewCall
from bot.runs import progress
from bot.runs.engine import Engine
from bot.runs.files import files_at_hand
from bot.tools import Context, Tool
from bot.tools.preview import FAILED
from storage.db.transaction import Tx
from storage.log import log
from storage.records import Preview, PreviewAttempt
from storage.tables import calls, runs
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow

_GIVEN_UP = Preview(
    f"{FAILED}\nSayso stopped {MOST_ATTEMPTS} times while it was being made.",
    digest="given up",
)


@dataclass(frozen=True)
class MakePreview:
    """The call cannot be decided without a fresh preview, and this attempt at one is counted."""

    run: RunRow
    call: CallRow
    tool: Tool
    helper: PreviewCall | None


@dataclass(frozen=True)
class Previewed:
    call: CallRow
    """As it stood then. If it has changed since, the preview is not its own."""
    preview: Preview | None


def preview_call(engine: Engine, call_id: str, shares: Shares) -> datetime | None:
    """Make a ready call's preview, and put the call before people. Returns when to come back, if at all."""
    if not toolsets.wait_for_tool(engine, call_id, shares):
        return engine.database.clock() + LOOK_AGAIN
    with engine.database.attempt() as attempt:
        step = engine.retry_transaction(lambda tx: _claim(tx, engine, call_id, attempt, shares))
        if isinstance(step, NotNow):
            return step.come_back
        previewed = make(engine, step)
        engine.retry_transaction(lambda tx: _ask(tx, engine, step.tool, previewed))
        return None


def _claim(tx: Tx, engine: Engine, call_id: str, attempt: str, shares: Shares) -> MakePreview | NotNow:
    run = runs.lock_by(tx, "call", call_id)
    if run is None or run.owner != engine.owner:
        return NotNow()
    call = calls.get(tx, call_id)
    if call.state != "ready":
        return NotNow()
    if left := replicas.leave_call(tx, engine, run, call):
        return left
    tool = engine.tool(run, call)
    if tool and is_for_a_card(call) and isinstance(need := gate.judge(tx, engine, run, call, tool), NeedsPreview):
        return wait_for_share(tx, shares, call) or begin(tx, run, call, tool, need, attempt)
    runs.schedule(tx, run, "call", call.id)
    return NotNow()


def _ask(tx: Tx, engine: Engine, tool: Tool, previewed: Previewed) -> None:
    """Decide the call with its preview. Whatever else may be due by now is left to the job "call"."""
    run = runs.lock(tx, previewed.call.run_id)
    assert run is not None
    call, preview = end(tx, calls.get(tx, previewed.call.id), previewed)
    if call.state != "ready":
        return
    decision = gate.judge(tx, engine, run, call, tool, preview)
    if isinstance(decision, Ask | Refuse):
        run = external.show_if_needed(tx, run, decision)
        gate.hold_back(tx, engine, run, call, decision, preview)
        progress.advance(tx, run)
    else:
        runs.schedule(tx, run, "call", call.id)


def is_for_a_card(call: CallRow) -> bool:
    """Whether the preview that a call needs is one to show, and not the last look before an approved tool starts."""
    return call.approved != call.digest


def begin(tx: Tx, run: RunRow, call: CallRow, tool: Tool, need: NeedsPreview, attempt: str) -> MakePreview:
    """Note that an attempt at a preview begins. One that was noted before, and never ended, counts as lost."""
    lost = 0
    if (last := call.preview_attempt) and last.digest == call.digest:
        lost = last.lost if tx.is_running(last.worker) else last.lost + 1
    call = calls.update(tx, call, preview_attempt=PreviewAttempt(attempt, call.digest, lost))
    return MakePreview(run, call, tool, need.helper)


def make(engine: Engine, step: MakePreview) -> Previewed:
    """Make the preview, outside any transaction. After too many lost attempts it has failed, without another."""
    run, call = step.run, step.call
    if _is_given_up(call):
        log.warning("preview.given_up", run=run.id, call=call.id, tool=call.tool)
        return Previewed(call, _GIVEN_UP)
    # The Context is the same before and after approval. It has its own key, or a dry run could use up the call's.
    ctx = Context(run_id=run.id, requester=run.requester, idempotency_key=f"{call.id}-preview")
    args = call.args or {}
    with logging_for(call), files_at_hand(engine, run):
        if step.helper is None:
            return Previewed(call, step.tool.preview(args, ctx))
        ended = dry_run(engine, step.helper, today.facts_of(run, call, step.tool), ctx)
        return Previewed(call, ended.as_preview(args, ctx))


def end(tx: Tx, call: CallRow, previewed: Previewed) -> tuple[CallRow, Preview | None]:
    """Note that the attempt has ended. Returns the call, and the preview unless the call has changed meanwhile."""
    unchanged = replace(call, preview_attempt=None) == replace(previewed.call, preview_attempt=None)
    if not _is_given_up(call):  # Otherwise the count stays, so that approving the call does not start it all again.
        call = calls.update(tx, call, preview_attempt=None)
    return call, previewed.preview if unchanged else None


def _is_given_up(call: CallRow) -> bool:
    return call.preview_attempt is not None and call.preview_attempt.lost >= MOST_ATTEMPTS
