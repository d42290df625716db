"""Making a grant from an approval, and spending it on a later call."""

from typing import Any

from bot.approvals import members
from bot.approvals.lookups import variables_of
from bot.rules import voting
from bot.rules.changes import carried_over
from bot.rules.people import Groups
from bot.rules.policy import Policy
from bot.rules.requirement import GrantRule, Requirement
from bot.tools import Tool
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.tables import calls, freezes, grants, lookups, outbox, requests, runs, votes
from storage.tables.calls import CallRow
from storage.tables.grants import Grant
from storage.tables.outbox_bodies import GrantMade, GrantUsed, NoGrantNotice
from storage.tables.runs import RunRow
from storage.tables.votes import Vote


def make_if_chosen(
    tx: Tx, policy: Policy, run: RunRow, call: CallRow, request_key: str, requirement: Requirement, cast: list[Vote]
) -> None:
    """Make a grant of an approval, if every approver chose that. The call itself is approved either way."""
    if not any(vote.for_grant for vote in cast):
        return
    rule, all_chose_it = requirement.grant, all(vote.for_grant for vote in cast)
    rule_is_unchanged = requirement.fingerprint in _fingerprints(policy)
    if not (rule and all_chose_it and rule_is_unchanged) or freezes.frozen_by(tx, run.workspace):
        outbox.beside_card(tx, run, request_key, "aside", request_key, NoGrantNotice())
        return
    approvers, scope = [vote.person for vote in cast], _scope(run, call, requirement, rule)
    # One grant for a scope, so that its Revoke button ends all of it. A second such approval joins the first.
    tx.lock(f"grant/{run.workspace}/{scope['same']}")
    grant = grants.lock_live(tx, call.tool_fingerprint, **scope)
    if grant is None or end_if_makers_left(tx, policy.groups, grant):
        grant = Grant(
            id=new_key(),
            approvers=approvers,
            most_uses=rule.uses,
            expires_at=tx.now + rule.lasts,
            tool_fingerprint=call.tool_fingerprint,
            groups=requirement.groups,
            request_key=request_key,
            lookup_keys=[group.key for _, group in requirement.lookups_asked_now if group.key],
            **scope,
        )
        same = {name: call.shown.get(name) for name in rule.same}
        grants.add(tx, grant, run=run.id, request=request_key, rule=requirement.rule, same=same)
    outbox.beside_card(tx, run, request_key, "grant", grant.id, GrantMade(call.id, rule.same), people=approvers)


def covering(
    tx: Tx, groups: Groups, run: RunRow, call: CallRow, tool: Tool, requirement: Requirement, today: Requirement
) -> Grant | None:
    """A live grant that covers the call. It is locked, so it cannot end or be used up before the commit."""
    if requirement.grant is None or run.requester is None:
        return None
    grant = grants.lock_live(tx, tool.fingerprint, **_scope(run, call, requirement, requirement.grant))
    if grant is None or run.on_behalf_of in grant.approvers:  # Or they would approve what is asked for them.
        return None
    return grant if _still_stands(grant, today) and _makers_still_count(tx, groups, grant) else None


def spend(tx: Tx, run: RunRow, call: CallRow, grant: Grant) -> None:
    """Spend one use of a grant that `covering` has found, in the transaction that starts the tool."""
    grant = grants.update(tx, grant, uses=grant.uses + 1)
    grants.show_end(tx, grant)
    tx.audit(run.workspace, "grant.used", grant=grant.id, run=run.id, call=call.id, use=grant.uses)
    outbox.show(tx, run, "grant", grant.id, GrantUsed(call.id, grant.uses))


def end_outdated(tx: Tx, policy: Policy) -> None:
    """End the grants that today's policy does not bear out. Otherwise changing it back would revive them."""
    rules = policy.every_rule
    for grant in grants.live(tx):
        if not any(_still_stands(grant, today) for today in rules):
            grants.end(tx, "rule_changed", None, id=grant.id)


def end_if_makers_left(tx: Tx, groups: Groups, grant: Grant) -> bool:
    """End a grant whose makers have left its looked-up groups. Returns whether they have."""
    if _makers_still_count(tx, groups, grant):
        return False
    grants.end(tx, "approver_left", None, id=grant.id)
    return True


def looked_up_approvers(tx: Tx, grant: Grant) -> list[str]:
    """Who is now in the looked-up groups that were asked for a grant."""
    answers = (lookups.find(tx, key) for key in grant.lookup_keys or ())
    return [name for answer in answers if answer for name in answer.members_at(tx.now)]


def _makers_still_count(tx: Tx, groups: Groups, grant: Grant) -> bool:
    """Whether the votes that made a grant would be enough with today's looked-up groups."""
    if not grant.lookup_keys:
        return True
    row = requests.find(tx, grant.request_key or "")
    if row is None:
        return False  # Retention has removed the votes.
    run, before = runs.get(tx, row.run_id), Requirement.of(row)
    after = members.with_latest_answers(tx, before)
    kept = [members.seats_kept(vote, before, after, run, groups) for vote in votes.of(tx, row.key)]
    return not any(voting.missing(after, run, kept))


def _still_stands(grant: Grant, today: Requirement) -> bool:
    """Whether a grant was made under this rule, by people who cannot have been taken out of its groups since."""
    then = today.but(groups=grant.groups, escalated=tuple(range(len(today.steps))))
    return grant.rule == today.fingerprint and carried_over(then, today, grant.approvers) is not None


def _fingerprints(policy: Policy) -> list[str]:
    return [requirement.fingerprint for requirement in policy.every_rule if requirement.fingerprint]


def _scope(run: RunRow, call: CallRow, requirement: Requirement, rule: GrantRule) -> dict[str, Any]:
    """The fields that a grant and every call under it have in common."""
    # A key's "refund" is not ours, nor another key's, so neither may spend the other's grant.
    tool = call.tool if run.has_model else f"{run.key}/{'mcp/' if run.is_gateway_call else ''}{call.tool}"
    same = {name: value for name, value in (call.args or {}).items() if name in rule.same}
    # A group that is looked up by the channel or the agent has no say in another.
    looked_up_by = [name for group in requirement.every_lookup for name in group.variables]
    same |= {f"@{name}": variables_of(run, call)[name] for name in looked_up_by}
    return {
        "workspace": run.workspace,
        "requester": run.requester or "",
        "tool": call.tool,
        "rule": requirement.fingerprint or "",
        "same": calls.digest(tool, same),
    }
