"""Keeping each person's App Home up to date while they look at it."""

from datetime import timedelta

from bot.rules.people import ANYONE, Groups, includes
from bot.slack.connection import Slack
from bot.slack.installation import Installation
from bot.slack.views import home as home_view
from bot.slack.views import run as run_view
from bot.slack.views.card_state import Card
from bot.slack.views.home import InboxEntry, InboxPage
from storage.db.transaction import Tx
from storage.tables import inbox, outbox, requests, runs
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import HomeVisit

_PAGE_SIZE = 5
_COUNTED = 100
"""How far past the start of the page the inbox is counted."""
_MOST_RUNS = 5
_STILL_LOOKING = timedelta(hours=1)
"""After that, a Home is left as it is. Slack says so each time somebody opens it again."""


def visit(tx: Tx, workspace: str, user: str, starts: list[int] | None = None) -> None:
    """Record that a person is looking at their Home, and have it drawn.

    `starts` is where each page up to theirs begins. Without it they stay on their page.
    """
    tx.lock(f"{workspace}/home/{user}")
    row = next(iter(outbox.homes(tx, workspace, [user])), None)
    if row and isinstance(row.body, HomeVisit):
        outbox.touch(tx, row, body=HomeVisit(starts or row.body.starts, tx.now))
    else:
        outbox.add(tx, workspace, user, "home", body=HomeVisit(starts or [0], tx.now))


def refresh(tx: Tx, workspace: str, users: list[str]) -> None:
    """Have the Homes of these people drawn again, where they may still be looking."""
    for row in outbox.homes(tx, workspace, users):
        if isinstance(row.body, HomeVisit) and tx.now - row.body.seen < _STILL_LOOKING:
            outbox.touch(tx, row)


def publish(slack: Slack, installation: Installation, row: OutboxRow, last_visit: HomeVisit) -> None:
    """Draw one person's Home and send it to Slack."""
    workspace, user, groups = row.workspace, row.destination, slack.engine.policy.groups
    names = _names_of(slack, workspace, user)
    counted = last_visit.starts[-1] + _COUNTED
    with slack.engine.database.transaction(write=False) as tx:
        keys = inbox.oldest(tx, workspace, user, names, counted + 1)
        starts = [start for start in last_visit.starts if start < len(keys)] or [0]
        on_page = keys[starts[-1] : starts[-1] + _PAGE_SIZE]
        entries = [_load_entry(tx, installation, key, user, groups) for key in on_page]
        own_runs = runs.of_requester(tx, workspace, user, _MOST_RUNS)
    page = InboxPage(entries, starts, total=len(keys), counted=counted)
    view = home_view.draw(user, page, own_runs, installation, brief=row.refusals > 0)
    slack.api.call(workspace, "views.publish", user_id=user, view=view)
    slack.engine.retry_transaction(lambda tx: outbox.sent(tx, row, refusals=0))


def _names_of(slack: Slack, workspace: str, user: str) -> list[str]:
    """Every name by which a rule can ask this person: their id, their email and their groups. May ask Slack."""
    policy = slack.engine.policy
    groups = [f"@{group}" for group in policy.groups]
    known = [name for name in (*policy.approvers, *groups) if name != ANYONE]
    person = slack.directory.person(workspace, user, known, policy.groups)
    return [user, *(name for name in known if includes([name], person, policy.groups))]


def _load_entry(tx: Tx, installation: Installation, key: str, user: str, groups: Groups) -> InboxEntry:
    request = requests.get(tx, key)
    run = runs.get(tx, request.run_id)
    posted = [row for row in outbox.about(tx, run.id, "card", key) if row.ts]
    link = run_view.message_link(installation, run, _nearest_card(posted, user))
    return InboxEntry(Card.load(tx, run, request, groups), link)


def _nearest_card(posted: list[OutboxRow], user: str) -> OutboxRow | None:
    """The card to link to: the person's own, else the one in the rule's channel, else the one in the thread."""
    return min(posted, key=lambda row: (row.destination != user, not row.routed, row.copy), default=None)
