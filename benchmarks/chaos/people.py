"""What people do. A kind of run is a function that answers the approval card; add one to KINDS."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.chaos.orders import Order, Patience
from benchmarks.chaos.replicas import Replicas
from bot.sandbox.workspace import Workspace

REQUESTER = "UANA"
APPROVERS = ["UBEN", "UDEE"]
_VERDICTS = {
    "Approve": "Approved",
    "Decline": "Declined",
    "It ran": "It ran: confirmed",
    "Run again": "Run again: approved",
}
_SECONDS_TO_WAKE = 5


class Stuck(Exception):
    pass


class Click(NamedTuple):
    user: str
    button: str


@dataclass(frozen=True)
class Desk:
    """The people who deal with one order."""

    order: Order
    slack: Workspace
    replicas: Replicas
    patience: Patience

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
            return self.slack.click(card, click.button, user=click.user, via=url).ok

        def acknowledged():
            copies = self.order.cards[key]
            sends = [(dice.choice(copies), click, url) for click in clicks for url in self.replicas.pick(dice, 2)]
            with ThreadPoolExecutor(len(sends)) as pool:
                return True in list(pool.map(lambda each: send(*each), sends))

        self.wait("no click was acknowledged", acknowledged, pause=0.5)

    def answer(self, key, *clicks):
        """Clicks that should count. The card must end with the verdict of one of them."""
        if any(click.button in ("Approve", "Run again") for click in clicks):
            self.order.approvals.add(key)
        self.click(key, *clicks)
        self.order.answers[key] = {f"{_VERDICTS[click.button]} by <@{click.user}>" for click in clicks}


def approve(desk, card):
    desk.answer(card, Click(desk.approver(), "Approve"))


def decline(desk, card):
    desk.answer(card, Click(desk.order.dice.choice([*APPROVERS, REQUESTER]), "Decline"))


def disagree(desk, card):
    desk.answer(card, Click("UBEN", "Approve"), Click("UDEE", "Decline"))


def wrong_person_first(desk, card):
    wrong = [Click(user, "Approve") for user in (REQUESTER, "UCHO", "UGUEST", "UOUTSIDE")] + [Click("UCHO", "Decline")]
    desk.click(card, desk.order.dice.choice(wrong))
    desk.order.dice.choice([approve, decline])(desk, card)


KINDS = {approve: 65, decline: 10, disagree: 10, wrong_person_first: 15}
"""With their share of the runs."""


def ask(desk, channel):
    """False if the command was not acknowledged. It may have been saved all the same."""
    [url] = desk.replicas.pick(desk.order.dice, 1)
    ack = desk.slack.command(f"/agent pay {desk.order.name}", user=REQUESTER, channel=channel, via=url)
    return ack.ok and not ack.text


def see_through(desk):
    order = desk.order

    def unanswered():
        return [key for key in order.open_with("It ran") if key not in order.answers]

    try:
        desk.wait("no card came", lambda: order.open_with("Approve") or order.endings)
        [kind] = order.dice.choices(list(KINDS), list(KINDS.values()))
        for card in order.open_with("Approve"):
            kind(desk, card)
        for _ in range(10):
            desk.wait("it neither ended nor showed a card", lambda: order.endings or unanswered())
            for card in unanswered():
                _say_what_happened(desk, card)
            if order.endings:
                break
        desk.wait("it never ended", lambda: order.endings and (order.saying("Done · ") or order.saying("Failed. ")))
        desk.wait("a card stayed open", lambda: all(map(order.verdicts, order.cards)))
    except Stuck as why:
        order.stuck = str(why)


def _say_what_happened(desk, card):
    """Answer "Outcome unknown" as a careful person would: from the ledger, once the first attempt can do no more."""
    order = desk.order
    # A frozen replica may yet start the payment, if the ledger has not heard of it. Sayso cannot prevent that.
    unheard_of = len(order.payments) < len(order.approvals)
    if unheard_of or (order.paid and order.dice.random() < 0.5):  # Or they are slow, and a late result comes first.
        desk.wait("a replica stayed frozen", lambda: time.monotonic() > desk.replicas.thawed_at + _SECONDS_TO_WAKE)
    with order.lock:
        for payment in order.payments:
            if payment.state == "open":
                payment.state = "void"
    click = Click(desk.approver(), "It ran" if order.paid else "Run again")

    def settled():
        refusals = len(order.saying("is still running"))
        desk.answer(card, click)
        desk.wait(
            "a card stayed open", lambda: order.verdicts(card) or len(order.saying("is still running")) > refusals
        )
        return order.verdicts(card)

    desk.wait("Run again was always refused", settled, pause=1)
