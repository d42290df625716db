"""The Details button."""

import time

from bot.rules import voting
from bot.runs.directory import DirectoryUnavailable
from bot.slack.api import LISTENER_SECONDS
from bot.slack.connection import Slack
from bot.slack.delivery.ephemeral import TRY_AGAIN
from bot.slack.listeners.clicks import find_card
from bot.slack.listeners.modals import open_modal
from bot.slack.listeners.payload import UNKNOWN, Click
from bot.slack.views import details_modal
from bot.slack.views.card_state import Card
from bot.slack.views.details_state import Details, may_read


def on_details(slack: Slack, click: Click) -> None:
    """Show the task and the earlier steps to the requester, or to someone who may answer."""
    by = time.monotonic() + LISTENER_SECONDS
    card = find_card(slack, click.workspace, click.value)
    if card is None:
        click.reply_and_commit(slack, UNKNOWN)
        return
    if why_not := _why_not(slack, card, click.user, by):
        click.reply_and_commit(slack, why_not)
        return
    with slack.engine.database.transaction(write=False) as tx:
        details = Details.load(tx, card.run, card.call)
    open_modal(slack, click, details_modal.draw(details), by)


def _why_not(slack: Slack, card: Card, user: str, by: float) -> str | None:
    """Say why someone may not read the details, if they may not. May ask Slack."""
    run = card.run
    approver_lists = () if user == run.requester else voting.seats(card.requirement, run).values()
    try:
        person = slack.directory.identify(run.workspace, user, approver_lists, card.groups, by)
    except DirectoryUnavailable:
        return TRY_AGAIN
    if may_read(person, run, card.requirement, card.groups):
        return None
    return "Details are only for the person who asked, and for those who may answer."
