"""Tying a Request to the answers of the looked-up groups that it names. Hold the run's lock."""

from typing import Any

from bot.rules.lookups import LookedUp
from bot.rules.requirement import Requirement
from storage.db.transaction import Tx
from storage.tables import calls, lookups, runs
from storage.tables.calls import CallRow
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def variables_of(run: RunRow, call: CallRow) -> dict[str, Any]:
    """What a look-up's expressions can name."""
    return {
        "args": (call.left_to_server or {}) | (call.args or {}),
        "tool": call.tool,
        "agent": call.agent(run),
        "requester": run.requester or "",
        "channel": run.asked_in or "",
    }


def with_keys(requirement: Requirement, run: RunRow, call: CallRow) -> Requirement:
    """Name the answer that each of its looked-up groups needs for this call."""

    def keyed(group: LookedUp) -> LookedUp:
        key = calls.digest(f"{run.workspace}/{group.version}", group.inputs(variables_of(run, call)))
        return group.model_copy(update={"key": key})

    return requirement.with_each_lookup(keyed)


def watch(tx: Tx, run: RunRow, row: RequestRow, *, needs_new_reading: bool = False) -> None:
    """Have a Request's groups read now, and again for as long as it is open."""
    keys = {group.key for group in Requirement.of(row).every_lookup if group.key}
    lookups.depend_on(tx, row, keys, needs_new_reading=needs_new_reading)
    for key in keys:
        runs.schedule(tx, run, "lookup", key)
