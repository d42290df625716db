"""One entry of `rules`: its keys, their checks, and whether it matches a call."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
)

from bot.rules.budgets import Budget, BudgetShare
from bot.rules.cel import conditions
from bot.rules.channels import is_channel_id
from bot.rules.escalation import Escalate, PagingStep, people_of, steps_of
from bot.rules.facts import Facts
from bot.rules.people import REQUESTER, Groups, Names, Person, Users, includes, is_user_id, listed, names_in_doubt
from bot.rules.preview import PreviewCall, Recheck
from bot.rules.requirement import Fields, GrantRule
from bot.text.durations import Duration, spell

Globs = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(listed)]

ONLY_TO_ASK = ("editable", "grant", "together", "preview", "recheck")
HOW_TO_ASK = ("approvers", "quorum", "all_of", "self_approve", "expires", "channel", "remind", "escalate")
"""Under `allow` these still serve a Request that the tool itself raises, and a repeat of an uncertain call."""


def _channel(written: str) -> str:
    """Read a channel as its id, or as "#name"."""
    written = written.strip()
    if is_channel_id(written):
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
        has_no_id = "id" in info.data and info.data["id"] is None  # An id with a mistake in it is not in `data`.
        if budget and has_no_id:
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
        for name in names:
            if name in info.data.get("secret", ()):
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
        if self.action != "allow" and names_in_doubt(self.users, person, groups):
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
