"""Holding what people were asked to today's policy and today's tools.

A card is checked at each click, and an approval as its tool starts. The job "review" goes through all open cards
after a change, so that the new approvers need not wait for somebody's click.
"""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass

from bot.approvals import batches, cards, lookups
from bot.approvals.close import OpenRequest, close, expire_if_due
from bot.approvals.open import about_the_tool, ask_again, is_for_approvers
from bot.approvals.today import ruling
from bot.contract import Answer
from bot.rules.changes import carried_over
from bot.rules.requirement import Requirement
from bot.runs import progress
from bot.runs.engine import Engine
from bot.runs.policies import live_policies
from bot.tools import Tool
from storage.db.transaction import Job, Tx
from storage.tables import calls, marks, outbox, requests, runs, votes
from storage.tables.calls import CallRow
from storage.tables.requests import REPLACED, RequestRow
from storage.tables.runs import RunRow

JOB = Job("review", "all", "*")

RULES_CHANGED = "The rules now ask for other approvers, so earlier approvals no longer count."
TOOL_CHANGED = "What the tool does has changed in the config, so earlier approvals no longer count."

_MARK = "reviewed"


@dataclass(frozen=True)
class StillHolds:
    requirement: Requirement
    """In today's names."""


@dataclass(frozen=True)
class Outdated:
    why: str
    requirement: Requirement
    """What people must be asked under now."""


def compare(
    engine: Engine,
    call: CallRow,
    tool: Tool,
    stored: Requirement,
    today: Requirement,
    voters: Collection[str],
    *,
    at_gate: bool,
) -> StillHolds | Outdated:
    """Whether approvals under `stored` are good enough today.

    Under `allow`, today's rule has nothing to say `at_gate`. It still names who answers the tool's own approval.
    """
    stored = stored.pinned(engine.policy.groups)
    if today.action == "deny":
        return StillHolds(stored)  # The gate refuses it, whoever approves.
    today_has_a_say = today.action == "ask" or not at_gate
    carried = carried_over(stored, today, voters) if today_has_a_say else stored
    if carried is None:
        return _outdated_by_the_rules(call, today)
    if call.tool_fingerprint and tool.fingerprint and call.tool_fingerprint != tool.fingerprint:
        return Outdated(TOOL_CHANGED, carried.before_any_step())
    return StillHolds(carried)


def _outdated_by_the_rules(call: CallRow, today: Requirement) -> Outdated:
    """Ask anew under today's rule. No grant is made from edited arguments, or spent on them."""
    return Outdated(RULES_CHANGED, today.without_grants() if call.edits else today)


def bring_up_to_date(tx: Tx, engine: Engine, subject: OpenRequest) -> RequestRow | None:
    """Check an open card against today's policy and tool. Returns it as it now is, or None if a new one replaced it."""
    row = subject.request
    outcome = _check(tx, engine, subject)
    if outcome is None:
        return row
    if isinstance(outcome, Outdated):
        _replace(tx, engine, subject, outcome)
        return None
    run = subject.run
    requirement = lookups.with_keys(outcome.requirement, run, subject.call)
    row = requests.update(tx, row, terms=requirement.stored())
    calls.update(tx, subject.call, terms=_with_the_people_of(Requirement.of(subject.call), requirement).stored())
    lookups.watch(tx, run, row)
    if requirement.awaits_members:
        if requirement.knows_its_members:
            cards.present(tx, engine.policy.groups, run, row)
        return requests.get(tx, row.key)
    cards.list_again(tx, run, row)
    outbox.redraw(tx, run, "card", row.key)
    outbox.redraw(tx, run, "copies", row.key)
    runs.schedule(tx, run, "deadline", row.key, cards.next_deadline(row, requirement))
    return row


def _check(tx: Tx, engine: Engine, subject: OpenRequest) -> StillHolds | Outdated | None:
    """What must be done about an open card. None if nothing."""
    run, call, row = subject.run, subject.call, subject.request
    tool = engine.tool(run, call)
    if run.owner != "server" or tool is None or not is_for_approvers(tx, call, row.origin, row.body["kind"]):
        return None
    stored = Requirement.of(row)
    today = ruling(tx, engine, run, call, tool, spent=stored.spent).requirement
    if stored.contested and not today.contested and today.action == "ask":
        return _outdated_by_the_rules(call, today)  # Or people whom no replica names any more would be waited for.
    if today.action == "deny" and row.origin == "uncertain" and stored.rule is None:
        # "It ran" passes no gate, so a `deny` must not leave it to former default approvers.
        today = engine.policy.by_default("ask")
    voters = [vote.person for vote in votes.of(tx, row.key)]
    outcome = compare(engine, call, tool, stored, today, voters, at_gate=row.origin == "gate")
    return None if outcome == StillHolds(stored) else outcome


def _with_the_people_of(requirement: Requirement, other: Requirement) -> Requirement:
    """A call's requirement, asking those whom its card now asks."""
    people = ("approvers", "quorum", "all_of", "escalate", "groups", "lookups", "also")
    other = other.with_lookups_unread().before_any_step()
    return requirement.but(**{name: getattr(other, name) for name in people})


def _replace(tx: Tx, engine: Engine, subject: OpenRequest, outdated: Outdated) -> None:
    """Close a card with its votes, and ask the same thing anew."""
    run, call, row = subject.run, subject.call, subject.request
    close(tx, subject, "cancelled", Answer.declined(row.host_id, REPLACED), problem=outdated.why)
    requests.keep_what_was_shown(tx, call)
    tool = engine.tool(run, call)
    call = calls.update(tx, call, terms=outdated.requirement.stored(), **about_the_tool(tool, call))
    ask_again(tx, engine.policy, run, call, row, outdated.why)
    progress.advance(tx, run)  # Nobody may be left who could answer the new card.


def review_open_cards(engine: Engine, _key: str) -> None:
    """The job "review": check every open card, unless that was last done under the same policy and tools.

    While replicas disagree it leaves the cards to be checked at their clicks, so that a deploy replaces each once.
    """
    database = engine.database
    with database.transaction(write=False) as tx:
        agreed = len(live_policies(tx, engine)) == 1
        version = _version(engine) if agreed else "contested"
        keys = requests.open_keys(tx) if agreed and marks.get(tx, _MARK) != version else []
    for key in keys:
        with database.transaction(write=False) as tx:  # Most need nothing, and then no click waits for this.
            subject = _read(tx, requests.find(tx, key))
            if subject is None or _check(tx, engine, subject) is None:
                continue
        with database.transaction() as tx:
            runs.lock_by(tx, "request", key)
            if subject := _read(tx, requests.find(tx, key)):
                _review_card(tx, engine, subject.run, key)
    with database.transaction() as tx:
        marks.put(tx, _MARK, version)


def _review_card(tx: Tx, engine: Engine, run: RunRow, key: str) -> None:
    """Review all that is open on a card at once, so that what is asked anew can share a card again."""
    for row in requests.open_on_card(tx, key):
        run = runs.get(tx, run.id)
        if not expire_if_due(tx, run, row):
            bring_up_to_date(tx, engine, OpenRequest(run, calls.get(tx, row.call_id), row))
    batches.keep_alike(tx, run, key)


def _read(tx: Tx, row: RequestRow | None) -> OpenRequest | None:
    """A Request with its run and its call, if it is still open."""
    if row is None or row.state != "open":
        return None
    return OpenRequest(runs.get(tx, row.run_id), calls.get(tx, row.call_id), row)


def _version(engine: Engine) -> str:
    """A digest of all that cards are held to."""
    tools = [(tool.name, tool.read_only, tool.fingerprint) for agent in engine.agents for tool in agent.tools]
    return hashlib.sha256(repr([engine.policy.hash, tools]).encode()).hexdigest()[:16]
