"""How a run moves on as its calls change. Everything here happens under the run's lock."""

from typing import Any

from bot.telemetry.metrics import CALLS
from storage.db.columns import to_json
from storage.db.transaction import Tx
from storage.states import RunState
from storage.tables import calls, outbox, runs
from storage.tables.calls import CallRow, Outcome
from storage.tables.runs import RunRow


def advance(tx: Tx, run: RunRow) -> RunRow:
    """Make the states of a top run and its sub-agents follow their calls'. A turn's last result makes the next due."""
    if not run.live:
        return run
    unfinished = calls.unfinished(tx, run.id)
    parked_children: set[str] = set()
    if any(call.child for call in unfinished):
        for child in runs.live_children(tx, run):
            if _follow_calls(tx, child, unfinished, parked_children).state == "pending":
                parked_children.add(child.id)
    return _follow_calls(tx, run, unfinished, parked_children)


def _follow_calls(tx: Tx, run: RunRow, unfinished: list[CallRow], parked_children: set[str]) -> RunRow:
    # A top run that is retried also waits for what its stopped sub-agents had started.
    awaited = [call for call in unfinished if run.id in (call.made_by, call.run_id)]
    if not awaited and not run.has_model:
        outbox.redraw(tx, run, "status")
        return runs.move(tx, run, "done")
    if not awaited and run.worker:
        return run  # Its model is still answering.

    state: RunState = "running"
    if not awaited:
        state = "queued"
    elif all(_waits_for_a_person(call, parked_children) for call in awaited):
        state = "pending"
    if state == run.state:
        return run
    if state == "queued":
        runs.schedule(tx, run, "turn", run.id)
    if "pending" in (state, run.state):
        outbox.redraw(tx, run, "status")
    return runs.move(tx, run, state)


def _waits_for_a_person(call: CallRow, parked_children: set[str]) -> bool:
    return call.state == "waiting" and (call.child is None or call.child in parked_children)


def make_ready(tx: Tx, run: RunRow, call: CallRow, **changes: Any) -> None:
    """Hand a call to its job, which puts it to the gate."""
    calls.move(tx, call, "ready", **changes)
    runs.schedule(tx, run, "call", call.id)


def finish(tx: Tx, run: RunRow, call: CallRow, outcome: Outcome, output: str, **changes: Any) -> None:
    """Give a call its one result. Its cards then say how it went."""
    if outcome == "refused" and call.lost_attempts:
        # Only the repeat was refused. "Not run" alone would invite the model to do it again.
        outcome, output = "unknown", f"{output}\n{about_the_lost_attempt(call)}"
    for edit in call.edits or ():
        output += f"\n\nBefore it was decided, {edit.by} edited the arguments: {to_json(edit.changes)}"
    if call.remark:
        output += f"\n\n{call.remark}"
    calls.move(tx, call, "done", outcome=outcome, output=output, **changes)
    outbox.redraw_cards(tx, run, call.id)
    if call.resume_state:
        runs.schedule(tx, run, "dismiss", call.id)
    tx.after_commit.append(CALLS.labels(outcome).inc)


def about_the_lost_attempt(call: CallRow) -> str:
    """What the model is told of an earlier attempt, when a repeat has no result of its own."""
    if call.late_result:
        return f"{call.tool} did finish in the end, with: {call.late_result.output}"
    return f"An earlier attempt at {call.tool} may have run. Do not assume that it did, or that it did not."
