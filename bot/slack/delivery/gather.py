"""The job "batch": putting a turn's Requests on as few cards as hold each of them whole."""

from datetime import datetime, timedelta

from bot.approvals import batches
from bot.rules import voting
from bot.rules.requirement import Requirement
from bot.slack.connection import Slack
from bot.slack.views import batch as batch_view
from bot.slack.views.batch_state import Batch
from bot.slack.views.card_state import Card
from storage.tables import runs
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow

_LOOK_AGAIN = timedelta(seconds=0.5)
"""A call that its preview refuses opens no Request, and so does not wake this job."""


def gather(slack: Slack, run_id: str) -> datetime | None:
    """Give a card to each of a run's Requests that has none. Returns when to look again, while some wait for others."""
    database = slack.engine.database
    with database.transaction(write=False) as tx:
        run = runs.find(tx, run_id)
        if run is None:
            return None
        groups = batches.gathered(tx, run)
        ready = [group for group in groups if not batches.waits_for_more(tx, group)]
        again = tx.now + _LOOK_AGAIN if len(ready) < len(groups) else None
    for group in ready:
        cards = _divide(_load(slack, run, group))  # Drawing may be slow, so it is done outside the lock.
        with database.transaction() as tx:
            locked = runs.lock(tx, run_id)
            if locked is None or group not in batches.gathered(tx, locked):
                return tx.now
            for rows in cards:
                batches.show(tx, runs.get(tx, run_id), rows)
    return again


def _load(slack: Slack, run: RunRow, group: list[RequestRow]) -> Batch:
    """Read a group as its card would show it, with the people behind each name. May ask Slack."""
    names = voting.names(Requirement.of(group[0]), run)
    people = slack.directory.roster(run.workspace, names, slack.engine.policy.groups, or_less=True)
    with slack.engine.database.transaction(write=False) as tx:
        return Batch.load(tx, run, group, people)


def _divide(whole: Batch) -> list[list[RequestRow]]:
    """Fill cards in the order of the calls. A call that fits beside no other gets an ordinary card."""
    filled: list[list[Card]] = []
    for card in whole.cards:
        if filled and batch_view.fits(Batch([*filled[-1], card])):
            filled[-1].append(card)
        else:
            filled.append([card])
    return [[card.request for card in cards] for cards in filled]
