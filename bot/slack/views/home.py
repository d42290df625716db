"""App Home: the count and the pager, a page of the Requests that wait for this person, and then their own runs.

A person may be pointing at Approve. So a card keeps the blocks that it was drawn with until they act on it, and what
happens meanwhile is shown only in ways that change no height: one short line or one row of buttons for another.
"""

from dataclasses import dataclass, replace
from typing import Any

from bot.slack.blocks import text
from bot.slack.blocks.post import actions, button, plain_text
from bot.slack.blocks.text import Block, section
from bot.slack.installation import Installation
from bot.slack.views import cards, remarks
from bot.slack.views import run as run_view
from bot.slack.views.card_state import Card
from bot.text.literal import show, visible
from storage.tables.outbox_bodies import HomeReply, HomeVisit, PinnedCard, PinnedPage
from storage.tables.runs import RunRow

PAGER = {"page_back": "Previous", "page_on": "Next", "page_list": "List", "page_refresh": "Refresh"}
"""The labels of the pager's buttons, by action id."""
OPEN_ONE = "page_one"
_ROOM = 70
"""For the cards, of the 100 blocks that a view may have."""
_ROOM_FOR_NEW_NOTES = 6


@dataclass(frozen=True)
class InboxEntry:
    card: Card
    link: str | None
    """To the card's message, once that is posted."""


@dataclass(frozen=True)
class Inbox:
    """All that a Home is drawn from, read in one transaction."""

    waiting: list[str]
    """The keys of the Requests that wait for this person, oldest first."""
    has_more: bool
    """Counting stopped before the end."""
    entries: dict[str, InboxEntry]
    """Those that are on the page or may be put there, by key and in order."""
    runs: list[RunRow]


def pin(user: str, visit: HomeVisit, inbox: Inbox, *, brief: bool) -> PinnedPage:
    """Draw the cards that have no drawing yet. `brief` links to each instead, for when Slack refused the full view."""
    before = {pinned.key: pinned for pinned in visit.page.cards} if visit.page else {}
    pinned: list[PinnedCard] = []
    used = 0
    for key, entry in inbox.entries.items():
        kept = before.get(key)
        if kept is None or kept.blocks is None or brief:
            blocks = _list_row(entry.card) if visit.turn == "page_list" else _card(entry, user, brief=brief)
            kept = PinnedCard(key, entry.card.run.id, blocks, len(entry.card.votes))
        used += len(kept.blocks or ())
        if pinned and used > _ROOM:
            break
        pinned.append(kept)
    if visit.page:
        return replace(visit.page, cards=pinned)
    live = [run.id for run in inbox.runs if run.live]
    return PinnedPage(pinned, _turns(visit, pinned, inbox), [run.id for run in inbox.runs], live)


def draw(visit: HomeVisit, page: PinnedPage, inbox: Inbox, installation: Installation) -> dict[str, Any]:
    """Draw the whole view. A reply goes under the card or the run that it is about, or else on top."""
    reply, is_list = visit.reply, visit.turn == "page_list"
    blocks = [_header("Waiting for you"), section(_count(page, inbox)), _pager(page, in_list=is_list)]
    if reply and reply.about not in (*(pinned.key for pinned in page.cards), *page.runs):
        blocks += reply.blocks
    if visit.turn == OPEN_ONE and not page.cards:
        blocks.append(section("That one no longer waits for you."))
    new_notes = []
    for pinned in page.cards:
        card, drawn = inbox.entries[pinned.key].card, pinned.blocks or []
        if is_list:
            blocks += drawn
        else:
            *content, divider = _with_news(drawn, card, pinned)
            blocks += [*content, *_reply_about(reply, pinned.key), divider]
            new_notes += _new_notes(card, pinned)
    blocks += new_notes[:_ROOM_FOR_NEW_NOTES]
    return {"type": "home", "blocks": [*blocks, *_runs(page, inbox.runs, reply, installation)]}


def _card(entry: InboxEntry, user: str, *, brief: bool) -> list[Block]:
    """Draw a card with no row of buttons so wide that it could wrap, and so differ in height from a row of one."""
    blocks = []
    for block in cards.in_home(entry.card, user, entry.link, brief=brief):
        wide = [each for each in block["elements"] if each["action_id"] == "grant"] if _is_buttons(block) else []
        if wide:
            narrow = [each for each in block["elements"] if each not in wide]
            blocks += [actions(block["block_id"], *narrow), actions(f"{block['block_id']}:grant", *wide)]
        else:
            blocks.append(block)
    return [*blocks, {"type": "divider"}]


def _list_row(card: Card) -> list[Block]:
    """Draw a Request in a line or two, with a button that opens its card."""
    is_call = card.is_gate and not card.run.is_bare_request
    what = f"{card.call.tool} {', '.join(map(show, card.args.values()))}" if is_call else card.prompt
    summary = f"{text.shorten(what, 36)} · {text.shorten(card.run.task, 36)}"
    words = plain_text(text.escape(visible(" ".join(summary.split()))))
    return [{"type": "section", "text": words, "accessory": button("Open", OPEN_ONE, f"key:{card.request.key}")}]


def _with_news(drawn: list[Block], card: Card, pinned: PinnedCard) -> list[Block]:
    """A card as it was drawn, with what has happened since in its title, and without its buttons if it has closed."""
    if not any(map(_is_buttons, drawn)):
        return drawn
    heading, *rest = drawn
    title, _, who_asked = heading["text"]["text"].partition("\n")
    if not card.is_open:
        title = "*No longer waiting*"
        outcome = button("Closed: see why", "home_outcome", pinned.key)
        rest = [actions(block["block_id"], outcome) if _is_buttons(block) else block for block in rest]
    elif card.frozen_by:
        title += " · *frozen*"
    elif _new_notes(card, pinned):
        title += " · new note below"
    return [section(f"{title}\n{who_asked}"), *rest]


def _new_notes(card: Card, pinned: PinnedCard) -> list[Block]:
    """The notes typed since an open card was drawn. They go under the last card, where they move none."""
    if not card.is_open:
        return []
    notes = remarks.notes(replace(card, votes=card.votes[pinned.votes :]))
    return remarks.whole([replace(note, verb=f"{note.verb} to {card.mark}") for note in notes])


def _count(page: PinnedPage, inbox: Inbox) -> str:
    """Say how many wait, and which of them are shown, in words too few to wrap."""
    if not inbox.waiting:
        return "Nothing is waiting for you."
    total = f"{len(inbox.waiting)}+" if inbox.has_more else len(inbox.waiting)
    places = _places(page.cards, inbox)
    if not places:
        return f"{total} waiting. Press Refresh."
    return f"{places[0] + 1} to {places[-1] + 1} of {total}, oldest first"


def _places(pinned: list[PinnedCard], inbox: Inbox) -> list[int]:
    """Where in the inbox those cards of a page are that still wait."""
    shown = {each.key for each in pinned}
    return [place for place, key in enumerate(inbox.waiting) if key in shown]


def _turns(visit: HomeVisit, pinned: list[PinnedCard], inbox: Inbox) -> list[str]:
    """The action ids of the pager's buttons that this page offers."""
    places = _places(pinned, inbox)
    has_earlier = bool(places) and places[0] > 0
    has_later = bool(places) and places[-1] + 1 < len(inbox.waiting)
    if visit.turn == "page_list":
        return ["page_list", "page_refresh"] if has_later else ["page_refresh"]
    offered = {"page_back": has_earlier, "page_on": has_later, "page_list": bool(places), "page_refresh": True}
    return [action for action, is_offered in offered.items() if is_offered]


def _pager(page: PinnedPage, *, in_list: bool) -> Block:
    """The pager's buttons. Each names the Request that it turns from, so it is right whatever has closed since."""
    first, last = (page.cards[0].key, page.cards[-1].key) if page.cards else ("", "")
    starts_from = {"page_back": first, "page_on": last, "page_list": last if in_list else "", "page_refresh": ""}
    labels = PAGER | {"page_list": "More", "page_refresh": "Cards"} if in_list else PAGER
    return actions("pages", *(button(labels[turn], turn, f"key:{starts_from[turn]}") for turn in page.turns))


def _runs(page: PinnedPage, own_runs: list[RunRow], reply: HomeReply | None, installation: Installation) -> list[Block]:
    listed = []
    for run in own_runs:
        listed += run_view.summary(run, installation)
        if run.id in page.cancellable and not run.live:  # Or the next run's Cancel would move up.
            listed.append(actions(run.id, button("Ended", "home_outcome", run.id)))
        listed += _reply_about(reply, run.id)
    return [_header("Your runs"), *(listed or [section("None yet. Send me a message to start one.")])]


def _reply_about(reply: HomeReply | None, subject: str) -> list[Block]:
    return reply.blocks if reply and reply.about == subject else []


def _is_buttons(block: Block) -> bool:
    return bool(block["type"] == "actions")


def _header(title: str) -> Block:
    return {"type": "header", "text": plain_text(title)}
