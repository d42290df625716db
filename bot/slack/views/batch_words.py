"""What Sayso says about a card of several calls, as mrkdwn."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from bot.approvals.settle import Refusal
from bot.slack.blocks.text import escape, mention
from bot.slack.views import card_words
from bot.slack.views.batch_state import Batch
from bot.slack.views.card_state import Card
from storage.tables.outbox_bodies import BatchNotice

NOTHING_TICKED = "Nothing is ticked, so your click changed nothing. Tick the calls to approve, or press Approve all."
WHAT_DECLINE_COVERS = "Decline covers the ticked calls, or all if none is ticked."
_STATES = {"answered": "approved", "declined": "declined", "expired": "expired", "cancelled": "closed"}
_MOST_TOOLS = 3


def title(batch: Batch) -> str:
    """Ask the question or, once nothing is open, say how it ended."""
    if still_open := batch.open:
        if len(still_open) < len(batch.cards):
            return f"*Approve {len(still_open)} more of {what(batch.cards)}?*"
        return f"*Approve {what(batch.cards)}?*"
    if verdict := shared_verdict(batch):
        return f"{verdict}: {what(batch.cards)}"
    counts = Counter(_STATES[card.request.state] for card in batch.cards)
    return f"*{', '.join(f'{count} {state}' for state, count in counts.items())}* of {what(batch.cards)}"


def shared_verdict(batch: Batch) -> str | None:
    """The verdict of all the calls, if they are closed and have the same."""
    verdicts = set() if batch.open else set(map(card_words.verdict, batch.cards))
    return verdicts.pop() if len(verdicts) == 1 else None


def what(cards: list[Card]) -> str:
    """Say how many calls these are, and of which tools."""
    tools = list(dict.fromkeys(card.call.tool for card in cards))
    count = f"{len(cards)} calls" if len(cards) > 1 else "1 call"
    return f"{count} of {card_words.argument_names(tools)}" if len(tools) <= _MOST_TOOLS else count


def numbers(batch: Batch, cards: Iterable[Card]) -> str:
    """Name calls by their numbers on the card, as in "calls 1 to 4, 7"."""
    listed = sorted(map(batch.number, cards))
    spans: list[list[int]] = []
    for number in listed:
        if spans and spans[-1][-1] == number - 1:
            spans[-1].append(number)
        else:
            spans.append([number])
    words = [f"{span[0]} to {span[-1]}" if len(span) > 2 else ", ".join(map(str, span)) for span in spans]
    return f"{'calls' if len(listed) > 1 else 'call'} {', '.join(words)}"


def name(batch: Batch, cards: list[Card]) -> str:
    """Name calls of one card as people see them there, whether it is shared or not."""
    return f"{numbers(batch, cards)} of batch {batch.mark}" if len(batch.cards) > 1 else batch.lead.mark


def votes_so_far(batch: Batch) -> str:
    """Say who has approved which of the open calls. Empty if nobody has."""
    by_person = defaultdict(list)
    for card in batch.open:
        for vote in card.votes:
            by_person[vote.person].append(card)
    said = [f"{mention(person)}, {numbers(batch, cards)}" for person, cards in by_person.items()]
    return f"Approved so far by {'; '.join(said)}" if said else ""


def problems(batch: Batch) -> list[str]:
    """Why calls were closed without an answer, each cause once."""
    return list(dict.fromkeys(escape(card.request.problem) for card in batch.cards if card.request.problem))


def click(batch: Batch, cards: list[Card], event: BatchNotice) -> str:
    """Say what one click did. `cards` are the calls for which it counted."""
    which_calls = f"{numbers(batch, cards)} of batch {batch.mark}"
    did = f"{mention(event.by)} {'approved' if event.approved else 'declined'} {which_calls}."
    if not event.still_open:
        return did
    if len(event.keys) == 1:
        return f"{did} It needed another approval."
    which = "Each" if event.still_open == len(event.keys) else event.still_open
    return f"{did} {which} needed another approval."


def refusals(batch: Batch, user: str, refused: Mapping[str, Refusal], *, all_refused: bool) -> str:
    """Tell a person for which calls their click did not count, and why."""
    by_reason = defaultdict(list)
    for card in batch.cards:
        if why := refused.get(card.request.key):
            by_reason[card_words.refusal(card, user, why)].append(card)
    if all_refused and len(by_reason) == 1:
        return next(iter(by_reason))
    lines = [f"For {numbers(batch, cards)}: {reason}" for reason, cards in by_reason.items()]
    return "\n".join(lines if all_refused else [*lines, "For the others, it counted."])
