"""Which calls run, which are refused and which wait for whom. Pure: no database, clock or network."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from bot.rules.budgets import BudgetShare
from bot.rules.escalation import PagingCall, PagingStep, for_storage, steps_of
from bot.rules.facts import Facts
from bot.rules.helper_call import FOR_STORAGE
from bot.rules.lookups import LookedUp, Lookup
from bot.rules.people import REQUESTER, Groups
from bot.rules.preview import PreviewCall
from bot.rules.requirement import Requirement, StepOfRule
from bot.rules.rules import Rule, RuleFault
from bot.tools import Arguments
from storage.redaction.tokens import MASK, mask_tokens


@dataclass(frozen=True)
class Policy:
    """The config's `rules`, `groups`, `default_approvers` and `admins`."""

    __pydantic_config__ = ConfigDict(extra="forbid")

    rules: tuple[Rule, ...] = ()
    default_approvers: tuple[str, ...] = (REQUESTER,)
    groups: Groups = field(default_factory=dict)
    admins: tuple[str, ...] = ()
    lookups: Mapping[str, LookedUp] = field(default_factory=dict)
    """The looked-up groups. In `groups` each is empty, so that no part of Sayso takes it for a user group in Slack."""
    lookup_calls: Annotated[Mapping[str, Lookup], Field(exclude=True)] = field(default_factory=dict)
    """Their helper calls, by version. They are never stored, so another replica's policy has none."""
    helper_secrets: Annotated[tuple[str, ...], Field(exclude=True)] = field(default=(), repr=False, compare=False)
    """The values of the variables in its helper calls' arguments. These are never stored either."""

    def with_groups(self, written: Mapping[str, Sequence[str] | Lookup]) -> "Policy":
        """Give it the config's `groups`."""
        calls = {name: group for name, group in written.items() if isinstance(group, Lookup)}
        lookups = {name: call.describe() for name, call in calls.items()}
        most_often_last = sorted(calls, key=lambda name: calls[name].every, reverse=True)
        return replace(
            self,
            groups={name: () if isinstance(group, Lookup) else group for name, group in written.items()},
            lookups=lookups,
            lookup_calls={lookups[name].version: calls[name] for name in most_often_last},
        )

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "Policy":
        """Read a stored policy. Raises ValueError if it has a key that this release does not know."""
        return TypeAdapter(cls).validate_python(stored)

    def stored(self) -> dict[str, Any]:
        return self._as_json(FOR_STORAGE)

    @cached_property
    def hash(self) -> str:
        """Names this version in the audit log, and to other replicas."""
        paces = "".join(str(call.every) for _, call in sorted(self.lookup_calls.items()))
        return hashlib.sha256(f"{json.dumps(self._as_json(None), sort_keys=True)}{paces}".encode()).hexdigest()[:12]

    def _as_json(self, context: object) -> dict[str, Any]:
        options: dict[str, Any] = {"mode": "json", "by_alias": True, "exclude_defaults": True, "context": context}
        return dict(TypeAdapter(Policy).dump_python(self, **options))

    def requirement_for(self, facts: Facts, *, read_only: bool) -> Requirement:
        """Apply the first rule that matches. Without one, only a tool that changes nothing runs unasked."""
        spent: dict[int, str] = {}
        for number, rule in enumerate(self.rules, 1):
            try:
                if rule.mismatch(facts, self.groups):
                    continue
                why_spent = rule.why_spent(facts)
            except RuleFault as fault:
                return self._refusal(number).but(fault=str(fault), fault_in=fault.key)
            if why_spent is None:
                return self._after_budgets(spent, self.requirement_of_rule(number))
            spent[number] = why_spent

        for number, why in spent.items():
            if self.rules[number - 1].action == "ask":
                return self._refusal(number).but(message=why)
        return self._after_budgets(spent, self.by_default("allow" if read_only and not spent else "ask"))

    def by_default(self, action: Literal["allow", "ask"]) -> Requirement:
        """What holds where no rule matches."""
        return Requirement(action=action, approvers=self.default_approvers).with_groups_of(self.groups, self.lookups)

    def _refusal(self, number: int) -> Requirement:
        return Requirement(
            action="deny", rule=number, rule_id=self.rules[number - 1].id, approvers=self.default_approvers
        )

    def _after_budgets(self, spent: dict[int, str], requirement: Requirement) -> Requirement:
        """Have a requirement say which budgets the call did not fit on its way there."""
        if not spent:
            return requirement
        by_id = {self.rules[number - 1].id: why for number, why in spent.items()}
        return requirement.but(spent=by_id).warned(" ".join(spent.values()))

    def denial_at(self, moment: datetime, facts: Facts) -> Requirement | None:
        """The `deny` rule that the call would meet if it were made at another moment."""
        if not self._reads_the_clock:
            return None
        found = self.requirement_for(replace(facts, now=moment), read_only=False)
        return found if found.rule and self.rules[found.rule - 1].action == "deny" else None

    @cached_property
    def _reads_the_clock(self) -> bool:
        return any("now" in expression.variables for rule in self.rules for expression in rule.expressions)

    def accounts_for(self, facts: Facts, also_at: datetime | None = None) -> list[str]:
        """The budgets' totals that `requirement_for` may need among these facts, and `denial_at` at another moment."""
        accounts = self.accounts_for(replace(facts, now=also_at)) if also_at and self._reads_the_clock else []
        for rule in (rule for rule in self.rules if rule.budget):
            with suppress(RuleFault):  # Should the call get as far as this rule, it is refused for that.
                if not rule.mismatch(facts, self.groups) and (share := rule.share_of(facts)):
                    accounts.append(share.account)
        return list(dict.fromkeys(accounts))

    def share_for(self, requirement: Requirement, facts: Facts) -> BudgetShare | None:
        """What a call takes from the budget of the rule that `requirement_for` has found for it."""
        if requirement.rule is None or requirement.action == "deny":
            return None
        return self.rules[requirement.rule - 1].share_of(facts)

    @property
    def lists_of_users(self) -> list[tuple[str, ...]]:
        """What must be looked up about a requester for the rules to tell whether they match."""
        return [rule.users for rule in self.rules if rule.users]

    def requirement_of_rule(self, number: int) -> Requirement:
        """What one rule requires of the calls that it matches. Rules are counted from 1."""
        rule = self.rules[number - 1]
        everyone = tuple(dict.fromkeys(name for group in rule.all_of or () for name in group))
        approvers = everyone or rule.approvers or self.default_approvers
        requirement = Requirement(
            rule=number,
            rule_id=rule.id,
            message=rule.message,
            action=rule.action,
            together=rule.together,
            require=rule.require,
            preview=rule.preview.tool if rule.preview else None,
            recheck=rule.recheck,
            approvers=approvers,
            all_of=rule.all_of or (),
            escalate=for_storage(rule.escalate),
            quorum=rule.quorum,
            self_approve=rule.self_approve,
            expires=rule.expires,
            channel=rule.channel,
            editable=rule.editable,
            remind=rule.remind,
            grant=rule.grant,
        ).with_groups_of(self.groups, self.lookups)
        if rule.grant is None:
            return requirement
        # Whoever owns one service must not be able to grant calls on another.
        looked_up_by = [name for group in requirement.every_lookup for name in group.arguments]
        grant = rule.grant.model_copy(update={"same": tuple(dict.fromkeys((*rule.grant.same, *looked_up_by)))})
        return requirement.but(grant=grant, fingerprint=_fingerprint(rule, requirement))

    def page_under(self, stored: StepOfRule, tool: str) -> PagingCall | None:
        """The whole `call` of a stored step, from the rule that gave it."""

        def has_the_step(rule: Rule) -> bool:
            steps = steps_of(for_storage(rule.escalate))
            return stored.index < len(steps) and steps[stored.index] == stored.step

        rule = self._rule_behind(stored.rule, tool, has_the_step)
        step = steps_of(rule.escalate)[stored.index] if rule else None
        return step.call if isinstance(step, PagingStep) else None

    def preview_under(self, requirement: Requirement, agent: str, tool: str, *, is_key: bool) -> PreviewCall | None:
        """The `preview` of the rule that gave a requirement.

        A key chooses its own tools' names and arguments, so it sets one off only under a rule that names it.
        """

        def has_the_preview(rule: Rule) -> bool:
            return rule.preview is not None and rule.preview.tool == requirement.preview and rule.covers_agent(agent)

        rule = self._rule_behind(requirement, tool, has_the_preview)
        if rule is None or (is_key and not rule.names_agent(agent)):
            return None
        return rule.preview

    def _rule_behind(self, requirement: Requirement, tool: str, fits: Callable[[Rule], bool]) -> Rule | None:
        """Find the rule that gave a stored requirement. If it has moved in the list, the first that is like it."""
        alike = {
            number: rule
            for number, rule in enumerate(self.rules, 1)
            if rule.id == requirement.rule_id and rule.covers(tool) and fits(rule)
        }
        return alike.get(requirement.rule or 0) or next(iter(alike.values()), None)

    def wants_reason(self, agent: str, tool: str, *, read_only: bool) -> bool:
        """Whether some call of this agent to this tool may need a card, or a reason for its own sake."""
        for rule in self.rules:
            if not (rule.covers(tool) and rule.covers_agent(agent)):
                continue
            if rule.action == "ask" or "reason" in rule.require:
                return True
            if rule.is_unconditional:
                return False
        return not read_only

    @property
    def every_rule(self) -> list[Requirement]:
        return [self.requirement_of_rule(number) for number in range(1, len(self.rules) + 1)]

    @property
    def approvers(self) -> list[str]:
        """Every name that may be asked."""
        named = [name for requirement in self.every_rule for name in requirement.every_name]
        return list(dict.fromkeys([*self.default_approvers, *named]))

    def secret(self, tool: str) -> set[str]:
        """The names of a tool's secret arguments, by any rule: a value is no less secret when another rule decides."""
        return {name for rule in self.rules if rule.covers(tool) for name in rule.secret}

    def masked(self, tool: str, arguments: Arguments) -> dict[str, Any] | None:
        """The arguments as people may see them, or None if they hold no secret."""
        secret = self.secret(tool)
        shown = {name: MASK if name in secret else mask_tokens(value) for name, value in arguments.shown.items()}
        return None if shown == arguments.values else shown


def _fingerprint(rule: Rule, requirement: Requirement) -> str:
    """Identify a rule by what it says, wherever it stands in the list. A grant lasts only while this is the same."""
    only_for_cards = {"id", "message", "together", "preview", "recheck"}  # A granted call has no card.
    said = rule.model_dump_json(exclude_defaults=True, exclude=only_for_cards, context=FOR_STORAGE)
    looked_up = "".join(group.version for group in requirement.every_lookup)
    return hashlib.sha256(f"{said}{requirement.approvers}{looked_up}".encode()).hexdigest()[:16]
