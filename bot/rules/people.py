"""Lists of people, as `approvers`, `users`, `admins` and `groups` hold them, and who is on one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

REQUESTER = "requester"
ANYONE = "anyone"
SERVICE = "service:"
"""Begins the requester of a run that no person asked for: a service's key did, or a trigger."""
SERVICE_NAME = r"[a-z0-9][a-z0-9_-]{0,63}"

Groups = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Person:
    id: str
    workspace: str
    """Where they acted. For an outsider, that is not the workspace they belong to."""
    full_member: bool = True
    """Whether `anyone` covers them. False for guests, bots and people from other workspaces."""
    names: frozenset[str] = frozenset()
    """The emails and Slack user groups, of those that were asked about, that Slack says are theirs.

    Guests, bots and people from other organisations have none, and so count only when named by id.
    """
    asked_about: frozenset[str] = frozenset()
    """The names that Slack was asked about, where a run has to remember that."""


def is_user_id(name: str) -> bool:
    return re.fullmatch(r"[UW][A-Z0-9]+", name) is not None


def is_service(name: str | None) -> bool:
    return name is not None and name.startswith(SERVICE)


def is_email(name: str) -> bool:
    return re.fullmatch(r"[^@\s,<>]+@[^@\s,<>]+\.[^@\s,<>]+", name) is not None


def open_ended(name: str) -> bool:
    """Whether only Slack knows who this is: `anyone`, an email or a user group."""
    return name == ANYONE or "@" in name


def leaves(names: Iterable[str], groups: Groups) -> Iterator[str]:
    """The names, with each group or email that `groups` has a key for replaced by its people."""
    for name in names:
        known = "@" in name and name.removeprefix("@") in groups
        yield from leaves(groups[name.removeprefix("@")], groups) if known else [name]


def user_ids(names: Iterable[str], groups: Groups) -> list[str]:
    """The people that a list names by id, directly or through a group, in order and once each."""
    return list(dict.fromkeys(filter(is_user_id, leaves(names, groups))))


def includes(names: Iterable[str], person: Person, groups: Groups) -> bool:
    theirs = {person.id, *person.names, *([ANYONE] if person.full_member else [])}
    return not theirs.isdisjoint(leaves(names, groups))


def names_in_doubt(names: Iterable[str], person: Person, groups: Groups) -> list[str]:
    """The names on a list that may cover someone, and that Slack was not asked about."""
    return [name for name in leaves(names, groups) if open_ended(name) and name not in person.asked_about]


def _check_member(name: str) -> str:
    name = name.strip()
    if not (is_user_id(name) or is_email(name)):
        raise ValueError(
            f"{name!r} is not a Slack user id such as U012AB3CD, nor an email. "
            "In Slack, open the profile and choose Copy member ID"
        )
    return name


def _check_name(name: str) -> str:
    name = name.strip()
    if name.lower() in (REQUESTER, ANYONE):
        return name.lower()
    if is_user_id(name) or is_email(name) or re.fullmatch(r"@[^@\s]+", name):
        return name
    if is_service(name.lower()):
        raise ValueError(f"{name!r} is a service, which cannot answer a card. It belongs only in `users`")
    raise ValueError(
        f"{name!r} names nobody. Write a Slack user id such as U012AB3CD, an email, '@group', requester or anyone"
    )


def _check_user(name: str) -> str:
    service = name.strip().lower()
    if not is_service(service):
        return _check_name(name)
    if not re.fullmatch(SERVICE + SERVICE_NAME, service):
        raise ValueError(f"{name!r} names no service. Write its key's name after the colon, as in service:deploy-ci")
    return service


def _check_not_empty(names: tuple[str, ...]) -> tuple[str, ...]:
    if not names:
        raise ValueError("This list is empty, so it would admit nobody. Name at least one person or group")
    return names


def listed(value: object) -> object:
    """One string stands for a list of one."""
    return [value] if isinstance(value, str) else value


Members = Annotated[tuple[Annotated[str, AfterValidator(_check_member)], ...], BeforeValidator(listed)]
Names = Annotated[
    tuple[Annotated[str, AfterValidator(_check_name)], ...], BeforeValidator(listed), AfterValidator(_check_not_empty)
]
Users = Annotated[
    tuple[Annotated[str, AfterValidator(_check_user)], ...], BeforeValidator(listed), AfterValidator(_check_not_empty)
]
"""Those who may start a run: people, and services."""
