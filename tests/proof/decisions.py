"""What people decided, worked out from the ledger alone, with none of Sayso's code for rules, votes or grants.

The database is asked only which call a card is about, when it opened, and which card a Revoke button stems from.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import permutations

from bot.sandbox.people import TEAM
from storage.tables.requests import RequestRow
from tests.proof.outside import BATCH_BUTTONS, Clicked, Ordered, Started
from tests.proof.replica import ADMIN, APPROVERS, GRANT_USES, REQUESTER, TEAMS

EXPIRES = timedelta(hours=1)
SHARE_LASTS = timedelta(minutes=50)
GRANT_LASTS = timedelta(minutes=30)


def seats(tool, amount):
    """`replica.RULES`, said another way. Each seat needs a person of its own. None is a `deny`."""
    if tool == "drop" or (amount > 1000 and tool != "lend"):
        return None
    if tool in ("send", "ask") or (amount < 5 and tool != "lend"):
        return []
    if tool == "wire" and amount > 100:
        return list(TEAMS)
    needs_two = tool in ("wire", "scale") or (tool == "bulk" and amount > 100)
    return [APPROVERS] * (2 if needs_two else 1)


@dataclass
class Card:
    row: RequestRow
    label: str
    tool: str
    amount: int
    needs: list
    """The seats of each rule that it must meet."""
    votes: dict = field(default_factory=dict)
    """The button that each person pressed first."""
    closed_by: Clicked | None = None
    verdict: str | None = None

    @property
    def people(self):
        return sorted({user for rule in self.needs for seat in rule for user in seat})

    @property
    def met(self):
        def filled(rule):
            seatings = permutations(self.votes, len(rule))
            return any(all(user in seat for user, seat in zip(users, rule, strict=True)) for users in seatings)

        return all(map(filled, self.needs))


@dataclass
class Grant:
    key: str
    amount: int
    until: datetime
    left: int = GRANT_USES


class Decisions:
    """Reads the ledger from its start. `wanted` has the model's tool and amount, and `rows` the Requests, by label."""

    def __init__(self, wanted, rows, origins, turned_down):
        self._wanted, self._origins, self._turned_down = wanted, origins, turned_down
        self._rows = {row.key: (label, row) for label, own in rows.items() for row in own}
        self._gated = {label for label, row in self._rows.values() if row.origin == "gate"}
        self._cards, self._grants = {}, []
        self.edited, self.cancelled, self.granted, self.frozen = {}, set(), set(), False
        self.decided = defaultdict(list)
        """By label: the cards that people have closed."""
        self.charged = []
        """The starts that count against a budget: every loan, and each tip that had no approval."""

    def amount(self, label):
        return self.edited.get(label, self._wanted[label][1])

    def spent(self, tool, at):
        """What a budget's starts add up to, in the window that ends then."""
        return sum(each.amount for each in self.charged if each.tool == tool and at - SHARE_LASTS < each.at <= at)

    def card(self, key):
        if key not in self._cards:
            label, row = self._rows[key]
            tool, first = self._wanted[label]
            needs = [rule for rule in (seats(tool, first), seats(tool, self.amount(label))) if rule]
            if tool == "tip" and row.origin != "gate" and not self._was_approved(label):
                needs = []  # Its budget let it run, so it is as any allowed call.
            needs = needs if needs and row.origin != "tool" else [[(REQUESTER,)]]
            self._cards[key] = Card(row, label, tool, self.amount(label), needs)
        return self._cards[key]

    def read(self, entry):
        if isinstance(entry, Ordered) and entry.user == ADMIN:
            self.frozen = entry.word == "freeze"
            if self.frozen:
                self._grants = []
        elif isinstance(entry, Started):
            self._spend(entry)
            if entry.tool == "lend" or (entry.tool == "tip" and not self._was_approved(entry.label)):
                self.charged.append(entry)
        elif isinstance(entry, Clicked) and entry.click.workspace == TEAM:
            click = entry.click
            if click.action == "cancel" and click.user in (REQUESTER, ADMIN) and entry.run_was_live:
                self.cancelled.add(click.value)
            elif click.action == "revoke" and click.user in (REQUESTER, ADMIN, *APPROVERS):
                key = self._origins[click.value.partition(":")[0]]
                self._grants = [grant for grant in self._grants if grant.key != key]
            elif click.action in BATCH_BUTTONS:  # By what the message showed, whatever its button names.
                ticked = [key for key in entry.shown if key in click.values]
                covered = {"approve_all": entry.shown, "approve_ticked": ticked, "decline_all": ticked or entry.shown}
                for key in covered[click.action]:
                    self._answer(self.card(key), entry, click.action.partition("_")[0])
            elif click.value in self._rows:
                self._answer(self.card(click.value), entry, click.action)

    def _answer(self, card, entry, action):
        user = entry.click.user
        if card.verdict or card.row.run_id in self.cancelled or entry.at >= card.row.created_at + EXPIRES:
            return
        if user not in card.people and (user, action) != (REQUESTER, "decline"):
            return
        if action == "again" and card.label in entry.running:
            return
        if action == "edit":
            if entry.amount == card.amount or seats(card.tool, entry.amount) is None or entry in self._turned_down:
                return
            self.edited[card.label] = entry.amount
        elif action in ("approve", "grant", "again"):
            card.votes.setdefault(user, action)
            if not card.met:
                return
            if set(card.votes.values()) == {"grant"} and not self.frozen:
                self._grants.append(Grant(card.row.key, card.amount, entry.at + GRANT_LASTS))
        card.closed_by, card.verdict = entry, "approve" if action == "grant" else action
        self.decided[card.label].append(card)

    def _was_approved(self, label):
        return any(card.verdict == "approve" for card in self.decided[label])

    def _spend(self, start):
        """The grant that ends first is spent first. A call that has had a card, or an edit, gets none."""
        tool, amount = self._wanted[start.label]
        if tool == "scale" and seats(tool, amount) and start.label not in self._gated | self.granted:
            for grant in self._grants:
                if grant.left and grant.amount == start.amount and start.at < grant.until:
                    grant.left -= 1
                    self.granted.add(start.label)
                    return
