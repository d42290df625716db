"""What Sayso says about a Request, as mrkdwn: who may answer, who decided, and why a click did not count."""

from collections.abc import Iterable, Sequence

from bot.approvals.settle import Refusal
from bot.rules.people import ANYONE, leaves, open_ended, user_ids
from bot.rules.requirement import Requirement
from bot.slack.blocks.text import date, escape, fallback, mention
from bot.slack.views.card_content import Card
from bot.slack.views.controls import kind_of
from storage.tables.outbox_bodies import EscalationNotice, NoGrantNotice, Notice, VoteNotice

_MOST_MENTIONS = 40
_MOST_LISTS = 10
_DECIDED = {"approval": "Approved", "authorization": "Signed in", "input": "Answered"}


def needs(card: Card) -> str:
    """A sentence without its full stop."""
    rules = [requirement.but(also=()) for requirement in (card.requirement, *card.requirement.also)]
    if len(card.requirement.seats(card.run)) == 1:
        return f"{answerers(card)} may answer"
    opening = "Running it again needs" if card.row.origin == "uncertain" else "It needs"
    return f"{opening} " + ", and also ".join(
        _need(card, requirement, _MOST_MENTIONS // len(rules)) for requirement in rules
    )


def answerers(card: Card) -> str:
    listed = _people(card, card.requirement, card.requirement.names(card.run))
    return listed[0].upper() + listed[1:]


def verdict(card: Card) -> str:
    row = card.row
    if row.state == "expired":
        return "*Expired* without an answer"
    if row.state == "cancelled" and not row.edited:
        return "*Closed*" if row.problem else "*Cancelled* with its run"
    deciders = [row.decided_by or ""]
    if row.state != "answered":
        what = "Edited" if row.edited else "Declined"
    elif row.origin == "uncertain" and (row.answer or {})["data"]["output"] != "retry":
        what = "It ran: confirmed"
    else:
        what = "Run again: approved" if row.origin == "uncertain" else _DECIDED[kind_of(row)]
        deciders = [vote.person for vote in card.votes] or deciders
    return f"*{what}* by {everyone(deciders)}"


def aside(card: Card, note: Notice) -> str | None:
    """A line under the card. None when it is no longer worth saying."""
    tool, until = f"`{card.call.tool}`", date(card.row.expires_at)
    if isinstance(note, VoteNotice):
        return f"{mention(note.by)} approved {card.mark}: {note.have} of {note.need}."
    if isinstance(note, NoGrantNotice):
        why = "that takes every approver's choice of it, an unchanged rule and no freeze"
        return f"{tool} was approved this once. No grant was made: {why}."
    if card.row.state != "open":
        return None
    if isinstance(note, EscalationNotice) and card.requirement.escalate:
        higher = _people(card, card.requirement, card.requirement.escalate.to)
        return f"{tool} is still waiting, so {higher} may now answer too, until {until}."
    awaited = _people(card, card.requirement, _still_needed(card), but=[vote.person for vote in card.votes])
    return f"Reminder: {tool} is waiting for {awaited}, until {until}."


def refusal(card: Card, user: str, why: Refusal) -> str:
    own = "your own request" if user == card.run.requester else "a request in a conversation that you wrote in"
    match why:
        case "settled" if card.row.edited:
            return f"This card is out of date, so your click changed nothing. {verdict(card)}: see the new card."
        case "settled":
            return f"This was already settled, so your click changed nothing. {verdict(card)}."
        case "late":
            return f"This expired {date(card.row.expires_at)}, so your click changed nothing."
        case "not_allowed":
            return f"You may not answer this. {answerers(card)} may."
        case "own_request":
            return f"You cannot approve {own}, though you may decline it. {answerers(card)} may approve."
        case "changed":
            return "The arguments are no longer those on this card. Decline it and ask again."
        case "still_running":
            return "The first attempt is still running, so a second cannot start. Its result will appear here."
        case "voted":
            return f"You have approved this already, and one person counts once. {needs(card)}."
        case "not_needed":
            return f"Your group has approved this already, so your vote would add nothing. {needs(card)}."


def everyone(users: Iterable[str]) -> str:
    return _joined(list(map(mention, users)), "and")


def argument_names(names: Sequence[str]) -> str:
    """They come from a tool's schema, so they are cut and disarmed all the same."""
    shown = [f"`{fallback(name.replace('`', ''))[:60]}`" for name in names[:20]]
    return ", ".join(shown) + (" and every other argument" if len(names) > len(shown) else "")


def _still_needed(card: Card) -> list[str]:
    cast = [vote.seats for vote in card.votes]
    missing, seats = card.requirement.missing(card.run, cast), card.requirement.seats(card.run)
    return [
        n
        for seat, names in seats.items()
        if card.requirement.missing(card.run, [*cast, [seat]]) != missing
        for n in names
    ]


def _need(card: Card, requirement: Requirement, most: int) -> str:
    seats = list(requirement.seats(card.run).values())
    if not requirement.all_of:
        if len(seats) == 1:
            return f"1 approval from {_people(card, requirement, seats[0], most=most)}"
        all_needed = len(requirement.named(card.run, card.groups)) == len(seats) and ANYONE not in seats[0]
        people = _people(card, requirement, seats[0], most=most, last="and")
        return f"{len(seats)} approvals from {people if all_needed else f'among {people}'}"
    lists = [
        f"one from {_people(card, requirement, names, most=max(most // len(seats), 1))}"
        for names in seats[:_MOST_LISTS]
    ]
    return f"{len(seats)} approvals: " + "; ".join(lists) + ("; and more" if len(seats) > _MOST_LISTS else "")


def _people(
    card: Card,
    requirement: Requirement,
    names: Sequence[str],
    *,
    most: int = _MOST_MENTIONS,
    but: Sequence[str] = (),
    last: str = "or",
) -> str:
    barred = requirement.barred(card.run)
    users = [user for user in user_ids(names, card.groups) if user not in (*barred, *but)]
    # Slack could not be asked who these are. In backticks they notify nobody.
    unknown = dict.fromkeys(name for name in leaves(names, card.groups) if open_ended(name) and name != ANYONE)
    words = [*map(mention, users), *(f"`{escape(name)}`" for name in unknown)]
    words[most:] = [f"{len(words) - most} more"] if len(words) > most else []
    if ANYONE in names:
        words.append("any full member" + ["", " but the one who asked", " but those who asked"][min(len(barred), 2)])
    return _joined(words, last) or "nobody"


def _joined(words: list[str], last: str) -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
