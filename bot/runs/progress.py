"""How a run moves on as its calls change. Everything here happens under the run's lock."""

from dataclasses import replace
from typing import Any

from bot.runs import status
from bot.runs.tally import tally
from bot.telemetry.metrics import CALLS
from storage import redaction
from storage.db.columns import to_json
from storage.db.transaction import Tx
from storage.records import Cause, WhyNot
from storage.states import RunState
from storage.tables import budgets, calls, freezes, outbox, runs
from storage.tables.calls import CallRow, Outcome
from storage.tables.runs import RunRow


def advance(tx: Tx, run: RunRow) -> RunRow:
    """Make the states of a top run and its sub-agents follow their calls'. A turn's last result makes the next due."""
    if not run.live:
        return run
    unfinished = calls.unfinished(tx, run.id)
    if any(call.state == "waiting" and call.child is None for call in unfinished):
        status.reveal(tx, run)  # A card is open.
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
    if state == "pending":
        status.parked(tx, run)  # Even if it was already: it may now wait for other people.
    elif run.state == "pending":
        status.resumed(tx, run)
    if state == run.state:
        return run
    if state == "queued":
        runs.schedule(tx, run, "turn", run.id)
    return runs.move(tx, run, state)


def _waits_for_a_person(call: CallRow, parked_children: set[str]) -> bool:
    return call.state == "waiting" and (call.child is None or call.child in parked_children)


def make_ready(tx: Tx, run: RunRow, call: CallRow, **changes: Any) -> None:
    """Hand a call to its job, which puts it to the gate."""
    call = calls.move(tx, call, "ready", **changes)
    runs.schedule(tx, run, _job_for(run, call), call.id)


def _job_for(run: RunRow, call: CallRow) -> str:
    """The kind of job whose slots a ready call should wait for. The job "call" can serve any, or pass it on."""
    if not run.executes and call.preview is None:
        return "verdict"
    needs_a_new_card = call.preview is not None and call.approved != call.digest
    return "preview" if needs_a_new_card else "call"


def refuse(tx: Tx, run: RunRow, call: CallRow, cause: Cause, output: str, **changes: Any) -> None:
    """End a call whose tool does not start. The model gets `output` in place of a result."""
    told = why_not(call, cause, output)
    if cause == "frozen":
        told = replace(told, by=freezes.peek(tx, run.workspace))
    if call.lost_attempts:
        # Only the repeat was refused. "Not run" alone would invite the model to do it again.
        output = f"{output}\n{about_the_lost_attempt(call)}"
        finish(tx, run, call, "unknown", output, why_not=told, **changes)
    else:
        finish(tx, run, call, "refused", output, why_not=told, **changes)


def why_not(call: CallRow, cause: Cause, output: str) -> WhyNot:
    """What people are told of a refusal. Where a card has ended the call, that card says it already."""
    if cause in ("declined", "expired", "unanswerable"):
        return WhyNot(cause)
    return WhyNot(cause, redaction.conceal(output.partition("\n")[0], call.secrets))


def finish(tx: Tx, run: RunRow, call: CallRow, outcome: Outcome, output: str, **changes: Any) -> None:
    """Give a call its one result. Its cards then say how it went."""
    if call.has_shares:
        # A tool that asks a question has run, even if its run was stopped before the question could be put.
        budgets.give_back(tx, call.id, never_ran=outcome == "refused" and call.asked is None and run.live)
    calls.move(tx, call, "done", outcome=outcome, output=output + what_people_added(call), **changes)
    outbox.redraw_cards(tx, run, call.id)
    if call.resume_state:
        runs.schedule(tx, run, "dismiss", call.id)
    tx.after_commit.append(CALLS.labels(outcome).inc)


def what_people_added(call: CallRow) -> str:
    """What follows a call's result, to tell the model of edits and notes. People have those on the card."""
    added = [
        f"Before it was decided, {edit.by} edited the arguments: {to_json(edit.changes)}" for edit in call.edits or ()
    ]
    return "".join(f"\n\n{each}" for each in [*added, call.remark] if each)


def about_the_lost_attempt(call: CallRow) -> str:
    """What the model is told of an earlier attempt, when a repeat has no result of its own."""
    if call.late_result:
        return f"{call.tool} did finish in the end, with: {call.late_result.output}"
    return f"An earlier attempt at {call.tool} may have run. Do not assume that it did, or that it did not."


def record_tally(tx: Tx, run: RunRow) -> None:
    """Note on a top run that has ended what became of its calls, and have its status say so."""
    if made := calls.of_run(tx, run.id):
        run = runs.update(tx, run, tally=tally(made))
    status.ended(tx, run)
