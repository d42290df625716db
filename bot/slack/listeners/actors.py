"""Whoever cancels, retries or freezes, and whether they are an admin."""

from dataclasses import dataclass

from bot.rules.people import SERVICE, Person, includes
from bot.runs.directory import DirectoryUnavailable
from bot.slack.connection import Slack
from storage.tables import inbox, runs


@dataclass(frozen=True)
class Actor:
    workspace: str
    user: str
    admin: bool | None
    """None if Slack could not say."""
    as_approver: Person | None = None
    """With the names by which cards may ask for them, if they might be cancelling a service's run."""


def identify_actor(slack: Slack, workspace: str, user: str, *, cancels: bool = False) -> Actor:
    """Find out whether someone is an admin of Sayso. It may ask Slack, so call it outside any transaction."""
    policy = slack.engine.policy
    try:
        person = slack.directory.identify(workspace, user, [policy.admins], policy.groups)
    except DirectoryUnavailable:
        return Actor(workspace, user, admin=None)
    admin = includes(policy.admins, person, policy.groups)
    return Actor(workspace, user, admin, _as_approver(slack, workspace, user) if cancels and not admin else None)


def _as_approver(slack: Slack, workspace: str, user: str) -> Person | None:
    policy = slack.engine.policy
    with slack.engine.database.transaction(write=False) as tx:
        if not runs.any_live(tx, workspace, requester_prefix=SERVICE):
            return None
        on_cards = inbox.asked_by(tx, workspace, requester_prefix=SERVICE)  # The policy lacks those of a look-up.
    try:
        return slack.directory.person(workspace, user, [*policy.approvers, *on_cards], policy.groups)
    except DirectoryUnavailable:
        return Person(user, workspace, full_member=False)
