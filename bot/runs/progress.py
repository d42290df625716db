"""How a run begins and moves on as its calls change. Everything here happens under the run's lock."""

from dataclasses import dataclass, replace
from typing import Any

from bot.contract import ToolResult
from bot.rules.people import Person
from bot.runs.definition import Agent
from bot.runs.engine import Engine
from bot.telemetry.metrics import CALLS
from bot.tools import Tool
from storage.db.columns import to_json
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.states import RunState
from storage.tables import calls, outbox, runs, transcripts
from storage.tables.calls import CallRow, Outcome
from storage.tables.runs import RunRow

LIBRARY = "library"
"""The workspace of the runs that a program or `sayso run` starts."""


@dataclass(frozen=True)
class Origin:
    """Who asked the server for a run, and where. The places are explained on `RunRow`."""

    requester: Person
    channel: str
    thread: str | None = None
    conversation: str | None = None
    previous: RunRow | None = None


def start(tx: Tx, engine: Engine, agent: Agent, task: str, origin: Origin | None = None, **fields: Any) -> RunRow:
    """Without an origin, the run is the library's."""
    run = replace(_new(tx, engine, agent, task, origin.requester.workspace if origin else LIBRARY), **fields)
    if origin:
        who = origin.requester
        standing = {"full_member": who.full_member, "names": sorted(who.names)} if agent.subagents else None
        run = replace(run, requester=who.id, standing=standing, asked_in=origin.channel, channel=origin.channel)
        run = replace(run, thread=origin.thread, conversation=origin.conversation)
    if origin and (previous := origin.previous):
        # Its transcript is now part of this one's, so it must not grow: it can no longer be retried.
        runs.update(tx, previous, next=run.id)
        outbox.redraw(tx, previous, "failure", str(previous.epoch))
        for call in calls.unfinished(tx, previous.id):
            runs.schedule(tx, previous, "call", call.id)  # This run waits for it, and its job may have given up.
        if not previous.removed_at:
            participants = {*(previous.participants or ()), previous.requester or ""} - {origin.requester.id}
            run = replace(run, previous=previous.id, participants=sorted(participants))
    runs.add(tx, run)
    outbox.show(tx, run, "status")
    runs.schedule(tx, run, "turn", run.id)
    return run


def start_child(tx: Tx, engine: Engine, top: RunRow, agent: Agent, task: str, path: list[str]) -> RunRow:
    run = replace(_new(tx, engine, agent, task, top.workspace), requester=top.requester, top=top.id, path=path)
    runs.schedule(tx, run, "turn", run.id)
    return runs.add(tx, run)


def _new(tx: Tx, engine: Engine, agent: Agent, task: str, workspace: str) -> RunRow:
    return RunRow(
        id=new_key(),
        workspace=workspace,
        owner=engine.owner,
        agent=agent.name,
        setup=transcripts.save_setup(tx, workspace, engine.setup(agent)),
        task=task,
        created_at=tx.now,
    )


def advance(tx: Tx, run: RunRow) -> RunRow:
    """Make the states of a top run and its sub-agents follow their calls'. A turn's last result makes the next due."""
    if not run.live:
        return run
    unfinished, parked = calls.unfinished(tx, run.id), set[str | None]([None])
    for child in runs.live_children(tx, run) if any(call.child for call in unfinished) else ():
        if _follow(tx, child, unfinished, parked).state == "pending":
            parked.add(child.id)
    return _follow(tx, run, unfinished, parked)


def _follow(tx: Tx, run: RunRow, unfinished: list[CallRow], parked: set[str | None]) -> RunRow:
    # A top run that is retried also waits for what its stopped sub-agents had started.
    awaited = [call for call in unfinished if run.id in (call.made_by, call.run_id)]
    waiting = [call.state == "waiting" and call.child in parked for call in awaited]
    if run.outside and not waiting:  # There is no model to tell.
        outbox.redraw(tx, run, "status")
        return runs.move(tx, run, "done")
    state: RunState = "queued" if not waiting else "pending" if all(waiting) else "running"
    if state == run.state or (state == "queued" and run.worker):  # In the second case, its model is still answering.
        return run
    if state == "queued":
        runs.schedule(tx, run, "turn", run.id)
    if "pending" in (state, run.state):
        outbox.redraw(tx, run, "status")
    return runs.move(tx, run, state)


def make_ready(tx: Tx, run: RunRow, call: CallRow, **changes: Any) -> None:
    calls.move(tx, call, "ready", **changes)
    runs.schedule(tx, run, "call", call.id)


def finish(tx: Tx, run: RunRow, call: CallRow, outcome: Outcome, output: str, **changes: Any) -> None:
    """Give the call its one result. Its cards then say how it went."""
    if outcome == "refused" and lost_attempts(call):
        # Only the repeat was refused. "Not run" alone would invite the model to do it again.
        outcome, output = "unknown", f"{output}\n{_what_is_known(call)}"
    for edit in call.edits or ():
        output += f"\n\nBefore it was decided, {edit['by']} edited the arguments: {to_json(edit['changes'])}"
    if call.remark:
        output += f"\n\n{call.remark}"
    calls.move(tx, call, "done", outcome=outcome, output=output, **changes)
    outbox.redraw_cards(tx, run, call.id)
    if call.resume_state:
        runs.schedule(tx, run, "dismiss", call.id)
    tx.after_commit.append(CALLS.labels(outcome).inc)


def outcome_of(result: ToolResult, call: CallRow, tool: Tool | None) -> tuple[Outcome, str]:
    """That a repeat failed says nothing of the attempt that was lost."""
    if result.is_error and lost_attempts(call) and not (tool and tool.read_only):
        return "unknown", f"{result.output}\n{_what_is_known(call)}"
    return "failed" if result.is_error else "succeeded", result.output


def lost_attempts(call: CallRow) -> int:
    """Of an unfinished call's attempts, one may have ended by asking and one may be under way. The rest were lost."""
    return call.epoch - (call.asked is not None) - (call.state == "executing")


def _what_is_known(call: CallRow) -> str:
    if call.late_result:
        return f"{call.tool} did finish in the end, with: {call.late_result['output']}"
    return f"An earlier attempt at {call.tool} may have run. Do not assume that it did, or that it did not."
