"""Making it known that one of a run's messages does not arrive: in the log, and to its requester."""

from bot.rules.people import is_service
from bot.slack.blocks.post import line
from bot.slack.blocks.text import escape
from bot.slack.delivery import ephemeral
from bot.slack.delivery.causes import FAULT
from storage.db.transaction import Tx
from storage.log import log
from storage.tables import outbox
from storage.tables.outbox import OutboxRow
from storage.tables.runs import RunRow

_STUCK_AFTER = 5
"""Failures in a row, which take about 15 seconds."""
_NAMES = {
    "status": "the status",
    "card": "a card",
    "copies": "the copies of a card",
    "result": "the result",
    "file": "a file",
}


def report_if_stuck(tx: Tx, run: RunRow, row: OutboxRow, cause: str) -> None:
    """Report a row that has just failed once too often. The requester hears of only one such row at a time."""
    if row.failures != _STUCK_AFTER:
        return
    log.error("delivery.stuck", run=run.id, kind=row.kind, cause=cause)
    already_told = any(other.failures >= _STUCK_AFTER for other in outbox.of_run(tx, run.id) if other.id != row.id)
    if not already_told:
        why = "there is a fault in Sayso" if cause == FAULT else f"calls to Slack fail ({escape(cause)})"
        advice = "I keep trying. If it does not appear, ask whoever runs Sayso to look in its log."
        _tell(tx, run, f"I cannot show {_name(run, row)} yet, because {why}. {advice}")


def report_given_up(tx: Tx, run: RunRow, row: OutboxRow, cause: str) -> None:
    """Report a row that will not be tried again."""
    log.error("delivery.dropped", run=run.id, kind=row.kind, cause=cause)
    _tell(tx, run, f"Slack refused {_name(run, row)} ({escape(cause)}), so it is not shown.")


def _name(run: RunRow, row: OutboxRow) -> str:
    return f"{_NAMES.get(row.kind, 'a message')} of run {run.id}"


def _tell(tx: Tx, run: RunRow, mrkdwn: str) -> None:
    """Tell the requester by DM, which neither waits for the run's channel nor needs them to be looking."""
    if run.requester and not is_service(run.requester):
        ephemeral.tell(tx, run.workspace, run.requester, line(mrkdwn))
