"""What an approver is told after asking the agent a question. Only they see it."""

from bot.slack.blocks import text
from bot.slack.blocks.post import Post, line
from bot.slack.blocks.text import context, escape, mention, section
from bot.slack.views import batch_words
from bot.slack.views.batch_state import Batch
from bot.slack.views.card_state import Card
from bot.text.lists import first_few
from bot.text.literal import visible_lines
from storage.tables.runs import RunRow

_USE_BUTTONS = "To answer a card, use its buttons."
NOT_A_VOTE = f"A message approves and declines nothing. {_USE_BUTTONS}"
NO_OPEN_CARD = "No card here is waiting for approval any longer, so your message changed nothing."
ONLY_WORDS = "The agent gets only the words of your question, and not what came with it."

_ROOM = 7000
_MOST_CARDS_NAMED = 3


def agent_of(card: Card) -> str:
    """The name of the agent, or the sub-agent, that made the card's call."""
    return card.call.agent(card.run)


def no_model(run: RunRow) -> Post:
    return line(f"*{escape(run.agent)}* runs outside Sayso and cannot read this thread. {_USE_BUTTONS}")


def not_an_approver(run: RunRow) -> Post:
    return line(
        f"This run is {mention(run.requester or '')}'s, and only those who could approve a card can ask about it. "
        f"So your message was not passed to *{escape(run.agent)}*."
    )


def what_fits(words: str) -> str:
    """As much of a model's answer as one message holds."""
    first, *rest = text.cut(visible_lines(words), _ROOM, first=_ROOM)
    return f"{first.rstrip()}…" if rest else first


def answer(cards: list[Card], batches: list[Batch], words: str) -> Post:
    """Draw the model's answer literally, between lines of ours. `cards` are as they are now, in `batches`."""
    heading = f"*{escape(agent_of(cards[0]))}* answers, about {_named(cards, batches)}:"
    caveat = "These are the agent's words, and may be wrong. They approve nothing."
    closed = [card for card in cards if not card.is_open]
    state = f"Closed since you asked: {_named(closed, batches)}." if closed else _USE_BUTTONS
    blocks = [section(heading), text.quote(words), context(f"{caveat} {state}")]
    return Post(f"{heading} {text.fallback(words)} {caveat}", blocks)


def failure(cause: str) -> Post:
    heading = "The agent could not answer your question. That changes nothing on the card."
    return Post(heading, [section(heading), text.quote(text.shorten(cause, 500))])


def _named(cards: list[Card], batches: list[Batch]) -> str:
    names = []
    for batch in batches:
        if in_batch := [card for card in batch.cards if card in cards]:
            names.append(batch_words.name(batch, in_batch))
    return first_few(names, _MOST_CARDS_NAMED)
