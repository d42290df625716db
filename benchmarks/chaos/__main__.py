"""`python -m benchmarks.chaos`. Exits with 1 if any harm was done, and with 2 if it could not run."""

import argparse
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from benchmarks.chaos import source, trial
from benchmarks.chaos.faults import FEWEST_RUNS, KINDS
from benchmarks.chaos.harms import HARMS, describe
from bot.errors import SaysoError
from tests.support import postgres

PROMISED_TAKEOVER = 15


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description="Three replicas under faults.")
    parser.add_argument("--runs", type=int, default=2000, help=f"2000 unless given, and at least {FEWEST_RUNS}")
    parser.add_argument("--seed", type=int, default=1, help="picks the faults, their moments and what people do")
    parser.add_argument("--without", choices=source.GUARDS, help="remove this guard, to see the trial fail")
    options = parser.parse_args()
    if options.runs < FEWEST_RUNS:
        parser.error(f"--runs must be at least {FEWEST_RUNS}, to make room for every kind of fault")
    if not postgres.binaries():
        parser.error("this needs PostgreSQL's initdb and postgres. On Debian or Ubuntu: sudo apt install postgresql")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with tempfile.TemporaryDirectory(prefix="sayso-source-") as copy:
        try:
            source.copy(Path(copy), options.without)
        except SaysoError as error:
            parser.exit(2, f"{error}\n")
        logs = Path(tempfile.mkdtemp(prefix="sayso-chaos-"))
        try:
            held = trial.hold(options.runs, options.seed, Path(copy), logs)
        except KeyboardInterrupt:
            parser.exit(130, f"Stopped. The replicas' logs are in {logs}\n")
    report(held, options)
    harmed = [order for order in held.orders if any(harm(order) for harm in HARMS.values())]
    if harmed or held.problems:
        (logs / "harmed.txt").write_text("\n\n".join(map(describe, harmed)), encoding="utf-8")
        for order in harmed[:5]:
            print(f"\n{describe(order)}", flush=True)
        sys.exit(f"\nFAILED. The replicas' logs and harmed.txt are in {logs}")
    print("\nPassed.")
    shutil.rmtree(logs)


def report(held, options):
    orders, faults = held.orders, held.faults
    unknown = [order.verdicts(card) for order in orders for card in order.open_with("It ran")]
    again = sum(any(verdict.startswith("Run again") for verdict in verdicts) for verdicts in unknown)
    injected = [f"{faults.injected[kind]} {kind}" for kind in KINDS] + [f"{faults.slack_errors} Slack errors"]
    longest = max(faults.takeovers, default=0)
    promise = f"{'within' if longest <= PROMISED_TAKEOVER else 'OVER'} the promised {PROMISED_TAKEOVER} s"
    verdicts = [min(order.verdicts(card), default="") for order in orders for card in order.cards]
    votes, edits = (sum(word in verdict for verdict in verdicts) for word in (" and ", "Edited by"))
    grants = {order.grant for order in orders if order.follows_grant}
    uses = sum(len(grant.uses) for grant in grants)
    figures = {
        "runs": f"{sum(not order.first for order in orders)} in {held.seconds:.0f} s, seed {options.seed}"
        + (f", without the {options.without}" if options.without else ""),
        "effects": sum(len(order.paid) for order in orders),
        "votes, edits and grants": f"{votes} approvals by two, {edits} edits, {uses} uses of {len(grants)} grants",
        "batches": sum(bool(order.others) for order in orders),
        "calls through the gateway": sum(order.through_gateway for order in orders),
        "budgets and bans": f"{len({order.purse for order in orders} - {None})} budgets raced for, "
        f"{sum(order.ban is not None for order in orders)} calls under a ban",
        "triggers": f"{sum(order.by_webhook for order in orders)} runs by webhook, "
        f"{sum(order.resolved for order in orders)} of them called off, {held.scheduled} by the schedule",
        "faults injected": ", ".join(injected),
        "calls over a rate limit": held.rate_limited,
        **{name: sum(map(harm, orders)) for name, harm in HARMS.items()},
        "outcomes that went to a person": f"{len(unknown)}, of which {again} had to be run again",
        "longest takeover": f"{longest:.1f} s of {len(faults.takeovers)} timed, {promise}",
    }
    print("", *(f"{name:<32}{value}" for name, value in figures.items()), *held.problems, sep="\n", flush=True)


if __name__ == "__main__":
    main()
