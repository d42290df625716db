"""Lists of people, as `approvers`, `users`, `admins` and `groups` hold them, and who is on one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

REQUESTER = "requester"
ANYONE = "anyone"

Groups = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Person:
    id: str
    workspace: str
    """Where they acted. For an outsider, that is not the workspace they belong to."""
    full_member: bool = True
    """False for guests, bots and people from other organisations, who count only when named by id."""


def is_user_id(name: str) -> bool:
    return re.fullmatch(r"[UW][A-Z0-9]+", name) is not None


def user_ids(names: Iterable[str], groups: Groups) -> list[str]:
    """The people that a list names by id, directly or through a group, in order and once each."""
    members = (member for name in names for member in (groups.get(name[1:], ()) if name[0] == "@" else [name]))
    return list(dict.fromkeys(filter(is_user_id, members)))


def includes(names: Sequence[str], person: Person, groups: Groups) -> bool:
    return person.id in user_ids(names, groups) or (ANYONE in names and person.full_member)


def _check_user_id(name: str) -> str:
    if not is_user_id(name.strip()):
        raise ValueError(
            f"{name!r} is not a Slack user id such as U012AB3CD. In Slack, open the profile and choose Copy member ID"
        )
    return name.strip()


def _check_name(name: str) -> str:
    name = name.strip()
    if name.lower() in (REQUESTER, ANYONE):
        return name.lower()
    if is_user_id(name) or re.fullmatch(r"@\S+", name):
        return name
    raise ValueError(f"{name!r} names nobody. Write a Slack user id such as U012AB3CD, '@group', requester or anyone")


def _check_not_empty(names: tuple[str, ...]) -> tuple[str, ...]:
    if not names:
        raise ValueError("This list is empty, so it would admit nobody. Name at least one person or group")
    return names


def listed(value: object) -> object:
    """One string stands for a list of one."""
    return [value] if isinstance(value, str) else value


UserIds = Annotated[tuple[Annotated[str, AfterValidator(_check_user_id)], ...], BeforeValidator(listed)]
Names = Annotated[
    tuple[Annotated[str, AfterValidator(_check_name)], ...], BeforeValidator(listed), AfterValidator(_check_not_empty)
]
