"""The job "page": make the call of an escalation step. It is marked as begun first, so it is made at most once."""

from datetime import datetime
from typing import Literal

from bot.approvals.lookups import variables_of
from bot.rules.escalation import PagingStep
from bot.rules.requirement import Requirement
from bot.runs.engine import Engine
from bot.runs.helper_call import call_helper
from bot.runs.policies import live_policies, soon
from bot.tools import Context
from bot.tools.outcomes import Outage, Output
from storage import redaction
from storage.db.transaction import Tx
from storage.tables import calls, outbox, requests, runs
from storage.tables.outbox_bodies import PageNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow

_MOST_PROBLEM_CHARACTERS = 300


def page(engine: Engine, job_key: str) -> datetime | None:
    """The key is a Request's and the number of its step, as in "3f2a/1"."""
    key, _, index = job_key.partition("/")
    step = int(index)
    with engine.database.transaction() as tx:
        run = runs.lock_by(tx, "request", key)
        if run is None:
            return None
        row = requests.get(tx, key)
        steps, call = Requirement.of(row).every_step, calls.get(tx, row.call_id)
        if step >= len(steps):
            return None
        paging, rule, place = steps[step].step, steps[step].rule, steps[step].index
        if not isinstance(paging, PagingStep) or rule.pages.get(place) == "ended":
            return None
        tool = paging.call.tool
        if place in rule.pages:
            _end(tx, run, key, step, tool, "unknown", "Sayso stopped while it was running.")
            return None
        if not requests.open_on_card(tx, key):
            return None
        helper = engine.policy.page_under(rule, place, call.tool)
        if helper is None:
            if any(each.page_under(rule, place, call.tool) for each in live_policies(tx, engine).values()):
                return soon(tx)
            _end(tx, run, key, step, tool, "failed", "The config no longer has this step.")
            return None
        twins = [each for each in steps[:step] if each.step == paging]
        if any(engine.policy.page_under(each.rule, each.index, call.tool) == helper for each in twins):
            return None  # Another of the card's rules makes the same call at the same time.
        _mark(tx, row, step, "begun")
        tx.audit(run.workspace, "request.paging", run=run.id, request=key, step=step + 1, tool=tool)

    # A page goes to people, so it gets the arguments as a card shows them.
    variables = {**variables_of(run, call), "args": call.shown, "now": call.created_at or run.created_at}
    ctx = Context(run_id=run.id, requester=run.requester, idempotency_key=f"page-{key}-{step + 1}")
    with redaction.also(call.secrets):
        outcome = call_helper(engine, helper, variables, ctx, may_repeat=False).outcome

    def record(tx: Tx) -> None:
        if (locked := runs.lock_by(tx, "request", key)) is None:
            return
        if isinstance(outcome, Output):
            _end(tx, locked, key, step, tool, "succeeded", None)
        else:
            _end(tx, locked, key, step, tool, "unknown" if isinstance(outcome, Outage) else "failed", outcome.why)

    engine.retry_transaction(record)
    return None


def _mark(tx: Tx, row: RequestRow, step: int, state: Literal["begun", "ended"]) -> None:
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
