"""A click, read from Slack's payload, and the private reply to whoever made it."""

from dataclasses import dataclass
from typing import Any, Self

from bot.slack.blocks.post import Post, line
from bot.slack.connection import Slack
from bot.slack.delivery import ephemeral, home
from storage.db.transaction import Tx

UNKNOWN = "I have no record of this. It may belong to another installation of Sayso, or have been removed."


@dataclass(frozen=True)
class Click:
    workspace: str
    user: str
    action: str
    value: str
    values: dict[str, Any]
    """What this person has typed and chosen on the surface."""
    channel: str | None
    """None in Home."""
    ts: str | None
    """None unless it is a message that can be updated."""
    thread: str | None
    trigger: str

    @property
    def in_home(self) -> bool:
        return self.channel is None

    @classmethod
    def read(cls, workspace: str, body: dict[str, Any]) -> Self:
        """Read the payload of a `block_actions` request."""
        action, container = body["actions"][0], body["container"]
        in_view = container.get("type") == "view"
        ts = None if in_view else container["message_ts"]
        thread = container.get("thread_ts") or body.get("message", {}).get("thread_ts")
        surface = body["view"] if in_view else body
        return cls(
            workspace=workspace,
            user=body["user"]["id"],
            action=action["action_id"],
            value=action.get("value", ""),
            values=dict((surface.get("state") or {}).get("values") or {}),
            channel=None if in_view else container["channel_id"],
            ts=None if container.get("is_ephemeral") else ts,
            # A thread's first message names itself as its thread, but the person is looking at the channel.
            thread=thread if thread != ts else None,
            trigger=body.get("trigger_id", ""),
        )

    def reply(self, tx: Tx, message: str | Post) -> None:
        """Queue a message that only this person sees, where they clicked. A string is mrkdwn."""
        post = line(message) if isinstance(message, str) else message
        if self.in_home:
            home.acted(tx, self.workspace, self.user, self.value, post)
        else:
            ephemeral.tell(tx, self.workspace, self.user, post, self.channel, self.thread)

    def reply_and_commit(self, slack: Slack, mrkdwn: str) -> None:
        """Queue a reply in a transaction of its own."""
        with slack.engine.database.transaction() as tx:
            self.reply(tx, mrkdwn)
