"""Calls through the MCP gateway. Each is a run with one call and no model, whose tool Sayso runs itself.

From `plan` onwards such a call is like an agent's. What is added here is for clients that time out and send the same
call again, with nothing to tell a repeat by: one that is identical joins the first, or is given its outcome.
"""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from bot.agent import external, plan
from bot.agent.external import Caller
from bot.agent.plan import Invalid, Plan, Valid
from bot.limits import call_excess
from bot.runs import reason
from bot.runs.engine import Engine
from bot.runs.start import TooMany, check_rate
from bot.tools import Tool
from bot.tools.file import among_no_files
from storage.db.rows import hashed
from storage.db.transaction import Tx
from storage.tables import calls, gateway_calls, runs
from storage.tables.calls import CallRow
from storage.tables.gateway_calls import REPLAYED_AFTER_DELIVERY, REPLAYED_IF_UNDELIVERED, GatewayCallRow
from storage.tables.keys import KeyRow
from storage.tables.runs import RunRow

AGAIN = "sayso_again"
_LONGEST_NAME = 128


@dataclass(frozen=True)
class Sent:
    """A call as a client sent it, validated and not yet stored."""

    caller: Caller
    plan: Plan
    identity: str
    """Equal for the same key, tool and arguments, Sayso's own aside."""
    again: bool
    """Whether the client means to repeat a call that has ended."""


@dataclass(frozen=True)
class Standing:
    """How a call stands."""

    run: RunRow
    call: CallRow | None
    """None once `retention` has removed it."""
    is_replay: bool = False
    """Whether it had ended before it was sent this time."""

    @property
    def has_ended(self) -> bool:
        """A tool that has started is waited for, even if its run was cancelled meanwhile."""
        return self.call is None or self.call.state == "done"


def may_use(key: KeyRow, tool: str) -> bool:
    return any(fnmatchcase(tool, glob) for glob in key.tools or ())


def wait_until_listed(engine: Engine) -> None:
    """Give MCP servers time to list their tools, if they have not yet. Use no transaction."""
    for toolset in engine.toolsets:
        if not toolset.is_listed:
            toolset.wait_until_listed()


def takes_again(tool: Tool) -> bool:
    """Whether `sayso_again` is Sayso's to read, and not a parameter of the tool's own."""
    return AGAIN not in tool.parameters.get("properties", ())


def read(engine: Engine, caller: Caller, run_id: str, name: str, arguments: dict[str, Any]) -> Sent:
    """Validate a client's call. Validation is the user's code, so use no transaction."""
    key, now = caller.key, engine.database.clock()
    call = external.new_call(key, run_id, "", name[:_LONGEST_NAME], now)
    tool = _find_tool(engine, name) if may_use(key, name) else None
    is_ours = tool is None or takes_again(tool)
    given = {each: value for each, value in arguments.items() if not (each == AGAIN and is_ours)}
    again = arguments.get(AGAIN) if is_ours else None

    planned: Plan
    if tool is None:
        planned = Invalid(call, _why_unknown(engine, key, call.tool))
    elif too_large := call_excess(engine.limits, 0, given):
        planned = Invalid(call, too_large)
    elif not isinstance(again, bool | None):
        planned = Invalid(call, f"Not run: {AGAIN} must be true or false.")
    else:
        with among_no_files():
            planned = plan.read_call(engine, call, tool, given)
    first_sent = reason.split(tool, given)[0] if tool else {each: given[each] for each in given.keys() - {reason.WHY}}
    return Sent(caller, planned, hashed(f"{key.id}/{calls.digest(name, first_sent)}"), again is True)


def _find_tool(engine: Engine, name: str) -> Tool | None:
    if name not in engine.every_tool():
        wait_until_listed(engine)
    return engine.every_tool().get(name)


def _why_unknown(engine: Engine, key: KeyRow, name: str) -> str:
    source = engine.source_of(name) if may_use(key, name) else None
    down = source and source.why_unreachable(name)
    return f"Not run: {down}" if down else f"Unknown tool {name!r}. List the tools to see those that this key may use."


def submit(tx: Tx, engine: Engine, sent: Sent) -> Standing | TooMany:
    """Join or replay an identical call, or else store this one and put it to the rules."""
    key, planned = sent.caller.key, sent.plan
    if known := gateway_calls.lock(tx, sent.identity):
        earlier = standing(tx, runs.get(tx, known.run_id))
        if not earlier.has_ended:
            return earlier
        # A client's retry carries the same `sayso_again`, and must not count as one more wish to repeat.
        may_be_a_retry = known.again and known.delivered_at is None
        if (may_be_a_retry or not sent.again) and _is_replayed(tx, known, earlier):
            return replace(earlier, is_replay=True)
        if isinstance(planned, Valid) and earlier.call and not known.read_only:
            planned = _as_a_repeat(planned, known, earlier.call)

    if too_many := check_rate(tx, engine.limits, "asks_per_key", key.workspace, key.owner, key):
        return too_many
    run = runs.add(tx, external.new_run(tx, engine, sent.caller, planned.call, "gateway"))
    plan.store_calls(tx, engine, run, [planned])
    if isinstance(planned, Valid):
        row = GatewayCallRow(
            id=sent.identity,
            workspace=run.workspace,
            run_id=run.id,
            read_only=planned.tool.read_only,
            again=sent.again,
            may_have_run=planned.may_have_run,
        )
        gateway_calls.put(tx, row)
    return standing(tx, runs.get(tx, run.id))


def standing(tx: Tx, run: RunRow) -> Standing:
    return Standing(run, next(iter(calls.of_run(tx, run.id)), None))


def _is_replayed(tx: Tx, known: GatewayCallRow, earlier: Standing) -> bool:
    """Whether a call that has ended still answers for an identical one."""
    why_not = earlier.call.why_not if earlier.call else None
    was_invalid = why_not is not None and why_not.cause == "invalid"  # It may have lacked only its `sayso_why`.
    if known.read_only or was_invalid:
        return False
    if known.delivered_at:
        return tx.now < known.delivered_at + REPLAYED_AFTER_DELIVERY
    return tx.now < (earlier.run.ended_at or tx.now) + REPLAYED_IF_UNDELIVERED


def _as_a_repeat(planned: Valid, known: GatewayCallRow, earlier: CallRow) -> Valid:
    """Have a new card mention the same call's last outcome. If that is unknown, there is a card under any rule."""
    is_still_unknown = known.may_have_run and earlier.outcome == "refused"
    if earlier.outcome == "unknown" or is_still_unknown:
        return replace(planned, may_have_run=True)
    if earlier.declined:
        return replace(planned, warning=f"The same call was declined before, in run {earlier.run_id}.")
    if earlier.outcome == "succeeded":
        return replace(planned, warning=f"The same call has run before, in run {earlier.run_id}.")
    return planned
