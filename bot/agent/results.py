"""Storing how an attempt at a tool ended: with a result, with a question, or with nobody knowing."""

from dataclasses import dataclass, replace

from bot import limits
from bot.agent import external, returned_files
from bot.agent.steps import Then, store_outcome
from bot.approvals.open import ask_for_tool, ask_outcome, without_secrets
from bot.contract import Request, ToolResult
from bot.runs import progress
from bot.runs.engine import Engine
from bot.tools.definition import Suspension
from bot.tools.file import FileResult
from storage import redaction
from storage.db.transaction import Tx
from storage.log import log
from storage.records import Cause, LateResult, ResumeState
from storage.tables import calls, outbox, runs
from storage.tables.calls import CallRow, Outcome
from storage.tables.outbox_bodies import LateReport
from storage.tables.runs import RunRow

MOST_ATTEMPTS = 3
"""For a tool that is safe to repeat."""


@dataclass(frozen=True)
class Lost:
    """The tool started, and its outcome is unknown."""

    cause: str
    stopped: bool
    """Whether it is known to be running no more."""


@dataclass(frozen=True)
class NotRun:
    """The tool is known not to have started."""

    why: str


Result = ToolResult | Lost | NotRun


def store(engine: Engine, started: CallRow, result: Result, then: Then | None = None) -> None:
    """Store an attempt's result, through any outage. `started` is the call as that attempt marked it."""
    if isinstance(result, ToolResult) and len(result.output) > engine.limits.output_characters:
        result = result.model_copy(update={"output": limits.cut(engine.limits, result.output, started.secrets)})
    store_outcome(engine, lambda tx: _record(tx, engine, started, result), then)


def _record(tx: Tx, engine: Engine, started: CallRow, result: Result) -> None:
    run = runs.lock(tx, started.run_id)
    assert run is not None
    call = calls.get(tx, started.id)
    if call.epoch != started.epoch:
        _record_superseded(tx, engine, run, call, started.epoch, result)
        return
    if isinstance(result, FileResult) and call.worker:
        run = external.show(tx, run)
        result = returned_files.keep(tx, engine.limits, run, call, result)
    if call.state != "executing":
        may_still_run = isinstance(result, Lost) and not result.stopped
        if call.worker and not may_still_run:
            _record_late(tx, run, call, result)
        return

    if isinstance(result, Lost):
        record_loss(tx, engine, run, call, result)
    elif isinstance(result, NotRun):
        _refuse(tx, run, call, "unavailable", result.why)
    else:
        _record_tool_result(tx, engine, run, call, result)
    progress.advance(tx, run)


def _record_tool_result(tx: Tx, engine: Engine, run: RunRow, call: CallRow, result: ToolResult) -> None:
    if isinstance(result, Suspension):
        call = calls.update(tx, call, resume_state=ResumeState(result.resume_state))
    elif call.resume_state:
        call = calls.update(tx, call, resume_state=None)

    tool = engine.tool(run, call)
    changes_nothing = tool is not None and tool.read_only
    if request := result.metadata.get("pending"):
        _record_question(tx, engine, run, call, without_secrets(request, call))
    elif result.is_error and call.lost_attempts and not changes_nothing:
        # That a repeat failed says nothing of the attempt that was lost.
        _finish(tx, run, call, "unknown", f"{result.output}\n{progress.about_the_lost_attempt(call)}")
    else:
        _finish(tx, run, call, "failed" if result.is_error else "succeeded", result.output)


def _record_question(tx: Tx, engine: Engine, run: RunRow, call: CallRow, request: Request) -> None:
    """The tool needs a person. It may ask once."""
    if too_large := limits.request_excess(engine.limits, request):
        _finish(tx, run, call, "failed", too_large)
    elif call.asked is not None:
        _finish(tx, run, call, "failed", f"unresolved: {call.asked}")
    elif not run.live:
        _refuse(tx, run, call, "cancelled", f"declined/expired: {request.prompt}\nIt was cancelled with the run.")
    else:
        waiting = calls.move(tx, call, "waiting", asked=request.prompt, worker=None)
        ask_for_tool(tx, engine.policy, external.show(tx, run), waiting, request)


def record_loss(tx: Tx, engine: Engine, run: RunRow, call: CallRow, lost: Lost) -> None:
    """An attempt's outcome is unknown. Repeat it if that is safe, or ask a person. The caller moves the run on."""
    log.warning("call.uncertain", run=run.id, call=call.id, tool=call.tool, cause=lost.cause)
    tool = engine.tool(run, call)
    if call.resume_state:
        call = calls.update(tx, call, resume_state=replace(call.resume_state, lost=True))
    worker = None if lost.stopped else call.worker
    attempts = call.lost_attempts + 1
    if not run.live:
        output = f"The outcome of {call.tool} is unknown: {lost.cause}. It may have run."
        _finish(tx, run, call, "unknown", output, worker=worker)
    elif tool and tool.is_safe_to_repeat and attempts < MOST_ATTEMPTS:
        progress.make_ready(tx, run, call, worker=None)
    elif tool and tool.read_only:
        _finish(tx, run, call, "failed", f"{call.tool} failed {attempts} times: {lost.cause}.")
    else:
        waiting = calls.move(tx, call, "waiting", worker=worker)
        ask_outcome(tx, engine.policy, external.show(tx, run), waiting, lost.cause)


def _record_late(tx: Tx, run: RunRow, call: CallRow, result: Result) -> None:
    """An attempt ended after people were asked about it. They still decide, and the thread shows them what happened.

    A repeat that has not started is dropped once the tool has succeeded: whoever asked for it could not know that.
    """
    late = _as_late_result(call, result)
    call = calls.update(tx, call, worker=None, late_result=late)
    tx.audit(run.workspace, "call.stopped_late", run=run.id, call=call.id, failed=late.is_error if late else None)
    if late is None:
        return
    # The message has its own copy, since a repeat clears the call's, perhaps before delivery.
    outbox.show(tx, run, "call", call.id, LateReport(late.output, late.is_error))
    if call.state == "ready" and not late.is_error:
        progress.finish(tx, run, call, "succeeded", late.output)
        progress.advance(tx, run)


def _record_superseded(tx: Tx, engine: Engine, run: RunRow, call: CallRow, epoch: int, result: Result) -> None:
    """An attempt ended after its repeat had started. Its result is not kept, but people hear of a doubled effect."""
    tx.audit(run.workspace, "call.superseded", run=run.id, call=call.id, attempt=epoch)
    tool, late = engine.tool(run, call), _as_late_result(call, result)
    if late and not (tool and tool.is_safe_to_repeat):
        outbox.show(tx, run, "call", call.id, LateReport(late.output, late.is_error, superseded=True))


def _as_late_result(call: CallRow, result: Result) -> LateResult | None:
    if isinstance(result, ToolResult) and not result.metadata.get("pending"):
        return LateResult(redaction.scrub(result.output, call.secrets), result.is_error)
    return None


def _finish(tx: Tx, run: RunRow, call: CallRow, outcome: Outcome, output: str, worker: str | None = None) -> None:
    progress.finish(tx, run, call, outcome, _as_it_is_kept(run, call, output), worker=worker)
    _report_if_stopped(tx, run, call)


def _refuse(tx: Tx, run: RunRow, call: CallRow, cause: Cause, output: str) -> None:
    progress.refuse(tx, run, call, cause, _as_it_is_kept(run, call, output), worker=None)
    _report_if_stopped(tx, run, call)


def _as_it_is_kept(run: RunRow, call: CallRow, output: str) -> str:
    """After its run has stopped, a result goes to people and not to the model, so its secrets are masked."""
    return output if run.live else str(redaction.scrub(output, call.secrets))


def _report_if_stopped(tx: Tx, run: RunRow, call: CallRow) -> None:
    """No model will report a result that comes after its run has stopped, so it is posted as it is."""
    if not run.live:
        outbox.show(tx, run, "call", call.id)
        progress.record_tally(tx, run)
