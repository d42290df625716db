"""What the rules said about one call, and whose votes meet it. Pure."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from bot.rules.people import (
    ANYONE,
    REQUESTER,
    Groups,
    Names,
    Person,
    includes,
    leaves,
    listed,
    open_ended,
    user_ids,
)
from bot.text.durations import Duration
from storage.tables.calls import CallRow
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow

Fields = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(listed)]
Seat = str
"""A place for one vote: "0.1" is the second seat of the first rule. A quorum of two is two alike."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", serialize_by_alias=True)


class Escalation(_Frozen):
    after: Duration
    to: Names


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
    escalate: Escalation | None = None
    escalated: bool = False
    grant: GrantRule | None = None
    together: bool = False
    require: tuple[Literal["reason", "note"], ...] = ()
    preview: str | None = None
    """The tool of its rule's `preview`. The arguments are not stored, since they may hold a secret."""
    recheck: bool | str = True
    fingerprint: str | None = None
    warning: str = ""
    """Why people are being asked, where that is not just the rule."""
    groups: dict[str, tuple[str, ...]] | None = None
    """The config's groups that it names, as they were then. Any other `@name` was a user group in Slack."""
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

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def but(self, **changes: Any) -> "Requirement":
        return self.model_copy(update=changes)

    @property
    def parts(self) -> list["Requirement"]:
        """One for each rule that must be met."""
        return [self.but(also=()), *self.also]

    @property
    def seat_lists(self) -> Sequence[tuple[str, ...]]:
        """For each vote that its own rule needs, the names of those who may give it, escalation aside."""
        return self.all_of or [self.approvers] * self.quorum

    @property
    def escalated_to(self) -> tuple[str, ...]:
        return self.escalate.to if self.escalate and self.escalated else ()

    def with_groups_of(self, groups: Groups) -> "Requirement":
        """Record which of its names are groups of the config, and who is in those."""
        names = (*self.approvers, *(self.escalate.to if self.escalate else ()))
        group_names = [name[1:] for name in names if name.startswith("@")]
        if not group_names:
            return self
        return self.but(groups={name: tuple(groups[name]) for name in group_names if name in groups})

    def pinned(self, groups: Groups) -> "Requirement":
        """Spell out each group that the config has lost since. Its name would now mean a user group in Slack."""
        gone = {name: members for name, members in (self.groups or {}).items() if name not in groups}
        pinned = self.but(also=tuple(part.pinned(groups) for part in self.also)) if self.also else self
        if not gone:
            return pinned
        escalate = self.escalate and self.escalate.model_copy(update={"to": tuple(leaves(self.escalate.to, gone))})
        return pinned.but(
            approvers=tuple(leaves(self.approvers, gone)),
            all_of=tuple(tuple(leaves(names, gone)) for names in self.all_of),
            escalate=escalate,
            groups={name: members for name, members in (self.groups or {}).items() if name not in gone},
        )

    def warned(self, warning: str | None) -> "Requirement":
        """Add to what the card says of why people are asked."""
        if not warning or warning in self.warning:
            return self
        return self.but(warning=f"{self.warning} {warning}".strip())

    def without_grant_unless_it_fits(self, args: Collection[str]) -> "Requirement":
        """An argument that is not there could not be held the same, so such a call has nothing to do with grants."""
        if self.grant and not set(self.grant.same) <= set(args):
            return self.but(grant=None)
        return self

    @property
    def rule_name(self) -> str:
        """As a sentence names it: "rule large-refunds", "rule 2" or "default_approvers"."""
        return f"rule {self.rule_id or self.rule}" if self.rule else "default_approvers"

    def requires(self, what: Literal["reason", "note"]) -> bool:
        return any(what in part.require for part in (self, *self.also))

    def denial(self, tool: str) -> str:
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

    def barred(self, run: RunRow) -> list[str]:
        """The people who may not say yes: those whose own words may have led to the call, unless a rule admits them."""
        lifted = any(requirement.admits_requester for requirement in (self, *self.also))
        return [] if lifted else [run.requester or "", *(run.participants or ())]

    def seats(self, run: RunRow) -> dict[Seat, list[str]]:
        """Each vote that is needed, with the names of those who may give it."""
        found = {}
        for rule, requirement in enumerate((self, *self.also)):
            for place, names in enumerate(requirement.seat_lists):
                found[f"{rule}.{place}"] = [_resolve(name, run) for name in (*names, *requirement.escalated_to)]
        return found

    def names(self, run: RunRow) -> list[str]:
        """Every name that may fill some seat."""
        return list(dict.fromkeys(name for names in self.seats(run).values() for name in names))

    def named(self, run: RunRow, groups: Groups) -> list[str]:
        """The ids of all who may say yes, apart from those whom only `anyone` or Slack's own lists admit."""
        return [user for user in user_ids(self.names(run), groups) if user not in self.barred(run)]

    def seats_for(self, person: Person, run: RunRow, groups: Groups) -> list[Seat]:
        """The seats that this person's vote could fill."""
        rules = [requirement.but(also=()) for requirement in (self, *self.also)]
        return [
            seat
            for seat, names in self.seats(run).items()
            if person.id not in rules[_rule_of(seat)].barred(run) and includes(names, person, groups)
        ]

    def missing(self, run: RunRow, votes: Sequence[Collection[Seat]]) -> list[int]:
        """For each rule, how many seats stay empty when every vote takes the one where it helps most."""
        seats = self.seats(run)
        rules = [{seat for seat in seats if _rule_of(seat) == rule} for rule in range(1 + len(self.also))]
        return [len(own) - _most_filled(own.intersection(vote) for vote in votes) for own in rules]

    def people_missing(self, run: RunRow, groups: Groups, votes: Mapping[str, Collection[Seat]]) -> int:
        """How many more people it takes. `votes` has each voter's seats. One person may fill a seat of each rule."""
        cast = list(votes.values())
        if not self.also:
            return sum(self.missing(run, cast))
        voters = self._possible_voters(run, groups, without=votes)
        while any(missing := self.missing(run, cast)):
            best = min(voters, key=lambda seats: sum(self.missing(run, [*cast, seats])), default=[])
            if self.missing(run, [*cast, best]) == missing:
                break
            voters.remove(best)
            cast.append(best)
        return len(cast) - len(votes) + max(missing)

    def _possible_voters(self, run: RunRow, groups: Groups, *, without: Collection[str]) -> list[list[Seat]]:
        """The seats that each further voter could fill. A name that `groups` lacks is taken to have enough people."""
        seats = {seat: set(leaves(names, groups)) for seat, names in self.seats(run).items()}
        named = [user for user in self.named(run, groups) if user not in without]
        unknown = sorted({name for names in seats.values() for name in names if open_ended(name)})
        return [
            [seat for seat, names in seats.items() if voter in names or ANYONE in names]
            for voter in [*named, *unknown * len(seats)]
        ]

    def can_be_met(self, run: RunRow, groups: Groups, *, in_private: bool = False) -> bool:
        """Whether there are enough people who could vote. A name that `groups` lacks is taken to have enough.

        With `in_private` the card is in no shared channel, so `anyone` brings in nobody who does not get it anyway.
        """
        readers = {*self.named(run, groups), *([run.requester] if run.requester and not self.channel else [])}
        known = [self.seats_for(Person(user, ""), run, groups) for user in readers]
        others = [
            [seat]
            for seat, names in self.seats(run).items()
            if any(open_ended(name) and not (in_private and name == ANYONE) for name in leaves(names, groups))
        ]
        return not any(self.missing(run, [*known, *others]))


def _resolve(name: str, run: RunRow) -> str:
    return run.requester if name == REQUESTER and run.requester else name


def _rule_of(seat: Seat) -> int:
    return int(seat.partition(".")[0])


def _most_filled(votes: Iterable[set[Seat]]) -> int:
    """How many seats the votes can fill. Someone in two groups moves over when a later voter is in only one."""
    seated: dict[Seat, set[Seat]] = {}

    def seat(vote: set[Seat], tried: set[Seat]) -> bool:
        for place in sorted(vote, key=seated.__contains__):
            if place not in tried:
                tried.add(place)
                if place not in seated or seat(seated[place], tried):
                    seated[place] = vote
                    return True
        return False

    return sum(seat(vote, set()) for vote in votes)
