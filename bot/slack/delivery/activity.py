"""Reading what a live run is doing, for its status."""

import time
from dataclasses import replace

from bot.rules import voting
from bot.rules.people import is_user_id
from bot.rules.requirement import Requirement
from bot.slack.connection import Slack
from bot.slack.views.run import MOST_NAMED, Activity
from storage.db.transaction import Tx
from storage.tables import calls, requests
from storage.tables.runs import RunRow

_LOOK_UP_SECONDS = 0.75
"""For all the names together, since a card may be waiting behind its status."""


def read(tx: Tx, run: RunRow) -> Activity:
    """The tools that are running and, as the rules name them, those who have been asked."""
    if not run.live:
        return Activity()
    if run.state != "pending":
        running = [call.tool for call in calls.unfinished(tx, run.id) if call.state == "executing"]
        return Activity(tools=tuple(dict.fromkeys(running)))
    asked = []
    for request in requests.still_open(tx, run.id):
        requirement = Requirement.of(request)
        asked += [name for name in voting.names(requirement, run) if name not in voting.barred(requirement, run)]
    return Activity(asked=tuple(dict.fromkeys(asked)))


def with_names(slack: Slack, workspace: str, activity: Activity) -> Activity:
    """Put people's names in place of their ids. A mention would notify them once more than their card does."""
    by = time.monotonic() + _LOOK_UP_SECONDS
    listed, rest = activity.asked[:MOST_NAMED], activity.asked[MOST_NAMED:]
    names = [slack.directory.name_of(workspace, each, by) if is_user_id(each) else each for each in listed]
    return replace(activity, asked=(*filter(None, names), *rest) if all(names) else ())
