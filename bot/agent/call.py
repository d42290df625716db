"""The job "call": run one tool, at most once for each approval.

`executing` is committed before the tool starts. Whoever later finds that mark with its worker gone cannot know
whether the tool had its effect, so it asks a person instead of running the tool again.
"""

import threading
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import structlog

from bot import limits
from bot.agent import external, subagents, toolsets
from bot.approvals import gate
from bot.approvals.gate import Pause, Preview
from bot.approvals.open import ask_for_tool, ask_outcome
from bot.contract import Answer, Request, ToolResult
from bot.runs import progress
from bot.runs.engine import LOOK_AGAIN, Engine
from bot.tools import BadArguments, Context, OutcomeUnknown, Tool
from bot.tools.builtin.task import TaskTool
from bot.tools.definition import NotStarted, Suspension
from storage import redaction
from storage.db.transaction import Tx
from storage.errors import Unavailable
from storage.log import log
from storage.tables import calls, outbox, runs
from storage.tables.calls import CallRow, Outcome
from storage.tables.outbox_bodies import LateReport
from storage.tables.runs import RunRow

MOST_ATTEMPTS = 3
"""For a tool that is safe to repeat."""

_SECONDS_TO_STOP = 1
"""For a tool that stops itself at its timeout, to clean up and say so."""


@dataclass(frozen=True)
class _Claim:
    run: RunRow
    call: CallRow
    tool: Tool


@dataclass(frozen=True)
class _Unpreviewed:
    run: RunRow
    call: CallRow
    tool: Tool


@dataclass(frozen=True)
class _Lost:
    """The tool started, and its outcome is unknown."""

    cause: str
    stopped: bool


@dataclass(frozen=True)
class _NotRun:
    why: str


_Result = ToolResult | _Lost | _NotRun


def run_call(engine: Engine, call_id: str) -> datetime | None:
    if not toolsets.before_call(engine, call_id):
        return engine.database.clock() + LOOK_AGAIN
    with ExitStack() as stack:
        attempt = stack.enter_context(engine.database.attempt())
        claim = engine.retry_transaction(lambda tx: _claim(tx, engine, call_id, attempt, Pause.FOR_PREVIEW))
        if isinstance(claim, _Unpreviewed):
            previewed, preview = claim.call, _preview(claim)
            claim = engine.retry_transaction(lambda tx: _claim(tx, engine, call_id, attempt, preview, previewed))
        if not isinstance(claim, _Claim):
            return engine.database.clock() if isinstance(claim, _Unpreviewed) else claim
        if claim.tool.timeout is None:
            _report(engine, claim, _execute(claim))
            return None

        thread, future = _in_thread(claim)
        in_time = False
        try:
            in_time = bool(wait([future], claim.tool.timeout + _SECONDS_TO_STOP * claim.tool.stops_itself).done)
            if in_time:
                thread.join()
            overran = _Lost(f"it had not finished after {claim.tool.timeout:g} s", stopped=False)
            _report(engine, claim, future.result() if in_time else overran)
        finally:
            if not in_time:
                # A thread cannot be killed. The attempt counts as running until it ends, and its result is still kept.
                engine.overrunning.add(thread)
                stack.callback(engine.overrunning.discard, thread)
                rest = stack.pop_all()
                future.add_done_callback(lambda _: _report_late(engine, claim, future, rest))
        return None


def _claim(
    tx: Tx, engine: Engine, call_id: str, attempt: str, preview: Preview | Pause, previewed: CallRow | None = None
) -> _Claim | _Unpreviewed | datetime | None:
    run = runs.lock_by(tx, "call", call_id)
    if run is None or run.owner != engine.owner:
        return None
    call = calls.get(tx, call_id)
    tool = engine.tool(run, call)

    if call.state == "executing":
        if tool and call.worker == attempt:
            return _Claim(run, call, tool)  # Our own mark, from a commit that only seemed to fail.
        if tx.is_running(call.worker):
            return tx.now + LOOK_AGAIN
        _lose(tx, engine, run, call, _Lost("Sayso stopped while it was running", stopped=False))
    elif call.state != "ready":
        return None
    elif tx.is_running(call.worker):
        return tx.now + LOOK_AGAIN  # "Run again" was pressed while the last attempt seemed dead, and it has come back.
    elif (server := engine.server(run, call)) and server.problem and tool is None:
        progress.finish(tx, run, call, "refused", f"Not run: {server.down}")
    elif tool is None:
        progress.finish(tx, run, call, "refused", f"Not run: the tool {call.tool} is no longer available.")
    elif run.outside:
        external.release(tx, engine, run, call, tool)
    else:
        admitted = gate.admit(tx, engine, run, call, tool, preview if call == previewed else Pause.FOR_PREVIEW)
        if isinstance(admitted, Pause):
            return _Unpreviewed(run, call, tool)
        if admitted and isinstance(tool, TaskTool):
            subagents.start(tx, engine, run, admitted)
        elif admitted:
            call = admitted
            return _Claim(
                run, calls.move(tx, call, "executing", epoch=call.epoch + 1, worker=attempt, late_result=None), tool
            )
    progress.advance(tx, run)
    return None


def _preview(claim: _Unpreviewed) -> Preview:
    """Its Context is the same before and after approval. It has its own key, or a dry run could use up the call's."""
    run, call = claim.run, claim.call
    ctx = Context(run_id=run.id, requester=run.requester, idempotency_key=f"{call.id}-preview")
    with structlog.contextvars.bound_contextvars(run=run.id, call=call.id), redaction.also(redaction.secrets_of(call)):
        return claim.tool.preview(call.args or {}, ctx)


def _execute(claim: _Claim) -> _Result:
    run, call, tool = claim.run, claim.call, claim.tool
    try:
        same = calls.digest(call.tool, tool.validate(call.args or {}).values) == call.digest
    except BadArguments:
        same = False
    if not same:
        return _NotRun(f"Not run: {call.tool} has changed, and would now read these arguments differently.")
    ctx = Context(
        answer=Answer.model_validate(call.answer) if call.answer else None,
        run_id=run.id,
        requester=run.requester,
        approvers=tuple(call.approvers),
        idempotency_key=call.id,
    )
    with structlog.contextvars.bound_contextvars(run=run.id, call=call.id), redaction.also(redaction.secrets_of(call)):
        try:
            if call.resume_state:
                return tool.resume(call.args or {}, ctx, call.resume_state["tool"], afresh="lost" in call.resume_state)
            return tool.run(call.args or {}, ctx)
        except NotStarted as error:
            return _NotRun(f"Not run: {error}")
        except OutcomeUnknown as error:
            return _Lost(str(error).rstrip("."), stopped=True)


def _in_thread(claim: _Claim) -> tuple[threading.Thread, Future[_Result]]:
    future: Future[_Result] = Future()

    def work() -> None:
        try:
            result = _execute(claim)
        except BaseException as error:
            result = _Lost(f"it was interrupted by {type(error).__name__}", stopped=True)
        future.set_result(result)

    thread = threading.Thread(target=work, name=f"sayso-{claim.tool.name}", daemon=True)
    thread.start()
    return thread, future


def _report_late(engine: Engine, claim: _Claim, future: Future[_Result], attempt: ExitStack) -> None:
    with attempt:
        try:
            _report(engine, claim, future.result())
        except Unavailable:
            log.warning("call.late_result_lost", run=claim.run.id, call=claim.call.id)


def _report(engine: Engine, claim: _Claim, result: _Result) -> None:
    if isinstance(result, ToolResult) and len(result.output) > engine.limits.output_characters:
        output = limits.cut(engine.limits, result.output, redaction.secrets_of(claim.call))
        result = result.model_copy(update={"output": output})
    engine.retry_transaction(lambda tx: _record(tx, engine, claim.call, result))


def _record(tx: Tx, engine: Engine, started: CallRow, result: _Result) -> None:
    run = runs.lock(tx, started.run_id)
    assert run is not None
    call = calls.get(tx, started.id)
    if call.epoch != started.epoch:
        tx.audit(run.workspace, "call.superseded", run=run.id, call=call.id, attempt=started.epoch)
        tool = engine.tool(run, call)
        if (late := _late(call, result)) and not (tool and (tool.read_only or tool.idempotent)):
            outbox.show(tx, run, "call", call.id, LateReport(**late, superseded=True))
        return
    if call.state != "executing":
        if call.worker and not (isinstance(result, _Lost) and not result.stopped):
            _keep_late(tx, run, call, result)
        return

    if isinstance(result, Suspension) or (call.resume_state and isinstance(result, ToolResult)):
        call = calls.update(tx, call, resume_state={"tool": result.kept} if isinstance(result, Suspension) else None)
    if isinstance(result, _Lost):
        _lose(tx, engine, run, call, result)
    elif isinstance(result, _NotRun):
        _finish(tx, run, call, "refused", result.why)
    elif (request := _request(call, result)) is None:
        _finish(tx, run, call, *progress.outcome_of(result, call, engine.tool(run, call)))
    elif why := limits.request_excess(engine.limits, request):
        _finish(tx, run, call, "failed", why)
    elif call.asked is not None:
        _finish(tx, run, call, "failed", f"unresolved: {call.asked}")
    elif not run.live:
        _finish(tx, run, call, "refused", f"declined/expired: {request.prompt}\nIt was cancelled with the run.")
    else:
        waiting = calls.move(tx, call, "waiting", asked=request.prompt, worker=None)
        ask_for_tool(tx, engine.policy, run, waiting, request)
    progress.advance(tx, run)


def _request(call: CallRow, result: ToolResult) -> Request | None:
    """The tool's own, without the call's secrets."""
    request: Request | None = result.metadata.get("pending")
    return None if request is None else redaction.scrub_request(request, redaction.secrets_of(call))


def _lose(tx: Tx, engine: Engine, run: RunRow, call: CallRow, lost: _Lost) -> None:
    log.warning("call.uncertain", run=run.id, call=call.id, tool=call.tool, cause=lost.cause)
    tool = engine.tool(run, call)
    call = calls.update(tx, call, resume_state={**call.resume_state, "lost": True}) if call.resume_state else call
    worker = None if lost.stopped else call.worker
    attempts = progress.lost_attempts(call) + 1
    if not run.live:
        output = f"The outcome of {call.tool} is unknown: {lost.cause}. It may have run."
        _finish(tx, run, call, "unknown", output, worker=worker)
    elif tool and (tool.read_only or tool.idempotent) and attempts < MOST_ATTEMPTS:
        progress.make_ready(tx, run, call, worker=None)
    elif tool and tool.read_only:
        _finish(tx, run, call, "failed", f"{call.tool} failed {attempts} times: {lost.cause}.")
    else:
        ask_outcome(tx, engine.policy, run, calls.move(tx, call, "waiting", worker=worker), lost.cause)


def _keep_late(tx: Tx, run: RunRow, call: CallRow, result: _Result) -> None:
    """People have been asked already, so they still decide. The thread now shows them what happened.

    A repeat that has not started is dropped once the tool has succeeded: whoever asked for it could not know that.
    """
    late = _late(call, result)
    call = calls.update(tx, call, worker=None, late_result=late)
    tx.audit(run.workspace, "call.stopped_late", run=run.id, call=call.id, failed=late and late["is_error"])
    if late:
        # A repeat clears the call's own copy, perhaps before delivery.
        outbox.show(tx, run, "call", call.id, LateReport(**late))
        if call.state == "ready" and not late["is_error"]:
            progress.finish(tx, run, call, "succeeded", late["output"])
            progress.advance(tx, run)


def _late(call: CallRow, result: _Result) -> dict[str, Any] | None:
    if isinstance(result, ToolResult) and not result.metadata.get("pending"):
        return {"output": redaction.scrub(result.output, redaction.secrets_of(call)), "is_error": result.is_error}
    return None


def _finish(tx: Tx, run: RunRow, call: CallRow, outcome: Outcome, output: str, worker: str | None = None) -> None:
    if not run.live:  # No model will report it, so it is posted as it is.
        output = redaction.scrub(output, redaction.secrets_of(call))
    progress.finish(tx, run, call, outcome, output, worker=worker)
    if not run.live:
        outbox.show(tx, run, "call", call.id)
