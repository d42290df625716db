"""The faults. Each waits until a replica has work at every point where it would hurt, and strikes amid the traffic."""

import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from benchmarks.chaos.orders import Ban, Order, Patience
from benchmarks.chaos.outside import AFTER, BEFORE, THINKING

RUNS_PER_FAULT = 100
FEWEST_RUNS = 120
_RUNS_PER_SLACK_ERROR = 8
_RUNS_PER_RELOAD = 3
_SLACK_METHODS = ["chat.postMessage", "chat.update", "chat.postEphemeral"]
_SLACK_ERRORS = [{"drop": "after"}, {"drop": "before"}, {"status": 500}, {"retry_after": 1}, {"error": "fatal_error"}]


@dataclass
class Held:
    order: Order
    released: threading.Event = field(default_factory=threading.Event)
    fails: bool = False


class Faults:
    """One process or database fault at a time, with Slack's errors on top."""

    def __init__(self, runs, dice, patience):
        self._dice, self._patience = dice, patience
        self._lock = threading.Lock()
        self._caught = None  # While an ambush is set: by replica and point.
        self._successors, self._successors_released = set(), threading.Event()
        self._slack_faults = []
        self.injected, self.takeovers = Counter(), []
        self.place = None
        """Plays one more run, as `Desk.place` does. It is set when the runs begin."""

        count = max(len(KINDS), runs // RUNS_PER_FAULT)
        kinds = [list(KINDS)[n % len(KINDS)] for n in range(count)]
        dice.shuffle(kinds)
        stretch = runs // count
        self.plan = {n * stretch + dice.randrange(stretch // 4): kind for n, kind in enumerate(kinds)}
        """Which fault is prepared just before which run."""
        moments = sorted(dice.sample(range(runs - 10), runs // _RUNS_PER_SLACK_ERROR))
        self._slack_plan = {moment: n for n, moment in enumerate(moments)}

    @property
    def slack_errors(self):
        return sum(fault.hits for fault in self._slack_faults)

    def trouble_slack(self, slack, run):
        if (n := self._slack_plan.get(run)) is not None:
            # The two lengths share no factor, so every method meets every error.
            method, error = _SLACK_METHODS[n % len(_SLACK_METHODS)], _SLACK_ERRORS[n % len(_SLACK_ERRORS)]
            self._slack_faults.append(slack.fail(method, **error))

    def passing(self, point, order, replica):
        """Called by the ledger and the model. True if this request should fail."""
        held = None
        with self._lock:
            if self._caught is not None and point not in self._caught[replica]:
                held = self._caught[replica][point] = Held(order)
        if held:
            held.released.wait(Patience.EACH * 2)
            return held.fails
        if (point, order) in self._successors:
            self._successors_released.wait(Patience.EACH * 2)
        return False

    def set_ambush(self):
        self._caught = defaultdict(dict)

    def strike(self, kind, replicas, cluster):
        def fully_caught():
            with self._lock:
                return next((name for name, points in self._caught.items() if len(points) == 3), None)

        name = self._patience.until(fully_caught, pause=0.01)
        with self._lock:
            caught, self._caught = self._caught, None
        held = caught.pop(name, {})
        for points in caught.values():
            _release(points)
        try:
            if name:
                time.sleep(self._dice.uniform(0, 0.3))  # The rest of its work is struck wherever it happens to be.
                KINDS[kind](self, name, held, replicas, cluster)
                self.injected[kind] += 1
        finally:
            _release(held)

    def _kill(self, name, held, replicas, _cluster):
        struck = time.time()
        replicas.kill(name)
        _release(held)
        replicas.start(1)
        self._time_takeover(held, struck)

    def _freeze(self, name, held, replicas, _cluster):
        """The replica wakes with two failures to store, just while others are doing that work again."""
        paying, thinking = held[BEFORE].order, held[THINKING].order
        stale = paying.payments[-1]
        self._successors_released = threading.Event()
        self._successors = {(BEFORE, paying), (THINKING, thinking)}
        struck = time.time()
        replicas.freeze(name)
        try:
            time.sleep(0.5)  # A signal takes a moment to stop every thread.
            held[THINKING].fails = True
            _release(held)
            self._time_takeover(held, struck)
            self._patience.until(lambda: paying.payments[-1] is not stale)
        finally:
            replicas.thaw(name)
            self._patience.until(lambda: stale.confirmed)
            time.sleep(3)  # A write that is refused cannot be seen from outside, so there is nothing to wait for.
            self._successors = set()
            self._successors_released.set()

    def _restart_database(self, _name, held, _replicas, cluster):
        """The tools and the model answer while there is nowhere to store it."""
        cluster.crash()
        _release(held)
        time.sleep(self._dice.choice([0, 2, 10]))  # The longest outlasts a heartbeat.
        cluster.start()
        # For a few seconds no replica judges another, which would be counted against the next takeover.
        self._patience.until(lambda: held[AFTER].order.endings)

    def _roll_out_a_ban(self, _name, held, replicas, _cluster):
        """A deny reaches the replicas one by one, and is then taken back likewise.

        It meets calls whose cards were open before it, and new ones after each reload. People approve them all.
        """
        _release(held)
        number, patience = self.injected["rolling SIGHUP"], self._patience
        ban, names = Ban(f"banned{number}"), replicas.living
        self._dice.shuffle(names)
        steps = [(name, True) for name in names] + [(name, False) for name in names[:-1]]
        with ThreadPoolExecutor(_RUNS_PER_RELOAD * 2) as pool:

            def place(step):
                runs = range(step * _RUNS_PER_RELOAD, (step + 1) * _RUNS_PER_RELOAD)
                return [pool.submit(self.place, f"order{number}try0use{run}", ban) for run in runs]

            playing = place(0)
            patience.until(lambda: sum(bool(order.cards) for order in ban.covered) >= _RUNS_PER_RELOAD)
            for step, (name, strict) in enumerate(steps, 1):
                replicas.reload(name, patience, strict=strict)
                ban.has_begun = ban.in_force = True
                playing += place(step)
                for run in playing:
                    run.result()
        ban.in_force = False
        replicas.reload(names[-1], patience, strict=False)

    def _time_takeover(self, held, struck):
        for each in held.values():
            since = self._patience.until(lambda order=each.order: [at for at in order.worked_at if at > struck])
            self.takeovers.append(min(since, default=time.time()) - struck)


KINDS = {
    "SIGKILL": Faults._kill,
    "SIGSTOP": Faults._freeze,
    "database restart": Faults._restart_database,
    "rolling SIGHUP": Faults._roll_out_a_ban,
}


def _release(points):
    for held in points.values():
        held.released.set()
