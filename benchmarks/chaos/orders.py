"""Each run pays one order, or a batch of them. An Order holds all that was seen of it from outside Sayso."""

import re
import threading
import time
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random

from bot.sandbox.message import ShownMessage, flatten, walk

NAME = re.compile(r"order\d+try\d+(?:use\d+try\d+|part\d)?")
SMALL, BATCHED, LARGE, GRANT_USES = 10, 20, 500, 2
"""As in shop/sayso.yml, where a large amount needs two people, and calls with the batched one share a card."""
CANCELLED = "Cancelled by a later event"
BUDGET = 30
"""What may be paid unasked from one purse."""


@dataclass
class Payment:
    """One execution of the tool. It has its effect when it is confirmed, unless a person has voided it by then."""

    number: int
    amount: int
    approved: list[int]
    """The amount of each approval that had been given when it started."""
    was_asked: bool
    """Whether people had answered an ordinary card by then. Run again is not one."""
    state: str = "open"  # then "paid" or "void"
    confirmed: bool = False

    @property
    def receipt(self):
        return f"receipt {self.number}"


@dataclass(eq=False)
class Grant:
    account: str
    covered: list["Order"] = field(default_factory=list)
    """The orders for this account that were placed once it had been given. They outnumber its uses."""

    @property
    def uses(self):
        return [order for order in self.covered if order.under_grant and (order.payments or order.cards)]


@dataclass(eq=False)
class Purse:
    """An account with a budget."""

    account: str
    together: threading.Barrier
    """The model answers its runs at the same moment."""
    covered: list["Order"] = field(default_factory=list)

    @property
    def spent(self):
        """Each start without an approval counts, even if a fault then cut it short."""
        return sum(payment.amount for order in self.covered for payment in order.payments if not payment.was_asked)


@dataclass(eq=False)
class Ban:
    """An account that the strict policy denies."""

    account: str
    has_begun: bool = False
    in_force: bool = False
    """From when a replica has logged that it holds that policy, until the last such replica is told to drop it."""
    covered: list["Order"] = field(default_factory=list)


@dataclass(eq=False)
class Order:
    name: str
    dice: Random
    amount: int = SMALL
    """What the model asks for, until someone edits it."""
    grant: Grant | None = None
    purse: Purse | None = None
    ban: Ban | None = None
    banned_starts: int = 0
    by_webhook: bool = False
    triggered_runs: set[str] = field(default_factory=set)
    """The runs that the replies to its webhooks named."""
    resolved: bool = False
    """Whether a webhook has said that it is no longer wanted."""
    others: list["Order"] = field(default_factory=list)
    """The orders that its run pays in the same turn."""
    first: "Order | None" = None
    """For one of those, the order that the run is named for."""
    lock: threading.Lock = field(default_factory=threading.Lock)
    messages: dict[str, ShownMessage] = field(default_factory=dict)
    """By ts, as they are now. The dict is replaced, never changed, so any thread may read it."""
    cards: dict[str, list[ShownMessage]] = field(default_factory=dict)
    """By their Request's key: each copy as it was while open. Replaced likewise."""
    payments: list[Payment] = field(default_factory=list)
    approvals: dict[str, int] = field(default_factory=dict)
    """The amount of each card on which enough people have asked for an execution, acknowledged or not."""
    answers: dict[str, set[str]] = field(default_factory=dict)
    """For each card with an acknowledged answer, the verdicts that it may end with."""
    worked_at: list[float] = field(default_factory=list)
    """When a replica asked the model, started the tool or posted a card."""
    stuck: str | None = None
    through_gateway: bool = False
    gateway_runs: set[str] = field(default_factory=set)
    """The ids under which its client was told that the call is pending."""
    told: list[str] = field(default_factory=list)
    """The outcomes that its client was given, once that has finished."""

    @property
    def paid(self):
        return [payment for payment in self.payments if payment.state == "paid"]

    @property
    def account(self):
        held = self.grant or self.purse or self.ban
        return held.account if held else ""

    @property
    def is_extra(self):
        """Whether it comes on top of the runs that were asked for."""
        return self.follows_grant or self.purse is not None or self.ban is not None

    @property
    def unasked(self):
        """Whether its first attempt needed no card."""
        first_card = next(iter(self.cards), None)
        return self.under_grant or (self.purse is not None and first_card not in self.open_with("Approve"))

    @property
    def follows_grant(self):
        return self.grant is not None and self in self.grant.covered

    @property
    def under_grant(self):
        return self.follows_grant and not self.open_with("Approve")

    @property
    def endings(self):
        """What the run's last word says of this order."""
        if self.resolved:
            return self.saying(CANCELLED)
        said = [each for text in self.saying("Finished ") for each in text.split("Finished ")]
        return [each for each in said if each.startswith(f"{self.name}:")] + self.saying("The run failed") + self.told

    @property
    def statuses(self):
        """The messages that its cards are under, as they are now."""
        threads = {copy.thread_ts for copies in self.cards.values() for copy in copies} - {None}
        return [self.messages[ts].text if ts in self.messages else "" for ts in threads]

    def saying(self, text):
        return [message.text for message in self.messages.values() if text in message.text]

    def open_with(self, button):
        """The keys of the cards that have had this button. On a batch, Approve all stands for Approve."""
        return [key for key, copies in self.cards.items() if {button, f"{button} all"} & set(copies[0].buttons)]

    def verdicts(self, key):
        """The verdict on each closed copy of a card. A copy whose posting was never confirmed may stay open."""
        now = [self.messages[copy.ts] for copy in self.cards[key]]
        return {self._verdict(message.text) for message in now if not message.buttons}

    def _verdict(self, text):
        """A batch has it above the call or, if all its calls have the same, in its first line."""
        own = re.search(rf"^\d+\. pay · ([A-Z][^·\n]*?)( · .*)?\norder: {self.name}$", text, re.MULTILINE)
        return own[1] if own else re.sub(r": \d+ calls of pay$", "", text.partition("\n")[0])

    def _key_on(self, message):
        """The key of this order's Request on an open card. None if a batch has settled it already."""
        if "Approve all" not in message.buttons:
            return next(node["value"] for node in walk(message.blocks) if node["type"] == "button")
        ticks = [pair for pair in pairwise(message.blocks) if pair[0]["type"] == "actions"]
        return next((box["block_id"] for box, call in ticks if self.name in NAME.findall(flatten(call))), None)

    def see(self, message):
        is_new = message.ts not in self.messages
        self.messages = self.messages | {message.ts: message}
        if is_new and "Decline" in message.buttons and (key := self._key_on(message)):
            self.cards = self.cards | {key: [*self.cards.get(key, []), message]}
            self.worked_at.append(float(message.ts))


class Watcher:
    """Reads the workspace, and files each message under its order."""

    def __init__(self, slack, orders):
        self._slack, self._orders = slack, orders
        self._seen, self._threads = {}, {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        self._read()

    def _run(self):
        while not self._stopping.wait(0.1):
            self._read()

    def _read(self):
        for message in self._slack.messages():
            if self._seen.get(message.ts) is not message:
                self._seen[message.ts] = message
                thread, named = message.thread_ts or message.ts, NAME.search(message.text)
                if named:
                    self._threads[thread] = self._orders[named[0]].first or self._orders[named[0]]
                if first := self._threads.get(thread):
                    for order in _concerned(message, [first, *first.others]):
                        order.see(message)


def _concerned(message, orders):
    """All the orders of a run, unless the message is a card for one of them alone."""
    own = [order for order in orders if f"\norder: {order.name}\n" in message.text]
    return own or orders


class Patience:
    """Every wait is bounded, and so is their sum: once `seconds` have passed, nothing waits any more."""

    EACH = 90

    def __init__(self, seconds):
        self._end = time.monotonic() + seconds

    @property
    def spent(self):
        return time.monotonic() >= self._end

    def give_up(self):
        self._end = 0

    def until(self, predicate, seconds=EACH, pause=0.05):
        """The first true value of `predicate()`, or its last."""
        end = time.monotonic() + seconds
        while not (value := predicate()) and time.monotonic() < min(end, self._end):
            time.sleep(pause)
        return value
