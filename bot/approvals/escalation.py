"""Taking the steps of `escalate` for the open Requests on one card. Hold the run's lock."""

from bot.approvals.cards import add_to_inboxes, record_step
from bot.rules import voting
from bot.rules.escalation import PagingStep
from bot.rules.people import Groups
from bot.rules.requirement import Requirement
from storage.db.transaction import Tx
from storage.tables import outbox, requests, runs
from storage.tables.outbox_bodies import EscalationNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def take_step(tx: Tx, run: RunRow, rows: list[RequestRow], step: int, *, early: bool = False) -> list[RequestRow]:
    """Let more people answer, or have the step's call made. Returns the Requests as they now are."""
    key = rows[0].key
    rows = [record_step(tx, run, row, step, early=early) for row in rows]
    steps = Requirement.of(rows[0]).every_step
    if isinstance(steps[step].step, PagingStep):
        runs.schedule(tx, run, "page", f"{key}/{step}")
        return rows
    for row in rows:
        add_to_inboxes(tx, run, row, Requirement.of(row))
    was_announced = any(each.is_taken and each.step == steps[step].step for each in steps[:step])  # For another rule.
    if not was_announced:
        outbox.under_every_card(tx, run, key, EscalationNotice(step=step or None, early=early or None))
    outbox.redraw(tx, run, "copies", key)
    return rows


def start_early(tx: Tx, groups: Groups, run: RunRow, rows: list[RequestRow], *, in_private: bool = False) -> bool:
    """Take the steps without whose people nobody could approve. Returns whether there were any."""
    if rows[0].batch == requests.GATHERING:
        return False  # It has no card yet, and is checked again when its copies are sent.
    needed = voting.steps_needed_now(Requirement.of(rows[0]), run, groups, in_private=in_private)
    for step in needed:
        rows = take_step(tx, run, rows, step, early=True)
    if needed:
        outbox.redraw(tx, run, "card", rows[0].key)
    return bool(needed)
