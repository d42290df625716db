"""The people whom a config names: those that only Slack knows, and whether a rule has enough."""

from typing import Any

from bot.config.definition import Config
from bot.rules import voting
from bot.rules.cel import conditions
from bot.rules.people import ANYONE, Groups, is_email, leaves, open_ended
from bot.rules.requirement import Requirement
from storage.tables.runs import RunRow


def names_known_to_slack(config: Config) -> list[str]:
    """List every email and Slack user group in the config."""
    policy = config.policy
    names = [*policy.approvers, *policy.admins]
    names += [name for users in (*policy.lists_of_users, *(agent.users for agent in config.agents)) for name in users]
    return [name for name in dict.fromkeys(leaves(names, policy.groups)) if open_ended(name) and name != ANYONE]


def has_enough_people(requirement: Requirement, groups: Groups, requester: str = "") -> bool:
    """Whether there are people enough. An email is one person, and an unread group is taken to be large."""
    emails = sorted({name.lower() for name in leaves(requirement.every_name, groups) if is_email(name)})
    stand_ins = {
        name: [f"UEMAIL{emails.index(name.lower())}"]
        for name in leaves(requirement.every_name, groups)
        if is_email(name)
    }
    blank: dict[str, Any] = dict.fromkeys(("id", "workspace", "agent", "setup", "task"), "")
    run = RunRow(**blank, owner="server", requester=requester or "UTHEREQUESTER", created_at=conditions.SOME_TIME)
    return voting.can_be_met(requirement, run, {**groups, **stand_ins})
