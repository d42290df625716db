"""One trial: set everything up, play the runs while the faults strike, and take it all down."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from random import Random

from benchmarks.chaos import gateway, people, triggers
from benchmarks.chaos.faults import KINDS, Faults
from benchmarks.chaos.orders import BUDGET, Order, Patience, Watcher
from benchmarks.chaos.outside import Ledger, Model
from benchmarks.chaos.replicas import COUNT, Replicas
from bot.sandbox.harness import SCOPES
from bot.sandbox.web_api.rate_limits import RateLimits
from bot.sandbox.workspace import Workspace
from tests.support.postgres import Cluster

IN_FLIGHT = 24
CHANNELS = [f"CSHOP{n}" for n in range(20)]
MINUTE = 3
"""In seconds, for the limits that Slack counts by workspace. At 50 edits in a real minute, a trial would take hours."""


@dataclass(frozen=True)
class Trial:
    orders: list[Order]
    """Those whose command was acknowledged, or started a run all the same."""
    faults: Faults
    problems: list[str]
    """Whatever else makes the trial fail."""
    seconds: float
    rate_limited: int
    """How many calls Slack's limits refused."""
    scheduled: int
    """How many of the schedule's times fired."""


def hold(runs, seed, source, logs):
    orders, patience = {}, Patience(300 + 2 * runs)
    faults = Faults(runs, Random(seed), patience)
    limits = RateLimits(minute=MINUTE)
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster(durable=True))
        slack = stack.enter_context(Workspace(scopes=SCOPES, latency=True, rate_limits=limits))
        for channel in [*CHANNELS, triggers.ALERTS, triggers.CLOCK]:
            slack.add_channel(channel)
        stack.enter_context(Watcher(slack, orders))
        model = stack.enter_context(Model(orders, faults.passing))
        ledger = stack.enter_context(Ledger(orders, faults.passing))
        environment = slack.environment() | {
            "PYTHONPATH": str(source),
            "DATABASE_URL": cluster.url,
            "MODEL_URL": model.base_url,
            "LEDGER_PORT": str(ledger.server_address[1]),
        }
        replicas = stack.enter_context(Replicas(environment, logs))
        replicas.start(COUNT)  # Together, on an empty database.
        clients = gateway.Clients(cluster.url, CHANNELS)

        def ask(desk, channel):
            return (clients.ask if desk.order.through_gateway else people.ask)(desk, channel)

        def desk_for(name, place, given, kind):
            order = Order(name, Random(f"{seed} {name}"))
            kind = people.prepare(order, given, kind)
            orders.update({each.name: each for each in [order, *order.others]})
            return people.Desk(order, slack, replicas, patience, place), kind

        started = time.monotonic()
        played = _play(
            runs, desk_for, ask, faults, patience, slack, lambda kind: faults.strike(kind, replicas, cluster)
        )
        seconds = time.monotonic() - started
        fired = triggers.runs_by_minute(slack)
        replicas.stop()

    problems = replicas.problems + [f"the model refused a transcript: {why}" for why in set(model.rejections)]
    problems += [f"no {kind} was injected" for kind in KINDS if not faults.injected[kind]]
    problems += ["no Slack error was injected"] * (not faults.slack_errors)
    problems += ["no grant was used"] * (not any(order.grant.uses for order in played if order.grant))
    problems += ["no budget was spent"] * (not any(order.purse.spent >= BUDGET for order in played if order.purse))
    problems += ["nothing was paid through the gateway"] * (not any(order.paid and order.told for order in played))
    planned = sum(not order.is_extra for order in played)
    problems += [f"time ran out after {planned} runs"] * (planned < runs)
    problems += ["no batch was paid"] * (not any(other.paid for order in played for other in order.others))
    problems += ["no webhook led to a payment"] * (not any(order.by_webhook and order.paid for order in played))
    problems += [f"the schedule fired {times} times for {minute}" for minute, times in fired.items() if times > 1]
    problems += ["the schedule never fired"] * (not fired and seconds > 90)
    counted = [order for order in orders.values() if (order.first or order) in played or order.payments]
    return Trial(counted, faults, problems, seconds, limits.refused, len(fired))


def _play(runs, desk_for, ask, faults, patience, slack, strike):
    played, unacknowledged, room = set(), [], threading.Semaphore(IN_FLIGHT)
    turns = count()
    one_of_each = dict(enumerate(people.KINDS))  # Left to chance, a short trial may miss a rare kind.

    def see_through(desk, kind):
        played.add(desk.order)
        people.see_through(desk, kind)

    def place(name, given=None, kind=None):
        tries = count(1)

        def asked():
            # Under a new name each time, since a command that got no answer may still start a run.
            desk, _ = both = desk_for(f"{name}try{next(tries)}", place, given, kind)
            return both if ask(desk, CHANNELS[next(turns) % len(CHANNELS)]) else unacknowledged.append(both)

        if both := patience.until(asked, pause=0.5):
            see_through(*both)

    def play(run):
        try:
            place(f"order{run}", kind=one_of_each.get(run))
        finally:
            room.release()

    faults.place = place
    with ThreadPoolExecutor(IN_FLIGHT + 1) as pool:
        try:
            playing, striking = [], pool.submit(lambda: None)
            for run in range(runs):
                if not patience.until(lambda: room.acquire(timeout=1), seconds=300, pause=0) or patience.spent:
                    break
                if kind := faults.plan.get(run):
                    striking.result()
                    print(f"run {run}: {kind}", file=sys.stderr, flush=True)
                    faults.set_ambush()
                    striking = pool.submit(strike, kind)
                faults.trouble_slack(slack, run)
                playing.append(pool.submit(play, run))
            for future in [striking, *playing]:
                future.result()
            while left := [each for each in unacknowledged if each[0].order.messages and each[0].order not in played]:
                list(pool.map(lambda each: see_through(*each), left))
        finally:
            patience.give_up()  # So that Ctrl-C need not wait for anyone.
    return played
