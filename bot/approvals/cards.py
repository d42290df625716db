"""Putting an open Request before people: its card, their Homes, and its next deadline. Hold the run's lock."""

from datetime import datetime

from bot.rules import voting
from bot.rules.escalation import people_of
from bot.rules.people import ANYONE, Groups
from bot.rules.requirement import Requirement
from storage.db.transaction import Tx
from storage.tables import inbox, outbox, requests, runs, votes
from storage.tables.outbox_bodies import EscalationNotice, RoutedCard
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def present(tx: Tx, groups: Groups, run: RunRow, row: RequestRow) -> None:
    """Give a Request its card, now that it is known whom it asks."""
    requirement = Requirement.of(row)
    if requirement.awaits_members:
        row = requests.update(tx, row, terms=requirement.but(awaits_members=False).stored())
        tx.audit(run.workspace, "request.members", run=run.id, request=row.key, members=requirement.members)
    early = voting.steps_needed_now(requirement, run, groups)
    for step in early:
        row = record_step(tx, run, row, step, early=True)
    if requirement.together and row.origin == "gate" and run.has_model:
        requests.update(tx, row, batch=requests.GATHERING)
        runs.schedule(tx, run, "batch", run.id)
        return
    show_card(tx, run, [row])
    for step in early:
        outbox.beside_card(tx, run, row.key, "aside", row.key, EscalationNotice(step=step or None, early=True))


def show_card(tx: Tx, run: RunRow, rows: list[RequestRow]) -> None:
    """Put Requests that ask the same people on one new card, list them in Home, and watch their deadline."""
    key = rows[0].key
    outbox.show(tx, run, "card", key)
    still_open = [row for row in rows if row.state == "open"]
    if not still_open:
        return
    requirement = Requirement.of(still_open[0])
    for row in still_open:
        add_to_inboxes(tx, run, row, requirement)
    if channel := requirement.channel:
        outbox.add(tx, run.workspace, channel, "card", run_id=run.id, subject=key, copy=True, body=RoutedCard())
        outbox.add(tx, run.workspace, channel, "copies", run_id=run.id, subject=key, copy=True)
    else:
        outbox.show(tx, run, "copies", key)
    runs.schedule(tx, run, "deadline", key, next_deadline(still_open[0], requirement))


def add_to_inboxes(tx: Tx, run: RunRow, row: RequestRow, requirement: Requirement) -> None:
    """List a Request in the Home of everyone whom it names."""
    names = [name for name in voting.names(requirement, run) if name != ANYONE]
    inbox.address(tx, row, names, but=voting.barred(requirement, run))


def list_again(tx: Tx, run: RunRow, row: RequestRow) -> None:
    """Move a Request to the Homes of those whom it names now, and who have not voted."""
    inbox.clear(tx, row)
    add_to_inboxes(tx, run, row, Requirement.of(row))
    inbox.address(tx, row, [], but=[vote.person for vote in votes.of(tx, row.key)])


def next_deadline(row: RequestRow, requirement: Requirement) -> datetime:
    """When a Request is next due to be reminded of, escalated or expired."""
    times = [row.expires_at]
    if requirement.remind:
        times.append(row.created_at + requirement.remind)
    times += [row.created_at + step.after for step in requirement.steps_to_come.values()]
    return min(times)


def record_step(tx: Tx, run: RunRow, row: RequestRow, step: int, *, early: bool) -> RequestRow:
    """Mark a step of `escalate` as taken. `early` is for one that nobody could have approved without."""
    requirement = Requirement.of(row)
    if people := people_of(requirement.every_step[step].step):
        details = {"to": people, "step": step + 1, "early": early or None}
        tx.audit(run.workspace, "request.escalated", run=run.id, request=row.key, **details)
    return requests.update(tx, row, terms=requirement.with_steps_taken([step]).stored())
