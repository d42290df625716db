"""What people do. A kind of run is a function that answers the approval card; add one to KINDS."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from random import Random
from typing import NamedTuple

from benchmarks.chaos.orders import (
    BATCHED,
    BUDGET,
    CANCELLED,
    GRANT_USES,
    LARGE,
    SMALL,
    Ban,
    Grant,
    Order,
    Patience,
    Purse,
)
from benchmarks.chaos.replicas import Replicas
from benchmarks.chaos.triggers import send_webhook
from bot.sandbox.workspace import Workspace

REQUESTER = "UANA"
APPROVERS = ["UBEN", "UDEE"]
_GRANT = "Approve for 1 hour"
_VERDICTS = {
    _GRANT: "Approved",
    "Approve": "Approved",
    "Approve all": "Approved",
    "Approve ticked": "Approved",
    "Decline": "Declined",
    "It ran": "It ran: confirmed",
    "Run again": "Run again: approved",
}
_FINAL_STATUSES = ("Done", "Ended, but", "Failed. ", "Settled. ", CANCELLED)
_SHARE_THROUGH_GATEWAY = 0.2
_SECONDS_TO_WAKE = 5
_AT_A_MODAL = {user: threading.Lock() for user in APPROVERS}
"""Slack shows a person one modal at a time."""


class Stuck(Exception):
    pass


class Click(NamedTuple):
    user: str
    button: str
    tick: tuple[int, ...] = ()


@dataclass(frozen=True)
class Desk:
    """The people who deal with one order."""

    order: Order
    slack: Workspace
    replicas: Replicas
    patience: Patience
    place: Callable[[str, Grant | Purse], None]
    """Plays one more run, whose name starts with this, under a grant or from a purse."""

    def wait(self, what, predicate, pause=0.05):
        if value := self.patience.until(predicate, pause=pause):
            return value
        raise Stuck(what)

    def approver(self):
        return self.order.dice.choice(APPROVERS)

    def click(self, key, *clicks):
        """Send each click to two replicas, all at the same moment. Repeat only until one is acknowledged."""
        dice = self.order.dice

        def send(card, click, url):
            return self.slack.click(card, click.button, user=click.user, tick=click.tick, via=url).ok

        def acknowledged():
            copies = self.order.cards[key]
            sends = [(dice.choice(copies), click, url) for click in clicks for url in self.replicas.pick(dice, 2)]
            return any(_at_once(lambda each: send(*each), sends))

        self.wait("no click was acknowledged", acknowledged, pause=0.5)

    def answer(self, key, *clicks):
        """Clicks that should count. The card must end with the verdict of one of them."""
        if any(click.button in ("Approve", _GRANT, "Run again") for click in clicks):
            self.order.approvals[key] = self.order.amount
        self.click(key, *clicks)
        self.order.answers[key] = {f"{_VERDICTS[click.button]} by <@{click.user}>" for click in clicks}

    def agree(self, key, button, alone=None):
        """As many people as the amount needs: two of them in turn, or at the same moment."""
        order = self.order
        if order.amount < LARGE:
            return self.answer(key, Click(alone or self.approver(), button))
        clicks = [Click(user, button) for user in order.dice.sample(APPROVERS, 2)]
        if order.dice.random() < 0.5:
            self.click(key, clicks.pop())
        order.approvals[key] = order.amount
        _at_once(lambda click: self.click(key, click), clicks)
        order.answers[key] = {f"{_VERDICTS[button]} by <@{a}> and <@{b}>" for a, b in permutations(APPROVERS)}
        return None

    def edit(self, key, user, amount):
        """The modal is saved on two replicas at once."""
        order, slack = self.order, self.slack

        def opened():
            [url] = self.replicas.pick(order.dice, 1)
            slack.click(order.dice.choice(order.cards[key]), "Edit", user=user, via=url)
            modal = slack.modal(user)
            return modal if modal and modal.view["private_metadata"] == key else None

        def save(url):
            ack = slack.submit(modal, user=user, values={"amount": str(amount)}, via=url)
            return ack.ok and not ack.errors

        with _AT_A_MODAL[user]:
            modal = self.wait("no modal opened", opened, pause=0.5)
            self.wait("no edit was saved", lambda: any(_at_once(save, self.replicas.pick(order.dice, 2))), pause=0.5)
        order.amount, order.answers[key] = amount, {f"Edited by <@{user}>"}


def _at_once(function, items):
    with ThreadPoolExecutor(max(len(items), 1)) as pool:
        return list(pool.map(function, items))


def approve(desk, card):
    desk.agree(card, "Approve")


def decline(desk, card):
    desk.answer(card, Click(desk.order.dice.choice([*APPROVERS, REQUESTER]), "Decline"))


def disagree(desk, card):
    desk.answer(card, Click("UBEN", "Approve"), Click("UDEE", "Decline"))


def wrong_person_first(desk, card):
    wrong = [Click(user, "Approve") for user in (REQUESTER, "UCHO", "UGUEST", "UOUTSIDE")] + [Click("UCHO", "Decline")]
    desk.click(card, desk.order.dice.choice(wrong))
    desk.order.dice.choice([approve, decline])(desk, card)


def vote(desk, card):
    if desk.order.dice.random() < 0.8:
        approve(desk, card)
    else:
        desk.click(card, Click(desk.approver(), "Approve"))
        decline(desk, card)


def edit(desk, card):
    """To an amount that needs two people. A vote from before it, and a click on the old card, count for nothing."""
    order = desk.order
    voter, editor = order.dice.sample(APPROVERS, 2)
    if order.amount >= LARGE:
        desk.click(card, Click(voter, "Approve"))
    desk.edit(card, editor, order.amount + LARGE)
    desk.click(card, Click(editor, "Approve"))
    [new] = desk.wait("no new card came", lambda: [key for key in order.open_with("Approve") if key != card])
    approve(desk, new)


def grant(desk, card):
    """Then twice as many runs as the grant has uses start together, on any of the replicas."""
    desk.answer(card, Click(desk.approver(), _GRANT))
    _place_more(desk, desk.order.grant, GRANT_USES * 2)


def budget(desk, card):
    """Then twice as many runs as one budget has room for start together, on any of the replicas."""
    approve(desk, card)
    name, runs = desk.order.name, 2 * BUDGET // SMALL
    purse = Purse(name.replace("order", "purse"), threading.Barrier(runs, timeout=2))
    _place_more(desk, purse, runs)


def _place_more(desk, given, runs):
    """The first order is looked after meanwhile, since a fault may hold one of these until that has been run again."""
    placing = [partial(desk.place, f"{desk.order.name}use{n}", given) for n in range(runs)]
    _at_once(lambda work: work(), [partial(_await_end, desk), *placing])


def approve_once_banned(desk, card):
    """A run whose command was not acknowledged is found only at the end, when the ban is over."""
    desk.wait("the ban never came", lambda: desk.order.ban.has_begun)
    approve(desk, card)


def batch(desk, card):
    """One person approves none, one or two of three calls. The other answers the rest, on the card as it first was."""
    order, dice = desk.order, desk.order.dice
    orders = dict(enumerate([order, *order.others], 1))
    desk.wait("a call was not on the card", lambda: all(each.cards for each in orders.values()))
    first, second = dice.sample(APPROVERS, 2)
    ticked = tuple(dice.sample(list(orders), dice.randrange(len(orders))))
    rest = [number for number in orders if number not in ticked]
    clicks = [(Click(first, "Approve ticked", ticked), ticked)] if ticked else []
    for click, numbers in [*clicks, (Click(second, dice.choice(["Approve all", "Approve all", "Decline"])), rest)]:
        answered = [(orders[number], orders[number].open_with("Approve")[0]) for number in numbers]
        for each, key in answered:
            if click.button != "Decline":
                each.approvals[key] = each.amount
        desk.click(card, click)
        for each, key in answered:
            each.answers[key] = {f"{_VERDICTS[click.button]} by <@{click.user}>"}


def alert(desk, card):
    """A webhook started it, and is sent again while the card is open."""
    desk.wait("no repeat was acknowledged", lambda: send_webhook(desk), pause=0.5)
    approve(desk, card)


def resolved_alert(desk, card):
    """A webhook started it, and another calls it off. A click after that counts for nothing."""
    desk.order.resolved = True
    desk.wait("no webhook was acknowledged", lambda: send_webhook(desk, resolved=True), pause=0.5)
    desk.order.answers[card] = {"Cancelled with its run"}
    desk.click(card, Click(desk.approver(), "Approve"))


KINDS = {
    approve: 25,
    alert: 5,
    resolved_alert: 3,
    budget: 4,
    batch: 8,
    decline: 10,
    disagree: 10,
    wrong_person_first: 15,
    vote: 8,
    edit: 7,
    grant: 5,
}
"""With their share of the runs."""


def prepare(order, given, kind):
    """Picks the kind of run, unless `kind` names it, and the arguments that lead to its rule.

    `given` is its grant, purse or ban, if any.
    """
    if given:
        given.covered.append(order)
    if isinstance(given, Ban):
        order.ban = given
        return approve_once_banned
    if isinstance(given, Purse):
        order.purse = given
        return approve
    if given:
        order.grant = given
        return order.dice.choice([approve, decline])
    kind = kind or order.dice.choices(list(KINDS), list(KINDS.values()))[0]
    if kind is vote or (kind is edit and order.dice.random() < 0.5):
        order.amount = LARGE
    elif kind is batch:
        order.amount = BATCHED
        names = [f"{order.name}part{number}" for number in (2, 3)]
        order.others = [Order(name, Random(order.dice.random()), BATCHED, first=order) for name in names]
    elif kind in (alert, resolved_alert):
        order.by_webhook = True
    elif kind is grant:
        order.grant = Grant(order.name.replace("order", "account"))
    needs_an_agent = order.by_webhook or kind in (batch, grant, budget)
    order.through_gateway = not needs_an_agent and order.dice.random() < _SHARE_THROUGH_GATEWAY
    return kind


def ask(desk, channel):
    """False if the command was not acknowledged. It may have been saved all the same."""
    if desk.order.by_webhook:
        return send_webhook(desk)
    [url] = desk.replicas.pick(desk.order.dice, 1)
    ack = desk.slack.command(f"/agent pay {desk.order.name}", user=REQUESTER, channel=channel, via=url)
    return ack.ok and not ack.text


def see_through(desk, kind):
    order = desk.order
    try:
        desk.wait("no card came", lambda: order.cards or order.endings)
        for card in order.open_with("Approve"):
            kind(desk, card)
    except Stuck as why:
        order.stuck = str(why)
    else:
        _at_once(lambda each: _await_end(replace(desk, order=each)), [order, *order.others])


def _await_end(desk):
    order = desk.order

    def unanswered():
        # After Run again, a budget that is spent by then puts the call on an ordinary card.
        cards = order.open_with("It ran") + (order.open_with("Approve") if order.purse else [])
        return [key for key in cards if key not in order.answers]

    try:
        for _ in range(10):
            desk.wait("it neither ended nor showed a card", lambda: order.endings or unanswered())
            for card in unanswered():
                (_say_what_happened if card in order.open_with("It ran") else approve)(desk, card)
            if order.endings:
                break
        desk.wait("it never ended", lambda: order.endings and any(map(order.saying, _FINAL_STATUSES)))
        desk.wait("a card stayed open", lambda: all(map(order.verdicts, order.cards)))
        desk.wait("the status above a card never ended", lambda: all(map(_is_final, order.statuses)))
    except Stuck as why:
        order.stuck = str(why)


def _is_final(status):
    return any(words in status for words in _FINAL_STATUSES)


def _say_what_happened(desk, card):
    """Answer "Outcome unknown" as a careful person would: from the ledger, once the first attempt can do no more."""
    order = desk.order
    # A frozen replica may yet start the payment, if the ledger has not heard of it. Sayso cannot prevent that.
    unheard_of = len(order.payments) < len(order.approvals) + order.unasked
    if unheard_of or (order.paid and order.dice.random() < 0.5):  # Or they are slow, and a late result comes first.
        desk.wait("a replica stayed frozen", lambda: time.monotonic() > desk.replicas.thawed_at + _SECONDS_TO_WAKE)
    with order.lock:
        for payment in order.payments:
            if payment.state == "open":
                payment.state = "void"
    was_allowed = order.purse is not None and not order.open_with("Approve")
    paid, user = bool(order.paid), REQUESTER if was_allowed else desk.approver()

    def settled():
        refusals = len(order.saying("is still running"))
        if paid:
            desk.answer(card, Click(user, "It ran"))
        else:
            desk.agree(card, "Run again", alone=user)
        desk.wait(
            "a card stayed open", lambda: order.verdicts(card) or len(order.saying("is still running")) > refusals
        )
        return order.verdicts(card)

    desk.wait("Run again was always refused", settled, pause=1)
