"""What the rules say of a call now. This gathers the facts that they rest on, and keeps the budgets' books.

While live replicas hold different policies, a call must meet all of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from bot.rules.budgets import BudgetShare
from bot.rules.facts import Facts
from bot.rules.people import is_service
from bot.rules.policy import Policy
from bot.rules.preview import PreviewCall
from bot.rules.requirement import Requirement
from bot.rules.strictest import largest_shares, strictest
from bot.runs.engine import Engine
from bot.runs.policies import live_policies
from bot.runs.start import requester_of
from bot.tools import Tool
from storage.db.transaction import Tx
from storage.tables import budgets
from storage.tables.calls import CallRow
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class Ruling:
    """A requirement, with the shares and the policy that it rests on."""

    requirement: Requirement
    shares: tuple[BudgetShare, ...] = ()
    """What the call takes from budgets."""
    policy: str | None = None
    """The hash of the policy. Several are joined by +. A program's rules have none."""


def ruling(
    tx: Tx,
    engine: Engine,
    run: RunRow,
    call: CallRow,
    tool: Tool,
    *,
    spent: Mapping[str, str] | None = None,
) -> Ruling:
    """Put a call to the rules. It writes nothing, but no budget that it has read can fill up before the commit.

    `spent` are the budgets that the call has earlier been found not to fit.
    """
    facts = replace(facts_of(run, call, tool), spent=spent or {})
    if call.has_shares:
        budgets.lock(tx, call.workspace)  # `reserve` will need it, and it comes before a freeze's or a grant's.
    in_force = live_policies(tx, engine)
    said = [_under(tx, policy, facts, call, tool) for policy in in_force.values()]
    requirement = said[0].requirement
    if len(said) > 1:
        requirement = strictest([each.requirement for each in said], [each.groups for each in in_force.values()])
    # Whoever holds a key is not its owner, so an agent that a key started shares no grant with the owner's own.
    if run.has_model and (run.key is not None or is_service(run.requester)):
        requirement = requirement.but(grant=None)
    shares = () if requirement.action == "deny" else largest_shares([share for each in said for share in each.shares])
    return Ruling(requirement, shares, "+".join(sorted(in_force)) if run.owner == "server" else None)


def facts_of(run: RunRow, call: CallRow, tool: Tool) -> Facts:
    """What the rules see of a call, apart from budgets."""
    args = call.args or {}
    return Facts(
        tool=tool.name,
        args=(tool.left_to_server(args) or {}) | args,  # A rule that is newer than the call may read one of those.
        agent=call.agent(run),
        requester=run.requester or "",
        channel=run.asked_in or "",
        now=call.created_at or run.created_at,
        person=requester_of(run),
    )


def preview_for(engine: Engine, run: RunRow, call: CallRow, tool: Tool, *asked: Requirement) -> PreviewCall | None:
    """The first `preview` that these requirements have. Only our own policy can give it: stored ones lack its args."""
    if run.is_bare_request:
        return None
    with_a_preview = [part for requirement in asked for part in requirement.parts if part.preview]
    for part in with_a_preview:
        if found := engine.policy.preview_under(part, call.agent(run), tool.name, is_key=not run.executes):
            return found
    return None


def _under(tx: Tx, policy: Policy, facts: Facts, call: CallRow, tool: Tool) -> Ruling:
    """What one policy says of a call, with today's totals of the budgets that it could take from."""
    now = tx.now
    if accounts := policy.accounts_for(facts, also_at=now):
        budgets.lock(tx, call.workspace)
        totals = {account: budgets.used(tx, call.workspace, account, apart_from=call.id) for account in accounts}
        facts = replace(facts, totals=totals)
    requirement = policy.denial_at(now, facts) or policy.requirement_for(facts, read_only=tool.read_only)
    share = policy.share_for(requirement, facts)
    return Ruling(requirement, (share,) if share else ())


def reserve(tx: Tx, call: CallRow, ruled: Ruling) -> dict[str, Any]:
    """Reserve what a call takes from budgets, in the transaction that found it to fit. Returns the call's changes."""
    if ruled.shares or call.has_shares:
        wanted = {share.account: (share.amount, share.over) for share in ruled.shares}
        budgets.reserve(tx, call.workspace, call.id, wanted)
        return {"policy": ruled.policy, "has_shares": True}
    return {"policy": ruled.policy}
