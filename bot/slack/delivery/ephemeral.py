"""Messages for one person's eyes."""

from bot.slack.blocks.post import Post
from storage.db.transaction import Tx
from storage.tables import outbox
from storage.tables.outbox_bodies import EphemeralMessage

TRY_AGAIN = "Slack could not tell me who you are just now, so nothing has changed. Please try again."


def tell(tx: Tx, workspace: str, user: str, post: Post, channel: str | None = None, thread: str | None = None) -> None:
    """Where they acted, visible only to them. Without a channel, or where that fails, as a DM."""
    body = EphemeralMessage(post.text, post.blocks, channel, thread)
    outbox.add(tx, workspace, user, "whisper", body=body)
