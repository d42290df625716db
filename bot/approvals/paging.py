"""The job "page": make the call of an escalation step. It is marked as begun first, so it is made at most once."""

from dataclasses import dataclass
from datetime import datetime

from bot.approvals.lookups import variables_of
from bot.rules.escalation import PagingCall, PagingStep
from bot.rules.requirement import PageState, Requirement
from bot.runs.engine import Engine
from bot.runs.helper_call import call_helper
from bot.runs.policies import live_policies, soon
from bot.tools import Context
from bot.tools.outcomes import Outage, Outcome, Output
from storage import redaction
from storage.db.transaction import Tx
from storage.tables import calls, outbox, requests, runs
from storage.tables.calls import CallRow
from storage.tables.outbox_bodies import PageNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow

_MOST_PROBLEM_CHARACTERS = 300


@dataclass(frozen=True)
class _Begun:
    """The step is marked as begun, and this attempt must make its call."""

    run: RunRow
    call: CallRow
    helper: PagingCall


def page(engine: Engine, job_key: str) -> datetime | None:
    """Make a step's call, and record how it went. The key is a Request's and the step's number, as in "3f2a/1"."""
    key, _, number = job_key.partition("/")
    step = int(number)
    with engine.database.transaction() as tx:
        begun = _begin(tx, engine, key, step)
    if not isinstance(begun, _Begun):
        return begun

    run, call, helper = begun.run, begun.call, begun.helper
    # A page goes to people, so it gets the arguments as a card shows them.
    variables = {**variables_of(run, call), "args": call.shown, "now": call.created_at or run.created_at}
    ctx = Context(run_id=run.id, requester=run.requester, idempotency_key=f"page-{key}-{step + 1}")
    with redaction.also(call.secrets):
        outcome = call_helper(engine, helper, variables, ctx, may_repeat=False).outcome
    engine.retry_transaction(lambda tx: _record(tx, key, step, helper.tool, outcome))
    return None


def _begin(tx: Tx, engine: Engine, key: str, step: int) -> _Begun | datetime | None:
    """Mark a step as begun, if its call is to be made here and now. Otherwise say when to come back, if at all."""
    run = runs.lock_by(tx, "request", key)
    if run is None:
        return None
    row = requests.get(tx, key)
    steps = Requirement.of(row).every_step
    if step >= len(steps):
        return None  # A reload has removed it.
    due = steps[step]
    if not isinstance(due.step, PagingStep) or due.page_state == "ended":
        return None
    tool = due.step.call.tool
    if due.page_state == "begun":
        _end(tx, run, key, step, tool, "unknown", "Sayso stopped while it was running.")
        return None
    if not requests.open_on_card(tx, key):
        return None

    call = calls.get(tx, row.call_id)
    helper = engine.policy.page_under(due, call.tool)
    if helper is None:
        if any(policy.page_under(due, call.tool) for policy in live_policies(tx, engine).values()):
            return soon(tx)
        _end(tx, run, key, step, tool, "failed", "The config no longer has this step.")
        return None
    twins = [earlier for earlier in steps[:step] if earlier.step == due.step]
    if any(engine.policy.page_under(twin, call.tool) == helper for twin in twins):
        return None  # Another of the card's rules makes the same call at the same time.
    _mark(tx, row, step, "begun")
    tx.audit(run.workspace, "request.paging", run=run.id, request=key, step=step + 1, tool=tool)
    return _Begun(run, call, helper)


def _record(tx: Tx, key: str, step: int, tool: str, outcome: Outcome) -> None:
    run = runs.lock_by(tx, "request", key)
    if run is None:
        return
    if isinstance(outcome, Output):
        _end(tx, run, key, step, tool, "succeeded", None)
    else:
        _end(tx, run, key, step, tool, "unknown" if isinstance(outcome, Outage) else "failed", outcome.why)


def _mark(tx: Tx, row: RequestRow, step: int, state: PageState) -> None:
    requirement = Requirement.of(row)
    if step < len(requirement.every_step):  # A reload may have removed it while its tool ran.
        requests.update(tx, row, terms=requirement.with_page(step, state).stored())


def _end(tx: Tx, run: RunRow, key: str, step: int, tool: str, outcome: str, problem: str | None) -> None:
    """Record how the call went, and say so in the thread."""
    _mark(tx, requests.get(tx, key), step, "ended")
    problem = problem and problem[:_MOST_PROBLEM_CHARACTERS]
    details = {"step": step + 1, "tool": tool, "outcome": outcome, "problem": problem}
    tx.audit(run.workspace, "request.paged", run=run.id, request=key, **details)
    outbox.beside_card(tx, run, key, "aside", key, PageNotice(tool=tool, outcome=outcome, problem=problem))
