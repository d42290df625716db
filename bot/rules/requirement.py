"""What the rules said about one call, as it is stored. `voting.py` says whose votes meet it. Pure."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from bot.rules.escalation import Escalate, Escalation, Step, people_of, steps_of
from bot.rules.lookups import LookedUp
from bot.rules.people import (
    REQUESTER,
    Groups,
    leaves,
    listed,
)
from bot.text.durations import Duration
from storage.tables.calls import CallRow
from storage.tables.requests import RequestRow

Fields = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(listed)]
PageState = Literal["begun", "ended"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", serialize_by_alias=True)


def _as_steps_taken(stored: object) -> object:
    """Release 0.1 had one step, and stored `true` once it was taken."""
    return ((0,) if stored else ()) if isinstance(stored, bool) else stored


class GrantRule(_Frozen):
    lasts: Duration = Field(alias="for")
    uses: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    same: Fields


class Requirement(_Frozen):
    """What the rules say of one call. It is stored with the call, and with each of its Requests."""

    action: Literal["allow", "ask", "deny"]
    rule: int | None = None
    """The rule's number, counted from 1, or None when no rule matched."""
    rule_id: str | None = None
    message: str | None = None
    fault: str | None = None
    """Why the rule could not be evaluated."""
    fault_in: str = "when"
    """The key that is at fault."""
    approvers: tuple[str, ...]
    quorum: int = 1
    all_of: tuple[tuple[str, ...], ...] = ()
    self_approve: bool = False
    expires: timedelta = timedelta(hours=24)
    channel: str | None = None
    editable: tuple[str, ...] = ()
    remind: timedelta | None = None
    escalate: Escalate | None = None
    escalated: Annotated[tuple[int, ...], BeforeValidator(_as_steps_taken)] = ()
    """The indexes of the steps that have been taken."""
    pages: dict[int, PageState] = {}
    """How far the calls of those steps have got."""
    grant: GrantRule | None = None
    together: bool = False
    require: tuple[Literal["reason", "note"], ...] = ()
    preview: str | None = None
    """The tool of its rule's `preview`. The arguments are not stored, since they may hold a secret."""
    recheck: bool | str = True
    fingerprint: str | None = None
    """Of its rule, if that offers a grant. A grant lasts only while this is the same."""
    is_question: bool = False
    """Whether its answer permits nothing."""
    warning: str = ""
    """Why people are being asked, where that is not just the rule."""
    groups: dict[str, tuple[str, ...]] | None = None
    """The config's groups that it names, as they were then. Any other `@name` was a user group in Slack."""
    lookups: dict[str, LookedUp] = {}
    """The looked-up groups that it names, by `@name`. Such a name means its `members` here, and nobody else."""
    awaits_members: bool = False
    """Whether its Request has no card yet, because those groups are being read."""
    spent: dict[str, str] = {}
    """The ids of the rules whose budget the call did not fit, each with a sentence that says so."""
    also: tuple["Requirement", ...] = ()
    """Rules that must be met as well: that of edited arguments, or another replica's. A person may count for each."""
    contested: bool = False
    """Whether it has several parts only because replicas held different policies."""

    @classmethod
    def of(cls, row: CallRow | RequestRow) -> "Requirement":
        """Read the one that is stored with a call or a Request."""
        return cls.model_validate(row.terms)

    @staticmethod
    def joined(parts: Sequence["Requirement"]) -> "Requirement":
        """Put `parts` together again."""
        return parts[0].but(also=tuple(parts[1:]))

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def but(self, **changes: Any) -> "Requirement":
        """A copy with these fields changed."""
        return self.model_copy(update=changes)

    @property
    def parts(self) -> list["Requirement"]:
        """One requirement for each rule that must be met: its own, and then those of `also`."""
        return [self.but(also=()), *self.also] if self.also else [self]

    @property
    def seat_lists(self) -> Sequence[tuple[str, ...]]:
        """For each vote that its own rule needs, the names of those who may give it, escalation aside."""
        return self.all_of or [self.approvers] * self.quorum

    @property
    def steps(self) -> tuple[Step, ...]:
        return steps_of(self.escalate)

    @property
    def every_step(self) -> list["StepOfRule"]:
        """The steps of all its rules. A card knows a step by its number: its index in this list."""
        return [
            StepOfRule(part, place, index) for place, part in enumerate(self.parts) for index in range(len(part.steps))
        ]

    @property
    def steps_to_come(self) -> dict[int, Step]:
        """The steps that have not been taken, by number."""
        return {number: each.step for number, each in enumerate(self.every_step) if not each.is_taken}

    def with_steps_taken(self, numbers: Iterable[int]) -> "Requirement":
        parts, steps = self.parts, self.every_step
        for number in numbers:
            place, index = steps[number].place, steps[number].index
            parts[place] = parts[place].but(escalated=(*parts[place].escalated, index))
        return Requirement.joined(parts)

    def with_page(self, number: int, state: PageState) -> "Requirement":
        """Record how far the call of a step has got."""
        parts, each = self.parts, self.every_step[number]
        parts[each.place] = parts[each.place].but(pages={**each.rule.pages, each.index: state})
        return Requirement.joined(parts)

    def before_any_step(self) -> "Requirement":
        """The same with no step taken, as a new card has it."""
        return self.but(escalated=(), pages={}, also=tuple(part.before_any_step() for part in self.also))

    @property
    def escalated_to(self) -> tuple[str, ...]:
        """The names that the steps so far have added."""
        return people_of(*(step for index, step in enumerate(self.steps) if index in self.escalated))

    @property
    def every_name(self) -> list[str]:
        """The names that its own rule may ask, sooner or later."""
        return list(dict.fromkeys((*self.approvers, *people_of(*self.steps))))

    def with_groups_of(self, groups: Groups, lookups: Mapping[str, LookedUp]) -> "Requirement":
        """Record which of its names are groups of the config, and who is in those, or how that is looked up."""
        group_names = [name[1:] for name in self.every_name if name.startswith("@")]
        if not group_names:
            return self
        return self.but(
            groups={name: tuple(groups[name]) for name in group_names if name in groups and name not in lookups},
            lookups={f"@{name}": lookups[name] for name in group_names if name in lookups},
        )

    @property
    def every_lookup(self) -> list[LookedUp]:
        return [group for part in self.parts for group in part.lookups.values()]

    @property
    def knows_its_members(self) -> bool:
        return all(group.members is not None for group in self.every_lookup)

    @property
    def lookups_asked_now(self) -> list[tuple[str, LookedUp]]:
        """Its looked-up groups with their names, apart from those of steps that are still to come."""
        return [
            (name, group)
            for part in self.parts
            for name, group in part.lookups.items()
            if name in (*part.approvers, *part.escalated_to)
        ]

    @property
    def members(self) -> dict[str, tuple[str, ...]]:
        """Who is in each of the looked-up groups that are asked now."""
        return {name: group.members or () for name, group in self.lookups_asked_now}

    def with_each_lookup(self, change: Callable[[LookedUp], LookedUp]) -> "Requirement":
        if not self.every_lookup:
            return self
        also = tuple(part.with_each_lookup(change) for part in self.also)
        return self.but(lookups={name: change(group) for name, group in self.lookups.items()}, also=also)

    def with_lookups_unread(self) -> "Requirement":
        """As it was before any of its looked-up groups had an answer."""
        return self.with_each_lookup(LookedUp.unread)

    def with_members(self, names: Iterable[str]) -> list[str]:
        """The names, with each looked-up group replaced by its people."""
        people: list[str] = []
        for name in names:
            if name in self.lookups:
                people += self.lookups[name].members or ()
            else:
                people.append(name)
        return people

    def by_definition(self, names: Iterable[str]) -> tuple[str, ...]:
        """The names, with each looked-up group's standing for how it is looked up. This compares across policies."""
        return tuple(self.lookups[name].version if name in self.lookups else name for name in names)

    def pinned(self, groups: Groups) -> "Requirement":
        """Spell out each group that the config has lost since. Its name would now mean a user group in Slack."""
        gone = {name: members for name, members in (self.groups or {}).items() if name not in groups}
        pinned = self.but(also=tuple(part.pinned(groups) for part in self.also)) if self.also else self
        if not gone:
            return pinned
        steps = tuple(
            step.model_copy(update={"to": tuple(leaves(step.to, gone))}) if isinstance(step, Escalation) else step
            for step in self.steps
        )
        return pinned.but(
            approvers=tuple(leaves(self.approvers, gone)),
            all_of=tuple(tuple(leaves(names, gone)) for names in self.all_of),
            escalate=steps[0] if len(steps) == 1 else steps or None,
            groups={name: members for name, members in (self.groups or {}).items() if name not in gone},
        )

    def warned(self, warning: str | None) -> "Requirement":
        """Add to what the card says of why people are asked."""
        if not warning or warning in self.warning:
            return self
        return self.but(warning=f"{self.warning} {warning}".strip())

    def without_grants(self) -> "Requirement":
        """The same, but no grant is made under it or spent on it."""
        return self.but(grant=None, fingerprint=None)

    def without_grant_unless_it_fits(self, args: Collection[str]) -> "Requirement":
        """Drop its grant if the call lacks one of the arguments that the grant would hold the same."""
        if self.grant and not set(self.grant.same) <= set(args):
            return self.but(grant=None)
        return self

    @property
    def rule_name(self) -> str:
        """As a sentence names it: "rule large-refunds", "rule 2" or "default_approvers"."""
        return f"rule {self.rule_id or self.rule}" if self.rule else "default_approvers"

    def requires(self, what: Literal["reason", "note"]) -> bool:
        return any(what in part.require for part in self.parts)

    def denial(self, tool: str) -> str:
        """What the model is told of a call that it denies."""
        if self.fault:
            return (
                f"Not run: the `{self.fault_in}` of {self.rule_name} could not be evaluated for {tool}: {self.fault}."
            )
        return f"Not run: {self.rule_name} does not allow {tool}. {self.message or ''}".strip()

    @property
    def why_nobody(self) -> str:
        where = " with ".join(each.rule_name for each in self.parts)
        return (
            f"Nobody could approve this: {where} needs more people than it names, not counting those who asked for it. "
            "Check its approvers in the config, and name more or list requester."
        )

    @property
    def admits_requester(self) -> bool:
        return self.self_approve or REQUESTER in self.approvers


@dataclass(frozen=True)
class StepOfRule:
    """A step of `escalate`, with the part of a requirement that it belongs to."""

    rule: Requirement
    place: int
    """Of its rule, among the parts."""
    index: int
    """Among its rule's steps."""

    @property
    def step(self) -> Step:
        return self.rule.steps[self.index]

    @property
    def is_taken(self) -> bool:
        return self.index in self.rule.escalated

    @property
    def page_state(self) -> PageState | None:
        """How far its call has got, if it has one and that has begun."""
        return self.rule.pages.get(self.index)
