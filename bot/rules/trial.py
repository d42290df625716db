"""Putting a series of calls to a policy without making them. Budgets fill and empty in memory. Pure."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal

from bot.rules.budgets import BudgetShare
from bot.rules.facts import Facts
from bot.rules.people import includes, names_in_doubt
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement
from bot.rules.rules import Rule, RuleFault


@dataclass(frozen=True)
class Unknowns:
    """What a server would know of a call, and a trial does not."""

    masked: Collection[str] = ()
    """The arguments whose values are hidden."""
    defaults: bool = False
    """Whether an argument that is left out might be given a default."""


@dataclass(frozen=True)
class Judged:
    requirement: Requirement
    share: BudgetShare | None


@dataclass(frozen=True)
class Unjudged:
    """The verdict depends on something that is not known."""

    why: str


class Trial:
    """A policy, with budgets of its own that begin empty."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._totals: defaultdict[str, Decimal] = defaultdict(Decimal)
        self._ends: list[tuple[datetime, str, Decimal]] = []

    def judge(self, facts: Facts, read_only: bool | None, unknowns: Unknowns) -> Judged | Unjudged:
        """What the rules say of a call, after those that have been counted. `read_only` is None if it is not known."""
        policy = self._policy
        facts = replace(facts, totals=self._totals)
        requirement = policy.requirement_for(facts, read_only=bool(read_only))
        for number, rule in enumerate(self._rules_tried_for(requirement), 1):
            if doubt := self._doubt(rule, facts, unknowns):
                return Unjudged(f"rule {rule.id or number} {doubt}")
        if requirement.rule is None and read_only is None and not requirement.spent:
            return Unjudged(f"no rule matches, and whether {facts.tool} is read-only is not known")
        return Judged(requirement, policy.share_for(requirement, facts))

    def count(self, share: BudgetShare, until: datetime) -> None:
        """Have a share count until that time."""
        self._totals[share.account] += share.amount
        heapq.heappush(self._ends, (until, share.account, share.amount))

    def move_to(self, moment: datetime) -> None:
        """Forget the shares that no longer count. They do not come back for an earlier moment."""
        while self._ends and self._ends[0][0] <= moment:
            _, account, amount = heapq.heappop(self._ends)
            self._totals[account] -= amount

    def _rules_tried_for(self, requirement: Requirement) -> Sequence[Rule]:
        """Those up to the one that decided. A spent `ask` refuses only once every later rule has been tried."""
        rules = self._policy.rules
        if requirement.rule is None:
            return rules
        is_refused = requirement.action == "deny" and not requirement.fault
        is_spent = is_refused and rules[requirement.rule - 1].action == "ask"
        return rules if is_spent else rules[: requirement.rule]

    def _doubt(self, rule: Rule, facts: Facts, unknowns: Unknowns) -> str | None:
        """Why nobody can tell whether a rule matches, if that is so."""
        if not (rule.covers(facts.tool) and rule.covers_agent(facts.agent)):
            return None
        groups, person = self._policy.groups, facts.person
        unasked: list[str] = []
        if rule.users and not (person and includes(rule.users, person, groups)):
            unasked = names_in_doubt(rule.users, person, groups) if person else []
            if not unasked:
                return None
        for expression in rule.expressions if unknowns.masked or unknowns.defaults else ():
            if masked := [name for name in unknowns.masked if expression.reads(name)]:
                return f"reads {', '.join(masked)}, which is masked"
            if unknowns.defaults and (absent := [name for name in expression.arguments if name not in facts.args]):
                return f"reads {', '.join(absent)}, which is not given and may have a default"
            if expression.source == rule.when and not self._matches_but_for_users(rule, facts):
                return None  # Its budget is never read.
        if unasked and self._matches_but_for_users(rule, facts):
            return f"is for {', '.join(unasked)}, and whether that covered the requester is not known"
        return None

    def _matches_but_for_users(self, rule: Rule, facts: Facts) -> bool:
        try:
            return not rule.model_copy(update={"users": None}).mismatch(facts, self._policy.groups)
        except RuleFault:
            return True  # It would refuse the call.
