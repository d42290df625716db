"""Whoever cancels, retries or freezes, and whether they are an admin."""

from dataclasses import dataclass

from bot.rules.people import includes
from bot.runs.directory import DirectoryUnavailable
from bot.slack.connection import Slack


@dataclass(frozen=True)
class Actor:
    workspace: str
    user: str
    admin: bool | None
    """None if Slack could not say."""


def identify_actor(slack: Slack, workspace: str, user: str) -> Actor:
    """Find out whether someone is an admin of Sayso. It may ask Slack, so call it outside any transaction."""
    policy = slack.engine.policy
    try:
        person = slack.directory.identify(workspace, user, [policy.admins], policy.groups)
    except DirectoryUnavailable:
        return Actor(workspace, user, admin=None)
    return Actor(workspace, user, admin=includes(policy.admins, person, policy.groups))
