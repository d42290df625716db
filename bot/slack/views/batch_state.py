"""Everything that a card of several calls is drawn from, and how its buttons name their Requests."""

from dataclasses import dataclass, replace
from typing import Self

from bot.rules.people import Groups
from bot.slack.views.card_state import Card
from storage.db.transaction import Tx
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class Batch:
    cards: list[Card]
    """One for each Request, open or not, in the order of their calls."""

    @classmethod
    def load(cls, tx: Tx, run: RunRow, rows: list[RequestRow], groups: Groups, asked_in_public: bool = False) -> Self:
        return cls([replace(Card.load(tx, run, row, groups), asked_in_public=asked_in_public) for row in rows])

    @property
    def open(self) -> list[Card]:
        return [card for card in self.cards if card.is_open]

    @property
    def is_at_rest(self) -> bool:
        """Whether every call has its verdict, and none is starting or running."""
        return not self.open and all(card.call.state not in ("ready", "executing") for card in self.cards)

    @property
    def lead(self) -> Card:
        """The call that speaks for all. The open ones share their run, approvers and deadline."""
        return (self.open or self.cards)[0]

    @property
    def key(self) -> str:
        """The subject of its outbox rows."""
        return self.cards[0].request.key

    @property
    def mark(self) -> str:
        """A short name for the card, by which other messages refer to it."""
        return self.key[:6]

    def number(self, card: Card) -> int:
        return 1 + [each.request.key for each in self.cards].index(card.request.key)


@dataclass(frozen=True)
class Covered:
    """The value of a batch's button: its card, and the Requests that were shown open beside it."""

    card_key: str
    keys: list[str]

    @classmethod
    def of(cls, batch: Batch) -> Self:
        return cls(batch.key, [card.request.key for card in batch.open])

    @classmethod
    def read(cls, value: str) -> Self:
        card_key, _, keys = value.partition(":")
        return cls(card_key, list(dict.fromkeys(keys.split(","))))

    @property
    def value(self) -> str:
        return f"{self.card_key}:{','.join(self.keys)}"
