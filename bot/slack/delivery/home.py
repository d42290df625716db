"""Keeping each person's App Home up to date while they look at it."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from datetime import timedelta

from bot.rules.people import ANYONE, Groups, includes
from bot.slack.blocks.post import Post
from bot.slack.connection import Slack
from bot.slack.installation import Installation
from bot.slack.views import home as home_view
from bot.slack.views import run as run_view
from bot.slack.views.card_state import Card
from bot.slack.views.home import Inbox, InboxEntry
from storage.db.transaction import Tx
from storage.tables import inbox, outbox, outbox_bodies, requests, runs
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import HomeReply, HomeVisit
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow

_PAGE_SIZE = 5
_PAGE_SIZES = {"page_list": 30, home_view.OPEN_ONE: 1}
"""By the button that led to the page, where it differs."""
_COUNTED = 100
"""How far past the start of the page the inbox is counted."""
_MOST_RUNS = 5
_STILL_LOOKING = timedelta(hours=1)
"""After that, a Home is left as it is. Slack says so each time somebody opens it again."""


@dataclass(frozen=True)
class _Waiting:
    keys: list[str]
    """Of the Requests that wait for a person, oldest first."""
    has_more: bool
    """Counting stopped before the end."""
    before: int
    """How many of them come before the Request that the page turns from."""
    after: int
    """Where those begin that come after it."""


def turn_to(
    tx: Tx, workspace: str, user: str, turn: str = "page_on", *, at: str | None = None, offset: int = 0
) -> None:
    """Have a person's Home drawn afresh, at the page that the button `turn` leads to from the Request `at`."""
    _save(tx, workspace, user, _lock(tx, workspace, user), HomeVisit([offset], tx.now, turn, at))


def acted(tx: Tx, workspace: str, user: str, subject: str, reply: Post | None = None) -> None:
    """Have the one card or run that a person has clicked in Home drawn again in its place, with any reply under it."""
    row = _lock(tx, workspace, user)
    visit = row.body if row and isinstance(row.body, HomeVisit) else HomeVisit([0], tx.now)
    if page := visit.page:
        cards = [replace(each, blocks=None) if each.key == subject else each for each in page.cards]
        cancellable = [run for run in page.cancellable if run != subject or reply]
        page = replace(page, cards=cards, cancellable=cancellable)
    told = HomeReply(subject, reply.blocks) if reply else None
    _save(tx, workspace, user, row, replace(visit, seen=tx.now, page=page, reply=told))


def refresh(tx: Tx, workspace: str, users: list[str]) -> None:
    """Have the Homes of these people drawn again, where they may still be looking."""
    for row in outbox.homes(tx, workspace, users):
        if not isinstance(row.body, HomeVisit):
            continue
        # Release 0.1 kept no drawing, so to draw one of its Homes again would move the cards.
        can_stay_still = row.body.page is not None or row.due is not None
        if can_stay_still and tx.now - row.body.seen < _STILL_LOOKING:
            outbox.touch(tx, row)


def publish(slack: Slack, installation: Installation, row: OutboxRow, visit: HomeVisit) -> None:
    """Draw one person's Home and send it to Slack. The page is stored first, so that a second try draws the same."""
    workspace, user, groups = row.workspace, row.destination, slack.engine.policy.groups
    names = _names_of(slack, workspace, user)
    with slack.engine.database.transaction(write=False) as tx:
        waiting = _read_waiting(tx, row, names, visit)
        found = [request for key in _keys_on_page(visit, waiting) if (request := requests.find(tx, key))]
        entries = {request.key: _load_entry(tx, installation, request, user, groups) for request in found}
        state = Inbox(waiting.keys, waiting.has_more, entries, _own_runs(tx, row, visit))
    page = home_view.pin(user, visit, state, brief=row.refusals > 0)
    view = home_view.draw(visit, page, state, installation)

    if page != visit.page:
        with slack.engine.database.transaction() as tx:
            latest = _lock(tx, workspace, user)
            if latest is None or latest.body != visit:
                return  # They have clicked meanwhile, which has made the row due again.
            outbox.update(tx, latest, body=outbox_bodies.to_stored(replace(visit, page=page)))
    slack.api.call(workspace, "views.publish", user_id=user, view=view)
    slack.engine.retry_transaction(lambda tx: outbox.sent(tx, row, refusals=0))


def _lock(tx: Tx, workspace: str, user: str) -> OutboxRow | None:
    tx.lock(f"{workspace}/home/{user}")
    return next(iter(outbox.homes(tx, workspace, [user])), None)


def _save(tx: Tx, workspace: str, user: str, row: OutboxRow | None, visit: HomeVisit) -> None:
    if row:
        outbox.touch(tx, row, body=visit)
    else:
        outbox.add(tx, workspace, user, "home", body=visit)


def _read_waiting(tx: Tx, row: OutboxRow, names: list[str], visit: HomeVisit) -> _Waiting:
    """Read what waits for a person, from the oldest to well past their page."""
    last_shown = visit.page.cards[-1].key if visit.page and visit.page.cards else visit.at
    anchor = requests.find(tx, last_shown or "")
    place = (anchor.created_at, anchor.key) if anchor else None
    most = visit.starts[-1] + _COUNTED
    while True:
        found = inbox.oldest(tx, row.workspace, row.destination, names, most + 1)
        if place is None or len(found) <= most or found[-_COUNTED // 2] > place:
            break
        most *= 2
    before = bisect_left(found, place) if place else visit.starts[-1]
    after = bisect_right(found, place) if place else before
    return _Waiting([key for _, key in found[:most]], len(found) > most, before, after)


def _keys_on_page(visit: HomeVisit, waiting: _Waiting) -> list[str]:
    size = _PAGE_SIZES.get(visit.turn, _PAGE_SIZE)
    if visit.page:
        pinned = [each.key for each in visit.page.cards]
        # A new card goes last, and only where it cannot put its Approve in the place of a Cancel.
        is_last_page = "page_on" not in visit.page.turns and visit.turn != home_view.OPEN_ONE
        if not is_last_page or visit.page.cancellable:
            return pinned
        later = waiting.keys[waiting.after :] if pinned else waiting.keys
        return [*pinned, *later[: max(size - len(pinned), 0)]]
    if visit.turn == home_view.OPEN_ONE:
        return [key for key in waiting.keys if key == visit.at]  # No other may stand in for the one that was asked for.
    start = max(waiting.before - size, 0) if visit.turn == "page_back" else waiting.after
    return waiting.keys[start : start + size] or waiting.keys[:size]


def _own_runs(tx: Tx, row: OutboxRow, visit: HomeVisit) -> list[RunRow]:
    """The person's runs, in the order in which the page has them."""
    if visit.page is None:
        return runs.of_requester(tx, row.workspace, row.destination, _MOST_RUNS)
    return [run for run_id in visit.page.runs if (run := runs.find(tx, run_id))]


def _names_of(slack: Slack, workspace: str, user: str) -> list[str]:
    """Every name by which a rule can ask this person: their id, their email and their groups. May ask Slack."""
    policy = slack.engine.policy
    groups = [f"@{group}" for group in policy.groups]
    known = [name for name in (*policy.approvers, *groups) if name != ANYONE]
    person = slack.directory.person(workspace, user, known, policy.groups)
    names = [user, *(name for name in known if includes([name], person, policy.groups))]
    email = slack.directory.email_of(workspace, user) if policy.lookups else None  # A look-up may give any email.
    return [*names, email] if email else names


def _load_entry(tx: Tx, installation: Installation, request: RequestRow, user: str, groups: Groups) -> InboxEntry:
    run = runs.get(tx, request.run_id)
    posted = [row for row in outbox.about(tx, run.id, "card", request.key) if row.ts]
    link = run_view.message_link(installation, run, _nearest_card(posted, user))
    return InboxEntry(Card.load(tx, run, request, groups), link)


def _nearest_card(posted: list[OutboxRow], user: str) -> OutboxRow | None:
    """The card to link to: the person's own, else the one in the rule's channel, else the one in the thread."""
    return min(posted, key=lambda row: (row.destination != user, not row.routed, row.copy), default=None)
