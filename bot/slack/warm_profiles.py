"""Looking up approvers' names and emails before they click, so that the audit log has them and no click waits.

This is a thread and not a job, because every replica takes clicks, and each has its own memory.
"""

import threading

from bot.rules.people import is_user_id, user_ids
from bot.slack.api import SlackError
from bot.slack.connection import Slack
from storage.errors import Unavailable
from storage.log import log
from storage.tables import inbox, lookups

_EVERY_SECONDS = 15.0
_AT_ONCE = 10
"""After so many look-ups it rests, since clicks need the same method of Slack's, and that has a rate limit."""


def keep_profiles(slack: Slack, stop: threading.Event) -> None:
    """Keep the profiles fresh until `stop` is set."""
    has_news, since_rest = slack.engine.database.profiles.has_news, 0
    while not stop.is_set():
        has_news.clear()
        try:
            for workspace, user in _to_look_up(slack)[: _AT_ONCE - since_rest]:
                since_rest += 1
                _look_up(slack, workspace, user)
        except Unavailable:
            pass  # The jobs and /readyz report an outage.
        except Exception:
            if not stop.is_set():
                log.exception("profiles.not_read")
        if since_rest >= _AT_ONCE:
            stop.wait(_EVERY_SECONDS)
            since_rest = 0
        elif not has_news.wait(_EVERY_SECONDS):
            since_rest = 0


def _to_look_up(slack: Slack) -> list[tuple[str, str]]:
    """Those whom the policy names by id, in each workspace in use, whoever else has acted, and looked-up ids."""
    policy, profiles = slack.engine.policy, slack.engine.database.profiles
    with slack.engine.database.transaction(write=False) as tx:
        with_open_cards = {workspace for workspace, _ in inbox.awaited(tx, policy.approvers)}
        looked_up = [(team, name) for team, name in lookups.everyone(tx) if is_user_id(name)]
    in_use = filter(slack.installation, profiles.workspaces.copy() | with_open_cards)
    named = user_ids([*policy.approvers, *policy.admins], policy.groups)
    people = [*((workspace, user) for workspace in in_use for user in named), *profiles.wanted.copy()]
    people += [(team, user) for team, user in looked_up if slack.installation(team)]
    return [person for person in dict.fromkeys(people) if not profiles.is_fresh(*person)]


def _look_up(slack: Slack, workspace: str, user: str) -> None:
    slack.engine.database.profiles.wanted.discard((workspace, user))
    try:
        slack.directory.read_profile(workspace, user)
    except SlackError as error:
        log.debug("profile.not_read", workspace=workspace, user=user, cause=error.code)
