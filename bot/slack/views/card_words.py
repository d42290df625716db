"""What Sayso says about a Request, as mrkdwn: who may answer, who decided, and why a click did not count."""

from collections.abc import Iterable, Sequence

from bot.approvals.settle import Refusal
from bot.rules import voting
from bot.rules.escalation import people_of
from bot.rules.people import ANYONE, leaves, open_ended, user_ids
from bot.rules.requirement import Requirement
from bot.slack.blocks.text import channel, date, escape, fallback, mention
from bot.slack.views.card_state import Card
from storage.tables.calls import Outcome
from storage.tables.outbox_bodies import EscalationNotice, MembersNotice, NoGrantNotice, Notice, PageNotice, VoteNotice

_MOST_MENTIONS = 40
_MOST_LISTS = 10
_STEP_OUTCOMES = {"failed": " (failed)", "refused": " (not run)", "unknown": " (outcome unknown)"}
_ACCEPTED = {
    "approval": "Approved",
    "uncertain": "Run again: approved",
    "authorization": "Signed in",
    "input": "Answered",
}


def needs(card: Card, opening: str = "It needs") -> str:
    """Say whose approval the card needs, as a sentence without its full stop."""
    if len(voting.seats(card.requirement, card.run)) == 1:
        return f"{answerers(card)} may answer"
    rules = [requirement.but(also=()) for requirement in (card.requirement, *card.requirement.also)]
    each_rule = [_rule_needs(card, requirement, _MOST_MENTIONS // len(rules)) for requirement in rules]
    opening = "Running it again needs" if card.kind == "uncertain" else opening
    return f"{opening} " + ", and also ".join(each_rule)


def answerers(card: Card) -> str:
    """List everyone who may answer, to begin a sentence."""
    listed = _people(card, card.requirement, voting.names(card.requirement, card.run))
    return listed[0].upper() + listed[1:]


def where_routed(card: Card, link: str | None) -> str:
    """Say to which channel a rule has sent the card. There is a `link` once it is posted."""
    place = channel(card.requirement.channel or "")
    return f"<{link}|The card> is in {place}." if link else f"The card goes to {place}."


def verdict(card: Card) -> str:
    """Say how a closed card ended, and who decided."""
    request = card.request
    if request.state == "expired":
        return "*Expired* without an answer"
    if request.replaced:
        return "*Replaced* by a new card"
    if request.state == "cancelled" and not request.edited:
        return "*Closed*" if request.problem else "*Cancelled* with its run"
    decider = mention(request.decided_by or "")
    if request.state != "answered":
        return f"*Edited* by {decider}" if request.edited else f"*Declined* by {decider}"
    if card.kind == "uncertain" and (request.answer or {})["data"]["output"] != "retry":
        return f"*It ran: confirmed* by {decider}"
    voters = everyone(vote.person for vote in card.votes)
    return f"*{_ACCEPTED[card.kind]}* by {voters or decider}"


def notice(card: Card, event: Notice, what: str = "") -> str | None:
    """Word a line that goes under the card, about `what` or else its tool. None when it is no longer worth saying."""
    tool, until = what or f"`{card.call.tool}`", date(card.request.expires_at)
    if isinstance(event, VoteNotice):
        return f"{mention(event.by)} approved {card.mark}: {event.have} of {event.need}."
    if isinstance(event, NoGrantNotice):
        why = "that takes every approver's choice of it, an unchanged rule and no freeze"
        return f"{tool} was approved this once. No grant was made: {why}."
    if isinstance(event, PageNotice):
        return _paged(tool, event)
    if not card.is_open:
        return None
    if isinstance(event, EscalationNotice):
        return _escalated(card, event, tool)
    if isinstance(event, MembersNotice):
        lapsed = f" The approval of {everyone(event.lapsed)} no longer counts." if event.lapsed else ""
        return f"The approvers of {tool} have changed.{lapsed} {needs(card)}, until {until}."
    awaited = _people(card, card.requirement, _still_needed(card), without=[vote.person for vote in card.votes])
    return f"Reminder: {tool} is waiting for {awaited}, until {until}."


def refusal(card: Card, user: str, why: Refusal) -> str:
    """Tell a person why their click did not count."""
    own = "your own request" if user == card.run.requester else "a request in a conversation that you wrote in"
    if user == card.run.on_behalf_of:
        own = "what was asked on your behalf"
    match why:
        case "replaced" | "settled" if card.request.replaced:
            return f"Your click changed nothing. {card.request.problem} See the new card."
        case "settled" if card.request.edited:
            return f"This card is out of date, so your click changed nothing. {verdict(card)}: see the new card."
        case "settled" | "replaced":
            return f"This was already settled, so your click changed nothing. {verdict(card)}."
        case "late":
            return f"This expired {date(card.request.expires_at)}, so your click changed nothing."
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
        case "needs_note":
            return "This rule requires a note. Say in the box why you approve, then press Approve again."
        case "not_needed":
            return f"Your group has approved this already, so your vote would add nothing. {needs(card)}."


def step(tool: str, outcome: Outcome | None) -> str:
    """Name an earlier call. The model may have made its name up, so that is shortened and escaped."""
    return argument_names([tool]) + _STEP_OUTCOMES.get(outcome or "", "")


def everyone(users: Iterable[str]) -> str:
    return _joined(list(map(mention, users)), "and")


def argument_names(names: Sequence[str]) -> str:
    """List the names of arguments. They come from a tool's schema, so they are shortened and escaped."""
    shown = [f"`{fallback(name.replace('`', ''))[:60]}`" for name in names[:20]]
    return ", ".join(shown) + (" and every other argument" if len(names) > len(shown) else "")


def _escalated(card: Card, event: EscalationNotice, tool: str) -> str | None:
    """Say whom a step has added. None if the rules have lost that step since."""
    steps, number, until = card.requirement.every_step, event.step or 0, date(card.request.expires_at)
    if number >= len(steps) or not (names := people_of(steps[number].step)):
        return None
    added = _people(card, card.requirement, steps[number].rule.with_members(names))
    if added == "nobody":
        return f"{tool} is still waiting, and its escalation finds nobody more. {needs(card)}, until {until}."
    if event.early:
        return f"Too few others could approve {tool}, so {added} may answer at once, until {until}."
    return f"{tool} is still waiting, so {added} may now answer too, until {until}."


def _paged(tool: str, event: PageNotice) -> str:
    pager = argument_names([event.tool])
    if event.outcome == "succeeded":
        return f"{tool} was still waiting, so I called {pager}."
    how = "failed" if event.outcome == "failed" else "may have failed"
    return f"{tool} was still waiting, but my call of {pager} {how}, and is not repeated. {escape(event.problem or '')}"


def _still_needed(card: Card) -> list[str]:
    """The names on each seat where one more vote would help."""
    run, requirement = card.run, card.requirement
    cast = [vote.seats for vote in card.votes]
    missing = voting.missing(requirement, run, cast)
    needed = []
    for seat, names in voting.seats(requirement, run).items():
        if voting.missing(requirement, run, [*cast, [seat]]) != missing:
            needed += names
    return needed


def _rule_needs(card: Card, requirement: Requirement, most_mentions: int) -> str:
    """Say how many approvals one rule needs, and from whom."""
    seats = list(voting.seats(requirement, card.run).values())
    if requirement.all_of:
        per_list = max(most_mentions // len(seats), 1)
        lists = [f"one from {_people(card, requirement, names, most=per_list)}" for names in seats[:_MOST_LISTS]]
        if len(seats) > _MOST_LISTS:
            lists.append("and more")
        return f"{len(seats)} approvals: " + "; ".join(lists)
    names = seats[0]
    if len(seats) == 1:
        return f"1 approval from {_people(card, requirement, names, most=most_mentions)}"
    people = _people(card, requirement, names, most=most_mentions, conjunction="and")
    all_needed = len(voting.named(requirement, card.run, card.groups)) == len(seats) and ANYONE not in names
    return f"{len(seats)} approvals from {people}" if all_needed else f"{len(seats)} approvals from among {people}"


def _people(
    card: Card,
    requirement: Requirement,
    names: Sequence[str],
    *,
    most: int = _MOST_MENTIONS,
    without: Sequence[str] = (),
    conjunction: str = "or",
) -> str:
    """Mention the people behind these names, leaving out those who may not approve."""
    barred = voting.barred(requirement, card.run)
    users = [user for user in user_ids(names, card.groups) if user not in barred and user not in without]
    # Slack could not be asked who these are. In backticks they notify nobody.
    unknown = dict.fromkeys(name for name in leaves(names, card.groups) if open_ended(name) and name != ANYONE)
    words = [*map(mention, users), *(f"`{escape(name)}`" for name in unknown)]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most} more"]
    if ANYONE in names:
        words.append(_any_member(barred))
    return _joined(words, conjunction) or "nobody"


def _any_member(barred: Sequence[str]) -> str:
    if not barred:
        return "any full member"
    return "any full member but the one who asked" if len(barred) == 1 else "any full member but those who asked"


def _joined(words: list[str], conjunction: str) -> str:
    """Join words as in "a, b and c"."""
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"
