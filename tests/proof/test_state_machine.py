"""Commands, votes, edits, grants, budgets, reloads, crashes and more in any order, held to the invariants at each step.

For a longer search, on PostgreSQL too:
SAYSO_TEST_EXAMPLES=1000 pytest tests/proof/test_state_machine.py --timeout 0
"""

import os
from collections import Counter
from contextlib import ExitStack, closing
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from bot.models.conversation import ModelError
from bot.sandbox.people import TEAM
from bot.tools import OutcomeUnknown
from tests.proof.held import Held
from tests.proof.oracle import Oracle
from tests.proof.outside import (
    BATCH_BUTTONS,
    Clock,
    Dismissed,
    Effect,
    ModelAsked,
    Outside,
    Started,
    buttons,
    tick_boxes,
)
from tests.proof.replica import ADMIN, APPROVERS, BANNED, BUDGET, KINDS, LAX, REQUESTER, STRICT, TOOLS, Replica
from tests.proof.stories import AGAIN, STORIES, frozen

EXAMPLES = os.environ.get("SAYSO_TEST_EXAMPLES")
pytestmark = [pytest.mark.both_databases] if EXAMPLES else []
OWN_SQL = (
    "crash before",
    "back from the dead",
    "superseded",
    "still_running",
    "grant.used 2",
    "grant.ended freeze",
    "ban ",
)
"""The stories that PostgreSQL gets even in a short run, since its locks, queue and signs of life decide them."""

# Nothing that is drawn depends on the state: a number picks from whatever there is, counting from the newest.
PICK = st.integers(0, 5)
PEOPLE = st.sampled_from([*APPROVERS, REQUESTER, ADMIN, "UGUEST"])
WORKSPACES = st.sampled_from([TEAM, TEAM, TEAM, "TOUTSIDE"])
BUDGETED = ["tip:20", "tip,tip", "lend:20", "lend,lend"]
CALLS = st.sampled_from(
    [*TOOLS, *BUDGETED, "wire:500", "wire:1", "scale", "scale:20", "bulk,bulk", "bulk:500,bulk:500"]
)
AMOUNTS = st.sampled_from([20, 500, 1, 5000, 10])
BUTTONS = st.sampled_from(["yes", "grant", "again", "decline"])
TURNS = st.lists(st.lists(CALLS, min_size=1, max_size=3).map(",".join), min_size=1, max_size=2)
POINTS = st.sampled_from(["after effect", "before effect", "model"])


class Machine(RuleBasedStateMachine):
    """The first replica listens and runs jobs to their end. Each of the others can hold one job half-way."""

    def __init__(self, replicas, reached):
        super().__init__()
        self.main, *self.spare = replicas
        self.outside = Outside(self._in_tools, self._banned)
        self.replicas, self.clock, self.reached = replicas, self.main.database.clock, reached
        self.held, self.tasks, self.seen = [], [], set()
        for replica in replicas:
            replica.outside, replica.engine.policy = self.outside, LAX
        self.main.wipe()

    @initialize(story=st.sampled_from(list(STORIES)), unplayed=st.integers(0, 5))
    def begin(self, story, unplayed):
        """Chance alone would seldom get this far."""
        steps = STORIES[story]
        self.play(steps[: max(len(steps) - unplayed, 1)])

    def play(self, steps):
        for name, *arguments in steps:
            getattr(self, name)(*arguments)
            self.promises_hold()

    @rule(turns=TURNS.map(" ".join), times=st.integers(1, 2))
    def command(self, turns, times=1):
        self.tasks.append(f"r{len(self.tasks)} {turns}")
        for _ in range(times):
            self.main.command(self.tasks[-1])

    @rule(action=BUTTONS, card=PICK, person=PICK, times=st.integers(1, 2))
    def answer(self, action, card=0, person=0, times=1):
        """As someone who may."""
        if message := self._on_show(card):
            user = _pick(self._people(message), person)
            for _ in range(times):
                self._click(message, action, user, TEAM)

    @rule(action=st.sampled_from(["yes", "grant", "again"]), card=PICK)
    def agree(self, action, card=0):
        """As everyone who may."""
        if message := self._on_show(card):
            for user in self._people(message):
                self._click(message, action, user, TEAM)

    @rule(action=BUTTONS, user=PEOPLE, workspace=WORKSPACES, card=PICK)
    def click(self, action, user, workspace=TEAM, card=0):
        """As anyone, on any card that has ever been shown."""
        if message := self._ever_shown("decline", card):
            self._click(message, action, user, workspace)

    @rule(action=st.sampled_from(BATCH_BUTTONS), user=PEOPLE, ticks=st.sets(PICK), workspace=WORKSPACES, card=PICK)
    def click_batch(self, action, user, ticks=(), workspace=TEAM, card=0):
        """As anyone, on a batch as it is now or as it first was."""
        shown = [each for each in [*self.outside.first_seen.values(), *self.outside.messages()] if tick_boxes(each)]
        if message := _pick(shown, card):
            ticked = [key for place, key in enumerate(tick_boxes(message)) if place in ticks]
            self.seen.add(f"{action} of {len(tick_boxes(message))}")
            self.main.click(message, action, user, workspace, ticked=ticked)

    @rule(amount=AMOUNTS, user=PEOPLE, workspace=WORKSPACES, card=PICK)
    def edit(self, amount, user, workspace=TEAM, card=0):
        if message := self._ever_shown("edit", card):
            self.main.click(message, "edit", user, workspace, amount=amount)

    @rule(user=PEOPLE, workspace=WORKSPACES, grant=PICK)
    def revoke(self, user, workspace=TEAM, grant=0):
        if message := self._ever_shown("revoke", grant):
            self.main.click(message, "revoke", user, workspace)

    @rule(word=st.sampled_from(["unfreeze", "freeze", "unfreeze"]), user=st.sampled_from([ADMIN, REQUESTER]))
    def order(self, word, user=ADMIN):
        self.main.order(word, user)

    @rule(action=st.sampled_from(["retry", "cancel"]), user=PEOPLE, workspace=WORKSPACES, run=PICK)
    def steer(self, action, user, workspace=TEAM, run=0):
        if message := self._ever_shown(action, run):
            live = self._oracle().runs[buttons(message)[action].partition(":")[0]].live
            self.main.click(message, action, user, workspace, run_was_live=live)

    @rule(strict=st.sampled_from([False, True, False]), which=st.integers(0, 2))
    def reload(self, strict, which=0):
        """One replica takes a policy. On SQLite they all stand for the one server."""
        for replica in self.replicas if self.main.url.startswith("sqlite") else [self.replicas[which]]:
            replica.reload(STRICT if strict else LAX)

    @rule(minutes=st.sampled_from([1, 1, 41, 61]))
    def wait(self, minutes):
        self._pass(timedelta(minutes=minutes, seconds=0.1))

    @rule(kind=st.sampled_from(KINDS))
    def work(self, kind):
        for taken in self.main.take([kind], self._running()):
            self.main.finish(taken, self.main.perform(taken))

    @rule()
    def rest(self):
        self._pass(timedelta(seconds=3))  # A job that found a live worker at its task looks again by then.
        self.main.drain(self._running())
        alive = [held for held in self.held if not held.taken_for_dead]
        self._oracle().check_at_rest(busy={held.taken.job.key for held in alive})

    @rule(point=POINTS, then=st.sampled_from(["crash", "freeze", "fail", "stay"]))
    def hold(self, point, then="stay"):
        """Run a job as far as this point. With "stay" it is merely slow."""
        if not self.spare:
            return
        for taken in self.spare[-1].take(["turn" if point == "model" else "call"], self._running()):
            self.held.append(held := Held(self.spare.pop(), taken, point))
            if held.over:
                self.go_on()
            elif then != "stay":
                getattr(self, then)()

    @rule(which=PICK)
    def crash(self, which=0):
        if held := _pick(self.held, which):
            self.seen.add(f"crash {held.point}")
            held.die()
            self.main.take_for_dead(held.replica.name)
            held.replica.restart()
            self._announce(held.replica)
            self._release(held)

    @rule(which=PICK)
    def freeze(self, which=0):
        if held := _pick(self.held, which):
            self.main.take_for_dead(held.replica.name)
            held.taken_for_dead, held.in_queue = True, False

    @rule(which=PICK)
    def thaw(self, which=0):
        """Its heartbeat is back, and its job is still under way."""
        if (held := _pick(self.held, which)) and held.taken_for_dead:
            held.replica.show_life()
            self._announce(held.replica)
            held.taken_for_dead = False

    @rule(which=PICK)
    def fail(self, which=0):
        if held := _pick(self.held, which):
            self.go_on(which, (ModelError if held.point == "model" else OutcomeUnknown)("the connection dropped"))

    @rule(which=PICK)
    def go_on(self, which=0, error=None):
        if held := _pick(self.held, which):
            if not held.in_queue:
                self.seen.add(f"back from the dead {held.point}")
            self.thaw(which)
            due = held.go_on(error)
            # Only PostgreSQL's queue has to cope with a second holder of a job. On SQLite there is one server.
            if held.in_queue or not self.main.url.startswith("sqlite"):
                held.replica.finish(held.taken, due)
            self._release(held)

    @invariant()
    def promises_hold(self):
        oracle = self._oracle()
        oracle.check()
        self.seen |= {f"started {entry.tool}:{entry.amount}" for entry in self.outside.entries(Started)}
        self.seen |= {f"dismissed declined={entry.declined}" for entry in self.outside.entries(Dismissed)}
        self.seen |= {_state(event) for event in oracle.events}
        self.seen |= {f"spent {tool}" for tool in ("tip", "lend") if oracle.decisions.spent(tool, oracle.now) == BUDGET}
        for call in oracle.calls.values():
            if call.why_not and call.why_not.cause == "denied":
                self.seen.add(f"{'ban' if call.tool in BANNED else 'denial'} of {call.tool}")
        starts = Counter((entry.tool, entry.label, entry.answer) for entry in self.outside.entries(Started))
        self.seen |= {f"repeated {tool}" for (tool, _, _), count in starts.items() if count > 1}

    def teardown(self):
        try:
            while self.held:
                self.go_on()
            self.rest()
            self.promises_hold()
            self.reached.update(self.seen)
        finally:
            for held in self.held:
                held.die()

    def _click(self, message, action, user, workspace):
        offered = buttons(message)
        action = action if action in offered else next(each for each in offered if each != "details")
        if workspace != TEAM:
            self.seen.add("wrong workspace")
        self.main.click(message, action, user, workspace)

    def _on_show(self, number):
        """A Request counts once, however many copies its card has."""
        cards = {buttons(each)["decline"]: each for each in self.outside.messages() if "decline" in buttons(each)}
        return _pick(list(cards.values()), number)

    def _people(self, message):
        return self._oracle().decisions.card(buttons(message)["decline"]).people

    def _ever_shown(self, action, number):
        return _pick([each for each in self.outside.first_seen.values() if action in buttons(each)], number)

    def _in_tools(self):
        latest = {entry.label: place for place, entry in enumerate(self.outside.ledger) if isinstance(entry, Started)}
        alive = [held for held in self.held if held.label and not held.taken_for_dead]
        return frozenset(held.label for held in alive if latest[held.label] < held.since)

    def _banned(self):
        dead = [held.replica for held in self.held if held.taken_for_dead]
        strict = any(replica.engine.policy is STRICT for replica in self.replicas if replica not in dead)
        return frozenset(BANNED if strict else ())

    def _announce(self, replica):
        """As a server does when it starts or wakes. The lax policy would hold nobody back."""
        if replica.engine.policy is STRICT:
            replica.reload(STRICT)

    def _running(self):
        return [held.taken for held in self.held if held.in_queue]

    def _release(self, held):
        self.held.remove(held)
        self.spare.append(held.replica)

    def _pass(self, time):
        self.clock.now += time
        self.main.database.clock_moved(time)

    def _oracle(self):
        return Oracle(self.main.database, self.outside)


def _pick(choices, number):
    return choices[-1 - number % len(choices)] if choices else None


def _state(event):
    return " ".join(
        filter(None, [event["event"], *map(event.get, ["kind", "why", "outcome"]), str(event.get("use", ""))])
    )


@pytest.fixture
def replicas(database_url):
    clock = Clock()
    with ExitStack() as stack:
        replicas = [Replica(database_url, None, clock) for _ in range(3)]
        for replica in replicas:
            stack.enter_context(closing(replica.database))
        yield replicas


@pytest.mark.both_databases
def test_each_story_keeps_the_promises_and_reaches_the_states_that_it_is_named_for(replicas):
    for states, steps in STORIES.items():
        if not (EXAMPLES or replicas[0].url.startswith("sqlite") or any(word in states for word in OWN_SQL)):
            continue
        machine = Machine(replicas, reached := Counter())
        machine.play(steps)
        machine.teardown()
        assert not set(states.split(", ")) - set(reached)


def test_a_repeat_that_has_not_started_is_dropped_when_the_first_attempt_turns_out_to_have_succeeded(replicas):
    machine = Machine(replicas, Counter())
    machine.play([*frozen("pay"), AGAIN, ("go_on",)])
    machine.teardown()
    (effect,) = machine.outside.entries(Effect)
    ((_, told),) = machine.outside.entries(ModelAsked)[-1].results
    assert told.splitlines()[0] == effect.output


def test_the_promises_hold_in_any_order_of_events(replicas):
    reached = Counter()
    search = settings(
        max_examples=int(EXAMPLES or 5),
        stateful_step_count=40 if EXAMPLES else 20,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        # Shrinking takes minutes, so it is left to the longer search.
        phases=[Phase.generate, Phase.shrink] if EXAMPLES else [Phase.generate],
    )
    run_state_machine_as_test(lambda: Machine(replicas, reached), settings=search)
    print(*(f"{count:5} {state}" for state, count in sorted(reached.items())), sep="\n")
    assert {"request.answered", "call.done succeeded", "request.open uncertain", "run.done"} <= set(reached)
