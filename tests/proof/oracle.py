"""The invariants. Who decided what is worked out from the ledger, and the database is then held to that.

A new way to decide goes in `decision`, and a new way to earn an execution in `permitted`.
"""

from collections import Counter
from datetime import timedelta

from bot.sandbox.people import TEAM
from storage import audit, calls, requests, runs
from tests.proof.outside import Acknowledged, Clicked, Effect, ModelAsked, Started, buttons
from tests.proof.replica import ADMIN, APPROVERS, IDEMPOTENT, REQUESTER, TOOLS, plan

EXPIRES = timedelta(hours=1)
FREE_REPEATS = 2
"""Of an idempotent tool."""


class Oracle:
    """Judges one moment."""

    def __init__(self, database, outside):
        self.outside, self.now = outside, database.clock()
        with database.transaction(write=False) as tx:
            self.runs = {run.id: run for run in runs.newest(tx, 1000, None)}
            self.calls = {call.id: call for run in self.runs for call in calls.of_run(tx, run)}
            self.requests = {row.key: row for run in self.runs for row in requests.of_run(tx, run)}
            self.events = list(audit.events(tx, TEAM))

    # What should have happened

    def answerers(self, row):
        gated = TOOLS[self.calls[row.call_id].tool] == "ask"
        return APPROVERS if gated and row.origin != "tool" else (REQUESTER,)

    def decision(self, row, before=None):
        """The click that settled a Request, by this place in the ledger."""
        for entry in self.outside.entries(Clicked, before):
            click = entry.click
            if _cancels(entry, row.run_id) or entry.at >= row.created_at + EXPIRES:
                return None
            if (click.value, click.workspace) != (row.key, TEAM):
                continue
            if click.action == "again" and _label(self.calls[row.call_id]) in entry.running:
                continue
            if click.user in self.answerers(row) or (click.user, click.action) == (REQUESTER, "decline"):
                return click
        return None

    def decisions(self, call, before=None):
        found = (self.decision(row, before) for row in self.requests.values() if row.call_id == call.id)
        return [click for click in found if click]

    def cancelled(self, run_id, before=None):
        return any(_cancels(entry, run_id) for entry in self.outside.entries(Clicked, before))

    def permitted(self, call, before):
        """How many times the tool may have started by this place in the ledger."""
        said = Counter(click.action for click in self.decisions(call, before))
        first = {"allow": 1, "ask": min(said["approve"], 1), "deny": 0}[TOOLS[call.tool]]
        if not first or said["decline"] or said["ran"] or self.cancelled(call.run_id, before):
            return 0
        return first + said["send"] + said["again"] + FREE_REPEATS * (call.tool in IDEMPOTENT)

    # At every moment

    def check(self):
        self._each_execution_has_an_approval_of_its_own()
        self._only_the_right_people_decide_and_no_answer_is_lost()
        self._each_acknowledged_command_has_one_run()
        self._each_call_has_one_result()
        self._results_are_true()

    def _each_execution_has_an_approval_of_its_own(self):
        stored, count = {(call.tool, _label(call)): call for call in self.calls.values()}, Counter()
        for place, entry in enumerate(self.outside.ledger):
            if isinstance(entry, Started):
                call = stored[entry.tool, entry.label]
                count[call.id] += 1
                assert count[call.id] <= self.permitted(call, place), f"Unapproved: execution {count[call.id]}, {entry}"
                assert call.tool in IDEMPOTENT or entry.label not in entry.running, f"Beside its last attempt: {entry}"
                sent = [_typed(click) for click in self.decisions(call, place) if click.action == "send"]
                assert entry.answer == next(iter(sent), None), f"Not the answer that was given: {entry}"

    def _only_the_right_people_decide_and_no_answer_is_lost(self):
        for row in self.requests.values():
            if click := self.decision(row):
                expected = {("declined" if click.action == "decline" else "answered", click.user)}
            else:
                cancelled = self.cancelled(row.run_id)
                expected = {("cancelled" if cancelled else "open", None)}
                if self.now >= row.created_at + EXPIRES:
                    expected.add(("expired", None))
            assert (row.state, row.decided_by) in expected, f"Wrongly {row.state} by {row.decided_by}: {expected}"
        for run in self.runs.values():
            assert (run.state == "cancelled") == self.cancelled(run.id), f"Wrongly {run.state}: {run.task}"

    def _each_acknowledged_command_has_one_run(self):
        tasks = {entry.what for entry in self.outside.entries(Acknowledged) if isinstance(entry.what, str)}
        assert sorted(run.task for run in self.runs.values()) == sorted(tasks)

    def _each_call_has_one_result(self):
        done = Counter(event["call"] for event in self.events if event["event"] == "call.done")
        assert done == Counter(call.id for call in self.calls.values() if call.state == "done")
        for run in self.runs.values():
            own = [call for call in self.calls.values() if call.run_id == run.id]
            wanted = [(call.tool, call.arguments) for turn in plan(run.task)[: run.turns] for call in turn]
            assert [(call.tool, call.args) for call in own] == wanted
            for asked in self.outside.entries(ModelAsked):
                if asked.task == run.task:
                    assert [id for id, _ in asked.results] == asked.call_ids
                    assert asked.results == [(call.model_id, call.output) for call in own[: len(asked.results)]]

    def _results_are_true(self):
        for call in self.calls.values():
            label, ledger = _label(call), self.outside.ledger
            effects = [effect.output for effect in self.outside.entries(Effect) if effect.label == label]
            if call.outcome == "refused":
                assert not effects, f"{label} had its effect, and the model is told: {call.output}"
            elif call.outcome == "succeeded" and call.output.startswith("execution"):
                last = max(n for n, entry in enumerate(ledger) if isinstance(entry, Started) and entry.label == label)
                output = call.output.splitlines()[0]
                assert output == f"execution {last}", f"{label} has the result of an attempt that was superseded"
                assert output in effects
            elif call.outcome == "succeeded":
                assert "ran" in [click.action for click in self.decisions(call)], f"Nobody said so: {call.output}"

    # Once no job is due

    def check_at_rest(self, *, busy=()):
        """`busy` has the keys of the jobs that a live worker is still in the middle of."""
        messages = self.outside.messages()
        offered = {value: message for message in messages for value in buttons(message).values()}
        for row in self.requests.values():
            if row.state == "open":
                assert self.now < row.created_at + EXPIRES, "A deadline was missed"
                assert row.key in offered, "An open Request has no card"
                assert _label(self.calls[row.call_id]) in offered[row.key].text
        waiting = {row.call_id for row in self.requests.values() if row.state == "open"}
        for run in self.runs.values():
            unfinished = {call.id for call in self.calls.values() if call.run_id == run.id and call.state != "done"}
            assert unfinished <= {*(waiting if run.live else ()), *busy}, f"A call is stuck: {run.task}"
            if run.live:
                assert unfinished or run.id in busy, f"The run is stuck: {run.task}"
            elif run.state == "error":
                assert f"{run.id}:{run.epoch}" in offered, "A failed run offers no Retry"
            elif run.state != "cancelled":
                assert any(message.text == f"Finished {run.task}." for message in messages), "The result is not shown"


def _typed(click):
    [box] = click.values.values()
    return box["reply"]["value"]


def _label(call):
    return call.args["label"]


def _cancels(entry, run_id):
    click = entry.click
    by_right = click.user in (REQUESTER, ADMIN) and click.workspace == TEAM
    return (click.action, click.value) == ("cancel", run_id) and by_right and entry.run_was_live
