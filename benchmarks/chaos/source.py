"""The copy of the source that the replicas run, perhaps with one guard removed."""

import shutil

from bot.errors import SaysoError
from tests.support.processes import ROOT

GUARDS = {
    # The call stays `ready` while its tool runs.
    "executing-mark": [
        ("bot/agent/call.py", 'calls.move(tx, call, "executing", ', "calls.update(tx, call, "),
        ("bot/agent/results.py", 'if call.state != "executing":', 'if call.state != "ready":'),
    ],
    # A worker whose work was taken over may still store its result.
    "epoch-check": [
        ("bot/agent/results.py", "if call.epoch != started.epoch:", "if False:"),
        ("bot/agent/turn.py", '("running", turn.run.epoch, ', '("running", run.epoch, '),
    ],
    # Two transactions may read a budget's total at once.
    "budget-lock": [("storage/tables/budgets.py", 'tx.lock(f"{workspace}/budgets")', "pass")],
    # A replica heeds only its own policy.
    "other-policies": [("bot/runs/policies.py", "servers.other_policies(tx, own.hash)", "[]")],
}


def copy(folder, without=None):
    """Every patch is checked each time, so that none goes stale unnoticed."""
    for package in ("bot", "storage"):
        shutil.copytree(ROOT / package, folder / package)
    for guard, patches in GUARDS.items():
        for path, old, _ in patches:
            if (found := (folder / path).read_text().count(old)) != 1:
                raise SaysoError(
                    f"The patch for {guard} no longer applies: {path} holds {old!r} {found} times, not once. "
                    "Update it in benchmarks/chaos/source.py."
                )
    for path, old, new in GUARDS.get(without, []):
        (folder / path).write_text((folder / path).read_text().replace(old, new))
