"""Which calls run, which are refused and which wait for whom. Pure: no database, clock or network."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationInfo,
    field_validator,
)

from bot.rules.budgets import Budget, BudgetShare
from bot.rules.cel import conditions
from bot.rules.escalation import Escalate, PagingCall, PagingStep, for_storage, people_of, steps_of
from bot.rules.facts import Facts
from bot.rules.helper_call import FOR_STORAGE
from bot.rules.lookups import LookedUp, Lookup
from bot.rules.people import REQUESTER, Groups, Names, Person, Users, includes, is_in_doubt, is_user_id, listed
from bot.rules.preview import PreviewCall, Recheck
from bot.rules.requirement import Fields, GrantRule, Requirement
from bot.text.durations import Duration, spell
from bot.tools import Arguments
from storage.redaction.tokens import MASK, mask_tokens

Globs = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(listed)]

ONLY_TO_ASK = ("editable", "grant", "together", "preview", "recheck")
HOW_TO_ASK = ("approvers", "quorum", "all_of", "self_approve", "expires", "channel", "remind", "escalate")
"""Under `allow` these still serve a Request that the tool itself raises, and a repeat of an uncertain call."""


def _channel(written: str) -> str:
    """Read a channel as its id, or as "#name"."""
    written = written.strip()
    if re.fullmatch(r"[CG][A-Z0-9]+", written):
        return written
    if is_user_id(written) or not re.fullmatch(r"#?[\w-]{1,80}", written):
        raise ValueError(f"{written!r} is not a channel. Write one channel's id, such as C012AB3CD, or its #name")
    return f"#{written.removeprefix('#').lower()}"


def _rule_id(written: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_.-]{0,63}", written):
        raise ValueError(f"{written!r} is not an id. Write one word that begins with a letter, such as large-refunds")
    return written


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, bool) else value


class Rule(BaseModel):
    """One entry of `rules`. A check of two keys belongs to the later one, whose line the error then names."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    tool: Annotated[Globs, Field(min_length=1)]
    agent: Annotated[Globs, Field(min_length=1)] = ("*",)
    when: Annotated[str, BeforeValidator(_as_text), AfterValidator(conditions.check)] | None = None
    action: Literal["allow", "ask", "deny"]
    approvers: Names | None = None
    quorum: Annotated[int, Field(ge=1, le=50), BeforeValidator(_as_text)] = 1
    all_of: Annotated[tuple[Names, ...], Field(min_length=1, max_length=50), BeforeValidator(listed)] | None = None
    self_approve: bool = False
    expires: Duration = timedelta(hours=24)
    channel: Annotated[str, AfterValidator(_channel)] | None = None
    secret: Fields = ()
    editable: Fields = ()
    remind: Duration | None = None
    escalate: Escalate | None = None
    grant: GrantRule | None = None
    # New keys go last: a grant lasts only while its rule's fingerprint, which follows this order, stays the same.
    id: Annotated[str, AfterValidator(_rule_id)] | None = None
    message: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)] | None = None
    together: bool = False
    require: Annotated[tuple[Literal["reason", "note"], ...], BeforeValidator(listed)] = ()
    users: Users | None = None
    budget: Budget | None = None
    preview: PreviewCall | None = None
    recheck: Recheck = True

    @field_validator(*HOW_TO_ASK, *ONLY_TO_ASK, mode="before")
    @classmethod
    def _fits_the_action(cls, value: object, info: ValidationInfo) -> object:
        action = info.data.get("action")
        if action == "deny" or (action == "allow" and info.field_name in ONLY_TO_ASK):
            raise ValueError(f"this means nothing with `action: {action}`. Remove it, or write `action: ask`")
        return value

    @field_validator("require")
    @classmethod
    def _can_be_given(cls, required: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        action = info.data.get("action")
        if action == "deny" or (action == "allow" and "note" in required):
            raise ValueError(f"nobody approves under `action: {action}`. Remove it, or write `action: ask`")
        return required

    @field_validator("budget")
    @classmethod
    def _can_be_kept(cls, budget: Budget | None, info: ValidationInfo) -> Budget | None:
        if budget and info.data.get("action") == "deny":
            raise ValueError("nothing is spent under `action: deny`. Put the budget on an `allow` or `ask` rule above")
        if budget and info.data.get("id", "at fault") is None:
            raise ValueError("its total is kept under the rule's name. Give the rule one, as in `id: small-refunds`")
        return budget

    @field_validator("users")
    @classmethod
    def _are_people(cls, users: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if users and REQUESTER in users:
            raise ValueError("'requester' makes no sense in users. Name user ids or a '@group'")
        return users

    @field_validator("agent")
    @classmethod
    def _as_agents_are_named(cls, globs: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(unicodedata.normalize("NFC", glob) for glob in globs)

    @field_validator("all_of")
    @classmethod
    def _stands_alone(cls, groups: object, info: ValidationInfo) -> object:
        if groups and (info.data.get("approvers") or info.data.get("quorum", 1) != 1):
            raise ValueError(
                "this says who approves and how many, so remove `approvers` and `quorum`. "
                "To need two people from a group, list the group twice"
            )
        return groups

    @field_validator("editable")
    @classmethod
    def _is_not_secret(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        for name in (name for name in names if name in info.data.get("secret", ())):
            raise ValueError(f"{name!r} is secret, and a box to edit it would show it. Remove it from `editable`")
        return names

    @field_validator("remind", "escalate")
    @classmethod
    def _comes_in_time(cls, written: timedelta | Escalate | None, info: ValidationInfo) -> object:
        waits = [written] if isinstance(written, timedelta) else [step.after for step in steps_of(written)]
        expires = info.data.get("expires")
        if waits and expires and max(waits) >= expires:
            which = "this" if len(waits) == 1 else f"step {waits.index(max(waits)) + 1}"
            raise ValueError(
                f"{which} would never happen, since the card expires after {spell(expires)}. "
                "Make it sooner, or `expires` longer"
            )
        if waits != sorted(waits):
            raise ValueError("each `after` counts from the card's opening. List the steps from the first to the last")
        return written

    @field_validator("escalate")
    @classmethod
    def _gets_nothing_by_waiting(cls, escalate: Escalate | None, info: ValidationInfo) -> Escalate | None:
        if REQUESTER in people_of(*steps_of(escalate)):
            raise ValueError("a requester could approve their own call just by waiting. Name other people in `to`")
        for step in steps_of(escalate):
            if isinstance(step, PagingStep) and step.call.tool in info.data.get("tool", ()):
                raise ValueError(f"this would run {step.call.tool}, which awaits approval. Name another tool in `call`")
        return escalate

    @property
    def is_unconditional(self) -> bool:
        """Whether it decides every call that its `tool` and `agent` cover."""
        return self.when in (None, "true") and self.users is None and self.budget is None

    @property
    def expressions(self) -> list[conditions.Condition]:
        """Those that decide whether it matches."""
        sources = [*([self.when] if self.when else []), *(self.budget.expressions if self.budget else ())]
        return [conditions.parse(source) for source in sources]

    def covers(self, tool: str) -> bool:
        return any(fnmatchcase(tool, glob) for glob in self.tool)

    def covers_agent(self, agent: str) -> bool:
        return any(fnmatchcase(agent, glob) for glob in self.agent)

    def names_agent(self, agent: str) -> bool:
        """Whether it covers this agent or key by more than `*`."""
        return any(glob.strip("*") and fnmatchcase(agent, glob) for glob in self.agent)

    def mismatch(self, facts: Facts, groups: Groups) -> Literal["tool", "agent", "users", "when"] | None:
        """The first key that does not match, its budget aside. Raises RuleFault."""
        if not self.covers(facts.tool):
            return "tool"
        if not self.covers_agent(facts.agent):
            return "agent"
        if not self._covers_requester(facts.person, groups):
            return "users"
        with _at_fault("when"):
            return None if self.when is None or conditions.holds(self.when, facts.variables) else "when"

    def _covers_requester(self, person: Person | None, groups: Groups) -> bool:
        if self.users is None:
            return True
        if person is None:
            return False
        if includes(self.users, person, groups):
            return True
        # Passing over an `allow` opens no gate. Passing over any other rule might.
        if self.action != "allow" and is_in_doubt(self.users, person, groups):
            raise RuleFault("users", "it names people who were not looked up when this run began. Start a new run")
        return False

    def share_of(self, facts: Facts) -> BudgetShare | None:
        """What a call would take from its budget, if it has one. Raises RuleFault."""
        with _at_fault("budget"):
            return self.budget.share_of(self.id or "", facts.variables) if self.budget else None

    def why_spent(self, facts: Facts) -> str | None:
        """Why a call does not fit its budget, if that is so. Raises RuleFault."""
        share = self.share_of(facts)
        if not (share and self.budget and self.id):
            return None
        used = facts.totals.get(share.account, Decimal(0))
        return facts.spent.get(self.id) or self.budget.why_it_does_not_fit(self.id, share, used)


class RuleFault(conditions.ConditionError):
    """One key of a rule could not be evaluated for a call. The call is refused."""

    def __init__(self, key: str, why: str) -> None:
        super().__init__(why)
        self.key = key


@contextmanager
def _at_fault(key: str) -> Iterator[None]:
    try:
        yield
    except conditions.ConditionError as error:
        raise RuleFault(key, str(error)) from None


@dataclass(frozen=True)
class Policy:
    __pydantic_config__ = ConfigDict(extra="forbid")

    rules: tuple[Rule, ...] = ()
    default_approvers: tuple[str, ...] = (REQUESTER,)
    groups: Groups = field(default_factory=dict)
    admins: tuple[str, ...] = ()
    lookups: Mapping[str, LookedUp] = field(default_factory=dict)
    """The looked-up groups. In `groups` each is empty, so that no part of Sayso takes it for a user group in Slack."""
    lookup_calls: Annotated[Mapping[str, Lookup], Field(exclude=True)] = field(default_factory=dict)
    """Their helper calls, by version. They are never stored, so another replica's policy has none."""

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
        """Raises ValueError for a policy with a key that this release does not know."""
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
        rule = self.rules[number - 1]
        everyone = tuple(dict.fromkeys(name for group in rule.all_of or () for name in group))
        approvers = everyone or rule.approvers or self.default_approvers
        same = ("action", "quorum", "self_approve", "expires", "channel", "editable", "remind", "grant")
        requirement = Requirement(
            rule=number,
            rule_id=rule.id,
            message=rule.message,
            together=rule.together,
            require=rule.require,
            preview=rule.preview.tool if rule.preview else None,
            recheck=rule.recheck,
            approvers=approvers,
            all_of=rule.all_of or (),
            escalate=for_storage(rule.escalate),
            **{name: getattr(rule, name) for name in same},
        ).with_groups_of(self.groups, self.lookups)
        if rule.grant is None:
            return requirement
        # Whoever owns one service must not be able to grant calls on another.
        looked_up_by = [name for group in requirement.every_lookup for name in group.arguments]
        grant = rule.grant.model_copy(update={"same": tuple(dict.fromkeys((*rule.grant.same, *looked_up_by)))})
        return requirement.but(grant=grant, fingerprint=_fingerprint(rule, requirement))

    def page_under(self, requirement: Requirement, step: int, tool: str) -> PagingCall | None:
        """The `call` of a requirement's step, from the rule that gave it, which may have moved in the list since."""
        alike = {
            number: steps_of(rule.escalate)[step]
            for number, rule in enumerate(self.rules, 1)
            if rule.id == requirement.rule_id and rule.covers(tool)
            if steps_of(for_storage(rule.escalate))[step : step + 1] == (requirement.steps[step],)
        }
        found = alike.get(requirement.rule or 0) or next(iter(alike.values()), None)
        return found.call if isinstance(found, PagingStep) else None

    def preview_under(self, requirement: Requirement, agent: str, tool: str, *, is_key: bool) -> PreviewCall | None:
        """The `preview` of the rule that gave a requirement, which may have moved in the list since.

        A key chooses its own tools' names and arguments, so it sets one off only under a rule that names it.
        """
        alike = {
            number: rule
            for number, rule in enumerate(self.rules, 1)
            if rule.preview and (rule.preview.tool, rule.id) == (requirement.preview, requirement.rule_id)
            if rule.covers(tool) and rule.covers_agent(agent)
        }
        rule = alike.get(requirement.rule or 0) or next(iter(alike.values()), None)
        if rule is None or (is_key and not rule.names_agent(agent)):
            return None
        return rule.preview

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
