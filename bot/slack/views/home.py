"""App Home: an inbox of the Requests that wait for this person by name, and then their own runs."""

from dataclasses import dataclass
from typing import Any

from bot.slack.blocks.post import actions, button, plain_text
from bot.slack.blocks.text import Block, context, section
from bot.slack.installation import Installation
from bot.slack.views import cards
from bot.slack.views import run as run_view
from bot.slack.views.card_state import Card
from storage.tables.runs import RunRow

_ROOM = 80
"""For the inbox, of the 100 blocks that a view may have."""
_MOST_PAGES_BACK = 200
"""A button's value lists where the earlier pages begin, and Slack limits its length."""


@dataclass(frozen=True)
class InboxEntry:
    card: Card
    link: str | None
    """To the card's message, once that is posted."""


@dataclass(frozen=True)
class InboxPage:
    entries: list[InboxEntry]
    """Those that do not fit are left for the next page."""
    starts: list[int]
    """Where each page up to this one begins."""
    total: int
    counted: int
    """Where counting stopped. A larger `total` only means that there are more."""


def draw(
    user: str, page: InboxPage, own_runs: list[RunRow], installation: Installation, *, brief: bool
) -> dict[str, Any]:
    """Draw the whole view. `brief` links to each card instead of showing it, for when Slack refused the full view."""
    return {"type": "home", "blocks": [*_inbox(user, page, brief=brief), *_runs(own_runs, installation)]}


def _inbox(user: str, page: InboxPage, *, brief: bool) -> list[Block]:
    blocks = [_header("Waiting for you")]
    if not page.total:
        return [*blocks, section("Nothing is waiting for you.")]
    shown = 0
    for entry in page.entries:
        if entry.card.is_open:
            drawn = [*cards.in_home(entry.card, user, entry.link, brief=brief), {"type": "divider"}]
            if shown and len(blocks) + len(drawn) > _ROOM:
                break
            blocks += drawn
        shown += 1
    return [*blocks, *_paging(page, shown)]


def _paging(page: InboxPage, shown: int) -> list[Block]:
    """Previous and Next, where there is more than one page. Each button's value is the `starts` that it leads to."""
    start, end = page.starts[-1], page.starts[-1] + shown
    buttons = []
    if len(page.starts) > 1:
        buttons.append(_page_button("Previous", "page_back", page.starts[:-1]))
    if end < page.total:
        buttons.append(_page_button("Next", "page_on", [*page.starts[-_MOST_PAGES_BACK:], end]))
    if not buttons:
        return []
    total = f"more than {page.counted}" if page.total > page.counted else page.total
    return [context(f"{start + 1} to {end} of {total}, oldest first"), actions("pages", *buttons)]


def _page_button(label: str, action: str, starts: list[int]) -> Block:
    return button(label, action, ",".join(map(str, starts)))


def _runs(own_runs: list[RunRow], installation: Installation) -> list[Block]:
    listed = [block for run in own_runs for block in run_view.summary(run, installation)]
    return [_header("Your runs"), *(listed or [section("None yet. Send me a message to start one.")])]


def _header(title: str) -> Block:
    return {"type": "header", "text": plain_text(title)}
