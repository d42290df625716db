"""What the buttons that open a modal share: asking whether this person could approve, and opening it in time."""

from dataclasses import dataclass
from typing import Any

from bot.approvals.settle import objection, record_refusal
from bot.rules import voting
from bot.rules.people import Person
from bot.runs.directory import DirectoryUnavailable
from bot.slack.api import within
from bot.slack.connection import Slack
from bot.slack.delivery.ephemeral import TRY_AGAIN
from bot.slack.listeners.payload import Click
from bot.slack.views import card_words
from bot.slack.views.card_state import Card


@dataclass(frozen=True)
class NoApprover:
    why: str
    """As mrkdwn."""
    temporary: bool = False


def check_approver(slack: Slack, card: Card, user: str, by: float | None = None) -> Person | NoApprover:
    """Decide whether someone could approve a card now, and audit a refusal. May ask Slack."""
    approver_lists = voting.seats(card.requirement, card.run).values() if card.is_open else ()
    try:
        person = slack.directory.identify(card.run.workspace, user, approver_lists, card.groups, by)
    except DirectoryUnavailable:
        _audit_refusal(slack, card, user, "identity_unknown")
        return NoApprover(TRY_AGAIN, temporary=True)
    policy = slack.engine.policy
    refusal = objection(policy, card.run, card.requirement, person, yes=True) if card.is_open else "settled"
    if refusal is None:
        return person
    _audit_refusal(slack, card, user, refusal)
    return NoApprover(card_words.refusal(card, user, refusal))


def open_modal(slack: Slack, click: Click, view: dict[str, Any], by: float) -> None:
    """Open a modal for whoever clicked. It skips the outbox, since a click's trigger lasts three seconds."""
    slack.api.call(click.workspace, "views.open", timeout=within(by), trigger_id=click.trigger, view=view)


def _audit_refusal(slack: Slack, card: Card, user: str, why: str) -> None:
    with slack.engine.database.transaction() as tx:
        record_refusal(tx, card.request, user, why)
