"""Messages for one person's eyes."""

from bot.slack.blocks.post import Post
from storage.db.transaction import Tx
from storage.tables import outbox

TRY_AGAIN = "Slack could not tell me who you are just now, so nothing has changed. Please try again."


def tell(tx: Tx, workspace: str, user: str, post: Post, channel: str | None = None, thread: str | None = None) -> None:
    """Where they acted, visible only to them. Without a channel, or where that fails, as a DM."""
    body = {"text": post.text, "blocks": post.blocks, "channel": channel, "thread": thread}
    outbox.add(tx, workspace, user, "whisper", body=body)
