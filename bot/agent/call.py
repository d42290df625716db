"""The job "call": run one tool, at most once for each approval.

`executing` is committed before the tool starts. Whoever later finds that mark with its worker gone cannot know
whether the tool had its effect, so it asks a person instead of running the tool again.
"""

import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime

from bot.agent import external, preview, replicas, results, subagents, toolsets
from bot.agent.preview import MakePreview, Previewed
from bot.agent.results import Lost, NotRun, Result
from bot.agent.shares import Shares
from bot.agent.steps import LOOK_AGAIN, NotNow, Then, logging_for, wait_for_share
from bot.approvals import gate
from bot.approvals.decision import NeedsPreview, Start
from bot.contract import Answer
from bot.runs import progress
from bot.runs.engine import Engine
from bot.runs.files import files_at_hand
from bot.tools import BadArguments, Context, OutcomeUnknown, Tool
from bot.tools.builtin.task import TaskTool
from bot.tools.definition import NotStarted
from storage.db.transaction import Tx
from storage.errors import Unavailable
from storage.log import log
from storage.records import Preview
from storage.tables import calls, runs
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class _RunTool:
    """The call is marked as executing, and this attempt must run it."""

    run: RunRow
    call: CallRow
    tool: Tool


_Step = _RunTool | MakePreview | NotNow


def run_call(engine: Engine, call_id: str, shares: Shares | None = None, then: Then | None = None) -> datetime | None:
    """Do what is due for a call. Returns when to come back, if at all."""
    if not toolsets.wait_for_tool(engine, call_id, shares):
        return engine.database.clock() + LOOK_AGAIN
    with ExitStack() as attempt_scope:
        attempt = attempt_scope.enter_context(engine.database.attempt())
        step = engine.retry_transaction(lambda tx: _claim(tx, engine, call_id, attempt, shares))
        if isinstance(step, MakePreview):
            previewed = preview.make(engine, step)
            step = engine.retry_transaction(lambda tx: _claim(tx, engine, call_id, attempt, shares, previewed))

        if isinstance(step, NotNow):
            return step.come_back
        if isinstance(step, MakePreview):
            return engine.database.clock()  # The call changed while its preview was being made.
        if step.tool.timeout is None:
            results.store(engine, step.call, _execute(engine, step), then)
        else:
            _execute_with_timeout(engine, step, step.tool.timeout, attempt_scope)
        return None


def _claim(
    tx: Tx, engine: Engine, call_id: str, attempt: str, shares: Shares | None, previewed: Previewed | None = None
) -> _Step:
    """Lock the call's run, and find out what the call needs."""
    run = runs.lock_by(tx, "call", call_id)
    if run is None or run.owner != engine.owner:
        return NotNow()
    call, fresh = calls.get(tx, call_id), None
    if previewed:
        call, fresh = preview.end(tx, call, previewed)
    tool = engine.tool(run, call)

    if call.state not in ("ready", "executing"):
        return NotNow()
    if call.state == "executing" and call.worker == attempt and tool:
        return _RunTool(run, call, tool)  # Our own mark, from a commit that only seemed to fail.
    if tx.is_running(call.worker):
        # If the call is ready, "Run again" was pressed while the last attempt seemed dead, and it has come back.
        return NotNow(come_back=tx.now + LOOK_AGAIN)
    if tool is None and (left := replicas.leave_call(tx, engine, run, call)):
        return left

    step: _Step = NotNow()
    if call.state == "executing":
        results.record_loss(tx, engine, run, call, Lost("Sayso stopped while it was running", stopped=False))
    elif tool is None:
        why = engine.why_unreachable(run, call) or f"the tool {call.tool} is no longer available."
        progress.refuse(tx, run, call, "unavailable", f"Not run: {why}")
    elif not run.has_model and external.names_an_agent(engine, run.agent):
        progress.refuse(tx, run, call, "denied", f"Not run: {run.agent} is now the name of a configured agent.")
    else:
        step = _pass_gate(tx, engine, run, call, tool, attempt, shares, fresh)
    if isinstance(step, NotNow):
        progress.advance(tx, run if run.has_model else runs.get(tx, run.id))  # An outside call may have been shown.
    return step


def _pass_gate(
    tx: Tx,
    engine: Engine,
    run: RunRow,
    call: CallRow,
    tool: Tool,
    attempt: str,
    shares: Shares | None,
    fresh: Preview | None,
) -> _Step:
    """Decide a ready call. If it may start, it is marked as executing in this same transaction."""
    decision = gate.judge(tx, engine, run, call, tool, fresh)
    if isinstance(decision, NeedsPreview):
        if run.owner == "server" and preview.is_for_a_card(call):
            runs.schedule(tx, run, "preview", call.id)
            return NotNow()
        return wait_for_share(tx, shares, call) or preview.begin(tx, run, call, tool, decision, attempt)
    run = external.show_if_needed(tx, run, decision)
    if not run.executes:
        external.give_verdict(tx, engine, run, call, decision, fresh)
        return NotNow()
    if not isinstance(decision, Start):
        gate.hold_back(tx, engine, run, call, decision, fresh)
        return NotNow()
    needs_a_slot = not isinstance(tool, TaskTool)
    if needs_a_slot and (later := wait_for_share(tx, shares, call)):
        return later
    call = gate.let_through(tx, run, call, decision)
    if isinstance(tool, TaskTool):
        subagents.start(tx, engine, run, call)
        return NotNow()
    command = tool.command_line(call.shown)  # For the audit log. A call without a card may be older than its tool.
    call = calls.move(tx, call, "executing", epoch=call.epoch + 1, worker=attempt, late_result=None, command=command)
    return _RunTool(run, call, tool)


def _execute(engine: Engine, step: _RunTool) -> Result:
    """Run the tool in this thread, and wait for it."""
    run, call, tool = step.run, step.call, step.tool
    ctx = Context(
        answer=Answer.model_validate(call.answer) if call.answer else None,
        run_id=run.id,
        requester=run.requester,
        approvers=tuple(call.approvers),
        idempotency_key=call.id,
    )
    with logging_for(call), files_at_hand(engine, run):
        if not _reads_the_same(tool, call):
            return NotRun(f"Not run: {call.tool} has changed, and would now read these arguments differently.")
        try:
            if state := call.resume_state:
                return tool.resume(call.args or {}, ctx, state.tool, afresh=state.lost)
            return tool.run(call.args or {}, ctx)
        except NotStarted as error:
            return NotRun(f"Not run: {error}")
        except OutcomeUnknown as error:
            return Lost(str(error).rstrip("."), stopped=True)


def _reads_the_same(tool: Tool, call: CallRow) -> bool:
    """Whether today's tool makes of the stored arguments exactly what people were shown."""
    try:
        return calls.digest(call.tool, tool.validate(call.args or {}).values) == call.digest
    except BadArguments:
        return False


def _execute_with_timeout(engine: Engine, step: _RunTool, timeout: float, attempt_scope: ExitStack) -> None:
    """Run the tool in a thread of its own, and store its result or the fact that it has none yet."""
    thread, future = _start_thread(engine, step)
    in_time = False
    try:
        in_time = bool(wait([future], timeout + step.tool.seconds_to_stop).done)
        if in_time:
            thread.join()
            results.store(engine, step.call, future.result())
        else:
            results.store(engine, step.call, Lost(f"it had not finished after {timeout:g} s", stopped=False))
    finally:
        if not in_time:
            # A thread cannot be killed. The attempt counts as running until it ends, and its result is still kept.
            engine.overrunning.add(thread)
            attempt_scope.callback(engine.overrunning.discard, thread)
            still_open = attempt_scope.pop_all()
            future.add_done_callback(lambda _: _store_late(engine, step.call, future.result(), still_open))


def _start_thread(engine: Engine, step: _RunTool) -> tuple[threading.Thread, Future[Result]]:
    future: Future[Result] = Future()

    def work() -> None:
        try:
            result = _execute(engine, step)
        except BaseException as error:
            result = Lost(f"it was interrupted by {type(error).__name__}", stopped=True)
        future.set_result(result)

    thread = threading.Thread(target=work, name=f"sayso-{step.tool.name}", daemon=True)
    thread.start()
    return thread, future


def _store_late(engine: Engine, call: CallRow, result: Result, attempt_scope: ExitStack) -> None:
    with attempt_scope:
        try:
            results.store(engine, call, result)
        except Unavailable:
            log.warning("call.late_result_lost", run=call.run_id, call=call.id)
