"""Whether what was asked of people under an earlier policy also meets today's. Pure."""

from collections.abc import Collection, Sequence

from bot.rules.people import Groups, leaves, user_ids
from bot.rules.requirement import Requirement


def carried_over(stored: Requirement, today: Requirement, voters: Collection[str]) -> Requirement | None:
    """The stored requirement in today's names, or None if today's policy asks for other people.

    `voters` are those who have said yes so far. Pin `stored` first, so that its names mean what they meant.
    """
    parts = stored.parts
    for needed in today.parts:
        match = next((at for at, part in enumerate(parts) if _meets(part, needed, voters)), None)
        if match is None:
            return None
        parts[match] = _in_the_names_of(parts[match], needed)
    return Requirement.joined(parts)


def _meets(stored: Requirement, today: Requirement, voters: Collection[str]) -> bool:
    """Whether one rule's seats, as they were, are those that a rule asks for today."""
    if stored.admits_requester != today.admits_requester:
        return False
    today = today.but(escalated=stored.escalated)
    # A card from before groups were recorded can only be taken to mean what its names mean today.
    groups_then = stored.groups if stored.groups is not None else today.groups or {}
    groups_now = today.groups or {}
    everyone_then, everyone_now = _people(stored, groups_then), _people(today, groups_now)
    if everyone_then == everyone_now:
        return True
    only_members_changed = _names(stored) == _names(today) and groups_then.keys() == groups_now.keys()
    if not only_members_changed:
        return False
    # A group is read at each click. But an earlier yes is worth nothing from somebody who may have been removed.
    for names, then, now in zip(_names(today), everyone_then, everyone_now, strict=True):
        surely_still_named = user_ids(names, groups_now)
        if then - now and any(voter not in surely_still_named for voter in voters):
            return False
    return True


def _names(requirement: Requirement) -> list[Sequence[str]]:
    """For each seat, the names that may fill it now."""
    return [requirement.by_definition((*names, *requirement.escalated_to)) for names in requirement.seat_lists]


def _people(requirement: Requirement, groups: Groups) -> list[frozenset[str]]:
    """As `_names`, with the config's groups spelt out."""
    return [frozenset(leaves(names, groups)) for names in _names(requirement)]


def _in_the_names_of(stored: Requirement, today: Requirement) -> Requirement:
    """A card keeps its deadline and its buttons. Whom it names, and what it requires of them, is today's."""
    known = {group.version: group for group in stored.lookups.values()}
    return stored.but(
        approvers=today.approvers,
        quorum=today.quorum,
        all_of=today.all_of,
        escalate=today.escalate,
        groups=today.groups,
        lookups={name: known.get(group.version, group) for name, group in today.lookups.items()},
        require=today.require,
    )
