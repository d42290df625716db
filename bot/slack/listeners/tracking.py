"""Learning of a message from a click on it."""

from bot.slack.channels import is_dm
from bot.slack.listeners.payload import Click
from storage.db.transaction import Tx
from storage.tables import outbox
from storage.tables.outbox import MessageKind
from storage.tables.runs import RunRow


def track_clicked_message(tx: Tx, run: RunRow, click: Click, kind: MessageKind, subject: str, *, stale: bool) -> None:
    """Keep the clicked message up to date from now on, if the outbox does not know it. `stale` redraws it at once.

    When Slack's reply to a post is lost, the message is posted again, and the first one has no row.
    """
    if not click.channel or not click.ts:
        return
    rows = outbox.about(tx, run.id, kind, subject)
    is_known = any(row.channel == click.channel and row.ts == click.ts for row in rows)
    if is_known or not rows:
        return
    # In a DM the destination is the person, as it is for the message that this one repeats.
    in_own_dm = is_dm(click.channel) and click.channel != run.channel
    destination = click.user if in_own_dm else click.channel
    here = [row for row in rows if row.destination == destination or row.channel == click.channel]
    # One channel may hold both a routed card and, in a thread, the pointer to it.
    at_top_level = not click.thread
    alike = [row for row in here if row.routed == at_top_level]
    repeated = (alike or here or rows)[0]
    outbox.add(
        tx,
        run.workspace,
        destination,
        kind,
        run_id=run.id,
        subject=subject,
        body=repeated.body,
        channel=click.channel,
        ts=click.ts,
        copy=True,
        due=tx.now if stale else None,
    )
