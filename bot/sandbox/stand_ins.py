"""People and channels for the names in a user's own config, which only their real Slack knows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from threading import Lock
from typing import Any

from bot.config import Config
from bot.rules.lookups import Lookup
from bot.rules.people import is_email, leaves, user_ids
from bot.sandbox.people import example_workspace
from bot.sandbox.workspace import Workspace

_USER_GROUP = ("UBEN", "UCHO", "UDEE")


class StandIns:
    """Has `config` name only people who can be in the sandbox, and adds them to it."""

    def __init__(self, config: Config) -> None:
        examples = example_workspace().users.values()
        self._ids = {f"{user.handle}@example.com": user.id for user in examples if not user.bot}
        self._present = {user.id for user in examples}
        self._lock = Lock()  # Look-ups run in several threads.

        groups = dict(config.policy.groups)
        for name in leaves(_names(config), config.policy.groups):
            if is_email(name):
                groups[name] = [self._id_of(name)]
            elif name.startswith("@"):
                groups[name[1:]] = _USER_GROUP
        calls = {version: _JoiningLookup.of(call, self._join) for version, call in config.policy.lookup_calls.items()}
        self.config = replace(config, policy=replace(config.policy, groups=groups, lookup_calls=calls))

    def add_to(self, workspace: Workspace) -> None:
        """Add the config's people and channels now, and whoever a look-up names when it does."""
        self._workspace, policy = workspace, self.config.policy
        for user in user_ids(_names(self.config), policy.groups):
            self._join(user)
        present = {name for each in example_workspace().channels.values() for name in (each.id, f"#{each.name}")}
        named = {rule.channel for rule in policy.rules if rule.channel}
        named |= {trigger.channel for trigger in self.config.triggers}
        for number, name in enumerate(sorted(named - present)):
            workspace.add_channel(f"CNAMED{number}" if name.startswith("#") else name, name.removeprefix("#"))

    def _id_of(self, name: str) -> str:
        return self._ids.setdefault(name.lower(), f"UEMAIL{len(self._ids)}") if is_email(name) else name

    def _join(self, name: str) -> str:
        """Add the person with this id or email, unless they are there, and give their id."""
        with self._lock:
            user = self._id_of(name)
            if user not in self._present:
                email = next((email for email, id in self._ids.items() if id == user), None)
                self._workspace.add_user(user, email, title="From your config")
                self._present.add(user)
        return user


class _JoiningLookup(Lookup):
    """A look-up that runs as written, and whose people then join the sandbox."""

    _join: Callable[[str], str]

    @classmethod
    def of(cls, lookup: Lookup, join: Callable[[str], str]) -> "_JoiningLookup":
        joining = cls.model_construct(lookup.model_fields_set, **dict(lookup))
        joining._join = join
        return joining

    def members_in(self, result: Any, variables: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(sorted(set(map(self._join, super().members_in(result, variables)))))


def _names(config: Config) -> list[str]:
    policy = config.policy
    lists = [policy.approvers, policy.admins, *policy.groups.values(), *(agent.users for agent in config.agents)]
    return [name for names in lists for name in names]
