"""Reading the user groups that open cards name ahead of any click, since Slack can take too long to do it during one.

This is a thread and not a job, because every replica takes clicks, and each has its own memory.
"""

import threading

from bot.rules.people import leaves
from bot.slack.api import SlackError
from bot.slack.connection import Slack
from storage.errors import Unavailable
from storage.log import log
from storage.tables import inbox

_EVERY_SECONDS = 15.0
_READ_AGAIN_AFTER_SECONDS = 35
"""With the wait for the next round, and Slack's own delay, this stays under the minute that an answer is good for."""


def keep_warm(slack: Slack, stop: threading.Event) -> None:
    """Keep the groups read until `stop` is set."""
    while not stop.is_set():
        try:
            _read_needed_groups(slack)
        except Unavailable:
            pass  # The jobs and /readyz report an outage.
        except Exception:
            if not stop.is_set():
                log.exception("groups.not_read")
        stop.wait(_EVERY_SECONDS)


def _read_needed_groups(slack: Slack) -> None:
    policy = slack.engine.policy
    in_slack = [name for name in leaves(policy.approvers, policy.groups) if name.startswith("@")]
    if not in_slack:
        return
    with slack.engine.database.transaction(write=False) as tx:
        needed = inbox.awaited(tx, in_slack)
    for workspace, name in needed:
        try:
            slack.directory.read_group(workspace, name, max_age=_READ_AGAIN_AFTER_SECONDS)
        except SlackError as error:
            log.warning("group.not_read", workspace=workspace, group=name, cause=error.code)
