"""Bringing a card up to the latest answers of its looked-up groups. It only reads rows. Hold the run's lock."""

from dataclasses import replace
from datetime import datetime

from bot.approvals import escalation
from bot.approvals.cards import list_again, present
from bot.rules import voting
from bot.rules.lookups import LookedUp
from bot.rules.people import Groups, Person
from bot.rules.requirement import Requirement
from bot.rules.voting import Seat
from storage.db.transaction import Tx
from storage.tables import calls, lookups, outbox, requests, votes
from storage.tables.lookups import LookupRow
from storage.tables.outbox_bodies import MembersNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow
from storage.tables.votes import Vote

_TOO_OLD = "Its last answer is too old."


def state_of(answer: LookupRow | None, now: datetime) -> tuple[tuple[str, ...], str | None]:
    """Whom an answer admits now and, if that is nobody because of a fault, which."""
    if answer is None:
        return (), _TOO_OLD
    members = answer.members_at(now)
    return members, None if members else answer.problem or (_TOO_OLD if answer.members else None)


def digest_of(answer: LookupRow | None, now: datetime) -> str:
    members, problem = state_of(answer, now)
    return calls.digest("members", {"members": members, "failed": bool(problem)})


def refresh(tx: Tx, groups: Groups, run: RunRow, key: str, *, just_read: str | None = None) -> None:
    """Give the open Requests on a card today's members, and act on what that changes.

    A group's first answer is taken only from its job, which names it in `just_read`.
    """
    rows = requests.open_on_card(tx, key)
    if not rows:
        return
    before = Requirement.of(rows[0])
    wanted = {group.key for group in before.every_lookup if group.members is not None or group.key == just_read}
    answers = {each: lookups.find(tx, each) for each in wanted if each}

    def renewed(group: LookedUp) -> LookedUp:
        return group.with_members(*state_of(answers[group.key], tx.now)) if group.key in answers else group

    after = before.with_each_lookup(renewed)
    if after == before and just_read is None:
        return
    rows = [requests.update(tx, row, terms=Requirement.of(row).with_each_lookup(renewed).stored()) for row in rows]
    for row in rows:
        for each, answer in answers.items():
            lookups.mark_seen(tx, row.key, each, digest_of(answer, tx.now))

    if before.awaits_members:
        if after.knows_its_members:
            present(tx, groups, run, rows[0])
            outbox.redraw(tx, run, "status")
    elif voting.seats(after, run) != voting.seats(before, run):
        _hand_over(tx, groups, run, rows, before)
    elif after != before:
        escalation.start_early(tx, groups, run, rows)


def _hand_over(tx: Tx, groups: Groups, run: RunRow, rows: list[RequestRow], before: Requirement) -> None:
    """Take back the votes of those who have left, and put the card before those who have come."""
    after = Requirement.of(rows[0])
    lapsed = {person for row in rows for person in _recount(tx, groups, run, row, before)}
    for row in rows:
        tx.audit(run.workspace, "request.members", run=run.id, request=row.key, members=after.members)
    if rows[0].batch == requests.GATHERING:
        return  # It has no card yet.
    for row in rows:
        list_again(tx, run, row)
    outbox.under_every_card(tx, run, rows[0].key, MembersNotice(lapsed=sorted(lapsed)))
    outbox.redraw(tx, run, "card", rows[0].key)
    outbox.redraw(tx, run, "copies", rows[0].key)
    outbox.redraw(tx, run, "status")
    escalation.start_early(tx, groups, run, rows)


def _recount(tx: Tx, groups: Groups, run: RunRow, row: RequestRow, before: Requirement) -> list[str]:
    """Take from each vote the seats that it held only through a group that its voter has left. Returns who has none."""
    after, lapsed = Requirement.of(row), []
    for vote in votes.of(tx, row.key):
        kept = seats_kept(vote, before, after, run, groups)
        if not kept:
            votes.remove(tx, vote, run.id)
            lapsed.append(vote.person)
        elif kept != vote.seats:
            votes.set_seats(tx, replace(vote, seats=kept))
    return lapsed


def seats_kept(vote: Vote, before: Requirement, after: Requirement, run: RunRow, groups: Groups) -> list[Seat]:
    """The seats that a vote still fills once its looked-up groups have changed."""
    voter = _voter(vote)
    lost = set(voting.seats_for(before, voter, run, groups)) - set(voting.seats_for(after, voter, run, groups))
    return [seat for seat in vote.seats if seat not in lost]


def with_latest_answers(tx: Tx, requirement: Requirement) -> Requirement:
    """A Request's requirement with the people whom its looked-up groups admit now."""
    return requirement.with_each_lookup(
        lambda group: group.with_members(*state_of(lookups.find(tx, group.key or ""), tx.now))
    )


def _voter(vote: Vote) -> Person:
    """As the directory described them at the click. `names` holds `anyone` too, where that covered them."""
    return Person(vote.person, vote.workspace, full_member=False, names=frozenset(vote.names or ()))
