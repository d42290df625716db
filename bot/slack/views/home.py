"""App Home: an inbox of the Requests that wait for this person by name, and then their own runs."""

from datetime import timedelta

from bot.rules.people import ANYONE, Groups, includes
from bot.rules.requirement import Requirement
from bot.slack.blocks.post import actions, button, plain_text
from bot.slack.blocks.text import Block, context, section
from bot.slack.connection import Installation, Slack
from bot.slack.views import cards
from bot.slack.views import run as run_view
from bot.slack.views.card_content import Card
from storage.db.transaction import Tx
from storage.tables import inbox, outbox, requests, runs
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import HomeVisit
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow

_PAGE = 5
_COUNTED = 100
"""How far past the start of the page the inbox is counted."""
_MOST_RUNS = 5
_ROOM = 80
"""For cards, of the 100 blocks that a view may have."""
_STILL_LOOKING = timedelta(hours=1)
"""After that, a Home is left as it is. Slack says so each time somebody opens it again."""


def show(tx: Tx, workspace: str, user: str, starts: list[int] | None = None) -> None:
    """The person is looking. `starts` is where each page up to theirs begins; without it they stay on their page."""
    tx.lock(f"{workspace}/home/{user}")
    rows = outbox.homes(tx, workspace, [user])
    body = HomeVisit(starts or (_visit(rows[0]).starts if rows else [0]), tx.now)
    if rows:
        outbox.touch(tx, rows[0], body=body)
    else:
        outbox.add(tx, workspace, user, "home", body=body)


def refresh(tx: Tx, run: RunRow, row: RequestRow | None, groups: Groups) -> None:
    """A run or one of its Requests has changed. Redraw the Homes that show it, if anyone is looking."""
    named = Requirement.of(row).named(run, groups) if row else []
    for home in outbox.homes(tx, run.workspace, [run.requester or "", *named]):
        if tx.now - _visit(home).seen < _STILL_LOOKING:
            outbox.touch(tx, home)


def publish(slack: Slack, row: OutboxRow, installation: Installation) -> None:
    policy, user = slack.engine.policy, row.destination
    known = [name for name in (*policy.approvers, *(f"@{group}" for group in policy.groups)) if name != ANYONE]
    person = slack.directory.person(row.workspace, user, known, policy.groups)
    names = [user, *(name for name in known if includes([name], person, policy.groups))]
    with slack.engine.database.transaction(write=False) as tx:
        counted = _visit(row).starts[-1] + _COUNTED
        keys = inbox.oldest(tx, row.workspace, user, names, counted + 1)
        total = len(keys)
        starts = [start for start in _visit(row).starts if start < total] or [0]
        blocks, shown = [_header("Waiting for you")], 0
        for key in keys[starts[-1] :][:_PAGE]:
            request = requests.get(tx, key)
            card = _card(tx, slack, request, row, installation) if request.state == "open" else []
            if shown and len(blocks) + len(card) > _ROOM:
                break
            blocks, shown = [*blocks, *card], shown + 1
        blocks += _pages(starts, shown, total, counted) if total else [section("Nothing is waiting for you.")]
        own = [
            block
            for run in runs.of_requester(tx, row.workspace, user, _MOST_RUNS)
            for block in run_view.summary(run, installation)
        ]
    blocks += [_header("Your runs"), *(own or [section("None yet. Send me a message to start one.")])]
    slack.api.call(row.workspace, "views.publish", user_id=user, view={"type": "home", "blocks": blocks})
    slack.engine.retry_transaction(lambda tx: outbox.sent(tx, row, refusals=0))


def _card(tx: Tx, slack: Slack, request: RequestRow, home: OutboxRow, installation: Installation) -> list[Block]:
    run, user = runs.get(tx, request.run_id), home.destination
    posted = [
        each for each in outbox.of_run(tx, run.id) if (each.kind, each.subject) == ("card", request.key) and each.ts
    ]
    theirs = min(posted, key=lambda each: (each.destination != user, not each.routed, each.copy), default=None)
    link = run_view.link(installation, run, theirs)
    card = Card.load(tx, run, request, slack.engine.policy.groups)
    return [*cards.in_home(card, user, link, brief=home.refusals > 0), {"type": "divider"}]


def _pages(starts: list[int], shown: int, total: int, counted: int) -> list[Block]:
    end, of = starts[-1] + shown, f"more than {counted}" if total > counted else total
    ways = [("Previous", "page_back", starts[:-1]), ("Next", "page_on", [*starts[-200:], end] if end < total else [])]
    buttons = [button(label, action, ",".join(map(str, to))) for label, action, to in ways if to]
    return [context(f"{starts[-1] + 1} to {end} of {of}, oldest first"), actions("pages", *buttons)] if buttons else []


def _visit(row: OutboxRow) -> HomeVisit:
    assert isinstance(row.body, HomeVisit)
    return row.body


def _header(title: str) -> Block:
    return {"type": "header", "text": plain_text(title)}
