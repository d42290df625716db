"""Messages that only one person sees."""

from bot.slack.api import BAD_CONTENT, SlackError
from bot.slack.blocks.post import Post, line
from bot.slack.connection import Slack
from bot.slack.delivery.causes import is_refusal
from bot.slack.delivery.posting import Place, post_message
from storage.db.transaction import Tx
from storage.tables import outbox
from storage.tables.outbox import OutboxRow
from storage.tables.outbox_bodies import EphemeralMessage

TRY_AGAIN = "Slack could not tell me who you are just now, so nothing has changed. Please try again."


def tell(tx: Tx, workspace: str, user: str, post: Post, channel: str | None = None, thread: str | None = None) -> None:
    """Queue a message for one person, in the place where they acted. Without a channel, it goes as a DM."""
    outbox.add(tx, workspace, user, "whisper", body=EphemeralMessage(post.text, post.blocks, channel, thread))


def send(slack: Slack, row: OutboxRow, message: EphemeralMessage) -> None:
    """Send a queued message, as a DM if its channel will not take it. Its row goes, as it is never updated."""
    post = Post(message.text, message.blocks) if message.blocks else line(message.text)
    if not _show_in_channel(slack, row, message, post):
        post_message(slack, row.workspace, Place(row.destination), post)
    slack.engine.retry_transaction(lambda tx: outbox.remove(tx, row))


def _show_in_channel(slack: Slack, row: OutboxRow, message: EphemeralMessage, post: Post) -> bool:
    """Show the message where the person acted. False if that was no channel, or the bot cannot post there."""
    if not message.channel:
        return False
    try:
        slack.api.call(
            row.workspace,
            "chat.postEphemeral",
            channel=message.channel,
            thread_ts=message.thread,
            user=row.destination,
            **post.arguments(),
        )
    except SlackError as error:
        if is_refusal(error) and error.code not in BAD_CONTENT:
            return False
        raise
    return True
