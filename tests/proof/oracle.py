"""The invariants. Who decided what is worked out from the ledger, and the database is then held to that.

A new way to decide goes in `Decisions`, and a new way to earn an execution in `permitted`.
"""

import re
from collections import Counter

from bot.sandbox.people import TEAM
from storage import schema
from storage.audit.read import read_events
from storage.tables import calls, requests, runs
from tests.proof.decisions import EXPIRES, Decisions, seats
from tests.proof.outside import Acknowledged, Dismissed, Effect, ModelAsked, Started, TurnedDown, buttons, tick_boxes
from tests.proof.replica import BUDGET, IDEMPOTENT, plan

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
            self.events = list(read_events(tx, TEAM))
            self.shares = tx.execute(schema.budget_shares.select()).all()
            self.totals = {row.account: int(float(row.total)) for row in tx.execute(schema.budget_totals.select())}
        self._wanted = {
            call.arguments["label"]: (call.tool, call.arguments["amount"])
            for run in self.runs.values()
            for turn in plan(run.task)
            for call in turn
        }
        rows = {_label(c): [r for r in self.requests.values() if r.call_id == c.id] for c in self.calls.values()}
        origins = {event["grant"]: event["request"] for event in self.events if event["event"] == "grant.made"}
        self.decisions = Decisions(self._wanted, rows, origins, [each.edit for each in outside.entries(TurnedDown)])
        self._starts = []
        for entry in outside.ledger:
            self.decisions.read(entry)
            if isinstance(entry, Started):
                self._starts.append((entry, self.permitted(entry), list(self.decisions.decided[entry.label])))

    def permitted(self, start):
        """How many times the tool may have started with these arguments, by what has been read of the ledger."""
        decisions, (tool, amount) = self.decisions, self._wanted[start.label]
        run_id = next(call.run_id for call in self.calls.values() if _label(call) == start.label)
        said = Counter(card.verdict for card in decisions.decided[start.label] if card.amount == start.amount)
        if (start.tool, start.amount) != (tool, decisions.amount(start.label)) or seats(tool, start.amount) is None:
            return 0
        if decisions.frozen or run_id in decisions.cancelled or said["decline"] or said["ran"]:
            return 0
        approved = said["approve"] and decisions.decided[start.label][-1].verdict != "edit"
        if not (approved or start.label in decisions.granted or seats(tool, amount) == [] or tool == "tip"):
            return 0
        return 1 + said["send"] + said["again"] + FREE_REPEATS * (tool in IDEMPOTENT)

    # At every moment

    def check(self):
        self._each_execution_has_an_approval_of_its_own()
        self._no_budget_is_overspent()
        self._no_share_is_lost_or_kept()
        self._nothing_starts_that_a_live_replica_denies()
        self._only_the_right_people_decide_and_no_answer_is_lost()
        self._each_card_shows_the_amount_that_a_vote_on_it_is_for()
        self._each_acknowledged_command_has_one_run()
        self._each_call_has_one_result()
        self._results_are_true()
        self._only_an_ended_call_is_dismissed_and_only_once()

    def _each_execution_has_an_approval_of_its_own(self):
        count = Counter()
        for entry, permitted, cards in self._starts:
            count[entry.label] += 1
            assert count[entry.label] <= permitted, f"Unapproved: execution {count[entry.label]}, {entry}"
            assert entry.tool in IDEMPOTENT or entry.label not in entry.running, f"Beside its last attempt: {entry}"
            sent = [_typed(card.closed_by.click) for card in cards if card.verdict == "send"]
            assert entry.answer == next(iter(sent), None), f"Not the answer that was given: {entry}"

    def _no_budget_is_overspent(self):
        for start in self.decisions.charged:
            assert self.decisions.spent(start.tool, start.at) <= BUDGET, f"Over its budget: {start}"

    def _no_share_is_lost_or_kept(self):
        """The books hold what has started, what unfinished calls have reserved, and nothing else."""
        totals, counting = Counter(), Counter()
        for share in self.shares:
            amount = int(float(share.amount))
            totals[share.account] += amount
            if share.counts_until is None:
                assert self.calls[share.call_id].state in ("ready", "waiting"), f"Never given back: {share}"
            elif share.counts_until > self.now:
                counting[share.account.partition("/")[0]] += amount
        assert totals == self.totals
        for tool in ("tip", "lend"):
            assert counting[tool] == self.decisions.spent(tool, self.now), f"The budget {tool} is miscounted"

    def _nothing_starts_that_a_live_replica_denies(self):
        for start in self.outside.entries(Started):
            assert start.tool not in start.banned, f"A live replica denies it: {start}"

    def _only_the_right_people_decide_and_no_answer_is_lost(self):
        for row in self.requests.values():
            if (card := self.decisions.card(row.key)).verdict:
                state = {"decline": "declined", "edit": "cancelled"}.get(card.verdict, "answered")
                expected = {(state, card.closed_by.click.user)}
            else:
                expected = {("cancelled" if row.run_id in self.decisions.cancelled else "open", None)}
                if self.now >= row.created_at + EXPIRES:
                    expected.add(("expired", None))
            assert (row.state, row.decided_by) in expected, f"Wrongly {row.state} by {row.decided_by}: {expected}"
        for run in self.runs.values():
            assert (run.state == "cancelled") == (run.id in self.decisions.cancelled), (
                f"Wrongly {run.state}: {run.task}"
            )

    def _each_card_shows_the_amount_that_a_vote_on_it_is_for(self):
        for message in self.outside.first_seen.values():
            single = buttons(message).get("approve")
            for key, text in ({single: message.text} if single else tick_boxes(message)).items():
                shown = re.search(r"^amount\W+(\d+)$", text, re.MULTILINE)
                assert int(shown[1]) == self.decisions.card(key).amount, f"The wrong amount is on {message}"

    def _each_acknowledged_command_has_one_run(self):
        tasks = {entry.what for entry in self.outside.entries(Acknowledged) if isinstance(entry.what, str)}
        assert sorted(run.task for run in self.runs.values()) == sorted(tasks)

    def _each_call_has_one_result(self):
        done = Counter(event["call"] for event in self.events if event["event"] == "call.done")
        assert done == Counter(call.id for call in self.calls.values() if call.state == "done")
        for run in self.runs.values():
            own = [call for call in self.calls.values() if call.run_id == run.id]
            made = [(call.tool, call.arguments["label"]) for turn in plan(run.task)[: run.turns] for call in turn]
            wanted = [(tool, {"label": label, "amount": self.decisions.amount(label)}) for tool, label in made]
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
                assert "ran" in [card.verdict for card in self.decisions.decided[label]], (
                    f"Nobody said so: {call.output}"
                )

    def _only_an_ended_call_is_dismissed_and_only_once(self):
        ended = {_label(call) for call in self.calls.values() if call.state == "done"}
        for entry in self.outside.entries(Dismissed):
            assert entry.label in ended, f"Dismissed twice, or too soon: {entry}"
            ended.remove(entry.label)
            said = [card.verdict for card in self.decisions.decided[entry.label] if card.row.origin == "tool"]
            assert entry.declined == ("decline" in said), f"Not how its Request ended: {entry}"

    # Once no job is due

    def check_at_rest(self, *, busy=()):
        """`busy` has the keys of the jobs that a live worker is still in the middle of."""
        messages = self.outside.messages()
        offered = {value: message.text for message in messages for value in buttons(message).values()}
        offered |= {key: text for message in messages for key, text in tick_boxes(message).items()}
        for row in self.requests.values():
            if row.state == "open":
                assert self.now < row.created_at + EXPIRES, "A deadline was missed"
                assert row.key in offered, "An open Request has no card"
                assert _label(self.calls[row.call_id]) in offered[row.key]
        assert not any(call.resume_state for call in self.calls.values() if call.state == "done"), (
            "A tool was never dismissed"
        )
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
