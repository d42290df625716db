"""Sub-agents. A child is a run with its own transcript. Its calls and Requests belong to the top run, under one lock.

So a child's card appears in the top run's thread, an Answer reaches the call that asked however deep it is, and the
`task` call of each parent simply waits, as a row, for its one child to end.
"""

from collections.abc import Iterator

from bot.rules.people import includes
from bot.runs import progress
from bot.runs.engine import Engine
from bot.runs.start import create_child, requester_of
from storage.db.columns import to_json
from storage.db.transaction import Tx
from storage.records import Cause
from storage.tables import calls, runs
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow

DEEPEST = 3
"""How many agents may stand below the top one."""

_LONGEST_ARGUMENTS = 300


def start(tx: Tx, engine: Engine, top: RunRow, call: CallRow) -> None:
    """Start the sub-agent that a `task` call names, or refuse the call."""
    args = call.args or {}
    path, child = [*(call.path or [top.agent]), args["agent"]], engine.agent(args["agent"])
    parent = engine.agent(path[-2])
    cause: Cause
    if child is None or parent is None or child.name not in parent.subagents:
        cause, why = "unavailable", f"{args['agent']} is no longer a sub-agent of {path[-2]}"
    elif len(path) > DEEPEST + 1:
        cause, why = "limit", f"sub-agents may be nested only {DEEPEST} deep"
    elif (who := requester_of(top)) and not includes(child.users, who, engine.policy.groups):
        cause, why = "denied", f"the person who asked may not use {child.name}"
    else:
        run = create_child(tx, engine, top, child, args["prompt"], path)
        calls.move(tx, call, "waiting", child=run.id)
        return
    progress.refuse(tx, top, call, cause, f"Not run: {why}.")


def end(tx: Tx, top: RunRow, child: RunRow) -> None:
    """Give a child's result to the `task` call that waits for it."""
    call = next(call for call in calls.unfinished(tx, top.id) if call.child == child.id)
    if child.state == "done":
        progress.finish(tx, top, call, "succeeded", child.text or "")
    else:
        cause = child.error or f"It reached the limit {child.limit_reached}."
        lines = [f"{child.agent} did not finish. {cause}", *_done_below(calls.of_run(tx, top.id), call)]
        progress.finish(tx, top, call, "failed", "\n".join(filter(None, [*lines, child.text])))
    progress.advance(tx, runs.get(tx, top.id))


def end_all(tx: Tx, top: RunRow) -> None:
    """Give each `task` call of a stopped run a result, for a retry or a follow-up to read."""
    waiting = [call for call in calls.unfinished(tx, top.id) if call.child]
    made = calls.of_run(tx, top.id) if waiting else []
    for call in waiting:
        lines = ["The run was stopped while this sub-agent was at work.", *_done_below(made, call)]
        progress.finish(tx, top, call, "failed", "\n".join(lines))


def _done_below(made: list[CallRow], task: CallRow) -> Iterator[str]:
    """A line for each call made below a `task` call. A parent that heard only "failed" might repeat the work."""
    for call in made:
        if call.made_by != task.child or call.outcome == "refused":
            continue
        if call.child:
            yield from _done_below(made, call)
        else:
            how = "it may have run" if call.outcome in (None, "unknown") else call.outcome
            yield f"It had called {call.tool} ({how}) with {to_json(call.shown)[:_LONGEST_ARGUMENTS]}"
