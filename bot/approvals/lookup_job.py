"""The job "lookup": read one looked-up group for all the cards and grants that depend on it, while any does."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from bot.approvals import members
from bot.approvals.grants import end_if_makers_left
from bot.approvals.lookups import variables_of
from bot.rules.cel.conditions import ConditionError
from bot.rules.lookups import ROUNDS_AN_ANSWER_LASTS, LookedUp, Lookup
from bot.rules.requirement import Requirement
from bot.runs.engine import Engine
from bot.runs.helper_call import call_helper
from bot.runs.policies import live_policies, soon
from bot.tools import Context
from bot.tools.outcomes import Output
from storage import redaction
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.log import log
from storage.tables import calls, grants, lookups, requests, runs
from storage.tables.lookups import Dependent, LookupRow

_MOST_ATTEMPTS = 3
_MOST_PROBLEM_CHARACTERS = 300
_WHEN_UNDEFINED = timedelta(minutes=5)
"""Stands for `every` once no live replica has the group."""


@dataclass(frozen=True)
class _Wanted:
    """What to look up. Any of the cards that share it would give the same."""

    workspace: str
    group: LookedUp
    variables: dict[str, Any]
    secrets: list[str]


@dataclass(frozen=True)
class Failed:
    """A reading that gave no members."""

    why: str


def look_up(engine: Engine, key: str) -> datetime | None:
    """Read the group if that is due, and pass the answer on. Returns when it is next due, while it is needed."""
    with engine.database.transaction() as tx:
        of_cards = lookups.uses(tx, key)
        uses = [*of_cards, *_uses_of_grants(tx, key)]
        if not uses:
            lookups.remove(tx, key)
            return None
        wanted = _wanted(tx, key, uses[0])
        if wanted is None:
            return tx.now
        helper = engine.policy.lookup_calls.get(wanted.group.version)
        if helper is None and _another_replica_has(tx, engine, wanted.group):
            return soon(tx)
        every = helper.every if helper else _WHEN_UNDEFINED
        answer = lookups.find(tx, key) or LookupRow(key=key, workspace=wanted.workspace, members=[], good_until=tx.now)
        is_due = _is_due(answer, of_cards, every, tx.now)
        if is_due:
            lookups.put(tx, replace(answer, attempts=answer.attempts + 1))

    if is_due:
        answer = _store(engine, answer, _read(engine, helper, wanted, answer.attempts), every)
    _pass_on(engine, answer, {use.request_key for use in of_cards})
    _end_lapsed_grants(engine, key)
    return (answer.read_at or engine.database.clock()) + every


def _uses_of_grants(tx: Tx, key: str) -> list[Dependent]:
    """The Requests whose live grants keep this group read, so that they end at a handover."""
    rows = (requests.find(tx, grant.request_key or "") for grant in grants.depending_on(tx, key))
    return [Dependent(row.key, seen="granted", needs_new_reading=False) for row in rows if row]


def _end_lapsed_grants(engine: Engine, key: str) -> None:
    with engine.database.transaction(write=False) as tx:
        live = grants.depending_on(tx, key)
    for grant in live:
        with engine.database.transaction() as tx:
            end_if_makers_left(tx, engine.policy.groups, grant)


def _wanted(tx: Tx, key: str, use: Dependent) -> _Wanted | None:
    """What a Request needs looked up under this key. None if it has just been given other groups."""
    row = requests.get(tx, use.request_key)
    run, call = runs.get(tx, row.run_id), calls.get(tx, row.call_id)
    group = next((group for group in Requirement.of(row).every_lookup if group.key == key), None)
    if group is None:
        return None
    return _Wanted(run.workspace, group, group.inputs(variables_of(run, call)), list(call.secrets))


def _another_replica_has(tx: Tx, engine: Engine, group: LookedUp) -> bool:
    _, *others = live_policies(tx, engine).values()
    return any(each.version == group.version for policy in others for each in policy.lookups.values())


def _is_due(answer: LookupRow, uses: list[Dependent], every: timedelta, now: datetime) -> bool:
    """Whether to read the group now. A new card shares an answer only while that works, and another card has it."""
    if answer.read_at is None or now >= answer.read_at + every:
        return True
    new = [use for use in uses if use.seen is None]
    can_be_shared = len(new) < len(uses) and answer.problem is None and now <= answer.good_until
    return any(use.needs_new_reading or not can_be_shared for use in new)


def _read(engine: Engine, helper: Lookup | None, wanted: _Wanted, attempts: int) -> tuple[str, ...] | Failed:
    if helper is None:
        return Failed("The config no longer defines it as it did when this card was made.")
    if attempts >= _MOST_ATTEMPTS:
        return Failed(f"Sayso stopped {attempts} times while {helper.tool} was running.")
    with redaction.also(wanted.secrets):
        return read_group(engine, helper, wanted.variables)


def read_group(engine: Engine, helper: Lookup, variables: dict[str, Any]) -> tuple[str, ...] | Failed:
    """Call a group's tool, and pick its people from the answer."""
    outcome = call_helper(engine, helper, variables, Context(idempotency_key=f"lookup-{new_key()}")).outcome
    if not isinstance(outcome, Output):
        return Failed(outcome.why)
    try:
        return helper.members_in(outcome.value, variables)
    except ConditionError as error:
        return Failed(f"Its `pick` does not fit the answer of {helper.tool}: {error}.")


def _store(engine: Engine, answer: LookupRow, found: tuple[str, ...] | Failed, every: timedelta) -> LookupRow:
    """Store a reading. A failure leaves the members as they were, and lets them grow old."""
    now = engine.database.clock()
    answer = replace(answer, read_at=now, attempts=0)
    if isinstance(found, Failed):
        answer = replace(answer, problem=found.why[:_MOST_PROBLEM_CHARACTERS])
        log.warning("lookup.failed", cause=answer.problem)
    else:
        answer = replace(answer, members=list(found), good_until=now + every * ROUNDS_AN_ANSWER_LASTS, problem=None)
    engine.retry_transaction(lambda tx: lookups.put(tx, answer))
    engine.database.profiles.has_news.set()  # So that the audit log can name a newcomer who clicks.
    return answer


def _pass_on(engine: Engine, answer: LookupRow, asked_for: set[str]) -> None:
    """Refresh the cards that have another answer, a run at a time, so that one turn's calls can share a card."""
    with engine.database.transaction(write=False) as tx:
        digest = members.digest_of(answer, tx.now)
        # A Request that came during the reading has queued this job again, and may need a newer one.
        uses = [use for use in lookups.uses(tx, answer.key) if use.seen or use.request_key in asked_for]
    behind = [use.request_key for use in uses if use.seen != digest]
    while behind:
        with engine.database.transaction() as tx:
            run = runs.lock_by(tx, "request", behind[0])
            of_run = {row.key for row in requests.still_open(tx, run.id)} if run else set()
            for key in behind:
                if run and key in of_run:
                    members.refresh(tx, engine.policy.groups, run, key, just_read=answer.key)
        behind = [key for key in behind[1:] if key not in of_run]
