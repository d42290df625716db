"""Who may vote on a requirement, whether their votes meet it, and whether anybody's could. Pure.

A requirement has a seat for each approval that it needs. One vote fills at most one seat of each of its rules.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

from bot.rules.escalation import people_of
from bot.rules.people import ANYONE, REQUESTER, Groups, Person, includes, is_service, leaves, open_ended, user_ids
from bot.rules.requirement import Requirement
from storage.tables.runs import RunRow

Seat = str
"""A place for one vote: "0.1" is the second seat of the first rule. A quorum of two is two alike."""


def seats(requirement: Requirement, run: RunRow) -> dict[Seat, list[str]]:
    """Each vote that is needed, with the names of those who may give it."""
    found = {}
    for rule, part in enumerate(requirement.parts):
        for place, listed in enumerate(part.seat_lists):
            people = part.with_members((*listed, *part.escalated_to))
            found[f"{rule}.{place}"] = [_resolve(name, run) for name in people]
    return found


def names(requirement: Requirement, run: RunRow) -> list[str]:
    """Every name that may fill some seat."""
    return list(dict.fromkeys(name for listed in seats(requirement, run).values() for name in listed))


def barred(requirement: Requirement, run: RunRow) -> list[str]:
    """The people who may not say yes: those whose own words may have led to the call, unless a rule admits them."""
    is_lifted = any(part.admits_requester for part in requirement.parts)
    people = [] if is_lifted else [run.requester or "", *(run.participants or ())]
    if run.on_behalf_of and not requirement.is_question:
        people.append(run.on_behalf_of)  # No rule admits the person for whom a key says that it asks.
    return people


def named(requirement: Requirement, run: RunRow, groups: Groups) -> list[str]:
    """The ids of all who may say yes, apart from those whom only `anyone` or Slack's own lists admit."""
    left_out = barred(requirement, run)
    return [user for user in user_ids(names(requirement, run), groups) if user not in left_out]


def seats_for(requirement: Requirement, person: Person, run: RunRow, groups: Groups) -> list[Seat]:
    """The seats that this person's vote could fill."""
    barred_by_rule = [barred(part, run) for part in requirement.parts]
    return [
        seat
        for seat, listed in seats(requirement, run).items()
        if person.id not in barred_by_rule[_rule_of(seat)] and includes(listed, person, groups)
    ]


def missing(requirement: Requirement, run: RunRow, votes: Sequence[Collection[Seat]]) -> list[int]:
    """For each rule, how many seats stay empty when every vote takes the one where it helps most."""
    seats_by_rule: list[set[Seat]] = [set() for _ in requirement.parts]
    for seat in seats(requirement, run):
        seats_by_rule[_rule_of(seat)].add(seat)
    return [len(own) - _most_filled(own.intersection(vote) for vote in votes) for own in seats_by_rule]


def people_missing(requirement: Requirement, run: RunRow, groups: Groups, votes: Mapping[str, Collection[Seat]]) -> int:
    """How many more people it takes. `votes` has each voter's seats. One person may fill a seat of each rule."""
    cast = list(votes.values())
    if not requirement.also:
        return sum(missing(requirement, run, cast))
    voters = _possible_voters(requirement, run, groups, without=votes)
    while any(empty := missing(requirement, run, cast)):
        best = min(voters, key=lambda voter: sum(missing(requirement, run, [*cast, voter])), default=[])
        if missing(requirement, run, [*cast, best]) == empty:
            break
        voters.remove(best)
        cast.append(best)
    return len(cast) - len(votes) + max(empty)


def can_be_met(requirement: Requirement, run: RunRow, groups: Groups, *, in_private: bool = False) -> bool:
    """Whether there are enough people who could vote, once it has escalated, or a looked-up group has changed."""
    hoped_for = requirement.with_lookups_unread().with_steps_taken(requirement.steps_to_come)
    return can_be_met_now(hoped_for, run, groups, in_private=in_private)


def can_be_met_now(requirement: Requirement, run: RunRow, groups: Groups, *, in_private: bool = False) -> bool:
    """Whether enough people could vote. A name that `groups` lacks, or that is unread, is taken to have enough.

    With `in_private` the card is in no shared channel, so `anyone` brings in nobody who does not get it anyway.
    """
    return not any(_unfillable(requirement, run, groups, in_private))


def steps_needed_now(requirement: Requirement, run: RunRow, groups: Groups, *, in_private: bool = False) -> list[int]:
    """The steps to take at once, because without their people too few could vote. Empty if none would help."""
    needed: list[int] = []
    for rule in range(len(requirement.parts)):
        adding_people = [
            number
            for number, each in enumerate(requirement.every_step)
            if each.place == rule and not each.is_taken and people_of(each.step)
        ]
        if not adding_people:
            continue
        for count in range(len(adding_people) + 1):
            first_few = adding_people[:count]
            if _unfillable(requirement.with_steps_taken(first_few), run, groups, in_private)[rule] == 0:
                needed += first_few
                break
    return needed


def _possible_voters(
    requirement: Requirement, run: RunRow, groups: Groups, *, without: Collection[str]
) -> list[list[Seat]]:
    """The seats that each further voter could fill. A name that `groups` lacks is taken to have enough people."""
    admitted = {seat: set(leaves(listed, groups)) for seat, listed in seats(requirement, run).items()}
    known = [user for user in named(requirement, run, groups) if user not in without]
    unknown = sorted({name for people in admitted.values() for name in people if open_ended(name)})
    voters = known + unknown * len(admitted)
    return [[seat for seat, people in admitted.items() if voter in people or ANYONE in people] for voter in voters]


def _unfillable(requirement: Requirement, run: RunRow, groups: Groups, in_private: bool) -> list[int]:
    """For each rule, how many seats would stay empty if everyone voted."""
    readers = set(named(requirement, run, groups))
    if run.requester and not requirement.channel:
        readers.add(run.requester)
    votes = [seats_for(requirement, Person(user, ""), run, groups) for user in readers]
    for seat, listed in seats(requirement, run).items():
        unknown = {name for name in leaves(listed, groups) if open_ended(name)}
        if in_private:
            unknown.discard(ANYONE)
        if unknown or _has_unread_group(requirement, seat):
            votes.append([seat])
    return missing(requirement, run, votes)


def _has_unread_group(requirement: Requirement, seat: Seat) -> bool:
    rule, place = map(int, seat.split("."))
    part = requirement.parts[rule]
    listed = (*part.seat_lists[place], *part.escalated_to)
    return any(name in part.lookups and part.lookups[name].members is None for name in listed)


def _resolve(name: str, run: RunRow) -> str:
    """Put the requester's id in place of `requester`. For a service that name stays, and admits nobody."""
    return run.requester if name == REQUESTER and run.requester and not is_service(run.requester) else name


def _rule_of(seat: Seat) -> int:
    return int(seat.partition(".")[0])


def _most_filled(votes: Iterable[set[Seat]]) -> int:
    """How many seats the votes can fill. Someone in two groups moves over when a later voter is in only one."""
    seated: dict[Seat, set[Seat]] = {}

    def find_seat(vote: set[Seat], tried: set[Seat]) -> bool:
        empty_first = sorted(vote, key=lambda seat: seat in seated)
        for seat in empty_first:
            if seat not in tried:
                tried.add(seat)
                if seat not in seated or find_seat(seated[seat], tried):
                    seated[seat] = vote
                    return True
        return False

    return sum(find_seat(vote, set()) for vote in votes)
