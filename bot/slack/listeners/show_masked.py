"""The Show masked button."""

import time

from bot.agent import history
from bot.slack.api import LISTENER_SECONDS
from bot.slack.connection import Slack
from bot.slack.listeners.clicks import find_card
from bot.slack.listeners.modals import NoApprover, check_approver, open_modal
from bot.slack.listeners.payload import UNKNOWN, Click
from bot.slack.views import masked_modal
from storage import redaction


def on_show_masked(slack: Slack, click: Click) -> None:
    """Show someone who could approve what was masked by its shape alone. The audit event is committed first."""
    by = time.monotonic() + LISTENER_SECONDS
    card = find_card(slack, click.workspace, click.value)
    if card is None:
        click.reply_and_commit(slack, UNKNOWN)
        return
    approver = check_approver(slack, card, click.user, by)
    if isinstance(approver, NoApprover):
        click.reply_and_commit(slack, approver.why)
        return

    # A rule may have declared an argument secret since the call was made.
    declared = slack.engine.policy.secret(card.call.tool)
    newly_secret = redaction.texts([value for name, value in (card.call.args or {}).items() if name in declared])
    wanted = {name: value for name, value in card.masked_by_shape.items() if name not in declared}
    if not wanted:
        click.reply_and_commit(slack, "All that is masked here is a declared secret, which is never shown.")
        return
    with slack.engine.database.transaction() as tx:
        secrets = [*history.secrets(tx, card.run), *newly_secret]
        about = {"run": card.run.id, "call": card.call.id, "request": card.request.key}
        tx.audit(click.workspace, "request.masked_shown", **about, by=click.user, arguments=list(wanted))
    unmasked = {name: redaction.scrub(value, secrets) for name, value in wanted.items()}
    open_modal(slack, click, masked_modal.draw(card, unmasked), by)
