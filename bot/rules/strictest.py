"""One requirement that meets several policies, for as long as live replicas disagree. Pure."""

from collections.abc import Sequence

from bot.rules.budgets import BudgetShare
from bot.rules.escalation import people_of
from bot.rules.people import Groups
from bot.rules.requirement import Requirement


def strictest(requirements: Sequence[Requirement], groups_of_each: Sequence[Groups]) -> Requirement:
    """Any `deny` wins, and then every `ask` must be met. Where it makes no difference, the first one speaks."""
    for requirement in requirements:
        if requirement.action == "deny":
            return requirement
    # Under `allow`, the approvers still matter to a tool that asks for an approval itself.
    deciding = [each for each in requirements if each.action == "ask"] or list(requirements)
    # A group that the policies define differently is spelt out, or its name would mean other people on each replica.
    agreed = _agreed(groups_of_each)
    needed: list[Requirement] = []
    for candidate in (each.pinned(agreed) for each in deciding):
        if not any(_implies(other, candidate) for other in needed):
            needed = [*(other for other in needed if not _implies(candidate, other)), candidate]

    first, *rest = needed
    has_one_grant = len({each.fingerprint for each in deciding}) == 1 and not rest
    return first.but(
        also=tuple(each.without_grants() for each in rest),
        contested=bool(rest),
        grant=first.grant if has_one_grant else None,
        editable=tuple(name for name in first.editable if all(name in each.editable for each in deciding)),
        expires=min(each.expires for each in deciding),
        preview=next((each.preview for each in (first, *deciding) if each.preview), None),
        recheck=_strictest_recheck(deciding),
        require=tuple(dict.fromkeys(what for each in requirements for what in each.require)),
        spent={rule_id: why for each in requirements for rule_id, why in each.spent.items()},
    )


def _strictest_recheck(requirements: Sequence[Requirement]) -> bool | str:
    """The one `recheck` that is asked for. Where several are, only an unchanged preview is sure to meet them all."""
    asked = {each.recheck for each in requirements if each.recheck}
    return asked.pop() if len(asked) == 1 else bool(asked)


def _agreed(groups_of_each: Sequence[Groups]) -> Groups:
    """The groups that have the same people in every policy."""
    return {
        name: members
        for name, members in groups_of_each[0].items()
        if all(set(each.get(name, ())) == set(members) for each in groups_of_each)
    }


def _implies(one: Requirement, other: Requirement) -> bool:
    """Whether all votes that meet one rule are sure to meet the other."""
    if one.admits_requester and not other.admits_requester:
        return False
    if one.escalate and (one.escalate != other.escalate or _added(one) != _added(other)):
        return False
    if len(one.seat_lists) < len(other.seat_lists):
        return False
    seats = zip(one.seat_lists, other.seat_lists, strict=False)
    return all(set(one.by_definition(ours)) <= set(other.by_definition(theirs)) for ours, theirs in seats)


def _added(requirement: Requirement) -> tuple[str, ...]:
    """Whom its steps add."""
    return requirement.by_definition(people_of(*requirement.steps))


def largest_shares(shares: list[BudgetShare]) -> tuple[BudgetShare, ...]:
    """Two policies may have one budget, and a call is counted against it once."""
    accounts = dict.fromkeys(share.account for share in shares)
    return tuple(
        BudgetShare(
            account,
            max(share.amount for share in shares if share.account == account),
            max(share.over for share in shares if share.account == account),
        )
        for account in accounts
    )
